"""Training sets that are far from typical, and the weights that make a rare event's chance from them."""

import math

import numpy as np

from riskbounds.numerics.arrays import Array
from riskbounds.quantities.laws import Draw


def surprise(draw: Draw, counts: Array) -> Array:
    """About minus the logarithm of each count vector's chance."""
    from scipy.special import kl_div

    return kl_div(counts, draw.n * np.array(draw.chances)).sum(axis=-1)


def _moved(draw: Draw, centres: Array, radii: Array, rng: np.random.Generator) -> Array:
    """Count vectors about these many standard deviations from the `centres`, each in a random direction."""
    steps = rng.normal(size=centres.shape)
    steps *= (radii / np.linalg.norm(steps, axis=1))[:, None]
    # A rare atom's count has a longer upper tail than a normal law.
    means = np.maximum(centres + steps * np.sqrt(centres) + np.maximum(steps, 0) ** 2 / 3, 1e-9)
    return rng.multinomial(draw.n, means / means.sum(axis=1, keepdims=True))


def far_out(draw: Draw, depth: float, rows: int, rng: np.random.Generator) -> Array:
    """Count vectors in all directions, which reach any half-space whose chance is exp(-depth) or more."""
    typical = np.tile(draw.n * np.array(draw.chances), (rows, 1))
    return _moved(draw, typical, math.sqrt(2 * depth) * rng.uniform(0.5, 3, rows), rng)


def likelier_than(draw: Draw, counts: Array, rows: int, rng: np.random.Generator) -> Array:
    """These counts, and others around the line from them to the typical ones."""
    typical, inward = draw.n * np.array(draw.chances), rng.uniform(0, 0.85, (rows - 1, 1)) ** 2
    radii = math.sqrt(2 * max(surprise(draw, counts).item(), 0)) * rng.uniform(0, 0.7, rows - 1) ** 2
    return np.vstack([counts, _moved(draw, counts + inward * (typical - counts), radii, rng)])


def tilted(draw: Draw, toward: Array, rows: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Count vectors that are drawn around `toward`, and the logarithms of their true chances over those they had."""
    true = np.array(draw.chances)
    used = (toward + true) / (draw.n + 1)
    used /= used.sum()
    counts = rng.multinomial(draw.n, used, rows)
    # Neither list adds up to exactly 1, and a large n would multiply that rounding.
    excess = math.fsum([*true, *-used])
    with np.errstate(all="ignore"):
        logs = np.where(true < used / 2, np.log(true / used), np.log1p((true - used) / used))
    return counts, counts @ np.where(true > 0, logs, 0.0) - draw.n * excess
