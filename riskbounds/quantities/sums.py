"""Sums of intervals, through rounding, underflow and overflow. Every reduction that adds goes through here."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from riskbounds.numerics.arrays import EPS, TINY, Array
from riskbounds.quantities.intervals import Triple
from riskbounds.quantities.laws import Law
from riskbounds.quantities.nodes import Span


def enclosed_sum(
    triple: Triple,
    axis: int,
    weights: Any = None,
    weight_error: float = 0.0,
    add: Callable[[Array, int], Array] = lambda terms, axis: terms.sum(axis=axis, keepdims=True),
) -> Triple:
    """Add along an axis. `weights` are between 0 and 1, with a relative error, and one of 0 drops its term."""
    same_shape = triple[0].shape == triple[1].shape == triple[2].shape
    sides = np.array(triple if same_shape else np.broadcast_arrays(*triple))
    count, axis = max(sides.shape[axis + 1], np.ndim(weights) and np.shape(weights)[axis]), axis + 1
    # Moving a limit outwards is always allowed, and keeps its sum from overflowing in the wrong direction.
    most = sys.float_info.max / (2 * count)
    np.minimum(sides[0], most, out=sides[0])
    np.maximum(sides[2], -most, out=sides[2])
    terms, underflow = sides, 0.0
    if weights is not None:
        terms = np.where(weights > 0, sides * weights, 0.0)
        # Both a product and the weight itself may have underflowed.
        sizes = np.abs(sides)
        largest = sizes.max(axis=axis, keepdims=True, where=sizes < np.inf, initial=0.0)
        underflow = (largest > 0) * (count * TINY) + (np.min(weights) < 1e-290) * 1e-300 * largest
    low, value, high = add(terms, axis)
    sizes = add(np.abs(terms), axis)
    if weights is None and sides.flat[0].is_integer() and sizes.max() < 2**53 and not (sides % 1).any():
        # Whole numbers add up exactly, so a count can be compared with one.
        return low, value, high
    below, _, above = sizes * (weight_error + count * EPS) + underflow
    return low - below, value, high + above


def listed_mean(triple: Triple, law: Law, axis: int, certain: Span) -> Triple:
    """Over the outcomes that a law lists, of numbers or of entries that always lie in the `certain` range."""
    assert law.weights is not None
    weights = law.weights[(..., *(None,) * (np.ndim(triple[1]) - 4))]
    low, value, high = enclosed_sum(triple, axis, weights, law.rounding)
    if not law.tail:
        return low, value, high
    # The listed weights add up to 1, so what is not listed can only take a share from them.
    unlisted = law.tail * (certain[1] - certain[0])
    return np.fmin(low - unlisted, low), value, np.fmax(high + unlisted, high)
