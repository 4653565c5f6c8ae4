"""The arithmetic of ranges: what a formula can be over all outcomes, whatever was measured on this one."""

import math
from typing import Any

import numpy as np

from riskbounds.quantities.graph import parts_first
from riskbounds.quantities.intervals import Triple, combine
from riskbounds.quantities.nodes import Span
from riskbounds.quantities.operations import Op

_CERTAIN, _FREE = 0, 1


def _known(node: Any, kind: int) -> Triple | None:
    """A node's range, if its parts are not needed for that."""
    if node.ranges and node.ranges[kind]:
        return node.ranges[kind]
    if not node.is_measured:
        if type(node.estimate) is float:
            return node.triple
        low, high = float(np.min(node.low)), float(np.max(node.high))
    elif node.symbol:
        low, high = (kind == _FREE and node.symbol.free) or node.symbol.certain
    else:
        one, other = (part.symbol and part.symbol.risk for part in (node.args[0], node.args[-1]))
        if not (node.op is Op.SUBTRACT and one and other and (kind == _FREE or one[0] is other[0])):
            return None
        low, high = -one[1], one[1]
    return low, min(max(1.0, low), high), high


def _range(quantity: Any, kind: int) -> Span:
    """Each node keeps its ranges, so that asking at every step of a loop does not start from the first."""
    if (found := _known(quantity, kind)) is None:
        for node in parts_first([quantity], lambda node: _known(node, kind) is None):
            found = _known(node, kind) or combine(
                node.op, node.args[0].ranges[kind], node.args[-1].ranges[kind]
            )
            node.ranges = node.ranges or [None, None]
            node.ranges[kind] = found
    assert found
    low, _, high = found
    return (-math.inf if math.isnan(low) else low), (math.inf if math.isnan(high) else high)


def certain_range(quantity: Any) -> Span:
    """Limits that hold for every training set and every run."""
    return _range(quantity, _CERTAIN)


def free_range(quantity: Any) -> Span:
    """The trivial bounds. Any difference of two losses counts as at most min(2M, L0 D)."""
    return _range(quantity, _FREE)


def both_ranges(quantity: Any) -> tuple[Span | None, Span | None]:
    """For the symbol of something that lies within a quantity's ranges. A given number needs none."""
    return (certain_range(quantity), free_range(quantity)) if quantity.is_measured else (None, None)
