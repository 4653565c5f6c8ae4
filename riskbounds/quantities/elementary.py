"""Elementary functions of quantities. They keep the interval and the formula, as those of `math` cannot."""

import functools
import math

from riskbounds.numerics.arrays import EPS
from riskbounds.quantities import intervals as ops
from riskbounds.quantities.nodes import PURE
from riskbounds.quantities.quantity import Number, Quantity, apply, as_quantity, constant

e = constant(math.e, "e", PURE, EPS)


def sqrt(x: Number) -> Quantity:
    return apply(ops.SQRT, x)


def log(x: Number) -> Quantity:
    return apply(ops.LOG, x)


def exp(x: Number) -> Quantity:
    return apply(ops.EXP, x)


def minimum(first: Number, *others: Number) -> Quantity:
    return functools.reduce(lambda a, b: apply(ops.MINIMUM, a, b), others, as_quantity(first))


def maximum(first: Number, *others: Number) -> Quantity:
    return functools.reduce(lambda a, b: apply(ops.MAXIMUM, a, b), others, as_quantity(first))
