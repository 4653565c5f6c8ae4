"""A quantity's formula and value as text."""

from riskbounds.losses.formulas import number
from riskbounds.quantities import intervals as ops
from riskbounds.quantities.intervals import Triple
from riskbounds.quantities.quantity import Event, Quantity

# A template, how tightly it binds, and how tightly each part must bind to go without parentheses.
_ARITHMETIC = {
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
}
_LOGIC = _ARITHMETIC | {
    ops.MINIMUM: ("{} and {}", 0.5, (0.5, 0.5)),
    ops.MAXIMUM: ("{} or {}", 0, (0, 0)),
    ops.SUBTRACT: ("not {1}", 5, (0, 5)),
}


def _text(quantity: Quantity, needed: float) -> str:
    strength: float
    if quantity.symbol:
        text, strength = quantity.symbol.name, 5
        for part in quantity.args:
            # A named difference brings parentheses of its own.
            inner = _text(part, 0)
            enclosed = "({})" in text or "[{}]" in text
            bare = inner[1:-1] if enclosed and part.op is None and inner[0] + inner[-1] == "()" else inner
            text = text.replace("{}", bare, 1)
    elif quantity.op is None:
        text = number(quantity.value)
        strength = 5 if text[0] != "-" and "/" not in text else 3
    else:
        template, strength, parts = (_LOGIC if isinstance(quantity, Event) else _ARITHMETIC)[quantity.op]
        text = template.format(*map(_text, quantity.args, parts)).replace("-1 * ", "-")
    return text if strength >= needed else f"({text})"


def formula(quantity: Quantity) -> str:
    return _text(quantity, 0)


def figure(triple: Triple) -> str:
    """One number, with its limits where they show in six digits."""
    low, value, high = triple
    if high - low > 1e-6 * abs(value) and high - low > 1e-9:
        return f"{value:.6g} (between {low:.6g} and {high:.6g})"
    return "0" if low <= 0 <= high else number(value)
