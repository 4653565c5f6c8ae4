"""Matrices of Arb's balls, for the high-precision arithmetic. Each function here takes one matrix.

Arb cannot enclose eigenvalues that coincide. So, as in `spectra`, rotations propose them, and the residual bounds
their error.
"""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx

from riskbounds.numerics.arrays import Array
from riskbounds.quantities import spectra
from riskbounds.quantities.operations import Op

_MAX_SWEEPS = 30
_midpoints: Any = np.frompyfunc(arb.mid, 1, 1)
_sizes: Any = np.frompyfunc(arb.abs_upper, 1, 1)
_as_balls: Any = np.frompyfunc(arb, 1, 1)


def for_each_matrix(function: Callable[..., Any], matrices: Array, *others: Any) -> Array:
    results = [np.asarray(function(matrices[index], *others)) for index in np.ndindex(matrices.shape[:4])]
    return np.stack(results).reshape(matrices.shape[:4] + results[0].shape)


def _norm_bound(matrix: Array) -> arb:
    return _sizes(matrix).sum().abs_upper()


def _bases(matrix: Array) -> Array:
    """Eigenvectors of the midpoints, by Jacobi's rotations."""
    matrix, d = _midpoints(matrix), len(matrix)
    bases, negligible = _as_balls(np.eye(d)), _norm_bound(matrix) * arb(2) ** -ctx.prec
    for _ in range(_MAX_SWEEPS):
        pairs = [[i, j] for i, j in itertools.combinations(range(d), 2) if abs(matrix[i, j]) > negligible]
        if not pairs:
            break
        for pair in pairs:
            (first, between), (_, last) = matrix[np.ix_(pair, pair)]
            angle = arb.pi() / 4 if first == last else ((2 * between / (first - last)).atan() / 2).mid()
            sine, cosine = angle.sin_cos()
            rotation = np.array([[cosine, -sine], [sine, cosine]], dtype=object)
            for rotated in (bases, matrix, matrix.T):
                rotated[:, pair] = _midpoints(rotated[:, pair] @ rotation)
            matrix[pair, pair[::-1]] = arb(0)
    return bases


def _decompose(matrix: Array) -> tuple[Array, Array, arb, arb]:
    """As `spectra.Decomposition`, for the symmetric part."""
    matrix = (matrix + matrix.T) / 2
    bases = _bases(matrix)
    values = _midpoints((bases * (matrix @ bases)).sum(axis=0))
    skew = _norm_bound(bases.T @ bases - _as_balls(np.eye(len(bases))))
    error = _norm_bound(matrix - spectra.recomposed(values, bases)) + skew * (2 + skew) * _norm_bound(values)
    return values, bases, error.abs_upper(), skew


def eigenvalues(matrix: Array) -> Array:
    values, _, error, _ = _decompose(matrix)
    return np.sort(values) + arb(0, error)


def spectral_norm(matrix: Array) -> arb:
    return eigenvalues(matrix.T @ matrix)[-1].nonnegative_part().sqrt()


def function_of(matrix: Array, op: Op, of_numbers: Callable[..., Array], power: arb) -> Array:
    values, bases, error, skew = _decompose(matrix)
    low, high = (min(values) - error).lower(), (max(values) + error).upper()
    if op not in (Op.ABS, Op.EXP):
        values, low, high = np.maximum(values, _as_balls([0])), max(low, arb(0)), max(high, arb(0))
    images = of_numbers(values, *[np.array(power)] * (op is Op.POWER))
    moved = (
        arb(0) if error.is_zero() else arb(np.asarray(spectra.modulus(op, low, high, error, power)).item())
    )
    radius = arb(len(values)).sqrt() * moved + skew * (2 + skew) * _norm_bound(images)
    return spectra.recomposed(images, bases) + arb(0, radius.abs_upper())


def inverse(matrix: Array) -> Array:
    return np.array(arb_mat(matrix.tolist()).inv(nonstop=True).tolist(), dtype=object)


def determinant(matrix: Array) -> arb:
    return arb_mat(matrix.tolist()).det()
