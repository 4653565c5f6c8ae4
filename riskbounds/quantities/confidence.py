"""Finite-sample confidence limits for a mean. Each limit misses with at most the given chance."""

import math

import numpy as np

from riskbounds.numerics.arrays import EPS, TINY, Array

_BETS = np.array([0.015, 0.05, 0.15, 0.4, 0.7, 0.9])
_HIGHEST = 1e307
_COSTS = -np.log1p(-_BETS) - _BETS


def lower_limit(draws: Array, floor: float, chance: float) -> Array:
    """For independent draws along the last axis that cannot be below `floor`.

    Against a mean m (measured from the floor), betting a share c of one's capital on each x / m - 1 is a fair
    game, so the capital reaches 1 / chance with at most that chance. Fan's inequality, log(1 + c e) >=
    c e - cost(c) e^2, turns the capital into a quadratic in the sample's mean and variance.
    """
    if not math.isfinite(floor):
        return np.full(draws.shape[:-1], -math.inf)
    # One copy, changed in place: a large batch spends more on fresh memory than on arithmetic.
    heights = np.subtract(draws, floor, dtype=float)
    # Lowering a draw keeps the limit valid, and the sum from overflowing.
    np.minimum(heights, _HIGHEST / draws.shape[-1], out=heights)
    mean = np.maximum(heights, 0, out=heights).mean(axis=-1, keepdims=True)
    # Divide first: the squares of tiny draws would underflow, and hide their variance.
    heights /= np.where(mean > 0, mean, 1)
    heights -= heights.mean(axis=-1, keepdims=True)
    spread = np.square(heights, out=heights).mean(axis=-1, keepdims=True)
    needed = math.log(len(_BETS) / chance) / draws.shape[-1]
    # With u = mean / m - 1, m is rejected where c u - cost (u^2 + spread (1 + u)^2) >= needed.
    linear, constant = _BETS - 2 * _COSTS * spread, _COSTS * spread + needed
    discriminant = linear * linear - 4 * _COSTS * (1 + spread) * constant
    rejects = (linear > 0) & (discriminant >= 0)
    root = 2 * constant / np.where(rejects, linear + np.sqrt(np.abs(discriminant)), 1)
    height = np.where(rejects, mean / (1 + root), 0).max(axis=-1) * (1 - 1e-12)
    return np.maximum(floor + height - (EPS * abs(floor) + 2 * TINY), floor)


def lower_proportion(draws: Array, chance: float) -> Array:
    """Clopper and Pearson's limit, for draws along the last axis that are 0 or 1."""
    from scipy.special import betaincinv

    hits = draws.sum(axis=-1)
    return np.where(hits > 0, betaincinv(np.maximum(hits, 1), draws.shape[-1] - hits + 1, chance), 0.0)
