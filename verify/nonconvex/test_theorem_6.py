import numpy as np

from riskbounds import Problem, Quantity, Statement, Vector, claim, generalization_error, sqrt
from riskbounds.verify import bounds, examples
from riskbounds.verify.algorithm_1 import proper

# The left-hand side is of order 1/n. Only enumeration can tell it from zero, at an n barely large enough to bite.
MEAN_ESTIMATION = {
    "problem": examples.parabolas([1, 1], [0.125, -0.125], alpha=0.99),
    "w0": np.zeros(1),
    "share": 2.0**-16,
    "n": 3 * 10**6,
}


@claim("theorem-6", examples=[MEAN_ESTIMATION], **proper.SETTING)
def test_generalization(problem: Problem, w0: Vector, share: Quantity, n: Quantity) -> Statement:
    """Theorem 6, (25): the generalization error of any algorithm that finds second-order stationary points."""
    p, S = problem, problem.samples(n)
    w, zeta = proper.run(p, S, w0, share)
    return generalization_error(p, S, w) <= (
        2 * p.D * p.L0 / sqrt(n)
        + 8 * p.L0 / p.lam * zeta
        + p.K * bounds.xi_1(p, n)
        + 2 * (p.M + p.D * p.L0) * bounds.xi_2(p, n)
    )
