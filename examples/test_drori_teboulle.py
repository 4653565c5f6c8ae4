from riskbounds import GD, claim, distance
from riskbounds.strategies import convex_functions, points, steps


@claim("drori-teboulle", f=convex_functions(), x0=points, t=steps())
def test_exact_rate_of_gd(f, x0, t):
    """Drori and Teboulle: GD at 1 / L1 on a convex, smooth function has a gap of at most L1 R^2 / (4t + 2)."""
    x = GD(1 / f.L1, x0).run(f, t)
    return f.gap(x) <= f.L1 * distance(x0, f.minimum) ** 2 / (4 * t + 2)
