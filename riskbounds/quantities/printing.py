"""A quantity's formula and value as text."""

from collections.abc import Callable
from typing import NamedTuple

from riskbounds.losses.formulas import number
from riskbounds.quantities import intervals as ops
from riskbounds.quantities.intervals import Triple
from riskbounds.quantities.nodes import Node

Forms = dict[int, tuple[str, float, tuple[float, ...]]]
"""For each operation: a template, how tightly it binds, and how tightly each part must to go without parentheses."""


class Notation(NamedTuple):
    arithmetic: Forms
    logic: Forms
    """The operations that read differently between events."""
    name: Callable[[str], str]
    """It must leave each {} in place."""
    number: Callable[[float], str]
    parentheses: tuple[str, str]
    minus_one_times: str


TEXT = Notation(
    {
        ops.AT_MOST: ("{} <= {}", 1, (2, 2)),
        ops.BELOW: ("{} < {}", 1, (2, 2)),
        ops.ADD: ("{} + {}", 2, (2, 2)),
        ops.SUBTRACT: ("{} - {}", 2, (2, 3)),
        ops.MULTIPLY: ("{} * {}", 3, (3, 3)),
        ops.DIVIDE: ("{} / {}", 3, (3, 4)),
        ops.POWER: ("{}^{}", 4, (5, 5)),
        ops.MINIMUM: ("min({}, {})", 5, (0, 0)),
        ops.MAXIMUM: ("max({}, {})", 5, (0, 0)),
        ops.ABS: ("|{}|", 5, (0,)),
        ops.SQRT: ("sqrt({})", 5, (0,)),
        ops.LOG: ("log({})", 5, (0,)),
        ops.EXP: ("exp({})", 5, (0,)),
    },
    {
        ops.MINIMUM: ("{} and {}", 0.5, (0.5, 0.5)),
        ops.MAXIMUM: ("{} or {}", 0, (0, 0)),
        ops.SUBTRACT: ("not {1}", 5, (0, 5)),
    },
    str,
    number,
    ("(", ")"),
    "-1 * ",
)


def formula(quantity: Node, notation: Notation = TEXT, needed: float = 0) -> str:
    strength: float
    if quantity.symbol:
        name = quantity.symbol.name
        text, strength = notation.name(name), 5
        for part in quantity.args:
            # A named difference brings parentheses of its own.
            inner = formula(part, notation)
            enclosed = "({})" in name or "[{}]" in name
            bare = inner[1:-1] if enclosed and part.op is None and inner[0] + inner[-1] == "()" else inner
            text = text.replace("{}", bare, 1)
    elif quantity.op is None:
        text = notation.number(quantity.value)
        strength = 5 if text[0] != "-" and "/" not in text and " " not in text else 3
    else:
        logical = quantity.is_event and quantity.op in notation.logic
        template, strength, needs = (notation.logic if logical else notation.arithmetic)[quantity.op]
        parts = (formula(part, notation, need) for part, need in zip(quantity.args, needs, strict=True))
        text = template.format(*parts).replace(notation.minus_one_times, "-")
    return text if strength >= needed else text.join(notation.parentheses)


def figure(triple: Triple) -> str:
    """One number, with its limits where they show in six digits."""
    low, value, high = triple
    if high - low > 1e-6 * abs(value) and high - low > 1e-9:
        return f"{value:.6g} (between {low:.6g} and {high:.6g})"
    return "0" if low <= 0 <= high else number(value)
