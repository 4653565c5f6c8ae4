"""The minimum on R^d of a sum of ridge functions that are all lowest at one point."""

from typing import NamedTuple

import numpy as np

from riskbounds.losses.families.links import PROFILE, SQUARE
from riskbounds.losses.families.profiles import profile_table
from riskbounds.losses.families.ridges import Ridges
from riskbounds.numerics.arrays import EPS, Array

_CONSISTENT, _AS_LOW = 1e-12, 1e-9


class CommonMinimum(NamedTuple):
    """The arrays but the first have an entry for each term, to be multiplied by the size of its weight."""

    point: Array
    slopes: Array
    """Bounds on the terms' gradients at the point."""
    excesses: Array
    """Bounds on how far the terms are above their least values."""
    has_rivals: bool
    """Whether a term that is not periodic has another valley, which may be as low."""


def _lowest_argument(knots: Array, levels: Array) -> tuple[float, bool] | None:
    """Where the function with these second derivatives is lowest, and whether it is nearly as low elsewhere.

    None unless both ends bend up.
    """
    if min(levels[0], levels[-1]) < 2.0**-10:
        return None
    table = profile_table(knots, levels)
    jerk, start, value, slope, level = table[:, 4:].T
    edges = np.concatenate([[-np.inf], table[1:, 0], [np.inf]])
    with np.errstate(all="ignore"):
        # Both roots of each piece's derivative, in the form that does not cancel.
        pivot = -(level + np.copysign(np.sqrt(np.maximum(level * level - 2 * jerk * slope, 0)), level))
        roots = np.nan_to_num([0 * slope, 2 * slope / pivot, pivot / jerk], posinf=0.0, neginf=0.0)
    v = np.clip(roots, edges[:-1] - start, edges[1:] - start)
    heights, span = value + v * (slope + v * (level / 2 + v * jerk / 6)), np.abs(knots).max()
    bottom = float((start + v).flat[np.argmin(heights)])
    rivals = (heights <= heights.min() + _AS_LOW * span**2) & (np.abs(start + v - bottom) > _AS_LOW * span)
    return bottom, bool(rivals.any())


def _bent_terms(ridges: Ridges, weights: Array) -> Array | None:
    """Which terms pair up as profile(u) - u^2 / 2. None if any other has a negative weight."""
    paired = np.zeros(len(ridges.kinds), dtype=bool)
    for j in np.flatnonzero((weights < 0).any(axis=0) & (ridges.lengths > 0)):
        twins = (ridges.kinds == PROFILE) & ~paired & (ridges.offsets == ridges.offsets[j])
        twins &= (ridges.directions == ridges.directions[j]).all(axis=1)
        twins &= (weights.T == -weights[:, j]).all(axis=1)
        if ridges.kinds[j] != SQUARE or weights[:, j].max() > 0 or not twins.any():
            return None
        paired[[j, twins.argmax()]] = True
    return paired


def common_minimum(ridges: Ridges, weights: Array, knots: Array, levels: Array) -> CommonMinimum | None:
    """For links that are lowest at zero, and whose second derivatives are at most 1, but for the profile's."""
    paired, varying = _bent_terms(ridges, weights), ridges.lengths > 0
    if paired is None:
        return None
    if (lowest := _lowest_argument(knots, levels - 1) if paired.any() else (0.0, False)) is None:
        return None
    bottom, has_rivals = lowest
    wanted = (paired * bottom - ridges.offsets) * varying
    point = np.linalg.lstsq(ridges.directions, wanted)[0] if wanted.any() else 0 * ridges.directions[0]
    sizes = ridges.lengths * np.linalg.norm(point) + (np.abs(ridges.offsets) + paired * abs(bottom)) * varying
    misses = np.abs(ridges.directions @ point - wanted) + (len(point) + 4) * EPS * sizes
    if (misses > _CONSISTENT * sizes).any():
        return None
    bends = np.where(ridges.kinds == PROFILE, np.max(levels, initial=1.0), 1.0)
    # The rounding of the table, on which the bottom of a bent profile rests.
    span = np.max(np.abs(knots), initial=abs(bottom))
    doubt = paired * span * (misses + 64 * (len(knots) + 4) * EPS * span)
    return CommonMinimum(
        point, bends * misses * ridges.lengths, bends * (misses * misses + doubt), has_rivals
    )
