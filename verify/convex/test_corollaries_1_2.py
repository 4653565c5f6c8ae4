from riskbounds import GD, SGD, Problem, Quantity, Statement, Vector, claim, excess_over_empirical_minimum
from riskbounds.strategies import (
    convex_problems,
    points,
    sample_sizes,
    steps,
)
from riskbounds.verify import bounds
from riskbounds.verify.assumptions import A1, A2, A3


@claim(
    "corollary-1",
    assumes=[A1, A2, A3],
    problem=convex_problems(),
    w0=points,
    n=sample_sizes(),
    t=steps(high=8192),
)
def test_gd_excess_risk(problem: Problem, w0: Vector, n: Quantity, t: Quantity) -> Statement:
    """Corollary 1, (14): GD's excess risk, as (11) with (53) put in."""
    S, epsilon = problem.samples(n), bounds.gd_error(problem, t).named("epsilon")
    w = GD(1 / problem.L1, w0).run(S, t)
    return excess_over_empirical_minimum(problem, S, w) <= epsilon + bounds.convex_stability(
        problem, n, epsilon
    )


@claim(
    "corollary-2",
    assumes=[A1, A2, A3],
    problem=convex_problems(),
    w0=points,
    n=sample_sizes(),
    t=steps(high=2**21),
)
def test_sgd_excess_risk(problem: Problem, w0: Vector, n: Quantity, t: Quantity) -> Statement:
    """Corollary 2, (15): SGD's excess risk, as (11) with (58) put in."""
    S, epsilon = problem.samples(n), bounds.sgd_error(problem, t).named("epsilon")
    w = SGD(problem.D / problem.L1, w0, decay=0.5).run(S, t)
    return excess_over_empirical_minimum(problem, S, w) <= epsilon + bounds.convex_stability(
        problem, n, epsilon
    )
