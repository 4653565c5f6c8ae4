"""How far a plain float may be from the number that was meant.

A float does not say how it was made, but its digits tell a good deal: 0.1 was typed, 0.333... is one division,
and a long number that ends in many zero bits is what a cancellation left.
"""

import functools
import math
from fractions import Fraction
from typing import Any

import numpy as np

from riskbounds.numerics.arrays import EPS, TINY, Array
from riskbounds.trials.trial import active

_WHOLE = 2**53
_TYPED_DIGITS = 12
# A computed float is this close to a fraction p / q by chance with a probability of about p q EPS.
_SIMPLE_FRACTION = 1e10
_COMPUTED = 5e-8
"""The relative error that is allowed for a computed float. It leaves room to cancel half of the digits."""
_BESIDE_INPUTS = 1e-13
_LAST_BITS = 64
_EXACT_BITS = 40


@functools.lru_cache(maxsize=2**16)
def meant(value: float) -> Fraction | None:
    """The short decimal or simple fraction that rounds to this float, if there is one."""
    if float(text := f"{value:.{_TYPED_DIGITS}g}") == value:
        return Fraction(text)
    fraction = Fraction(value).limit_denominator(10**6)
    simple = abs(fraction.numerator * fraction.denominator) <= _SIMPLE_FRACTION and float(fraction) == value
    return fraction if simple else None


def _last_bit(value: float) -> float:
    """The value of the lowest bit that is set."""
    top, bottom = abs(value).as_integer_ratio()
    return (top & -top) / bottom


def plain_error(value: float) -> float:
    """The absolute error of a float that the claim's own code put into a formula."""
    if not math.isfinite(value):
        return 0.0
    trial = active()
    inputs = trial.findings.plain_inputs if trial else 0.0
    if value == 0:
        return _BESIDE_INPUTS * inputs * inputs
    if meant(value) is not None:
        whole = value.is_integer() and abs(value) < _WHOLE and not inputs
        return 0.0 if whole else max(2 * EPS * abs(value), TINY)
    if trial and inputs:
        trial.findings.own_code = True
    # With no plain input to cancel against, a power of two such as 2**-60 is meant as it is.
    cancelled = _LAST_BITS * _last_bit(value) if inputs or _last_bit(value) < abs(value) / 256 else 0.0
    return max(_COMPUTED * abs(value), cancelled, _BESIDE_INPUTS * inputs, TINY)


def drawn_error(values: Any) -> Any:
    """A drawn number counts as exact only if it has few bits.

    The float 0.1 lies just outside the range of `reals(0, 0.1)`, and a counterexample must not rest on that.
    """
    if type(values) is float:
        exact = not math.isfinite(values) or math.ldexp(math.frexp(values)[0], _EXACT_BITS).is_integer()
        return 0.0 if exact else 2 * EPS * abs(values)
    scaled = np.ldexp(np.frexp(values)[0], _EXACT_BITS)
    return np.where(scaled == np.floor(scaled), 0.0, 2 * EPS * np.abs(values))


def note_plain_input(values: float | Array) -> None:
    """The claim's own code has these numbers as floats, so a float that it hands back may carry their rounding."""
    if trial := active():
        size = abs(values) if type(values) is float else np.abs(values).max(initial=0.0)
        trial.findings.plain_inputs = max(
            trial.findings.plain_inputs, float(size) if size < math.inf else 0, 1.0
        )
