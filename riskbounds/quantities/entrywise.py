"""Arithmetic on each entry of a vector, and what all operations on vectors and matrices share.

A vector that is made here keeps an interval for each entry. So an entry of 1e-30 beside one of 1 keeps its digits,
as the weights of exponential methods need.
"""

import copy
import functools
import math
from typing import Any

import numpy as np

from riskbounds.quantities.intervals import Triple, combine
from riskbounds.quantities.joint_laws import aligned
from riskbounds.quantities.laws import Laws, joint
from riskbounds.quantities.nodes import PURE, Node, Span, Symbol, Units
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Formula, Quantity, as_quantity
from riskbounds.quantities.ranges import certain_range
from riskbounds.quantities.sums import enclosed_sum
from riskbounds.support.errors import InvalidInput
from riskbounds.trials import costs
from riskbounds.trials.interruptions import NoProgram
from riskbounds.trials.trial import active, is_tracing

UNBOUNDED: Span = (-math.inf, math.inf)
COORDINATES = 4
"""The axis of a vector's entries."""


def together(*given: Any) -> tuple[tuple[Any, ...], Laws]:
    """The parts of one operation, and the laws of its result."""
    parts = aligned(*(one if isinstance(one, Formula) else as_quantity(one) for one in given))
    if len({part.steps for part in parts} - {1}) > 1:
        one, other = min(parts, key=lambda part: part.steps), max(parts, key=lambda part: part.steps)
        raise InvalidInput(f"{one} has {one.steps} steps, but {other} has {other.steps}; slice one of them")
    return parts, functools.reduce(joint, (part.laws for part in parts))


def spend(*shapes: tuple[int, ...], each: float = 1.0) -> None:
    """Count the work of an operation on arrays of these shapes, before it is done."""
    if trial := active():
        trial.findings.array_operations += 1
        shape = shapes[0] if shapes[-1] in ((), shapes[0]) else np.broadcast_shapes(*shapes)
        work = costs.on_entries(math.prod(shape) * each)
        (trial.budget.charge if work > costs.EVALUATION else trial.budget.record)(work)


def entries_of(part: Any) -> Triple:
    """A number stands for a vector that has it in each entry."""
    if part.rank:
        return part.entries
    return part.triple if type(part.estimate) is float else tuple(side[..., None] for side in part.triple)


def _span(op: Op, parts: tuple[Any, ...], laws: Laws) -> Span:
    spans = [part.span_beside(laws) if part.rank else certain_range(part) for part in parts]
    first, last = ((low, min(max(1.0, low), high), high) for low, high in (spans[0], spans[-1]))
    low, _, high = combine(op, first, last)
    return (low, high) if low <= high else UNBOUNDED


def units_to_power(units: Units | None, power: float) -> Units | None:
    return units and (units[0] * power, units[1] * power)


def units_of_product(one: Units | None, other: Units | None) -> Units | None:
    return one and other and (one[0] + other[0], one[1] + other[1])


def units_of_function(op: Op, parts: tuple[Any, ...]) -> Units | None:
    """Those of a number are not known here, and fit anything."""
    first, last = (part.units if part.rank else None for part in (parts[0], parts[-1]))
    if op in (Op.LOG, Op.EXP, Op.BELOW):
        return PURE
    if op is Op.SQRT or (op is Op.POWER and parts[1].op is Op.NUMBER and parts[1].steps == 1):
        return units_to_power(first, 0.5 if op is Op.SQRT else parts[1].estimate)
    if op in (Op.MULTIPLY, Op.DIVIDE):
        return units_of_product(first, units_to_power(last, 1 if op is Op.MULTIPLY else -1))
    return None if op is Op.POWER else first or last


def refuse_in_a_tracing(vector: Any) -> None:
    if is_tracing():
        raise NoProgram(f"it works on the entries of {vector}, and a program knows only inner products")


def entrywise(op: Op, *given: Any, is_linear: bool = False) -> Any:
    """One of the arithmetic operations, on vectors and numbers. A sum or a multiple of vectors `is_linear`."""
    parts, laws = together(*given)
    vectors = [part for part in parts if part.rank]
    if matrix := [part for part in vectors if part.rank > 1]:
        raise InvalidInput(
            f"{matrix[0]} is a matrix, so this does not go entry by entry; "
            "use A @ B for a product, inverse(A) to divide, and c * identity(d) for a number"
        )
    if not is_linear:
        refuse_in_a_tracing(vectors[0])
    vectors[0].require_shape_of(vectors[-1])
    first, last = entries_of(parts[0]), entries_of(parts[-1])
    spend(np.shape(first[1]), np.shape(last[1]))
    origin = {"op": op} if is_linear else {"op": Op.ENTRYWISE, "detail": op}
    triple, units = combine(op, first, last), units_of_function(op, parts)
    return type(vectors[0]).from_entries(triple, _span(op, parts, laws), None, units, laws, parts, **origin)


def summed(triple: Triple) -> Triple:
    """Over the entries of vectors."""
    low, value, high = enclosed_sum(triple, COORDINATES)
    return low[..., 0], value[..., 0], high[..., 0]


def across(op: Op, vector: Any) -> Quantity:
    """The sum, the largest or the least of a vector's entries, for the `op` ADD, MAXIMUM or MINIMUM."""
    spend(vector.center.shape)
    triple, span = vector.entries, vector.span_beside(vector.laws)
    if op is Op.ADD:
        count = float(vector.center.shape[-1])
        triple, span = summed(triple), combine(Op.MULTIPLY, (span[0], *span), (count,) * 3)[::2]
    else:
        triple = tuple((np.max if op is Op.MAXIMUM else np.min)(side, axis=-1) for side in triple)
    name = {Op.ADD: "sum", Op.MAXIMUM: "max", Op.MINIMUM: "min"}[op]
    symbol = Symbol(f"{name}_i({{}})", vector.units, span)
    return Quantity(triple, symbol, vector.laws, (vector,), Op.ACROSS, op)


def defined[Result: Formula](symbol: Symbol, shown: tuple[Any, ...], definition: Result) -> Result:
    """A function of the parts that are `shown`. It prints by its symbol, and is computed by its definition."""
    result = copy.copy(definition)
    if isinstance(result, Quantity):
        symbol = symbol._replace(certain=symbol.certain or certain_range(definition))
        result.ranges, result.is_measured = None, True
    Node.__init__(result, Op.DEFINED, (*shown, definition), symbol, definition.laws, None, definition.axes)
    result.printed_size = 1 + sum(part.printed_size for part in shown)
    return result
