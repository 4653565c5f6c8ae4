"""How far the workers of local SGD drift apart (Khaled, Mishchenko and Richtarik, 2020)."""

from riskbounds import E, claim, distance, mean, sequence
from riskbounds.strategies import convex_functions, noisy_gradients, points, scales, steps

DRAWS = {"f": convex_functions(), "g": noisy_gradients, "x0": points, "s": scales(0.01, 0.5)}


def drift(f, g, x0, s, workers, H, share=1):
    eta, xs = s / f.L1, [x0] * workers
    for _ in range(H - 1):
        xs = [x - eta * g(x) for x in xs]
    xs = sequence(xs)
    return E(mean(distance(xs, mean(xs)) ** 2)) <= share * (H - 1) * eta**2 * g.sigma**2


@claim("local-sgd", **DRAWS, workers=steps(2, 4), H=steps(2, 5))
def test_local_sgd(f, g, x0, s, workers, H):
    return drift(f, g, x0, s, workers, H)


@claim("local-sgd-slip", expect="refuted", **DRAWS, workers=steps(2, 4), H=steps(2, 5))
def test_a_tenth(f, g, x0, s, workers, H):
    return drift(f, g, x0, s, workers, H, share=0.1)
