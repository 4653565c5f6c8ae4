from riskbounds import claim, distance, norm, sqrt
from riskbounds.strategies import monotone_operators, points, scales, steps

PROBLEM = {"F": monotone_operators(), "x0": points, "s": scales(1 / 64, 1), "K": steps(1, 20)}


def bound(F, x0, eta, K):
    return distance(x0, F.zero) ** 2 / (eta**2 * (1 - F.L1**2 * eta**2) * (K + 1))


@claim("extragradient", **PROBLEM)
def test_extragradient(F, x0, s, K):
    """The last iterate, for eta <= 1 / (sqrt(2) L) (Gorbunov, Loizou and Gidel)."""
    x, eta = x0, s / (sqrt(2) * F.L1)
    for _ in range(K):
        x = x - eta * F(x - eta * F(x))
    return norm(F(x)) ** 2 <= bound(F, x0, eta, K)


@claim("extragradient-slip", expect="refuted", **PROBLEM)
def test_extragradient_slip(F, x0, s, K):
    """The same without the look-ahead. On a rotation it spirals outwards."""
    x, eta = x0, s / (sqrt(2) * F.L1)
    for _ in range(K):
        x = x - eta * F(x)
    return norm(F(x)) ** 2 <= bound(F, x0, eta, K)
