from riskbounds import GD, claim, distance
from riskbounds.strategies import convex_problems, points, steps


@claim("projected-gd", problem=convex_problems(nondegenerate=False, max_d=8), x0=points, t=steps())
def test_exact_rate_of_projected_gd(problem, x0, t):
    """With a projection after each step, the gap is at most L1 R^2 / (4t)."""
    x = GD(1 / problem.L1, x0).run(problem, t)
    return problem.gap(x) <= problem.L1 * distance(x0, problem.minimum) ** 2 / (4 * t)
