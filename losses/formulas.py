"""Numbers and sums, written as a reader would write them."""

from fractions import Fraction

import numpy as np
from tabulate import tabulate

from riskbounds.numerics.arrays import Array

MAX_SHOWN = 12
_DIGITS = 10


def number(value: float) -> str:
    """A small fraction where the value is one, and otherwise six digits."""
    if abs(value) < 1e6:
        fraction = Fraction(value).limit_denominator(64)
        if abs(fraction - value) <= 1e-12 * abs(value):
            return str(fraction)
    return f"{value:.6g}"


def vector(values: Array) -> str:
    return number(values[0]) if len(values) == 1 else f"({', '.join(map(number, values))})"


def weighted_sum(terms: list[tuple[float, str]]) -> str:
    """From pairs of a weight and what it multiplies, which may be empty."""
    shown = [(weight, text) for weight, text in terms if weight]
    parts = [
        f"{'-' if weight < 0 else '+'} {'' if abs(weight) == 1 and text else number(abs(weight))} {text}"
        for weight, text in shown[:MAX_SHOWN]
    ]
    joined = " ".join(" ".join(parts).split()).removeprefix("+ ") or "0"
    return joined + (f" + {len(shown) - MAX_SHOWN} more terms" if len(shown) > MAX_SHOWN else "")


def table_text(points: Array, gradients: Array, values: Array) -> str:
    def shown(numbers: Array) -> str:
        entries = ", ".join(
            f"{round(entry, _DIGITS) + 0.0:.{_DIGITS}g}" for entry in np.ravel(numbers).tolist()
        )
        return f"({entries})" if np.size(numbers) > 1 else entries

    rows = [list(map(shown, row)) for row in zip(points, gradients, values, strict=True)]
    return tabulate(rows, ("w", "gradient", "value"), tablefmt="plain", disable_numparse=True)
