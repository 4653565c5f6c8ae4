"""Putting numbers or vectors along the steps, so that they work as a trajectory does."""

import functools
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from riskbounds.numerics.arrays import Array
from riskbounds.quantities.floats import distrust_wrapped, drawn_error, plain_error
from riskbounds.quantities.joint_laws import aligned
from riskbounds.quantities.laws import STEPS, joint, on_axis
from riskbounds.quantities.nodes import ALONG_STEPS, PURE, Symbol
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Formula, Number, Quantity, as_quantity, whole
from riskbounds.quantities.ranges import certain_range, free_range
from riskbounds.quantities.tensors import Tensor
from riskbounds.support.errors import InvalidInput


def _given(values: Array, error: Any, symbol: Symbol, op: Op) -> Quantity:
    low, value, high = (on_axis(STEPS, side) for side in (values - error, values, values + error))
    return Quantity((low, value, high), symbol, op=op, axes=ALONG_STEPS)


def joined(parts: Sequence[Any]) -> Array:
    """Each has one step. Those that are not random are repeated to match those that are."""
    shape = np.broadcast_shapes((1,) * 4, *{np.shape(part) for part in parts})
    return np.concatenate([np.broadcast_to(part, shape) for part in parts], axis=STEPS)


def _stacked(entries: list[Any]) -> Any:
    kind = next((type(entry) for entry in entries if isinstance(entry, Tensor)), None)
    parts: tuple[Any, ...] = tuple(entries if kind else map(as_quantity, entries))
    if kind and not all(type(part) is kind for part in parts):
        raise InvalidInput("a sequence cannot mix numbers, vectors and matrices")
    if longer := [part for part in parts if part.steps > 1]:
        raise InvalidInput(f"{longer[0]} has steps of its own, so it cannot be one step of a sequence")
    parts = aligned(*parts)
    laws = functools.reduce(joint, (part.laws for part in parts))
    axes = functools.reduce(operator.or_, (part.axes for part in parts), ALONG_STEPS)
    template, first = f"({', '.join(['{}'] * len(parts))})", parts[0]
    if kind:
        for part in parts:
            first.require_shape_of(part)
        center = joined([part.center for part in parts])
        radius, size = joined([part.radii for part in parts]), max(part.size_beside(laws) for part in parts)
        result = kind(center, radius, template, first.units, size, laws, parts, Op.STACK, axes=axes)
        result.span = min(part.span[0] for part in parts), max(part.span[1] for part in parts)
        if all(part.limits for part in parts):
            result.limits = (
                joined([part.limits[0] for part in parts]),
                joined([part.limits[1] for part in parts]),
            )
        return result
    low, value, high = (joined(side) for side in zip(*(part.triple for part in parts), strict=True))
    symbol = Symbol(template)
    if any(part.is_measured for part in parts):
        spans = (np.array([each(part) for part in parts]) for each in (certain_range, free_range))
        certain, free = ((float(ends.min()), float(ends.max())) for ends in spans)
        symbol = Symbol(template, None, certain, free)
    return Quantity((low, value, high), symbol, laws, parts, Op.STACK, axes=axes)


def sequence(values: Any, name: str = "x", error: float = 0.0) -> Any:
    """A list of `values` as one quantity or vector along the steps, such as the iterates that a loop collected.

    The values may be quantities, vectors or plain numbers. Plain numbers are printed as `name`. They get an
    allowance for rounding, and `error` is a further absolute error to allow for.

    >>> mean(sequence([1, 2, 6])).value
    3.0
    """
    if isinstance(values, Formula):
        return values if values.has_axis(STEPS) else _stacked([values])
    entries = values if isinstance(values, np.ndarray) or not isinstance(values, Iterable) else list(values)
    if isinstance(entries, list) and any(isinstance(entry, Formula) for entry in entries):
        return _stacked(entries)
    array = np.atleast_1d(np.asarray(entries))
    if array.ndim > 1 or not array.size:
        raise InvalidInput(
            f"{name} must be a number or a flat list that is not empty, not the shape {array.shape}"
        )
    numbers = array.astype(float)
    if array.dtype.kind in "iu" and not isinstance(entries, list):
        distrust_wrapped(array)
    own = (
        drawn_error(numbers) if array.dtype.kind in "iub" else np.array([*map(plain_error, numbers.tolist())])
    )
    return _given(numbers, own + error, Symbol(name), Op.NUMBER)


def drawn_sequence(values: Sequence[float], name: str) -> Quantity:
    numbers = np.array(values, dtype=float)
    return _given(numbers, drawn_error(numbers), Symbol(name), Op.ARGUMENT)


def count_up(first: Number, last: Number) -> Quantity:
    """The whole numbers k from `first` to `last`, both included, to go with the steps of a trajectory."""
    numbers = np.arange(whole(first), whole(last) + 1.0)
    if not len(numbers):
        raise InvalidInput(f"there is no whole number from {whole(first)} up to {whole(last)}")
    return _given(numbers, 0.0, Symbol("k", PURE), Op.CONSTANT)
