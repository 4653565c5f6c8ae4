from riskbounds import Problem, Sample, Statement, Vector, claim, distance, given, sigma_min
from riskbounds.strategies import convex_problems, training_sets
from riskbounds.verify import events
from riskbounds.verify.assumptions import A1, A2, A3
from riskbounds.verify.draws import points_in_ball


@claim("eq-32", assumes=[A1, A2, A3], problem=convex_problems(), S=training_sets, w=points_in_ball)
def test_curvature_near_population_minimum(problem: Problem, S: Sample, w: Vector) -> Statement:
    """(32): on E2, the empirical risk is strongly convex within lambda / (4 L2) of w*."""
    apart = distance(w, problem.minimum)
    given(events.close_hessian(problem, S, problem.minimum), apart <= events.radius(problem))
    return problem.lam - problem.L2 * apart - problem.lam / 4 <= sigma_min(S.hessian(w))
