"""Numbers and sums, written as a reader would write them."""

from fractions import Fraction

MAX_SHOWN = 12


def number(value: float) -> str:
    """A small fraction where the value is one, and otherwise six digits."""
    if abs(value) < 1e6:
        fraction = Fraction(value).limit_denominator(64)
        if abs(fraction - value) <= 1e-12 * abs(value):
            return str(fraction)
    return f"{value:.6g}"


def weighted_sum(terms: list[tuple[float, str]]) -> str:
    """From pairs of a weight and what it multiplies, which may be empty."""
    shown = [(weight, text) for weight, text in terms if weight]
    parts = [
        f"{'-' if weight < 0 else '+'} {'' if abs(weight) == 1 and text else number(abs(weight))} {text}"
        for weight, text in shown[:MAX_SHOWN]
    ]
    joined = " ".join(" ".join(parts).split()).removeprefix("+ ") or "0"
    return joined + (f" + {len(shown) - MAX_SHOWN} more terms" if len(shown) > MAX_SHOWN else "")
