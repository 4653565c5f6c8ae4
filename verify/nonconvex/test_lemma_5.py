from typing import Any

from riskbounds import E, Problem, Quantity, Statement, Vector, claim, dot, exp, log, log_mean_cosh
from riskbounds.strategies import nondegenerate_problems, points, scales
from riskbounds.verify.assumptions import A1

SETTING: dict[str, Any] = {"assumes": [A1], "problem": nondegenerate_problems(), "w": points}


@claim("lemma-5", **SETTING, c=lambda problem: scales(2**-6, 8, unit=problem.L0**-2))
def test_gradient_is_sub_gaussian(problem: Problem, w: Vector, c: Quantity) -> Statement:
    """Lemma 5, (95): <grad f, grad R> with a random sign is sub-Gaussian. Both sides are logarithms."""
    x = (c * dot(problem.f.gradient(w), problem.gradient(w))).named("x")
    return log(E((exp(x) + exp(-x)) / 2)) <= problem.L0**4 * c**2 / 2


@claim("lemma-5-hessian", **SETTING, c=lambda problem: scales(2**-6, 8, unit=1 / problem.L1))
def test_hessian_is_sub_gaussian(problem: Problem, w: Vector, c: Quantity) -> Statement:
    """Lemma 5: so is the Hessian with a random sign, in the sense of (92)."""
    return log_mean_cosh(c, problem.f.hessian(w)) <= problem.L1**2 * c**2 / 2
