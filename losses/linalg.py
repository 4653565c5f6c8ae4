"""Dense linear algebra for kernels. At d = 1 or 2 a LAPACK call costs more than the whole computation."""

import math

import numpy as np

from riskbounds.losses.arithmetic import Array, allocating, inlined, portable, sqrt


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


@portable
def to_columns(rows: Array, columns: Array) -> None:
    """Transpose as many leading rows as there are columns."""
    for lane in range(columns.shape[1]):
        for i in range(len(columns)):
            columns[i, lane] = rows[lane, i]


@portable
def to_rows(columns: Array, rows: Array) -> None:
    for lane in range(columns.shape[1]):
        for i in range(len(columns)):
            rows[lane, i] = columns[i, lane]


@inlined
def column_squares(matrix: Array, squares: Array) -> None:
    """The squared length of each column."""
    for lane in range(matrix.shape[1]):
        squares[lane] = matrix[0, lane] * matrix[0, lane]
    for i in range(1, len(matrix)):
        for lane in range(matrix.shape[1]):
            squares[lane] += matrix[i, lane] * matrix[i, lane]


@portable
def add_outer(matrix: Array, weight: float, x: Array) -> None:
    for i in range(len(x)):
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
