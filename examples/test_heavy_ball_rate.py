from riskbounds import HeavyBall, claim, count_up, distance, sqrt
from riskbounds.strategies import convex_functions, points, steps


@claim("heavy-ball-rate", expect="refuted", f=convex_functions(strongly=True), x0=points, t=steps(high=64))
def test_heavy_ball_rate(f, x0, t):
    """Polyak's tuning keeps its rate for quadratics on every smooth, strongly convex function.

    Lessard, Recht and Packard showed that it need not even converge.
    """
    root = sqrt(f.L1 / f.mu)
    rho = ((root - 1) / (root + 1)).named("rho")
    x = HeavyBall(4 / (sqrt(f.L1) + sqrt(f.mu)) ** 2, x0, momentum=rho**2).trajectory(f, t)[1:]
    k = count_up(1, t)
    return distance(x, f.minimum) <= (1 + (1 + rho) * k) * rho**k * distance(x0, f.minimum)
