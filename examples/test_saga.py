"""The linear rate of SAGA (Defazio, Bach and Lacoste-Julien, 2014)."""

from riskbounds import E, claim, distance, mean, random_index, sequence
from riskbounds.strategies import finite_sums, points, steps


@claim("saga", f=finite_sums(strongly=True), x0=points, k=steps(high=8))
def test_saga(f, x0, k):
    eta = 1 / (2 * (f.mu * f.n + f.L1))
    x, table = x0, sequence([term.gradient(x0) for term in f])
    for _ in range(k):
        i = random_index(f.n)
        g = f[i].gradient(x)
        x, table = x - eta * (g - table[i] + mean(table)), table.replaced(i, g)
    start = distance(x0, f.minimum) ** 2 + f.n * f.gap(x0) / (f.mu * f.n + f.L1)
    return E(distance(x, f.minimum) ** 2) <= (1 - eta * f.mu) ** k * start
