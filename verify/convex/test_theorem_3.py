from riskbounds import Algorithm, Problem, Quantity, Statement, claim, excess_risk, optimization_error
from riskbounds.strategies import convex_problems, sample_sizes, steps
from riskbounds.verify import bounds
from riskbounds.verify.assumptions import A1, A2, A3
from riskbounds.verify.draws import algorithms


@claim(
    "theorem-3",
    assumes=[A1, A2, A3],
    problem=convex_problems(),
    algorithm=algorithms,
    n=sample_sizes(),
    t=steps(),
)
def test_excess_risk(problem: Problem, algorithm: Algorithm, n: Quantity, t: Quantity) -> Statement:
    """Theorem 3, (11): the excess risk of any algorithm. As E R_S(w*) = R(w*), that is its left-hand side."""
    S = problem.samples(n)
    w = algorithm.run(S, t)
    return excess_risk(problem, w) <= bounds.convex_excess_risk(problem, n, optimization_error(S, w))
