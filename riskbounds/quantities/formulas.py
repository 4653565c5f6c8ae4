"""Evaluating a quantity's formula again: over all outcomes, or with a symbol replaced."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from riskbounds.quantities import intervals as ops
from riskbounds.quantities.intervals import Triple, combine
from riskbounds.quantities.nodes import Node, Span


def nodes(quantity: Node, inside_symbols: bool = False) -> Iterator[Node]:
    yield quantity
    if inside_symbols or quantity.op is not None:
        for part in quantity.args:
            yield from nodes(part, inside_symbols)


def is_measured(quantity: Node) -> bool:
    return any(node.symbol and node.symbol.certain for node in nodes(quantity))


def forget_large_parts(quantity: Node) -> None:
    """Drop the arrays that the formula's expectations and extremes were taken from, and keep their names."""
    for node in nodes(quantity):
        if node.op is None and node.symbol and node.args:
            node.symbol, node.args = node.symbol._replace(name=str(node)), ()


def reevaluate(quantity: Node, replace: Callable[[Node], Triple | None]) -> Triple:
    """The formula's value when each part for which `replace` gives a triple is replaced by it."""
    if (replaced := replace(quantity)) is not None:
        return replaced
    if quantity.op is None:
        return quantity.triple
    parts = [reevaluate(part, replace) for part in quantity.args]
    return combine(quantity.op, parts[0], parts[-1])


def _extent(quantity: Node, free: bool) -> Span:
    def widest(node: Node) -> Triple | None:
        if node.op == ops.SUBTRACT:
            one, other = (part.symbol and part.symbol.risk for part in node.args)
            if one and other and (free or one[0] is other[0]):
                return -one[1], 0.0, one[1]
        if node.op is not None:
            return None
        if node.symbol and node.symbol.certain:
            low, high = (free and node.symbol.free) or node.symbol.certain
        elif type(node.value) is float:
            return node.triple
        else:
            low, high = float(np.min(node.low)), float(np.max(node.high))
        return low, min(max(1.0, low), high), high

    low, _, high = reevaluate(quantity, widest)
    return (-math.inf if math.isnan(low) else low), (math.inf if math.isnan(high) else high)


def certain_range(quantity: Node) -> Span:
    """Limits that hold for every training set and every run."""
    return _extent(quantity, free=False)


def free_range(quantity: Node) -> Span:
    """The trivial bounds. Any difference of two losses counts as at most min(2M, L0 D)."""
    return _extent(quantity, free=True)
