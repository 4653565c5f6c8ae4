from typing import Any

from riskbounds import SGD, E, Problem, Quantity, Sample, Statement, Vector, claim, mean
from riskbounds.strategies import convex_problems, points, steps, training_sets
from riskbounds.verify import bounds
from riskbounds.verify.assumptions import A1, A3

SETTING: dict[str, Any] = {
    "assumes": [A1, A3],
    "problem": convex_problems(nondegenerate=False),
    "S": training_sets,
    "w0": points,
}


@claim("lemma-3", **SETTING, t=steps(0, 2048))
def test_sgd_last_iterate(problem: Problem, S: Sample, w0: Vector, t: Quantity) -> Statement:
    """Lemma 3, (58): the gap of SGD's last iterate, with steps D / (L1 sqrt(k + 1))."""
    w = SGD(problem.D / problem.L1, w0, decay=0.5).run(S, t)
    return E(S.gap(w)) <= bounds.sgd_error(problem, t)


@claim("eq-64", **SETTING, t=steps(0, 128))
def test_sgd_average_gap(problem: Problem, S: Sample, w0: Vector, t: Quantity) -> Statement:
    """(64): the same run's gap, averaged over the iterates 0 to t."""
    w = SGD(problem.D / problem.L1, w0, decay=0.5).trajectory(S, t)
    return E(mean(S.gap(w))) <= bounds.sgd_average_error(problem, t)
