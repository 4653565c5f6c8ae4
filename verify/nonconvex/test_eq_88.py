from riskbounds import E, Problem, Quantity, Statement, claim, sqrt
from riskbounds.strategies import minimum_indices, nondegenerate_problems, sample_sizes
from riskbounds.verify.assumptions import A1, A2


@claim("eq-88", assumes=[A1, A2], problem=nondegenerate_problems(), k=minimum_indices, n=sample_sizes())
def test_deviation_at_minimum(problem: Problem, k: Quantity, n: Quantity) -> Statement:
    """(88): at a population minimum, the empirical risk is within M / sqrt(n) of its mean."""
    S, w = problem.samples(n), problem.local_minimum(k)
    return E(abs(S.risk(w) - problem.risk(w))) <= problem.M / sqrt(n)
