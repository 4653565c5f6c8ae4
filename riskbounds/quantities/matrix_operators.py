"""What operators and elementary functions do with matrices: products, powers, functions and the semidefinite order."""

import math
from typing import Any

import numpy as np

from riskbounds.numerics.arrays import EPS, TINY, Array
from riskbounds.quantities import spectra
from riskbounds.quantities.entrywise import (
    UNBOUNDED,
    defined,
    spend,
    together,
    units_of_function,
    units_of_product,
    units_to_power,
)
from riskbounds.quantities.intervals import Triple, combine
from riskbounds.quantities.nodes import ATOMIC, POWER, PRODUCT, PURE, Restatement, Symbol
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Equality, Event, Number, Quantity, apply, as_quantity, plain
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.interruptions import Undecided

# The work of each entry of a decomposition, beside that of a product.
_DECOMPOSING = 4


def product(first: Any, second: Any) -> Any:
    """Of two matrices, or of a matrix and a vector in either order."""
    (first, second), laws = together(first, second)
    left = first.center if first.rank == 2 else first.center[..., None, :]
    right = second.center if second.rank == 2 else second.center[..., None]
    if left.shape[-1] != right.shape[-2]:
        raise InvalidInput(
            f"{first} is {first.shape_in_words} and {second} is {second.shape_in_words}, which do not fit"
        )
    spend((*left.shape[:-1], 1), (*right.shape[:-2], 1, right.shape[-1]))
    one, other = spectra.norm_bound(left), spectra.norm_bound(right)
    longest = max(*left.shape[-2:], right.shape[-1])
    radius = one * second.radius + first.radius * (other + second.radius)
    underflow = 2 * TINY * ((one + first.radius > 0) & (other + second.radius > 0))
    radius = (radius + spectra.product_rounding(one, other, longest) + underflow) * spectra.SLACK
    center = left @ right
    center = center[..., 0, :] if first.rank == 1 else center[..., 0] if second.rank == 1 else center
    sizes = first.size_beside(laws), second.size_beside(laws)
    size = sizes[0] and sizes[1] and sizes[0] * sizes[1] * spectra.SLACK + TINY
    symbol = Symbol("{}^T {}" if first.rank == 1 else "{} {}", binds=PRODUCT, needs=POWER)
    kind, units = type(first if first.rank == 1 else second), units_of_product(first.units, second.units)
    return kind(center, np.fmin(radius, math.inf), symbol, units, size, laws, (first, second), Op.PRODUCT)


def _finite(matrix: Any) -> Array:
    if np.isnan(matrix.center).any():
        raise FloatingPointError(f"{matrix} is NaN")
    if not np.isfinite(matrix.center).all():
        raise Undecided(f"{matrix} overflows")
    return matrix.center


def require_square(matrix: Any) -> None:
    if matrix.center.shape[-1] != matrix.center.shape[-2]:
        raise InvalidInput(f"{matrix} is {matrix.shape_in_words}, and must be square")


def is_symmetric(matrix: Any) -> bool:
    """Whether it may be, within its error. If so, it counts as its symmetric part."""
    center = matrix.center
    if center.shape[-1] != center.shape[-2]:
        return False
    apart = np.abs(center - center.mT).max(axis=(-2, -1))
    return not apart.any() or not (apart > 2 * matrix.radius + 1e-12 * spectra.norm_bound(center)).any()


def symmetric_part(matrix: Any) -> tuple[Array, Any]:
    """With its radius."""
    require_square(matrix)
    if ((center := matrix.center) == center.mT).all():
        return center, matrix.radius
    if not is_symmetric(matrix):
        raise InvalidInput(f"{matrix} must be symmetric; its symmetric part is (A + A.T) / 2")
    rounding = EPS * spectra.norm_bound(center) + 2 * center.shape[-1] * TINY
    return center / 2 + center.mT / 2, matrix.radius + rounding


def decomposition(matrix: Any) -> spectra.Decomposition:
    spend(_finite(matrix).shape, each=_DECOMPOSING)
    return spectra.decompose(*symmetric_part(matrix))


def singular_values(matrix: Any) -> Triple:
    """From the least to the largest."""
    spend(_finite(matrix).shape, each=4 * _DECOMPOSING)
    limits = spectra.decompose(spectra.dilation(matrix.center), matrix.radius).limits
    low, value, high = (np.maximum(side[..., -min(matrix.center.shape[-2:]) :], 0.0) for side in limits)
    return low, value, high


def spectral_norm(matrix: Any) -> Quantity:
    if is_symmetric(matrix):
        # Its skew part may not be 0, and is no longer than that of its estimate and its error together.
        skew = spectra.norm_bound(matrix.center - matrix.center.mT) + matrix.radius
        low, value, high = combine(Op.ABS, decomposition(matrix).limits, (0.0,) * 3)
        high = high + (skew * spectra.SLACK)[..., None] * (1 + EPS)
    else:
        low, value, high = singular_values(matrix)
    symbol = Symbol("|{}|", matrix.units, (0.0, matrix.size))
    triple = low.max(axis=-1), value.max(axis=-1), np.fmin(high.max(axis=-1), math.inf)
    return Quantity(triple, symbol, matrix.laws, (matrix,), Op.SPECTRAL_NORM)


