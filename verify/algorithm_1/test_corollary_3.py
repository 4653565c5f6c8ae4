from typing import Any

import numpy as np

from riskbounds import (
    Problem,
    Quantity,
    Statement,
    Vector,
    claim,
    excess_risk,
    given,
    inf,
    maximum,
    minimum,
    sqrt,
)
from riskbounds.strategies import (
    l1_ball_problems,
    sample_sizes,
    steps,
)
from riskbounds.verify import examples, proper
from riskbounds.verify.algorithm_1 import variants
from riskbounds.verify.assumptions import A1, A2, A4
from riskbounds.verify.draws import starts

RECORDED = 16
SETTING: dict[str, Any] = {
    "assumes": [A1, A2, A4],
    "w0": starts,
    "n": sample_sizes(),
    "t": steps(10**4, 10**15),
}
EXAMPLES = [
    {
        "problem": examples.parabolas([2], L2=0.25, alpha=1.9),
        "w0": np.ones(1),
        "n": 2 * 10**6,
        "t": 10**6,
    }
]


def small_enough(problem: Problem, zeta: Quantity) -> None:
    """The rest of (142). Algorithm 1 asks for the first three terms itself."""
    given(zeta <= minimum(problem.alpha**2 / (2 * problem.L0), problem.lam**3 / 8))


@claim("corollary-3", expect="refuted", examples=EXAMPLES, problem=variants.admissible_problems(), **SETTING)
def test_as_printed(problem: Problem, w0: Vector, n: Quantity, t: Quantity) -> Statement:
    """Corollary 3, (143): the excess risk of the best of Algorithm 1's first t iterates."""
    p, S = problem, problem.samples(n)
    zeta = maximum(2 * sqrt(p.M * p.L1 / t), 512 * p.L2**2 / (9 * t)).named("zeta")
    small_enough(p, zeta)
    run = variants.printed(p, S.outward_slope, zeta, w0).run(S, RECORDED)
    # Every training set has the same risk here, so once the run returns or cycles, no iterate is new.
    given(t >= RECORDED, run.settled_within(RECORDED))
    return inf(excess_risk(p, run.path[1:].named("w_k")), over="steps") <= proper.excess_risk_bound(
        p, S, run.last, zeta
    )


@claim("corollary-3-repaired", examples=EXAMPLES, problem=l1_ball_problems(), **SETTING)
def test_repaired(problem: Problem, w0: Vector, n: Quantity, t: Quantity) -> Statement:
    """(143) at the point that repaired Algorithm 1 returns, with the zeta(t) that (141) gives."""
    p, S = problem, problem.samples(n)
    zeta = maximum(sqrt(8 * p.M * p.L1 / t), 512 * p.M * p.L2**2 / (9 * t)).named("zeta")
    small_enough(p, zeta)
    w = variants.repaired(p, S.outward_slope, zeta, w0).run(S).result
    return excess_risk(p, w) <= proper.excess_risk_bound(p, S, w, zeta)
