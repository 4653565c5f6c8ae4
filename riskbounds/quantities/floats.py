"""How far a plain float may be from the number that was meant.

A float does not say how it was made, but its digits tell a good deal: 0.1 was typed, 0.333... is one division,
and a long number that ends in many zero bits is what a cancellation left.
"""

import functools
import math
import sys
from fractions import Fraction
from pathlib import Path
from types import FrameType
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
FLOAT32_SPACING = 2.0**-23
_ROUNDING_ONLY = 1e-12
_EXACT_BITS = 40
_OUR_FOLDER = str(Path(__file__).parent)
# 16**16 is the first power of its kind that wraps around to 0 in 64 bits.
_MAY_WRAP_TO_ZERO = 16


class LostDigits(Exception):
    """The user's NumPy code underflowed or overflowed, so its results may be anything."""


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


def _is_typed(value: float, or_named: bool = False) -> bool:
    """Whether this very object is a literal in the code that called us, or one of its globals. Digits do not tell."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename.startswith(_OUR_FOLDER):
        frame = frame.f_back
    known = (*frame.f_code.co_consts, *(frame.f_globals.values() if or_named else ())) if frame else ()
    return any(value is one for one in known)


def _own_error(value: float, inputs: float, largest: float) -> float:
    """`inputs` is the size of the floats that it may have been computed from, and `largest` counts integers too."""
    if value == 0:
        return 0.0 if not inputs and _is_typed(value) else _BESIDE_INPUTS * max(inputs * inputs, 1.0)
    if value.is_integer() and abs(value) < _WHOLE and not inputs and meant(value) is not None:
        return 0.0
    # With no plain input to cancel against, a power of two such as 2**-60 is meant as it is.
    if meant(value) is not None or (not inputs and _last_bit(value) > abs(value) / 256):
        return max(2 * EPS * abs(value), TINY)
    cancelled = _LAST_BITS * min(_last_bit(value), _BESIDE_INPUTS * largest * largest)
    share = 4 * FLOAT32_SPACING if _last_bit(value) > FLOAT32_SPACING / 2 * abs(value) else _COMPUTED
    return max(share * abs(value), cancelled, _BESIDE_INPUTS * inputs, TINY)


def plain_error(value: float) -> float:
    """The absolute error of a float that the claim's own code put into a formula."""
    if (trial := active()) is None:
        return _own_error(value, 0.0, 1.0) if math.isfinite(value) else 0.0
    findings = trial.findings
    if not math.isfinite(value):
        findings.computed_infinity |= value is not math.inf and value is not np.inf
        return 0.0
    if trial.settings.audit and not findings.untyped_floats:
        findings.untyped_floats = not _is_typed(value, or_named=True)
    largest = max(findings.plain_inputs, findings.largest_plain_count, 1.0)
    error = _own_error(value, findings.plain_inputs, largest)
    if error > 2 * EPS * abs(value):
        findings.computed_floats = True
        findings.own_code |= bool(findings.plain_inputs)
    if (spacing := trial.settings.own_spacing) and not _is_typed(value):
        smallest = findings.smallest_plain_input or 1.0
        return max(error, spacing * max(abs(value), (findings.plain_inputs or 1.0) / smallest / smallest) / 8)
    if not (trial.settings.wary and findings.plain_inputs) or _is_typed(value):
        return error
    # The last bit of a large term, as in lgamma(n + 1) - lgamma(n), or that of 1 over a square: (1 - cos x) / x**2.
    smallest = findings.smallest_plain_input or 1.0
    # Or the digits of a small input that are lost beside a large one: ((x + y)**2 - (x - y)**2) / y.
    lost = EPS * abs(value) * findings.plain_inputs / smallest / 4
    return max(error, lost, EPS * largest * (1 + math.log(largest)) / 4, EPS / 8 / smallest / smallest)


def distrust_wrapped(integers: Any) -> None:
    """NumPy's integers wrap around without a word. What comes out is huge, or else a power of two has left a zero."""
    if (trial := active()) and trial.settings.wary:
        zero = (
            np.size(integers) == 1
            and integers == 0
            and trial.findings.largest_plain_count >= _MAY_WRAP_TO_ZERO
        )
        if zero or np.abs(np.asarray(integers, dtype=float)).max() > _WHOLE:
            raise LostDigits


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
    """The claim's own code has these numbers as floats, so whatever it hands back may carry their rounding."""
    if trial := active():
        findings, size = trial.findings, float(np.abs(values).max(initial=0.0))
        findings.plain_inputs = max(findings.plain_inputs, size if size < math.inf else 0.0, 1.0)
        findings.smallest_plain_input = min(findings.smallest_plain_input or 1.0, size or 1.0)
        findings.own_code = True


def within_interval(estimate: Any, below: Any, above: Any) -> Any:
    """What `.value` gives: the estimate, or in a second look some end of the interval around it."""
    trial = active()
    if trial is None or not np.any(below + above > _ROUNDING_ONLY * np.abs(estimate)):
        return estimate
    trial.findings.uncertain_values += 1
    if (seed := trial.settings.ends_seed) is None:
        return estimate
    # Errors that go the same way add up in a sum, and those that go opposite ways in a difference.
    rng = np.random.default_rng([seed, trial.findings.uncertain_values])
    upwards = seed == 1 if seed < 2 else rng.random(np.shape(estimate) if seed % 2 else ()) < 0.5
    return estimate + np.where(upwards, above, -below)


def note_plain_count(count: int) -> None:
    """Likewise a whole number, as for `range(t)`."""
    if trial := active():
        findings = trial.findings
        findings.plain_inputs = max(findings.plain_inputs, 1.0)
        findings.largest_plain_count = max(findings.largest_plain_count, abs(count))
