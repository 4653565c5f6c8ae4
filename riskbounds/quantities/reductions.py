"""Extremes, sums and means along the steps, and extremes over the data point z."""

from typing import Any, Literal, overload

import numpy as np

from riskbounds.numerics.arrays import EPS
from riskbounds.quantities.entrywise import refuse_in_a_tracing
from riskbounds.quantities.expectations import with_z_kept
from riskbounds.quantities.laws import ATOMS, STEPS
from riskbounds.quantities.nodes import ALONG_STEPS, Symbol
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Formula, Number, Quantity, as_quantity
from riskbounds.quantities.ranges import both_ranges
from riskbounds.quantities.sequences import sequence
from riskbounds.quantities.summaries import stretched, summary
from riskbounds.quantities.sums import enclosed_sum
from riskbounds.quantities.tensors import Tensor, Vector
from riskbounds.support.errors import InvalidInput

_AXES = {"z": ATOMS, "steps": STEPS}


def _along(given: Any, axis: int, function: str) -> Any:
    """Along an axis that is not there, a reduction would do nothing, and another inequality would be checked."""
    of = (
        given if isinstance(given, Formula) else sequence(given) if np.iterable(given) else as_quantity(given)
    )
    if of.has_axis(axis):
        return of
    if of.has_axis(STEPS):
        raise InvalidInput(f'{of} does not depend on z; to reduce along the steps, write over="steps"')
    if of.has_axis(ATOMS):
        raise InvalidInput(f"{of} has no steps for {function}; to reduce over z, use E, sup or inf")
    advice = (
        "use E or P on what is random, problem.f for the loss at each z, or trajectory(...) for each step"
    )
    raise InvalidInput(
        f"{function} would do nothing, as {of} has no steps and does not depend on z; {advice}"
    )


def _extreme(name: str, op: Op, reduce: Any, quantity: Any, over: str) -> Any:
    if over not in _AXES:
        raise InvalidInput(f"over must be one of {tuple(_AXES)}, not {over!r}")
    axis = _AXES[over]
    if isinstance(quantity, Vector) and axis == ATOMS and not quantity.has_axis(ATOMS):
        return quantity.max() if op is Op.SUP else quantity.min()
    if axis == ATOMS and isinstance(quantity, Quantity) and not quantity.has_axis(ATOMS):
        quantity = with_z_kept(quantity)
    template = f"{name}_{'z' if axis == ATOMS else 'k'}({{}})"
    if isinstance(quantity, Vector) and axis == STEPS:
        refuse_in_a_tracing(quantity)
        triple: Any = tuple(
            reduce(side, axis=axis, keepdims=True) for side in _along(quantity, axis, name).entries
        )
        origin = quantity.units, quantity.laws, (quantity,), op, [axis], quantity.axes & ~ALONG_STEPS
        return Vector.from_entries(triple, quantity.span, template, *origin)
    of = as_quantity(_along(quantity, axis, name))
    low, value, high = (
        side if type(side) is float else reduce(side, axis=axis, keepdims=True) for side in of.triple
    )
    return summary(template, op, of, (low, value, high), [axis])


def sup(quantity: Number | Vector, over: Literal["z", "steps"] = "z") -> Quantity:
    """The largest value of `quantity` over the data point z, or with `over="steps"` along the steps.

    In `sup(E(x))`, z is left for the `sup`, and the expectation is over everything else. Of a vector that does not
    depend on z, such as the risks of all hypotheses, it is the largest entry. Along the steps, each entry has its own.

    >>> sup(sequence([1, 3, 2]), over="steps").value
    3.0
    """
    return _extreme("sup", Op.SUP, np.maximum.reduce, quantity, over)


def inf(quantity: Number | Vector, over: Literal["z", "steps"] = "z") -> Quantity:
    """The smallest value of `quantity` over the data point z, or with `over="steps"` along the steps."""
    return _extreme("inf", Op.INF, np.minimum.reduce, quantity, over)


@overload
def mean(quantity: Vector) -> Vector: ...
@overload
def mean(quantity: Number) -> Quantity: ...
def mean(quantity: Any) -> Any:
    """The average of `quantity` along the steps, or of a list. Of a trajectory, that is the averaged iterate."""
    of = _along(quantity, STEPS, "mean")
    if isinstance(of, Tensor):
        return of.average()
    triple = of.triple if of.steps == 1 else enclosed_sum(of.triple, STEPS, 1 / of.steps, EPS)
    return summary("mean_k({})", Op.MEAN, of, triple, [STEPS])


@overload
def total(quantity: Vector) -> Vector: ...
@overload
def total(quantity: Number) -> Quantity: ...
def total(quantity: Any) -> Any:
    """The sum of `quantity` along the steps, or of a list.

    >>> total(count_up(1, 4)).value
    10.0
    """
    of = _along(quantity, STEPS, "total")
    if isinstance(of, Tensor) and (of.limits or of.rank == 2):
        origin = of.units, of.laws, (of,), Op.TOTAL, [STEPS], of.axes & ~ALONG_STEPS
        return of.from_entries(
            enclosed_sum(of.entries, STEPS), stretched(of.span, of.steps), "sum_k({})", *origin
        )
    if isinstance(of, Tensor):
        return of.steps * of.average()
    triple = of.triple if of.steps == 1 else enclosed_sum(of.triple, STEPS)
    return summary("sum_k({})", Op.TOTAL, of, triple, [STEPS], of.steps)


def running_total(quantity: Any) -> Any:
    """At each step, the sum of `quantity` up to and including that step."""
    of = _along(quantity, STEPS, "running_total")
    if of.steps == 1:
        return of
    if isinstance(of, Tensor):
        triple, span = enclosed_sum(of.entries, STEPS, add=np.cumsum), stretched(of.span, of.steps)
        origin = of.units, of.laws, (of,), Op.RUNNING_TOTAL
        return of.from_entries(triple, (min(span[0], 0), max(span[1], 0)), "sum_{i<=k}({})", *origin)
    certain = both_ranges(of)[0]
    if certain:
        low, high = stretched(certain, of.steps)
        certain = min(certain[0], low), max(certain[1], high)
    triple = enclosed_sum(of.triple, STEPS, add=np.cumsum)
    return Quantity(triple, Symbol("sum_{i<=k}({})", None, certain), of.laws, (of,), Op.RUNNING_TOTAL)
