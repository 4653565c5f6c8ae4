"""The public functions of vectors and matrices."""

import functools
import math
from typing import Any, Literal

import numpy as np

from riskbounds.losses.domains import MAX_DIMENSION
from riskbounds.numerics.arrays import TINY
from riskbounds.quantities import matrix_operators, spectra, tensors
from riskbounds.quantities.elementary import log, sqrt
from riskbounds.quantities.entrywise import (
    UNBOUNDED,
    defined,
    entrywise,
    spend,
    together,
    units_of_product,
    units_to_power,
)
from riskbounds.quantities.intervals import combine
from riskbounds.quantities.nodes import ATOMIC, PRODUCT, PURE, Symbol
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Formula, Number, Quantity, as_quantity, plain, whole
from riskbounds.quantities.ranges import certain_range
from riskbounds.quantities.tensors import Matrix, Vector, require, unit_vectors
from riskbounds.support.errors import InvalidInput

# Above this ratio of singular values, elimination gets the sign of a determinant right.
_SURE_SIGN = 1e-9


def _dimension(d: Number) -> int:
    if not 1 <= (count := whole(d)) <= MAX_DIMENSION:
        raise InvalidInput(f"a dimension must be from 1 to {MAX_DIMENSION}, not {count}")
    return count


def identity(d: Number) -> Matrix:
    """The identity matrix with `d` rows, as in `V = lam * identity(x.d)`."""
    return matrix_operators.constant_like(Matrix, np.eye(_dimension(d)), "I")


def ones(d: Number) -> Vector:
    """The vector of `d` ones. `ones(d) / d` is the uniform distribution, and `0 * ones(d)` the origin."""
    return matrix_operators.constant_like(Vector, np.ones(_dimension(d)), "ones")


def unit_vector(d: Number, i: Number) -> Vector:
    """The vector with `d` coordinates that is 1 at the index `i`, from 0, and 0 elsewhere. `i` may be random."""
    return unit_vectors(_dimension(d)).picked(as_quantity(i))


def array(entries: Any) -> Any:
    """A vector from a list of `entries`, which are numbers or quantities. From a list of rows, a matrix.

    >>> (array([[1, 2], [0, 1]]) @ array([3, 4])).value
    array([11.,  4.])
    """
    if not np.iterable(entries) or not (listed := list(entries)):
        raise InvalidInput(f"array needs a list of numbers, or of rows, not {entries!r}")
    _dimension(len(listed))
    parts, laws = together(
        *(array(one) if isinstance(one, list | tuple | np.ndarray) else one for one in listed)
    )
    shapes = {part.center.shape[4:] if part.rank else () for part in parts}
    if len(shapes) > 1 or parts[0].rank > 1:
        raise InvalidInput("array needs numbers alone, or rows of the same length alone")
    sides = zip(*(part.entries if part.rank else part.triple for part in parts), strict=True)
    padded = ([np.array(one, ndmin=4) for one in side] for side in sides)
    low, value, high = (np.stack(np.broadcast_arrays(*side), axis=4) for side in padded)
    span = UNBOUNDED
    if any(laws):
        spans = np.array([part.span_beside(laws) if part.rank else certain_range(part) for part in parts])
        span = float(spans.min()), float(spans.max())
    kind, template = Matrix if parts[0].rank else Vector, f"[{', '.join(['{}'] * len(parts))}]"
    return kind.from_entries((low, value, high), span, template, None, laws, parts, op=Op.ARRAY)


def outer(u: Vector, v: Vector | None = None) -> Matrix:
    """The matrix u v' of the vectors `u` and `v`. Without `v`, it is u u'."""
    require(Vector, "outer", u, v := u if v is None else v)
    (u, v), laws = together(u, v)
    columns: Any
    rows: Any
    columns, rows = (
        tuple(np.expand_dims(side, axis) for side in one.entries) for one, axis in ((u, -1), (v, -2))
    )
    spend(columns[1].shape, rows[1].shape)
    symbol, units = Symbol("{} {}^T", binds=PRODUCT, needs=ATOMIC), units_of_product(u.units, v.units)
    triple = combine(Op.MULTIPLY, columns, rows)
    result = Matrix.from_entries(triple, UNBOUNDED, symbol, units, laws, (u, v), op=Op.OUTER)
    sizes = u.size_beside(laws), v.size_beside(laws)
    result.size = min(sizes) and sizes[0] * sizes[1] * spectra.SLACK + TINY
    return result


def diagonal(x: Any) -> Any:
    """The diagonal matrix with the entries of the vector `x`, or the vector on the diagonal of the matrix `x`."""
    require(tensors.Tensor, "diagonal", x)
    if x.rank == 2:
        triple: Any = tuple(np.diagonal(side, axis1=-2, axis2=-1) for side in x.entries)
        return Vector.from_entries(triple, x.span, "diag({})", x.units, x.laws, (x,), op=Op.DIAGONAL)
    spend((*x.center.shape, x.center.shape[-1]))
    center = np.where(np.eye(x.center.shape[-1], dtype=bool), x.center[..., None], 0.0)
    return Matrix(center, x.radius, "diag({})", x.units, max(map(abs, x.span)), x.laws, (x,), Op.DIAGONAL)


