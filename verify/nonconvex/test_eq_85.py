from riskbounds import Problem, Quantity, Statement, Vector, claim, distance, given, sigma_min
from riskbounds.strategies import minimum_indices, nondegenerate_problems
from riskbounds.verify import events
from riskbounds.verify.assumptions import A1, A2
from riskbounds.verify.draws import points_in_kth_ball


@claim("eq-85", assumes=[A1, A2], problem=nondegenerate_problems(), k=minimum_indices, w=points_in_kth_ball)
def test_population_curvature(problem: Problem, k: Quantity, w: Vector) -> Statement:
    """(85): the population risk is strongly convex within lambda / (4 L2) of each of its minima."""
    apart = distance(w, problem.local_minimum(k))
    given(apart <= events.radius(problem))
    return problem.lam - problem.L2 * apart <= sigma_min(problem.hessian(w))
