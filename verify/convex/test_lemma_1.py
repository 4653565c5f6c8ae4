from riskbounds import E, Problem, Quantity, Statement, claim, distance
from riskbounds.strategies import convex_problems, sample_sizes
from riskbounds.verify import bounds
from riskbounds.verify.assumptions import A1, A2, A3


@claim("lemma-1", assumes=[A1, A2, A3], problem=convex_problems(), n=sample_sizes())
def test_minimum_is_stable(problem: Problem, n: Quantity) -> Statement:
    """Lemma 1, (30): replacing one point moves the empirical minimum little."""
    S, S_prime = problem.neighbours(n)
    return E(distance(S.minimum, S_prime.minimum)) <= bounds.minimum_stability(problem, n)
