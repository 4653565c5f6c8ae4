from riskbounds import Nesterov, claim, distance
from riskbounds.strategies import convex_functions, points, steps


@claim("nesterov", f=convex_functions(), x0=points, t=steps(high=64))
def test_accelerated_rate(f, x0, t):
    """Nesterov's accelerated gradient has a gap of at most 2 L1 R^2 / (t + 1)^2."""
    x = Nesterov(1 / f.L1, x0).run(f, t)
    return f.gap(x) <= 2 * f.L1 * distance(x0, f.minimum) ** 2 / (t + 1) ** 2