def eigenvalue(matrix: Any, index: int) -> Quantity:
    """The least for the `index` 0, and the largest for -1."""
    low, value, high = (side[..., index] for side in decomposition(matrix).limits)
    symbol = Symbol(f"sigma_{'max' if index else 'min'}({{}})", matrix.units, (-matrix.size, matrix.size))
    return Quantity((low, value, high), symbol, matrix.laws, (matrix,), Op.EIGENVALUES, index)


def function(op: Op, matrix: Any, *power: Quantity) -> Any:
    """abs, sqrt, log, exp or a power, applied to each eigenvalue."""
    found, parts = decomposition(matrix), (matrix, *power)
    if op not in (Op.ABS, Op.EXP) and (found.limits[2] < 0).any():
        raise FloatingPointError(f"{matrix} has a negative eigenvalue, so it has no root, power or logarithm")
    exponent = power[0].triple if power else (0.5,) * 3
    center, radius = spectra.function_of(found, op, exponent)
    if not np.isfinite(center).all():
        raise Undecided(f"a function of {matrix} is infinite")
    size = combine(op, (matrix.size,) * 3, exponent)[2] if op is not Op.LOG and exponent[0] > 0 else math.inf
    units = units_of_function(op, parts)
    return type(matrix)(center, radius, None, units, size, matrix.laws, parts, Op.SPECTRAL, op)


def inverse_of(matrix: Any) -> Any:
    require_square(matrix)
    spend(_finite(matrix).shape, each=2)
    try:
        center, radius = spectra.inverted(matrix.center, matrix.radius)
    except np.linalg.LinAlgError:
        raise Undecided(f"{matrix} is singular") from None
    if not np.isfinite(center).all():
        raise Undecided(f"{matrix} is singular")
    symbol, units = Symbol("{}^-1", binds=POWER, needs=ATOMIC), units_to_power(matrix.units, -1)
    return type(matrix)(center, radius, symbol, units, math.inf, matrix.laws, (matrix,), Op.INVERSE)


def power(matrix: Any, exponent: Number) -> Any:
    """A whole power is a product, so it needs no symmetry."""
    require_square(matrix)
    exponent = as_quantity(exponent)
    if not (count := plain(exponent)).is_integer():
        return function(Op.POWER, matrix, exponent)
    base = matrix if count >= 0 else inverse_of(matrix)
    result = base if count else matrix.identity_like()
    for digit in f"{abs(int(count)):b}"[1:]:
        result = product(result, result)
        result = product(result, base) if digit == "1" else result
    return defined(Symbol("{}^{}", binds=POWER, needs=ATOMIC), (matrix, exponent), result)


def restated(op: Op, excess: Quantity, level: Quantity, shown: Restatement) -> Event:
    """That `excess` is at most 0, printed as the comparison that is `shown`.

    With a `level` added on both sides, their ratio says how sharp the claim is, and a tie is told from a violation.
    """
    event = apply(op, level + excess, level, Event)
    event.detail, event.printed_size = shown, 1 + sum(side.printed_size for side in shown.sides)
    return event


def _beside(side: Any, tensor: Any) -> Any:
    """A number stands for that multiple of the identity, or for a vector of it."""
    if side.rank:
        return side
    return side * tensor.identity_like() if tensor.rank == 2 else 0 * tensor + side


def _size(side: Any) -> Quantity:
    return spectral_norm(side) if side.rank == 2 else abs(side).max() if side.rank else abs(side)


def level_of(shown: tuple[Any, ...]) -> Quantity:
    """The larger norm of two sides. It is no limit of either, so it gives no trivial bound."""
    larger: Quantity = apply(Op.MAXIMUM, _size(shown[0]), _size(shown[1]))
    return defined(Symbol("max(|{}|, |{}|)", free=UNBOUNDED), shown, larger)


def ordered(op: Op, smaller: Any, larger: Any) -> Event:
    """The semidefinite order of matrices, or the order of each entry of vectors."""
    shown = (smaller, larger) = together(smaller, larger)[0]
    difference = _beside(smaller, larger) - _beside(larger, smaller)
    excess = eigenvalue(difference, -1) if difference.rank == 2 else difference.max()
    return restated(op, excess, level_of(shown), Restatement(shown))


def equal(one: Any, other: Any) -> Equality:
    shown = (one, other) = together(one, other)[0]
    apart = _size(_beside(one, other) - _beside(other, one))
    event = restated(Op.AT_MOST, apart, level_of(shown), Restatement(shown, is_equality=True))
    return apply(Op.MINIMUM, event, event, Equality)


def constant_like(kind: Any, values: Array, name: str) -> Any:
    """An exact vector or matrix that holds no number of the claim's."""
    center = values.reshape((1,) * 4 + values.shape)
    return kind.from_entries((center,) * 3, UNBOUNDED, name, PURE if kind.rank == 2 else None, op=Op.ENTRIES)
