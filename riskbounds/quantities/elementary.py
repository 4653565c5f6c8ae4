"""Elementary functions of quantities. They keep the interval and the formula, as those of `math` cannot."""

import functools
import math

from riskbounds.numerics.arrays import EPS
from riskbounds.quantities.nodes import PURE
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Formula, Number, Quantity, apply, as_quantity, constant
from riskbounds.support.errors import InvalidInput

e = constant(math.e, "e", PURE, EPS)
"""Euler's number, as a quantity."""


def sqrt(x: Number) -> Quantity:
    """The square root of `x`, a quantity or a plain number."""
    return apply(Op.SQRT, x)


def log(x: Number) -> Quantity:
    """The natural logarithm of `x`, a quantity or a plain number."""
    return apply(Op.LOG, x)


def exp(x: Number) -> Quantity:
    """e to the power `x`, a quantity or a plain number."""
    return apply(Op.EXP, x)


def _pairwise(op: Op, first: Number, others: tuple[Number, ...]) -> Quantity:
    if not others and isinstance(first, Formula) and (first.axes or first.steps > 1):
        name, reduction = ("minimum", "inf") if op is Op.MINIMUM else ("maximum", "sup")
        raise InvalidInput(
            f'{name} compares several numbers; to reduce {first}, use {reduction}(..., over="z" or "steps")'
        )
    return functools.reduce(lambda a, b: apply(op, a, b), others, as_quantity(first))


def minimum(first: Number, *others: Number) -> Quantity:
    """The least of `first` and the `others`, taken at each step, training set and z by itself."""
    return _pairwise(Op.MINIMUM, first, others)


def maximum(first: Number, *others: Number) -> Quantity:
    """The greatest of `first` and the `others`, taken at each step, training set and z by itself."""
    return _pairwise(Op.MAXIMUM, first, others)
