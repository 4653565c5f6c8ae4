from riskbounds import E, Problem, Quantity, Statement, Vector, claim, distance, excess_risk, sqrt
from riskbounds.verify import bounds
from riskbounds.verify.algorithm_1 import proper


@claim("theorem-7", **proper.SETTING)
def test_excess_risk(problem: Problem, w0: Vector, share: Quantity, n: Quantity) -> Statement:
    """Theorem 7, (129): the excess risk of such an algorithm, up to that of the minimum it ends near."""
    S = problem.samples(n)
    w, zeta = proper.run(problem, S, w0, share)
    return excess_risk(problem, w) <= proper.excess_risk_bound(problem, S, w, zeta)


@claim("eq-132", **proper.SETTING)
def test_minima_are_close(problem: Problem, w0: Vector, share: Quantity, n: Quantity) -> Statement:
    """(132): the empirical minimum that the algorithm ends near is close to a population one."""
    p, S = problem, problem.samples(n)
    empirical, population = proper.nearby_minima(p, S, proper.run(p, S, w0, share)[0])
    return E(distance(empirical, population)) <= 4 * p.K * p.L0 / (p.lam * sqrt(n)) + p.D * bounds.xi_2(p, n)