def inverse(A: Matrix) -> Matrix:
    """The inverse of the square matrix `A`. An instance on which `A` is singular is left out."""
    require(Matrix, "inverse", A)
    return matrix_operators.inverse_of(A)


def solve(A: Matrix, b: Any) -> Any:
    """The x with `A @ x` equal to `b`, which is a vector or a matrix."""
    return inverse(A) @ b


def trace(A: Matrix) -> Quantity:
    """The sum of the diagonal of the square matrix `A`."""
    require(Matrix, "trace", A)
    matrix_operators.require_square(A)
    return defined(Symbol("tr({})", A.units), (A,), diagonal(A).sum())


def eigenvalues(A: Matrix) -> Vector:
    """The eigenvalues of the symmetric matrix `A`, as a vector that goes from the least to the largest.

    >>> round(eigenvalues(array([[2, 1], [1, 2]])).max().value, 9)
    3.0
    """
    require(Matrix, "eigenvalues", A)
    limits, span = matrix_operators.decomposition(A).limits, (-A.size, A.size)
    origin = {"op": Op.EIGENVALUES, "detail": slice(None)}
    return Vector.from_entries(limits, span, "eig({})", A.units, A.laws, (A,), **origin)


def sigma_max(matrix: Matrix) -> Quantity:
    """The largest eigenvalue of a symmetric `matrix`. It may be negative."""
    require(Matrix, "sigma_max", matrix)
    return matrix_operators.eigenvalue(matrix, -1)


def det(A: Matrix) -> Quantity:
    """The determinant of the square matrix `A`. Where that may overflow, use `log_det`."""
    require(Matrix, "det", A)
    matrix_operators.require_square(A)
    limits, d = matrix_operators.singular_values(A), A.center.shape[-1]
    factors: Any = zip(*(np.moveaxis(side, -1, 0) for side in limits), strict=True)
    low, value, high = functools.reduce(functools.partial(combine, Op.MULTIPLY), factors)
    low = np.where(limits[0][..., 0] > _SURE_SIGN * limits[2][..., -1], low, -high)
    scale = np.maximum(limits[1][..., -1:, None], TINY)
    signs = np.where(np.linalg.slogdet(A.center / scale)[0] < 0, -1.0, 1.0)
    triple = combine(Op.MULTIPLY, (low, value, high), (signs,) * 3)
    most = combine(Op.POWER, (A.size,) * 3, (float(d),) * 3)[2]
    return Quantity(
        triple, Symbol("det({})", units_to_power(A.units, d), (-most, most)), A.laws, (A,), Op.DETERMINANT
    )


def log_det(A: Matrix) -> Quantity:
    """The logarithm of the determinant of `A`, a symmetric matrix with no negative eigenvalue."""
    require(Matrix, "log_det", A)
    return defined(Symbol("log det({})", PURE), (A,), log(eigenvalues(A)).sum())


def sign(x: Any) -> Any:
    """1, 0 or -1, for a number `x` or for each entry of a vector."""
    x = x if isinstance(x, Formula) else as_quantity(x)
    definition = entrywise(Op.BELOW, 0, x) - entrywise(Op.BELOW, x, 0) if x.rank else (x > 0) - (x < 0)
    return defined(Symbol("sign({})", PURE), (x,), definition)


def norm(tensor: Vector | Matrix, kind: Number | Matrix | Literal["frobenius"] = 2) -> Quantity:
    """The Euclidean norm of a vector `tensor`, or the spectral norm of a matrix, as in `norm(f.gradient(x))`.

    For a vector, `kind` may be any p from 1 to `math.inf`, or a semidefinite matrix A for sqrt(x' A x). For a matrix it
    may be "frobenius".

    >>> round(norm(array([3, -4]), 1).value, 9)
    7.0
    """
    if type(kind) is int and kind == 2:
        return tensors.norm(tensor)
    require(tensors.Tensor, "norm", tensor)
    if isinstance(tensor, Matrix) and isinstance(kind, str) and kind in ("frobenius", "fro"):
        return defined(Symbol("|{}|_F", tensor.units), (tensor,), sqrt(trace(tensor.T @ tensor)))
    if isinstance(tensor, Vector) and isinstance(kind, Matrix):
        return defined(Symbol("|{}|_{}", needs=ATOMIC), (tensor, kind), sqrt(tensor @ (kind @ tensor)))
    if isinstance(tensor, Matrix) or isinstance(kind, str | Vector | Matrix) or not (p := plain(kind)) >= 1:
        raise InvalidInput(
            f"{tensor} has no norm of the kind {kind}; a vector takes a number from 1 on or a matrix, "
            'and a matrix takes "frobenius"'
        )
    sizes = abs(tensor)
    if p in (1, math.inf):
        return defined(
            Symbol(f"|{{}}|_{p:g}", tensor.units), (tensor,), sizes.sum() if p == 1 else sizes.max()
        )
    power = as_quantity(kind)
    return defined(
        Symbol("|{}|_{}", tensor.units, needs=ATOMIC), (tensor, power), (sizes**power).sum() ** (1 / power)
    )
