"""Constants of the classes beyond smoothness, for a sum of profiles and squares along orthogonal axes."""

import math
from typing import NamedTuple

import numpy as np

from riskbounds.losses.families.links import PROFILE, SQUARE
from riskbounds.losses.families.profiles import profile_table
from riskbounds.losses.families.ridges import Ridges
from riskbounds.numerics.arrays import Array

# For the rounding of a table, and for axes that are orthogonal only up to rounding.
_MARGIN, _ORTHOGONAL = 1e-9, 1e-13
_LEAST_SHARE = 1e-7


class Axis(NamedTuple):
    """A function of the distance along one axis that has the value and slope 0 at 0, at each of its knots."""

    knots: Array
    values: Array
    slopes: Array
    levels: Array


def axes_of(ridges: Ridges, weights: Array, knots: Array, levels: Array) -> list[Axis]:
    """Empty unless the function with these weights is a constant plus one such function for each of d axes."""
    mixtures: dict[tuple[float, ...], dict[int, float]] = {}
    for j in np.flatnonzero((weights != 0) & (ridges.lengths > 0)):
        own = mixtures.setdefault((*ridges.directions[j], ridges.offsets[j]), {PROFILE: 0.0, SQUARE: 0.0})
        if (kind := int(ridges.kinds[j])) not in own:
            return []
        own[kind] += weights[j]
    if len(mixtures) != (d := ridges.directions.shape[1]):
        return []
    directions = np.array(list(mixtures))[:, :-1]
    lengths = np.linalg.norm(directions, axis=1)
    if np.abs(directions @ directions.T / np.outer(lengths, lengths) - np.eye(d)).max() > _ORTHOGONAL:
        return []
    table = profile_table(knots, levels)[1:, :4] if len(knots) else np.zeros((1, 4))
    u, *profile = table.T
    square = (u * u / 2, u, np.ones_like(u))
    return [
        Axis(
            u / length, *((own[PROFILE] * profile[k] + own[SQUARE] * square[k]) * length**k for k in range(3))
        )
        for length, own in zip(lengths, mixtures.values(), strict=True)
    ]


def _least_ratio(axis: Axis) -> float:
    """Of slope^2 / 2 to the value. Going outwards, the former grows with the latter at the rate of the curvature."""
    least = min(axis.levels[0], axis.levels[-1])
    for side in (axis.knots >= 0, axis.knots <= 0):
        order = np.argsort(np.abs(axis.knots[side]))
        values, slopes, levels = (part[side][order] for part in axis[1:])
        if (np.diff(values) <= 0).any():
            return 0.0
        halves = slopes[:-1] ** 2 / 2 + np.minimum(levels[:-1], levels[1:]) * np.diff(values)
        least = np.min(halves / values[1:], initial=least)
    return float(least)


def polyak_lojasiewicz(axes: list[Axis]) -> float:
    """A number c with |gradient|^2 >= 2 c (value - least value) everywhere. 0 if no positive one is known."""
    if not axes:
        return 0.0
    least, most = min(map(_least_ratio, axes)), max(np.abs(axis.levels).max() for axis in axes)
    return least * (1 - _MARGIN) - 1e-13 * most if least > _LEAST_SHARE * most else 0.0


def _most_excess(axis: Axis, H1: float) -> float:
    knots, _, slopes, levels = axis
    sizes, bounds = np.abs(levels), H1 * np.abs(slopes)
    # Between two knots the slope is this close to a straight line.
    sag = H1 * np.abs(np.diff(levels)) * np.diff(knots) / 8
    ends = np.maximum((sizes - bounds)[:-1], (sizes - bounds)[1:]) + sag
    inner = np.where(slopes[:-1] * slopes[1:] < 0, np.maximum(sizes[:-1], sizes[1:]), ends)
    outer = [
        sizes[end] - bounds[end] * (side * slopes[end] * levels[end] >= 0) for end, side in ((0, -1), (-1, 1))
    ]
    return float(np.max(inner, initial=max(outer)) + 1e-13 * sizes.max())


def curvature_floor(axes: list[Axis], H1: float) -> float:
    """A number H0 with |Hessian| <= H0 + H1 |gradient| everywhere. Infinite if none is known."""
    return max((_most_excess(axis, H1 * (1 - _MARGIN)) for axis in axes), default=math.inf) * (1 + _MARGIN)
