"""The coefficients of a program: rationals where they can be, and otherwise balls that contain the true number."""

import math
from fractions import Fraction
from typing import Any

from flint import arb, fmpq, fmpq_mat

from riskbounds.quantities.floats import meant
from riskbounds.trials.interruptions import NoProgram

type Exact = Any
"""An `fmpq` or an `arb`."""

BITS = 192
ZERO, ONE = fmpq(0), fmpq(1)

_OWN_ROUNDING = 2.0**-46
"""How far a float that the claim's code computed, such as math.sqrt(2), may be from the number that was meant."""
_MAX_HEIGHT = 2048
_MAX_POWER = 256


def is_number(value: Any) -> bool:
    return type(value) is fmpq or type(value) is arb


def rational(value: float | Fraction) -> fmpq:
    return fmpq(*value.as_integer_ratio())


def as_written(value: float) -> fmpq:
    """A drawn number. 0.1 is 1/10, as that is how it is printed."""
    if not math.isfinite(value):
        raise NoProgram("it has a number that is not finite")
    return fmpq(int(value)) if float(value).is_integer() else rational(meant(value) or value)


def as_computed(low: float, value: float, high: float) -> Exact:
    """A plain float of the claim's, with the interval that the search gives it."""
    written = as_written(value)
    if value == 0 or low == high:
        return written
    if high - low > 1e-6 * abs(value):
        return arb(low).union(arb(high))
    return written if meant(value) else arb(value, abs(value) * _OWN_ROUNDING)


def midpoint(number: Exact) -> fmpq:
    return number if type(number) is fmpq else rational(float(number))


def sign(number: Exact) -> int | None:
    """None if a ball leaves it open."""
    return 1 if number > 0 else -1 if number < 0 else 0 if number == 0 else None


def settled(number: Exact) -> Exact:
    """A result, as a ball if its digits have grown too many."""
    if type(number) is fmpq:
        return number if number.height_bits() <= _MAX_HEIGHT else arb(number)
    if not number.is_finite():
        raise NoProgram("it has a number that is not finite")
    return number


def reciprocal(number: Exact) -> Exact:
    if not sign(number):
        raise NoProgram("it divides by zero")
    return 1 / number


def power(base: Exact, exponent: Exact) -> Exact:
    if type(exponent) is fmpq and exponent.q == 1 and abs(exponent) <= _MAX_POWER:
        return settled((base if exponent >= 0 else reciprocal(base)) ** abs(int(exponent.p)))
    if base == 1 or (base == 0 and exponent > 0):
        return base
    if type(exponent) is type(base) is fmpq and exponent.q == 2 and base > 0:
        root = fmpq(base.p.isqrt(), base.q.isqrt())
        if root * root == base:
            return power(root, fmpq(exponent.p))
    return settled(arb(base) ** arb(exponent))


def root(number: Exact) -> Exact:
    return power(number, fmpq(1, 2))


def echelon(rows: list[list[Any]]) -> dict[int, list[fmpq]]:
    """The rows of the reduced echelon form, by the column of their leading 1."""
    reduced, rank = fmpq_mat(rows).rref() if rows and rows[0] else (None, 0)
    kept = reduced.tolist()[:rank] if reduced else []
    return {next(i for i, entry in enumerate(row) if entry != 0): row for row in kept}
