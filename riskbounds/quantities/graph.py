"""Walking a formula's graph. Each node is visited once, and nothing recurses, however long the formula is."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from riskbounds.quantities.nodes import Node

Filter = Callable[[Any], bool]
Parts = Callable[[Any], tuple[Any, ...]]
_ALL_PARTS = operator.attrgetter("args")


def _always(_node: Node) -> bool:
    return True


def is_arithmetic(node: Node) -> bool:
    """Whether a node is made from its parts by an operator or an elementary function."""
    return node.symbol is None and bool(node.args)


def parts_first(roots: Iterable[Node], enter: Filter = _always, parts: Parts = _ALL_PARTS) -> list[Any]:
    """The nodes below the roots, each after its parts. Only those that pass `enter` have their parts listed."""
    listed, seen = [], set()
    pending = [(root, False) for root in roots][::-1]
    while pending:
        node, ready = pending.pop()
        if ready:
            listed.append(node)
        elif id(node) not in seen:
            seen.add(id(node))
            pending.append((node, True))
            if node.args and enter(node):
                pending += [(part, False) for part in parts(node)[::-1]]
    return listed


def nearest_first(roots: Iterable[Node], limit: int, enter: Filter = _always) -> list[Any]:
    """The roots, then their parts, and so on, until there are about `limit` nodes."""
    listed = list({id(root): root for root in roots}.values())
    seen = set(map(id, listed))
    for node in listed:
        if len(listed) >= limit:
            break
        for part in node.args if enter(node) else ():
            if id(part) not in seen:
                seen.add(id(part))
                listed.append(part)
    return listed


def fold[Value](
    roots: Iterable[Node], rule: Callable[[Any, list[Value]], Value], enter: Filter = _always
) -> dict[int, Value]:
    """Evaluate formulas in another arithmetic, and give each node's value under its `id`.

    `rule` gives a node's value from those of its parts. A node that fails `enter` gets an empty list.
    """
    values: dict[int, Value] = {}
    for node in parts_first(roots, enter):
        parts = [values[id(part)] for part in node.args] if node.args and enter(node) else []
        values[id(node)] = rule(node, parts)
    return values
