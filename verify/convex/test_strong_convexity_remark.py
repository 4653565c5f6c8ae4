from riskbounds import (
    Algorithm,
    Problem,
    Quantity,
    Statement,
    claim,
    given,
    optimization_error,
    sqrt,
    stability,
)
from riskbounds.strategies import convex_problems, sample_sizes, steps
from riskbounds.verify.assumptions import A1, A2, A3
from riskbounds.verify.draws import algorithms


@claim(
    "strong-convexity-remark",
    assumes=[A1, A2, A3],
    problem=convex_problems(strongly_convex=True),
    algorithm=algorithms,
    n=sample_sizes(),
    t=steps(),
)
def test_fast_rate(problem: Problem, algorithm: Algorithm, n: Quantity, t: Quantity) -> Statement:
    """Section 3.1: if every atom is mu-strongly convex, (10) loses the terms for rare events, and is O(1/n)."""
    given(problem.mu > 0)
    S, S_prime = problem.neighbours(n)
    w, w_prime = algorithm.run(S, t), algorithm.run(S_prime, t)
    L0, mu = problem.L0, problem.mu
    bound = 4 * sqrt(2) * L0 * sqrt(optimization_error(S, w) / mu) + 8 * L0**2 / (n * mu)
    return stability(problem, w, w_prime) <= bound
