"""Letting go of the arrays and the long loops behind a formula that is kept for later."""

from collections.abc import Sequence
from typing import Any

from riskbounds.quantities.graph import is_arithmetic, nearest_first
from riskbounds.quantities.nodes import SUM, Symbol
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Quantity
from riskbounds.quantities.ranges import both_ranges

_KEPT_NODES = 400


def _close(node: Any) -> None:
    """Make it a leaf, which prints as it did and has the same ranges."""
    known = node.symbol or Symbol("", None, *both_ranges(node), binds=SUM)
    node.symbol = known._replace(template=str(node))
    node.op, node.args, node.detail, node.printed_size = Op.OPAQUE, (), None, 1


def forget_parts(formulas: Sequence[Quantity]) -> None:
    """Keep the outer arithmetic, which the search and the diagnostics evaluate again, and nothing below it."""
    kept = nearest_first(formulas, _KEPT_NODES, is_arithmetic)
    ids = set(map(id, kept))
    for node in kept:
        if node.args and not (is_arithmetic(node) and all(id(part) in ids for part in node.args)):
            _close(node)
