"""Reading the settings of an algorithm, which may be formulas or plain numbers."""

import math
import random
from typing import Any

import numpy as np

from riskbounds.model.risks import Risk, as_point
from riskbounds.quantities.floats import meant
from riskbounds.quantities.nodes import Units
from riskbounds.quantities.quantity import Number, Quantity, as_quantity, plain, whole
from riskbounds.quantities.tensors import Vector
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.interruptions import Undecided
from riskbounds.trials.trial import active, current, is_tracing

STEP_SIZE: Units = (-1, 2)


def setting(number: Number, name: str, units: Units | None = None) -> Any:
    """A finite setting, as a float. A formula is noted, so that its units can be checked. A tracing keeps it whole."""
    if is_tracing():
        return number
    value = number.estimate if isinstance(number, Quantity) else number
    if not (type(value) is float or np.ndim(value) == 0):
        raise InvalidInput(f"{name} must be one finite number, not {number}")
    if not math.isfinite(value):
        # A formula such as 1 / mu is infinite on a few instances only, and the claim says nothing of those.
        raise (Undecided if isinstance(number, Quantity) else InvalidInput)(
            f"{name} must be one finite number, not {number}"
        )
    if isinstance(number, Quantity):
        if number.high - number.low > 1e-6 * abs(value) and number.is_measured:
            raise Undecided(f"{name} = {number} is not known closely enough to run with")
        if units is not None:
            current().findings.parameters.append((number, units))
    if (trial := active()) is None:
        return float(value)
    trial.findings.has_settings = True
    if trial.settings.audit and not isinstance(number, Quantity) and meant(float(value)) is None:
        trial.findings.computed_floats = True
    return float(value) if trial.settings.moved_settings is None else _at_an_end(number)


def _at_an_end(number: Number) -> float:
    """A kernel takes a setting as exact. So a second look moves it by its error, and equal numbers move alike."""
    low, value, high = as_quantity(number).triple
    seed = current().settings.moved_settings
    return high if not seed or random.Random(f"{seed} {value}").random() < 0.5 else low


def step_count(steps: Number) -> int:
    if not (plain(steps) >= 0 and plain(steps).is_integer()):
        raise InvalidInput(f"steps must be a whole number and not negative, not {plain(steps)}")
    if isinstance(steps, Quantity):
        current().findings.step_counts.append(steps)
    return whole(steps)


def starting_point(S: Risk, start: Any) -> Vector:
    """The centre of the domain, unless another point is given."""
    return as_point(S.instance, np.zeros(S.instance.d) if start is None else start, "w_0")


def iterate_name(S: Risk, index: str) -> str:
    return f"w{S.subscript.removeprefix('_S')}_{index}"
