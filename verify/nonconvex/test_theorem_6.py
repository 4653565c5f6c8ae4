from riskbounds import Problem, Quantity, Statement, Vector, claim, generalization_error, sqrt
from riskbounds.verify import bounds, proper


@claim("theorem-6", **proper.SETTING)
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
