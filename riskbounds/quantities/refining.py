"""Narrowing intervals that rounding has widened, by evaluating their formulas again with more bits."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from flint import ctx

from riskbounds.quantities import balls
from riskbounds.quantities.graph import fold, nearest_first, parts_first
from riskbounds.quantities.intervals import Triple
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Event, Quantity
from riskbounds.trials import costs
from riskbounds.trials.trial import current

_NARROW = 1e-9
# Two points stand in for the given numbers' intervals, so a result keeps this much of its width.
_MARGIN = 1e-11
_SHOWN_NODES = 200
_ATTEMPTS = 3
_TIE_BITS = 4096


def _is_wide(triple: Triple) -> Any:
    return np.logical_not(triple[2] - triple[0] <= _NARROW * np.abs(triple[1]))


def _evaluated(roots: Sequence[Quantity], wanted: list[Any], bits: int, side: int) -> list[Triple]:
    with ctx.workprec(bits):
        values = fold(roots, balls.BallArithmetic(side), balls.is_recomputed)
        return [balls.as_triple(values[id(node)]) for node in wanted]


def precisely(formula: Any) -> Any:
    """Its balls, with each given number at its estimate."""
    with ctx.workprec(_TIE_BITS):
        return fold([formula], balls.BallArithmetic(0), balls.is_recomputed)[id(formula)]


def _narrow(node: Any, found: Sequence[Triple]) -> None:
    def outward(limit: Any, side: int) -> Any:
        moved = limit + side * _MARGIN * np.abs(limit)
        return limit if isinstance(node, Event) else np.where(np.isfinite(limit), moved, limit)

    lows, highs = ([one[end] for one in found] for end in (0, 2))
    low = np.fmax(outward(np.min(lows, axis=0), -1), node.low)
    high = np.fmin(outward(np.max(highs, axis=0), 1), node.high)
    wide = _is_wide(node.triple)
    low, high = np.where(wide, low, node.low), np.where(wide, high, node.high)
    # The given numbers were moved a little beyond their intervals. If one side follows them there, all must.
    lowest, highest = np.min(highs, axis=0), np.max(lows, axis=0)
    low = np.where(lowest < low, outward(lowest, -1), low)
    high = np.where(highest > high, outward(highest, 1), high)
    value = np.clip(np.where(wide & np.isfinite(found[0][1]), found[0][1], node.estimate), low, high)
    sides = (low, value, high)
    node.triple = tuple(side.item() if type(node.estimate) is float else side for side in sides)


def surely_false(events: Sequence[Event]) -> Event | None:
    """One of these that fails somewhere, however the given numbers were rounded."""
    if not events:
        return None
    bits = 256 + max(event.depth for event in events)
    both = zip(events, *(_evaluated(events, list(events), bits, side) for side in (1, -1)), strict=True)
    return next((event for event, one, other in both if np.any((one[2] == 0) & (other[2] == 0))), None)


def refine(roots: Sequence[Quantity]) -> None:
    """Narrow the roots, and the quantities near them, in place. Bits are added for as long as they help."""
    trial, nodes = current(), parts_first(roots, balls.is_recomputed)
    near = nearest_first(roots, len(roots) + _SHOWN_NODES, balls.is_recomputed)
    wanted = [*roots, *(node for node in near if isinstance(node, Quantity) and balls.is_recomputed(node))]
    kernels = [
        node for node in nodes if node.op in (Op.DERIVATIVE, Op.PROJECTION) and balls.is_recomputed(node)
    ]
    size, kernel_size = sum(map(balls.entries, nodes)), sum(map(balls.entries, kernels))
    kernel_size += sum(4 * balls.entries(node) * node.detail.effort for node in nodes if node.op is Op.QUERY)

    def evaluated(bits: int, side: int) -> list[Triple]:
        trial.budget.record(costs.ball_arithmetic(size, kernel_size, bits))
        return _evaluated(roots, wanted, bits, side)

    bits = 256 + max(root.depth for root in roots)
    first = evaluated(bits, 1)
    for _ in range(_ATTEMPTS - 1):
        if not any(np.any(_is_wide(triple)) for triple in first[: len(roots)]):
            break
        finer = evaluated(2 * bits, 1)
        if all(np.array_equal(old, new, equal_nan=True) for old, new in zip(first, finer, strict=True)):
            break
        bits, first = 2 * bits, finer
    for node, *found in zip(wanted, first, evaluated(bits, -1), strict=True):
        _narrow(node, found)
    trial.findings.refined_bits = bits
