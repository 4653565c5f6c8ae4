"""Writing formulas out in full: a line for each, then a line for each name that they use."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from riskbounds.quantities.graph import nearest_first, parts_first
from riskbounds.quantities.nodes import Node, unspread
from riskbounds.quantities.operations import Op
from riskbounds.quantities.printing import LONG, TEXT, Notation, Printer, printed_parts
from riskbounds.quantities.tensors import Tensor

_MAX_NODES = 1500
_MAX_DEFINITIONS = 24
_STEP_SIZE = 40
"""About the most symbols and signs in the definition of one step."""


def _shared(nodes: list[Any]) -> set[int]:
    uses = Counter(
        id(unspread(part)) for node in nodes if node.op is not Op.SPREAD for part in printed_parts(node)
    )
    return {id(node) for node in nodes if uses[id(node)] > 1 and node.printed_size > 3}


def _needs_steps(nodes: list[Any]) -> bool:
    """Whether some formula is long, or would say the same thing many times over."""
    longest = max(1 + sum(part.printed_size for part in printed_parts(node)) for node in nodes)
    return longest > LONG or longest > max(_STEP_SIZE, 2 * sum(len(printed_parts(node)) for node in nodes))


class Definitions:
    """The names in some formulas: those that the claim gave, and in a long formula one for each step."""

    def __init__(self, formulas: Sequence[Node]) -> None:
        self._names: dict[int, str] = {}
        self._defined: dict[str, Any] = {}
        self.fit = len(nearest_first(formulas, _MAX_NODES)) < _MAX_NODES and self._name_all(formulas)
        """Whether the formulas can be written out on a few lines."""

    def _name_all(self, formulas: Sequence[Node]) -> bool:
        nodes, roots = parts_first(formulas, parts=printed_parts), set(map(id, formulas))
        self._tell_apart([node for node in nodes if node.symbol and not node.args])
        stepwise = _needs_steps(nodes)
        shared, sizes = _shared(nodes), dict[int, int]()
        by_text: dict[tuple[str | None, str], str] = {}
        for node in nodes:
            size = 1 + sum(sizes[id(part)] for part in printed_parts(node))
            is_step = stepwise and id(node) not in roots and (id(node) in shared or size > _STEP_SIZE)
            if node.op is Op.SPREAD and not node.label:
                is_step, size = False, size - 1
            # A name for some steps of a run, or for a result that has no formula, explains itself.
            renamed = (
                isinstance(node, Tensor) and node.op in (Op.SLICE, Op.OPAQUE) and node.label and not stepwise
            )
            if node.args and (node.label or is_step) and not renamed:
                # A helper that is called twice makes two nodes, which need only one definition.
                key = node.label, Printer(TEXT, self._names).definition(node)
                by_text[key] = self._names[id(node)] = by_text.get(key) or self._new_name(node)
            sizes[id(node)] = 1 if id(node) in self._names else size
            if len(self._defined) > _MAX_DEFINITIONS:
                return False
        return True

    def _tell_apart(self, leaves: list[Any]) -> None:
        """Two runs are both called w_t, and two problems both have an L1."""
        seen: dict[str, list[Any]] = {}
        for leaf in leaves:
            values, value = (
                seen.setdefault(str(leaf), []),
                leaf.center if isinstance(leaf, Tensor) else leaf.estimate,
            )
            rank = next((i for i, other in enumerate(values) if np.array_equal(value, other)), len(values))
            values += [value] * (rank == len(values))
            if rank:
                self._names[id(leaf)] = f"{leaf}#{rank + 1}"

    def _new_name(self, node: Any) -> str:
        name, count = node.label, 1
        while name is None or name in self._defined:
            name, count = f"{node.label}_{count + 1}" if node.label else f"step_{count}", count + 1
        self._defined[name] = node
        return name

    def text(self, node: Node, notation: Notation = TEXT) -> str:
        return Printer(notation, self._names).reference(node)

    def lines(self, notation: Notation = TEXT) -> list[str]:
        printer = Printer(notation, self._names)
        return [f"{notation.name(name)} = {printer.definition(node)}" for name, node in self._defined.items()]
