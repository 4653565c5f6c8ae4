"""Quantities that run along the steps: those of a trajectory, or a sequence of given numbers."""

from typing import Any

import numpy as np

from riskbounds.numerics.arrays import EPS
from riskbounds.quantities.formulas import certain_range, is_measured
from riskbounds.quantities.laws import STEPS, on_axis
from riskbounds.quantities.nodes import PURE, Symbol
from riskbounds.quantities.quantity import Number, Quantity, as_quantity
from riskbounds.quantities.reductions import mean
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.trial import current


def sequence(values: Any, name: str = "x", error: float = 0.0) -> Quantity:
    """Plain numbers as a quantity. Give those that you computed an absolute `error`, or rounding may refute you."""
    array = np.asarray(values, dtype=float)
    if array.ndim > 1 or not array.size:
        raise InvalidInput(
            f"{name} must be a number or a flat list that is not empty, not the shape {array.shape}"
        )
    current().findings.axes.add("steps")
    array = on_axis(STEPS, np.atleast_1d(array))
    return Quantity((array - error, array, array + error), Symbol(name))


def count_up(first: Number, last: Number) -> Quantity:
    """The whole numbers k from first to last, to go with the steps of a trajectory or a sequence."""
    numbers = sequence(np.arange(int(first), int(last) + 1))
    return Quantity(numbers.triple, Symbol("k", PURE))


def total(quantity: Number) -> Quantity:
    """The sum over the steps."""
    of = as_quantity(quantity)
    scaled = mean(of) * len(of)
    symbol = Symbol("sum_k({})", None, certain_range(scaled) if is_measured(of) else None)
    return Quantity(scaled.triple, symbol, scaled.laws, (of,))


def running_total(quantity: Quantity) -> Quantity:
    """At each step, the sum up to and including it."""
    if len(quantity) == 1:
        return quantity
    low, value, high = (np.cumsum(part, axis=STEPS) for part in quantity.triple)
    error = (
        EPS * len(quantity) * np.cumsum(np.maximum(np.abs(quantity.low), np.abs(quantity.high)), axis=STEPS)
    )
    floor, ceiling = certain_range(quantity)
    certain = (min(floor, floor * len(quantity)), max(ceiling, ceiling * len(quantity)))
    symbol = Symbol("sum_{i<=k}({})", None, certain if is_measured(quantity) else None)
    return Quantity((low - error, value, high + error), symbol, quantity.laws, (quantity,))
