"""Dense linear algebra for kernels. At d = 1 or 2 a LAPACK call costs more than the whole computation."""

import math
from typing import Any

import numpy as np

from riskbounds.numerics.arrays import Array
from riskbounds.numerics.elementary import sqrt
from riskbounds.numerics.jit import allocating, inlined, portable
from riskbounds.numerics.simd import WIDTH, lane_of, take, width, with_lane


@inlined
def dot(x: Array, y: Array) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


@inlined
def length(x: Array) -> float:
    return sqrt(dot(x, x))


@inlined
def distance(x: Array, y: Array) -> float:
    total = 0.0
    for i in range(len(x)):
        total += (x[i] - y[i]) * (x[i] - y[i])
    return sqrt(total)


@inlined
def copy(source: Array, target: Array) -> None:
    """Slice assignment, which takes Numba seconds to compile, without its checks."""
    for i in range(len(source)):
        target[i] = source[i]


@inlined
def load_rows(matrix: Array, rows: Any, packs: Array) -> None:
    """Give each lane as much of its row as `packs` has room for."""
    for i in range(len(packs)):
        packs[i] = take(matrix[:, i], rows)


@inlined
def read_lane(packs: Array, lane: int, vector: Array) -> None:
    for i in range(len(vector)):
        vector[i] = lane_of(packs[i], lane)


@portable
def write_lane(vector: Array, lane: int, packs: Array) -> None:
    for i in range(len(vector)):
        packs[i] = with_lane(packs[i], lane, vector[i])


@portable
def store_rows(packs: Array, matrix: Array) -> None:
    """Each lane into its row, as far as there are rows."""
    for lane in range(min(width(matrix), len(matrix))):
        read_lane(packs, lane, matrix[lane])


@inlined
def _four_more(sums: Any, rows: Array, j: int, x: Any) -> Any:
    return (
        sums[0] + rows[0, j] * x,
        sums[1] + rows[1, j] * x,
        sums[2] + rows[2, j] * x,
        sums[3] + rows[3, j] * x,
    )


@inlined
def add_product(matrix: Array, x: Array, y: Array) -> None:
    """y += matrix @ x. As many rows as the registers hold share each load of x, and their sums overlap."""
    wide, blocked = len(y) - len(y) % 8 if WIDTH == 16 else 0, len(y) - len(y) % 4
    for i in range(0, wide, 8):
        rows, s = matrix[i:], y[i:]
        low, high = (s[0], s[1], s[2], s[3]), (s[4], s[5], s[6], s[7])
        for j in range(len(x)):
            low, high = _four_more(low, rows, j, x[j]), _four_more(high, rows[4:], j, x[j])
        (s[0], s[1], s[2], s[3]), (s[4], s[5], s[6], s[7]) = low, high
    for i in range(wide, blocked, 4):
        rows, s = matrix[i:], y[i:]
        low = s[0], s[1], s[2], s[3]
        for j in range(len(x)):
            low = _four_more(low, rows, j, x[j])
        s[0], s[1], s[2], s[3] = low
    for i in range(blocked, len(y)):
        y[i] += dot(x, matrix[i])


@inlined
def add_outer(matrix: Array, weight: float, x: Array) -> None:
    for i in range(len(matrix)):
        scaled = weight * x[i]
        if scaled != 0:
            for j in range(len(x)):
                matrix[i, j] += scaled * x[j]


@allocating
def extreme_eigenvalues(matrix: Array) -> tuple[float, float]:
    if len(matrix) == 1:
        return matrix[0, 0], matrix[0, 0]
    if len(matrix) == 2:
        mean = (matrix[0, 0] + matrix[1, 1]) / 2
        spread = math.hypot((matrix[0, 0] - matrix[1, 1]) / 2, matrix[0, 1])
        return mean - spread, mean + spread
    eigenvalues = np.linalg.eigvalsh(matrix)
    return eigenvalues[0], eigenvalues[-1]


@portable
def solve_shifted(matrix: Array, shift: float, right: Array, factor: Array, solution: Array) -> bool:
    """Solve (matrix + shift I) solution = right by Cholesky. False if that is not positive definite."""
    d = len(right)
    for i in range(d):
        for j in range(i + 1):
            entry = matrix[i, j] + (shift if i == j else 0.0)
            for k in range(j):
                entry -= factor[i, k] * factor[j, k]
            if i == j and not entry > 0:
                return False
            factor[i, j] = math.sqrt(entry) if i == j else entry / factor[j, j]
        entry = right[i]
        for k in range(i):
            entry -= factor[i, k] * solution[k]
        solution[i] = entry / factor[i, i]
    for i in range(d - 1, -1, -1):
        for k in range(i + 1, d):
            solution[i] -= factor[k, i] * solution[k]
        solution[i] /= factor[i, i]
    return True
