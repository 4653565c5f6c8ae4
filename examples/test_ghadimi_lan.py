"""SGD on a smooth function that need not be convex (Ghadimi and Lan, 2013)."""

from riskbounds import E, claim, mean, norm
from riskbounds.strategies import noisy_gradients, points, scales, smooth_functions, steps

DRAWS = {
    "f": smooth_functions(),
    "g": noisy_gradients,
    "x0": points,
    "s": scales(0.01, 1),
    "T": steps(high=8),
}


def bound(f, g, x0, s, T, share=1):
    x, eta, squares = x0, s / f.L1, []
    for _ in range(T):
        squares.append(E(norm(f.gradient(x)) ** 2))
        x = x - eta * g(x)
    return mean(squares) <= 2 * f.gap(x0) / (eta * T) + share * eta * f.L1 * g.sigma**2


@claim("ghadimi-lan", **DRAWS)
def test_ghadimi_lan(f, g, x0, s, T):
    return bound(f, g, x0, s, T)


@claim("ghadimi-lan-slip", expect="refuted", **DRAWS)
def test_half_the_noise_term(f, g, x0, s, T):
    return bound(f, g, x0, s, T, share=0.5)
