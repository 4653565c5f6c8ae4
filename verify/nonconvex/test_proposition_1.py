from riskbounds import Problem, Quantity, Statement, claim, distance, given, minimum
from riskbounds.strategies import minimum_indices, nondegenerate_problems
from riskbounds.verify.assumptions import A1, A2


@claim(
    "proposition-1", assumes=[A1, A2], problem=nondegenerate_problems(several_minima=True), k=minimum_indices
)
def test_minima_are_apart(problem: Problem, k: Quantity) -> Statement:
    """Proposition 1: two local minima of the population risk are at least 4 lambda / L2 apart."""
    given(problem.K >= 2)
    others = [problem.local_minimum(i) for i in range(problem.K) if i != int(k)]
    closest = minimum(*(distance(problem.local_minimum(k), other) for other in others))
    return 4 * problem.lam / problem.L2 <= closest
