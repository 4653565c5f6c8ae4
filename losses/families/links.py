"""The scalar functions phi from which every built-in loss is made, with their derivatives and ranges."""

import math

import numpy as np

from riskbounds.numerics.arrays import Array
from riskbounds.numerics.elementary import cos, exp, floor, log1p, sin, sqrt
from riskbounds.numerics.jit import inlined, portable
from riskbounds.numerics.simd.lanes import anywhere, where

LINEAR, SQUARE, QUARTIC, LOGISTIC, PSEUDO_HUBER, PROFILE, COSINE, SPLINE = range(8)
NAMES = ("linear", "square", "quartic", "logistic", "pseudo_huber", "profile", "cosine", "spline")
FORMULAS = (
    "{}",
    "({})^2/2",
    "({})^4/4",
    "log(1 + exp({}))",
    "(sqrt(1 + ({})^2) - 1)",
    "profile({})",
    "(-cos({}))",
    "T({})",
)
CONVEX = (LINEAR, SQUARE, QUARTIC, LOGISTIC, PSEUDO_HUBER, PROFILE)
NO_TABLE = np.zeros((1, 9))
"""For a loss that has no profile."""


def profile_table(knots: Array, levels: Array) -> Array:
    """Taylor coefficients of the function with phi(0) = phi'(0) = 0 whose phi'' interpolates `levels`.

    A row is a knot, then phi and its three derivatives just right of it, then the first four again for the end
    of the piece that is nearer to zero. The first row is the piece left of all knots. Zero is made a knot, and
    phi is integrated and expanded outwards from there, so that nothing cancels.
    """
    table = np.zeros((len(knots) + 1, 5), dtype=knots.dtype)
    table[1:, 0], table[1:, 3] = knots, levels
    table[1:-1, 4] = np.diff(levels) / np.diff(knots)
    zero = int((knots <= 0).sum())
    if not zero or knots[zero - 1] != 0:
        level = levels[max(zero - 1, 0)]
        if 0 < zero < len(knots):
            left, right = -knots[zero - 1], knots[zero]
            level = (level * right + levels[zero] * left) / (left + right)
        table = np.insert(table, zero + 1, [0, 0, 0, level, table[zero, 4]], axis=0)
        zero += 1
    for row in (*range(zero + 1, len(table)), *range(zero - 1, 0, -1)):
        inner = row - 1 if row > zero else row + 1
        expansion = (*table[inner, :4], table[min(row, inner), 4])
        table[row, 1], table[row, 2] = (_taylor(order, table[row, 0], expansion) for order in (0, 1))
    table[0, :4] = table[1, :4]
    rows = np.arange(len(table))
    return np.hstack([table, table[rows + (rows < zero), :4]])


@inlined
def _taylor(order: int, u: float, expansion: tuple[float, float, float, float, float]) -> float:
    knot, value, slope, level, jerk = expansion
    v = u - knot
    if order == 0:
        return value + v * (slope + v * (level / 2 + v * jerk / 6))
    if order == 1:
        return slope + v * (level + v * (jerk / 2))
    return level + v * jerk if order == 2 else jerk


@inlined
def _piece(table: Array, row: int) -> tuple[float, float, float, float, float]:
    return table[row, 5], table[row, 6], table[row, 7], table[row, 8], table[row, 4]


@inlined
def _profile(order: int, u: float, table: Array) -> float:
    first = 0
    for row in range(1, len(table)):
        if anywhere(u < table[row, 0]):
            break
        first = row
    result = _taylor(order, u, _piece(table, first))
    # The lanes of a pack may lie on several pieces.
    for row in range(first + 1, len(table)):
        if not anywhere(u >= table[row, 0]):
            break
        result = where(u >= table[row, 0], _taylor(order, u, _piece(table, row)), result)
    return result


@inlined
def _logistic(order: int, u: float) -> float:
    tail = exp(-abs(u))
    if order == 0:
        return where(u > 0, u, 0.0) + log1p(tail)
    sigmoid = where(u >= 0, 1.0, tail) / (1 + tail)
    if order == 1:
        return sigmoid
    curvature = tail / ((1 + tail) * (1 + tail))
    return curvature if order == 2 else curvature * (1 - 2 * sigmoid)


@inlined
def _pseudo_huber(order: int, u: float) -> float:
    root = sqrt(1 + u * u)
    if order == 0:
        return u * u / (1 + root)
    if order == 1:
        return u / root
    return 1 / root**3 if order == 2 else -3 * u / root**5


@inlined
def _spline(order: int, u: float) -> float:
    v = u - 4 * floor((u + 2) / 4)
    if order == 0:
        return v * v * (3 - abs(v)) / 6
    if order == 1:
        return v * (1 - abs(v) / 2)
    return 1 - abs(v) if order == 2 else where(v >= 0, -1.0, 1.0)


@inlined
def link(kind: int, order: int, u: float, table: Array) -> float:
    """The derivative of the given order, 0 to 3, at u."""
    if kind == LINEAR:
        return u if order == 0 else (1.0 if order == 1 else 0.0)
    if kind == SQUARE:
        return u * u / 2 if order == 0 else (u if order == 1 else (1.0 if order == 2 else 0.0))
    if kind == QUARTIC:
        return u**4 / 4 if order == 0 else (u * u * u if order == 1 else (3 * u * u if order == 2 else 6 * u))
    if kind == LOGISTIC:
        return _logistic(order, u)
    if kind == PSEUDO_HUBER:
        return _pseudo_huber(order, u)
    if kind == PROFILE:
        return _profile(order, u, table)
    if kind == COSINE:
        wave = sin(u) if order % 2 else cos(u)
        return wave if order == 1 or order == 2 else -wave
    return _spline(order, u)


@inlined
def _turning_point(kind: int, index: int, low: float, table: Array) -> float:
    """The points at which some derivative may have an extremum, by index, and then infinity."""
    if kind in (COSINE, SPLINE):
        quarter = math.pi / 2 if kind == COSINE else 1.0
        return (math.ceil(low / quarter) + index) * quarter if index < 4 else math.inf
    if index == 0:
        return 0.0
    if kind == PROFILE:
        return table[index, 0] if index < len(table) else math.inf
    if kind in (LOGISTIC, PSEUDO_HUBER) and index < 3:
        return (2 * index - 3) * (math.log(2 + math.sqrt(3)) if kind == LOGISTIC else 0.5)
    return math.inf


@portable
def link_range(kind: int, order: int, low: float, high: float, table: Array) -> tuple[float, float]:
    """The least and greatest value of a derivative on [low, high]."""
    if kind in (COSINE, SPLINE) and high - low > 16:
        # Any two periods have the same range, and far from zero a double cannot find their extremes.
        low, high = 0.0, 16.0
    least, greatest = math.inf, -math.inf
    index, point = -2, low
    while point < math.inf:
        if low <= point <= high:
            value = link(kind, order, point, table)
            least, greatest = min(least, value), max(greatest, value)
        index += 1
        point = high if index < 0 else _turning_point(kind, index, low, table)
    return least, greatest
