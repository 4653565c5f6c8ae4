from riskbounds import claim
from riskbounds.strategies import convex_functions, convex_sets, points, steps


@claim("frank-wolfe", f=convex_functions(), C=convex_sets(), start=points, t=steps(1, 20))
def test_frank_wolfe(f, C, start, t):
    """On a convex set of diameter D, Frank-Wolfe is within 2 L D^2 / (t + 2) of the least value (Jaggi)."""
    x = C.project(start)
    for k in range(t):
        vertex = C.argmin(f.gradient(x))
        x = x + 2 / (k + 2) * (vertex - x)
    return (f + C).gap(x) <= 2 * f.L1 * C.D**2 / (t + 2)
