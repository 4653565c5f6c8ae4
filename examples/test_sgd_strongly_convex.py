"""SGD on a finite sum whose mean is strongly convex (Gower and others, 2019). The slip drops convexity of the terms."""

from riskbounds import E, claim, distance, norm, random_index
from riskbounds.strategies import finite_sums, points, scales, steps


def rate(f, x0, s, t):
    x, eta = x0, s / f.L1
    for _ in range(t):
        x = x - eta * f[random_index(f.n)].gradient(x)
    noise = E(norm(f[random_index(f.n)].gradient(f.minimum)) ** 2)
    start = (1 - eta * f.lam) ** t * distance(x0, f.minimum) ** 2
    return E(distance(x, f.minimum) ** 2) <= start + 2 * eta * noise / f.lam


DRAWS = {"x0": points, "s": scales(0.01, 0.5), "t": steps(high=8)}
CONVEX, ANY = (finite_sums(convex=convex, strongly_on_average=True) for convex in (True, False))
test_rate = claim("sgd-strongly-convex", f=CONVEX, **DRAWS)(rate)
test_slip = claim("sgd-strongly-convex-slip", expect="refuted", f=ANY, **DRAWS)(rate)
