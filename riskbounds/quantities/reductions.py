"""Expectation, probability, and extremes or means along the data or the steps."""

import math
from typing import Any, Literal, overload

import numpy as np

from riskbounds.numerics.arrays import EPS, Array
from riskbounds.quantities.confidence import lower_limit, lower_proportion
from riskbounds.quantities.formulas import certain_range, free_range, is_measured
from riskbounds.quantities.intervals import Triple
from riskbounds.quantities.laws import ATOMS, RUNS, SETS, STEPS, Law, Laws
from riskbounds.quantities.nodes import PURE, Span, Symbol
from riskbounds.quantities.quantity import Event, Number, Quantity, as_quantity
from riskbounds.quantities.tensors import Vector
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.trial import current

_AXES = {"sets": SETS, "algorithm": RUNS, "steps": STEPS, "z": ATOMS}


def _axis(over: str, allowed: tuple[str, ...]) -> int:
    if over not in allowed:
        raise InvalidInput(f"over must be one of {allowed}, not {over!r}")
    return _AXES[over]


def _summary(name: str, of: Quantity, triple: Triple, axes: list[int], certain: Span) -> Quantity:
    laws: Laws = tuple(None if axis in axes else law for axis, law in enumerate(of.laws))
    ranges = (certain, free_range(of)) if is_measured(of) else (None, None)
    symbol = Symbol(name, PURE if isinstance(of, Event) else None, *ranges)
    return Quantity(triple, symbol, laws, (of,))


def _weighted(triple: Triple, law: Law, axis: int, certain: Span) -> Triple:
    assert law.weights is not None
    stacked = np.array(np.broadcast_arrays(*triple))
    terms = np.where(law.weights > 0, stacked * law.weights, 0.0)
    low, value, high = terms.sum(axis=axis + 1, keepdims=True)
    below, _, above = np.abs(terms).sum(axis=axis + 1, keepdims=True) * (
        law.rounding + terms.shape[axis + 1] * EPS
    )
    unlisted = law.tail * (certain[1] - certain[0]) if law.tail else 0.0
    # An infinite limit stays as it is.
    return np.fmin(low - below - unlisted, low), value, np.fmax(high + above + unlisted, high)


def _sampled(triple: Triple, axis: int, certain: Span, binary: bool) -> Triple:
    low, value, high = (np.moveaxis(part, axis, -1) for part in triple)
    chance = current().next_error_chance() / (2 * math.prod(value.shape[:-1]))
    if binary:
        least, most = lower_proportion(low, chance), 1 - lower_proportion(1 - high, chance)
    else:
        least, most = lower_limit(low, certain[0], chance), -lower_limit(-high, -certain[1], chance)
    mean = value.mean(axis=-1)
    low, value, high = (
        np.expand_dims(x, axis) for x in (np.minimum(least, mean), mean, np.maximum(most, mean))
    )
    return low, value, high


def _expectation(name: str, of: Quantity, axes: list[int]) -> Quantity:
    triple, certain = of.triple, certain_range(of)
    drawn, binary = [], isinstance(of, Event)
    for axis in axes:
        law = of.laws[axis]
        if law is not None and law.weights is not None:
            triple, binary = _weighted(triple, law, axis, certain), False
        elif law is not None:
            drawn.append(axis)
    if len(drawn) == 2:
        # A set's runs are independent of all other sets', so their average is one draw.
        binary &= triple[1].shape[RUNS] == 1
        low, value, high = (part.mean(axis=RUNS, keepdims=True) for part in triple)
        triple = (low, value, high)
    if drawn:
        triple = _sampled(triple, drawn[-1], certain, binary)
    return _summary(name, of, triple, axes, certain)


def E(quantity: Number, over: Literal["sets", "algorithm", "z"] | None = None) -> Quantity:
    """The expectation over the training set, the algorithm's randomness and the data point z, or one of them."""
    if over is None:
        return _expectation("E[{}]", as_quantity(quantity), [ATOMS, RUNS, SETS])
    axis = _axis(over, ("sets", "algorithm", "z"))
    of = as_quantity(quantity)
    if axis == SETS and of.laws[RUNS]:
        raise InvalidInput("take the expectation over the algorithm before that over the training sets")
    return _expectation(f"E_{'SA z'[axis]}[{{}}]", of, [axis])


def P(event: Event) -> Quantity:
    """The probability over the training set, the algorithm's randomness and z."""
    if not isinstance(event, Event):
        raise InvalidInput(f"P needs an event, such as an inequality between quantities, not {event!r}")
    return _expectation("P({})", event, [ATOMS, RUNS, SETS])


def _require_axis(of: Quantity, over: str) -> None:
    """Along the wrong axis, a reduction would do nothing, and another inequality would be checked."""
    steps, atoms = of.value.shape[STEPS], of.value.shape[ATOMS]
    if over == "z" and atoms == 1 < steps and over not in current().findings.axes:
        raise InvalidInput(f'{of} does not depend on z; to reduce along the steps, write over="steps"')
    if over == "steps" and steps == 1 < atoms and over not in current().findings.axes:
        raise InvalidInput(f"{of} has no steps; to reduce over z, use E, sup or inf")


def _reduced(name: str, quantity: Number, over: str, reduce: Any, rounding: float = 0.0) -> Quantity:
    of, axis = as_quantity(quantity), _axis(over, ("z", "steps"))
    triple = of.triple
    if type(of.value) is not float:
        _require_axis(of, over)
        low, value, high = (reduce(part, axis=axis, keepdims=True) for part in triple)
        if rounding:
            error: Array = rounding * np.maximum(np.abs(of.low), np.abs(of.high)).sum(
                axis=axis, keepdims=True
            )
            low, high = low - error, high + error
        triple = (low, value, high)
    return _summary(f"{name}_{'z' if over == 'z' else 'k'}({{}})", of, triple, [axis], certain_range(of))


def sup(quantity: Number, over: Literal["z", "steps"] = "z") -> Quantity:
    """The largest value over the data point z, or over the steps."""
    return _reduced("sup", quantity, over, np.max)


def inf(quantity: Number, over: Literal["z", "steps"] = "z") -> Quantity:
    return _reduced("inf", quantity, over, np.min)


@overload
def mean(quantity: Vector) -> Vector: ...
@overload
def mean(quantity: Number) -> Quantity: ...
def mean(quantity: Number | Vector) -> Quantity | Vector:
    """The average over the steps. Of a trajectory, that is the averaged iterate."""
    if isinstance(quantity, Vector):
        return quantity.average()
    return _reduced("mean", quantity, "steps", np.mean, EPS)
