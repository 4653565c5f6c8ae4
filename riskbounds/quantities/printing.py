"""A formula and its value as text."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from riskbounds.losses.formulas import number
from riskbounds.quantities.intervals import Triple
from riskbounds.quantities.nodes import ATOMIC, COMPARISON, POWER, PRODUCT, SUM, Node
from riskbounds.quantities.operations import COMPARISONS, Op

LONG = 150
"""A formula with a larger `printed_size` is not written out in one piece."""
_SHORT = 12
_LEVELS_SHOWN = 3


class Form(NamedTuple):
    template: str
    binds: float
    needs: tuple[float, ...]
    """How tightly each part must bind, to go without parentheses."""


class Notation(NamedTuple):
    arithmetic: dict[Op, Form]
    logic: dict[Op, Form]
    """The operations that read differently between events."""
    name: Callable[[str], str]
    """It must leave each {} in place."""
    number: Callable[[float], str]
    parentheses: tuple[str, str]
    orders: Mapping[Op, Form] = {}
    """The comparisons that read differently between matrices."""


TEXT = Notation(
    {
        Op.AT_MOST: Form("{} <= {}", COMPARISON, (SUM, SUM)),
        Op.BELOW: Form("{} < {}", COMPARISON, (SUM, SUM)),
        Op.ADD: Form("{} + {}", SUM, (SUM, SUM)),
        Op.SUBTRACT: Form("{} - {}", SUM, (SUM, PRODUCT)),
        Op.MULTIPLY: Form("{} * {}", PRODUCT, (PRODUCT, PRODUCT)),
        Op.DIVIDE: Form("{} / {}", PRODUCT, (PRODUCT, POWER)),
        Op.POWER: Form("{}^{}", POWER, (ATOMIC, ATOMIC)),
        Op.MINIMUM: Form("min({}, {})", ATOMIC, (0, 0)),
        Op.MAXIMUM: Form("max({}, {})", ATOMIC, (0, 0)),
        Op.ABS: Form("|{}|", ATOMIC, (0,)),
        Op.SQRT: Form("sqrt({})", ATOMIC, (0,)),
        Op.LOG: Form("log({})", ATOMIC, (0,)),
        Op.EXP: Form("exp({})", ATOMIC, (0,)),
    },
    {
        Op.MINIMUM: Form("{} and {}", 0.5, (0.5, 0.5)),
        Op.MAXIMUM: Form("{} or {}", 0, (0, 0)),
        Op.SUBTRACT: Form("not {1}", 0.75, (0, ATOMIC)),
    },
    str,
    number,
    ("(", ")"),
)
_NEGATION = Form("-{1}", PRODUCT, (0, PRODUCT))
_EQUALITY = Form("{} = {}", COMPARISON, (SUM, SUM))


def printed_parts(node: Any) -> tuple[Any, ...]:
    """Its parts as a reader sees them, without those that only define it."""
    if node.op is Op.DEFINED:
        return node.args[:-1]
    return node.detail.sides if node.op in COMPARISONS and node.detail else node.args


def _form(node: Any, notation: Notation) -> tuple[Form, tuple[Any, ...]]:
    first = node.args[0]
    if node.op in (Op.ENTRYWISE, Op.SPECTRAL):
        return notation.arithmetic[node.detail], node.args
    if node.op in COMPARISONS and node.detail:
        sides, is_equality = node.detail
        forms = (
            notation.orders
            if notation.orders and 2 in (sides[0].rank, sides[1].rank)
            else notation.arithmetic
        )
        return _EQUALITY if is_equality else forms[node.op], sides
    if node.is_event and node.op in notation.logic:
        return (_EQUALITY, printed_parts(first)) if node.is_equality else (notation.logic[node.op], node.args)
    negated = node.op is Op.MULTIPLY and first.op is Op.NUMBER and not first.symbol and first.estimate == -1
    return _NEGATION if negated else notation.arithmetic[node.op], node.args


class Printer(NamedTuple):
    notation: Notation = TEXT
    names: Mapping[int, str] = {}
    """By the `id` of a node, what to print in its place, and in place of its label."""
    levels: float = float("inf")
    """Below this many levels, a part that is not short is left out."""

    def _enclosed(self, text: str, binds: float, needed: float) -> str:
        return text if binds >= needed else text.join(self.notation.parentheses)

    def reference(self, node: Node, needed: float = 0, level: int = 0) -> str:
        """A node's name, or its formula if it has none."""
        while node.op is Op.SPREAD and not (node.label or id(node) in self.names):
            node = node.args[0]
        if name := self.names.get(id(node), node.label):
            return self.notation.name(name)
        if level >= self.levels and node.printed_size > _SHORT:
            return "..."
        return self._enclosed(*self._written(node, level), needed)

    def definition(self, node: Node) -> str:
        """A node's formula, even if it has a name."""
        return self._written(node, 0)[0]

    def _written(self, node: Any, level: int) -> tuple[str, float]:
        if (symbol := node.symbol) and node.op is Op.STACK and len(node.args) > _SHORT:
            first, last = (self.reference(part, 0, level + 1) for part in (node.args[0], node.args[-1]))
            return f"({first}, ..., {last})", ATOMIC
        if symbol:
            text, *rest = self.notation.name(symbol.template).split("{}", len(node.args))
            for part, after in zip(node.args, rest, strict=False):
                text += self.reference(part, symbol.needs, level + 1) + after
            return text, symbol.binds
        if not node.args:
            text = self.notation.number(node.estimate)
            return text, PRODUCT if text[0] == "-" or "/" in text or " " in text else ATOMIC
        form, parts = _form(node, self.notation)
        texts = (self.reference(part, need, level + 1) for part, need in zip(parts, form.needs, strict=True))
        return form.template.format(*texts), form.binds


def formula(node: Node, notation: Notation = TEXT) -> str:
    """On one line. Of a long formula, only the outer levels are shown."""
    return Printer(notation, levels=LONG if node.printed_size <= LONG else _LEVELS_SHOWN).reference(node)


def figure(triple: Triple) -> str:
    """One number, with its limits where they show in six digits."""
    low, value, high = triple
    if high - low > 1e-6 * abs(value) and high - low > 1e-9:
        return f"{value:.6g} (between {low:.6g} and {high:.6g})"
    return "0" if low <= 0 <= high else number(value)
