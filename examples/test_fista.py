from riskbounds import claim, distance, sqrt
from riskbounds.strategies import closed_convex_functions, convex_functions, points, steps

PROBLEM = {"f": convex_functions(), "h": closed_convex_functions(), "x0": points, "k": steps(1, 20)}


@claim("fista", **PROBLEM)
def test_fista(f, h, x0, k):
    """FISTA on F = f + h is within 2 L R^2 / (k + 1)^2 of the least value (Beck and Teboulle)."""
    F, x, y, t = f + h, x0, x0, 1
    for _ in range(k):
        x_next = h.prox(y - f.gradient(y) / f.L1, 1 / f.L1)
        t_next = (1 + sqrt(1 + 4 * t**2)) / 2
        x, y, t = x_next, x_next + (t - 1) / t_next * (x_next - x), t_next
    return F.gap(x) <= 2 * f.L1 * distance(x0, F.minimum) ** 2 / (k + 1) ** 2


@claim("fista-slip", expect="refuted", **PROBLEM)
def test_fista_slip(f, h, x0, k):
    """The same bound for the plain proximal gradient method."""
    F, x = f + h, x0
    for _ in range(k):
        x = h.prox(x - f.gradient(x) / f.L1, 1 / f.L1)
    return F.gap(x) <= 2 * f.L1 * distance(x0, F.minimum) ** 2 / (k + 1) ** 2
