"""Settings that change from step to step, written for one step or for an array of them."""

import contextlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from riskbounds.algorithms.parameters import setting
from riskbounds.numerics.arrays import Array
from riskbounds.quantities.nodes import PURE
from riskbounds.quantities.quantity import Number, Quantity
from riskbounds.support.errors import InvalidInput
from riskbounds.trials import costs
from riskbounds.trials.trial import current, is_tracing

Schedule = Callable[[Any], Any]
"""From a step, counted from 0, to a number or quantity. One that takes an array of steps is faster."""

_SPOT_CHECKS = 12


def scheduled(value: Number | Schedule, name: str, k: Array | int) -> Any:
    """The setting `name` at the steps k, as one plain number or an array shaped like k."""
    if not callable(value):
        return setting(value, name, PURE)
    if is_tracing():
        return value(k)
    current().findings.computed_floats |= current().settings.audit
    steps = np.atleast_1d(k)
    values = _all_at_once(value, name, steps) if current().settings.moved_settings is None else None
    if values is None:
        values = _step_by_step(value, name, steps)
    return values.reshape(np.shape(k))[()]


def _at_step(schedule: Schedule, name: str, k: int) -> float:
    try:
        value = schedule(k)
    except (ZeroDivisionError, OverflowError, ValueError, TypeError, LookupError) as error:
        raise InvalidInput(f"{name} failed at step {k}: {error}") from error
    if isinstance(value, Quantity):
        current().budget.charge(costs.PYTHON_STEP)
    try:
        return setting(value, f"{name} at step {k}")
    except (TypeError, OverflowError) as error:
        raise InvalidInput(f"{name} at step {k} must be one finite number: {error}") from error


def _step_by_step(schedule: Schedule, name: str, steps: Array) -> Array:
    current().budget.charge(costs.SCHEDULE_CALL * len(steps))
    return np.array([_at_step(schedule, name, k) for k in steps.tolist()])


def _all_at_once(schedule: Schedule, name: str, steps: Array) -> Array | None:
    """None if the schedule takes no array, or means something else on one: there 3**k overflows silently."""
    values = np.empty(len(steps))
    try:
        with np.errstate(all="ignore"):
            given = schedule(steps.copy())
        if isinstance(given, Quantity) or np.shape(given) not in ((), steps.shape):
            return None
        np.copyto(values, given)
    except Exception:
        return None
    if not np.isfinite(values).all():
        return None
    # From the last step, where an overflow shows. A confirmation leaves no step unchecked.
    stride = 1 if current().settings.precise else max(len(steps) // _SPOT_CHECKS, 1)
    for i in {*range(len(steps) - 1, 0, -stride), *range(len(steps))[:1]}:
        # Where a single step fails, the schedule was written for arrays alone.
        with contextlib.suppress(InvalidInput, AttributeError):
            if not math.isclose(_at_step(schedule, name, int(steps[i])), values[i], rel_tol=1e-14):
                return None
    return values
