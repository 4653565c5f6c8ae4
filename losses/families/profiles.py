"""The convex function whose second derivative is piecewise linear, kept as a table of its pieces."""

import numpy as np

from riskbounds.numerics.arrays import Array
from riskbounds.numerics.jit import inlined
from riskbounds.numerics.simd import anywhere, where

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


def profile(order: int, u: float, table: Array) -> float:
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
