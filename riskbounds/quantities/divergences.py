"""One term of a KL divergence, p log(p / q) - p + q, in float64 and on Arb's balls.

The last two parts cancel in the sum, and make each term convex and at least 0. So over two intervals it is largest at
the corners that are furthest apart, and least at the nearest.
"""

import math

import numpy as np
from flint import arb

from riskbounds.numerics.arrays import EPS, TINY, Array
from riskbounds.quantities.intervals import Triple


@np.errstate(all="ignore")
def _term(p: Array, q: Array) -> tuple[Array, Array]:
    """With its rounding error. Near p = q, the logarithm of 1 plus their relative difference keeps its digits."""
    is_near, apart = (p < 2 * q) & (q < 2 * p), np.abs(p - q)
    log_p, log_q = np.log(np.where(p > 0, p, 1.0)), np.log(np.where(p > 0, q, 1.0))
    value = p * np.where(is_near, np.log1p((p - q) / q), log_p - log_q) + (q - p)
    size = apart + np.where(is_near, apart, p * (np.abs(log_p) + np.abs(log_q)))
    return value, np.where(value < math.inf, 8 * EPS * size + 4 * TINY * (apart > 0), 0.0)


def terms(p: Triple, q: Triple) -> Triple:
    """For chances, so whatever lies beyond 0 or 1 is cut off."""
    (p_low, p_mid, p_high), (q_low, q_mid, q_high) = (np.clip(np.array(one), 0.0, 1.0) for one in (p, q))
    corners = np.broadcast_arrays(p_low, p_high, p_mid, q_high, q_low, np.maximum(q_mid, TINY * (q_high > 0)))
    values, errors = _term(np.array(corners[:3]), np.array(corners[3:]))
    lows, highs = values - errors, values + errors
    low = np.maximum(np.where(p_low > q_high, lows[0], np.where(p_high < q_low, lows[1], 0.0)), 0.0)
    high = np.maximum(highs[0], highs[1])
    return low, np.clip(values[2], low, high), high


def term_of_balls(p: arb, q: arb) -> arb:
    def at(one: arb, other: arb) -> arb:
        one, other = max(one, arb(0)), max(other, arb(0))
        return other if one.is_zero() else one * (one / other).log() - one + other

    if not (p.is_finite() and q.is_finite()):
        return arb("nan")
    corners = at(p.lower(), q.upper()).union(at(p.upper(), q.lower()))
    return corners.union(arb(0)) if p.overlaps(q) else corners
