"""Eigenvalues, inverses and functions of float64 matrices, with error bounds in the spectral norm.

LAPACK only proposes each result. The bound comes from its residual, so it holds however ill-conditioned the matrix is.
The matrices are the last two axes of an array.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from riskbounds.numerics.arrays import EPS, TINY, Array
from riskbounds.quantities.intervals import Triple, combine
from riskbounds.quantities.operations import Op

SLACK = 1 + 1e-9
"""For the rounding in computing a bound."""


def norm_bound(matrices: Array) -> Array:
    """At least the spectral norm, even of the entries' absolute values: the largest sum of a row or a column."""
    sizes = np.abs(matrices)
    return np.maximum(sizes.sum(axis=-1), sizes.sum(axis=-2).max(axis=-1, keepdims=True)).max(axis=-1)


def product_rounding(first: Any, second: Any, size: int) -> Any:
    """For factors with these norm bounds, whose sides are no longer than `size`."""
    return (size + 2) * (EPS * (first * second) + size * TINY * ((first > 0) & (second > 0)))


def dilation(matrices: Array) -> Array:
    """A symmetric matrix whose eigenvalues are these singular values, their negatives, and zeros."""
    *batch, rows, columns = matrices.shape
    both = np.zeros((*batch, rows + columns, rows + columns), matrices.dtype)
    both[..., :rows, rows:], both[..., rows:, :rows] = matrices, matrices.mT
    return both


class Decomposition(NamedTuple):
    """An orthogonal U is within `skew` of `bases`, and the matrix is within `error` of U diag(values) U'."""

    values: Array
    bases: Array
    error: Array
    skew: Array

    @property
    def limits(self) -> Triple:
        """Of each eigenvalue, by Weyl's inequality."""
        error = self.error[..., None]
        error = error + EPS * np.abs(self.values) * (error > 0)
        return self.values - error, self.values, self.values + error


def recomposed(values: Array, bases: Array) -> Array:
    return (bases * values[..., None, :]) @ bases.mT


def _recomposing_error(top: Array, skew: Array, d: int) -> Array:
    """Of `recomposed`, for values up to `top`. Bases that have no skew only reorder the axes."""
    return skew * (2 + skew) * top + (skew > 0) * (1 + skew) * product_rounding(top, d, d)


def decompose(symmetric: Array, radius: Any) -> Decomposition:
    values, bases = np.linalg.eigh(symmetric)
    d = values.shape[-1]
    is_mixed = (bases != 0).sum(axis=(-2, -1)) > d
    skew = norm_bound(bases.mT @ bases - np.eye(d))
    skew = skew + is_mixed * (1 + skew) * ((d + 2) * d * EPS)
    residual = norm_bound(symmetric - recomposed(values, bases))
    error = radius + residual + _recomposing_error(np.abs(values).max(axis=-1), skew, d)
    return Decomposition(values, bases, np.fmin(error * SLACK, math.inf), skew)


def modulus(op: Op, low: Any, high: Any, change: Any, power: Any = 0.5) -> Any:
    """How far a function moves between two numbers that lie from `low` to `high`, and `change` apart.

    Between two symmetric d x d matrices it moves at most sqrt(d) times as far, as the Frobenius norm shows. That needs
    a bound whose square is concave in the square of `change`. The arguments are floats, or balls with no radius.
    """
    if op is Op.ABS:
        return change
    if op is Op.EXP:
        return np.exp(high) * change
    if op is Op.LOG:
        return change / low
    if power >= 1:
        return power * high ** (power - 1) * change
    by_slope = abs(power) * low ** (power - 1) * change
    return np.where(by_slope < change**power, by_slope, change**power) if power > 0 else by_slope


def function_of(found: Decomposition, op: Op, power: Triple) -> tuple[Array, Array]:
    """The estimate and its radius. As for numbers, a root or a logarithm takes what is just below 0 for 0."""
    low, values, high = found.limits
    low, high, d = low[..., 0], high[..., -1], values.shape[-1]
    if op not in (Op.ABS, Op.EXP):
        low, values, high = (np.maximum(side, 0.0) for side in (low, values, high))
    least, images, most = combine(op, (values,) * 3, power)
    moved = np.maximum(*(modulus(op, low, high, found.error, end) for end in (power[0], power[2])))
    radius = (
        np.where(found.error > 0, math.sqrt(d) * moved + d * TINY * (1 + found.error), 0.0)
        + (most - least).max(axis=-1)
        + _recomposing_error(np.abs(images).max(axis=-1), found.skew, d)
    )
    return recomposed(images, found.bases), np.fmin(radius * SLACK, math.inf)


def inverted(matrices: Array, radius: Any) -> tuple[Array, Array]:
    """If |I - X A| <= r < 1, then X is within |X| r / (1 - r) of the inverse of A."""
    inverse, d = np.linalg.inv(matrices), matrices.shape[-1]
    size = norm_bound(inverse)
    residual = norm_bound(np.eye(d) - inverse @ matrices) + product_rounding(size, norm_bound(matrices), d)
    residual = (residual + size * radius) * SLACK
    return inverse, np.where(residual < 1, size * residual / (1 - residual) * SLACK + TINY, math.inf)
