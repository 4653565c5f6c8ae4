from typing import Any

from riskbounds import P, Problem, Quantity, Statement, Vector, claim, dot, exp, given, norm
from riskbounds.strategies import nondegenerate_problems, points, sample_sizes, scales
from riskbounds.verify.assumptions import A1

SETTING: dict[str, Any] = {
    "assumes": [A1],
    "problem": nondegenerate_problems(),
    "w": points,
    "n": sample_sizes(),
}


@claim("lemma-6-gradient", **SETTING, delta=lambda problem, n: scales(2**-3, 16, unit=problem.L0**2 / n**0.5))
def test_gradient_concentrates(problem: Problem, w: Vector, n: Quantity, delta: Quantity) -> Statement:
    """Lemma 6, (96): <grad R_S, grad R> concentrates around |grad R|^2."""
    given(delta > 0)
    gradient = problem.gradient(w)
    deviation = abs(dot(problem.samples(n).gradient(w) - gradient, gradient))
    return P(deviation >= delta) <= 2 * exp(-n * delta**2 / (16 * problem.L0**4))


@claim("lemma-6-hessian", **SETTING, delta=lambda problem, n: scales(2**-3, 16, unit=problem.L1 / n**0.5))
def test_hessian_concentrates(problem: Problem, w: Vector, n: Quantity, delta: Quantity) -> Statement:
    """Lemma 6, (97): the empirical Hessian concentrates around the population's."""
    given(delta > 0)
    deviation = norm(problem.samples(n).hessian(w) - problem.hessian(w))
    return P(deviation >= delta) <= 2 * problem.d * exp(-n * delta**2 / (16 * problem.L1**2))
