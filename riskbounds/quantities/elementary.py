"""Elementary functions of quantities. They keep the interval and the formula, as those of `math` cannot."""

import functools
import math
from typing import Any, overload

from riskbounds.numerics.arrays import EPS
from riskbounds.quantities.entrywise import entrywise
from riskbounds.quantities.nodes import PURE
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Formula, Number, Quantity, apply, as_quantity, constant
from riskbounds.quantities.tensors import Tensor, Vector
from riskbounds.support.errors import InvalidInput

e = constant(math.e, "e", PURE, EPS)
"""Euler's number, as a quantity."""


def _function(op: Op, x: Any) -> Any:
    return x.through(op) if isinstance(x, Tensor) else apply(op, x)


@overload
def sqrt[Kind: Tensor](x: Kind) -> Kind: ...
@overload
def sqrt(x: Number) -> Quantity: ...
def sqrt(x: Any) -> Any:
    """The square root of `x`: of a number, of each entry of a vector, or of each eigenvalue of a matrix."""
    return _function(Op.SQRT, x)


@overload
def log[Kind: Tensor](x: Kind) -> Kind: ...
@overload
def log(x: Number) -> Quantity: ...
def log(x: Any) -> Any:
    """The natural logarithm of `x`: of a number, of each entry of a vector, or of each eigenvalue of a matrix."""
    return _function(Op.LOG, x)


@overload
def exp[Kind: Tensor](x: Kind) -> Kind: ...
@overload
def exp(x: Number) -> Quantity: ...
def exp(x: Any) -> Any:
    """The exponential of `x`: of a number, of each entry of a vector, or of each eigenvalue of a matrix."""
    return _function(Op.EXP, x)


def _pairwise(op: Op, first: Any, others: tuple[Any, ...]) -> Any:
    def of_two(one: Any, other: Any) -> Any:
        has_entries = isinstance(one, Tensor) or isinstance(other, Tensor)
        return entrywise(op, one, other) if has_entries else apply(op, one, other)

    if not others and isinstance(first, Formula) and (first.axes or first.steps > 1):
        name, reduction = ("minimum", "inf") if op is Op.MINIMUM else ("maximum", "sup")
        raise InvalidInput(
            f'{name} compares several numbers; to reduce {first}, use {reduction}(..., over="z" or "steps")'
        )
    return functools.reduce(of_two, others, first if others else as_quantity(first))


@overload
def minimum(first: Vector, *others: Vector | Number) -> Vector: ...
@overload
def minimum(first: Number, *others: Number) -> Quantity: ...
def minimum(first: Any, *others: Any) -> Any:
    """The least of `first` and the `others`, taken at each step, training set, z and coordinate by itself."""
    return _pairwise(Op.MINIMUM, first, others)


@overload
def maximum(first: Vector, *others: Vector | Number) -> Vector: ...
@overload
def maximum(first: Number, *others: Number) -> Quantity: ...
def maximum(first: Any, *others: Any) -> Any:
    """The greatest of `first` and the `others`, taken at each step, training set, z and coordinate by itself."""
    return _pairwise(Op.MAXIMUM, first, others)
