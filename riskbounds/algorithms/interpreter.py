"""Taking the steps of a batch of runs in Python, on NumPy arrays."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from riskbounds.algorithms.batch import STATE, Batch
from riskbounds.algorithms.oracle import Oracle
from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import InvalidInput
from riskbounds.trials import costs
from riskbounds.trials.interruptions import TooCostly
from riskbounds.trials.trial import current

# With no more rows than this, checking a batched run would cost as much as it saves.
_RUN_SINGLY = 4
_COARSE_ROUNDINGS = 4
COARSEST_SPACING = "_coarsest_spacing"
"""The key under which a step says, in its state, that it used numbers with this relative spacing."""

Step = Callable[[Array, Oracle, dict[str, Any], int], Array]


def _longest(rows: Array) -> float:
    return float(np.linalg.norm(rows.astype(float), axis=-1).max())


def _interpret(
    step: Step, batch: Batch, picks: Array, rows: int | slice
) -> tuple[Array, dict[str, list[Array]]]:
    """Run one row, as a vector, or several, as a matrix. Gives the last points, and what the batch records."""
    w, state = batch.points[rows].copy(), dict[str, Any]()
    history: dict[str, list[Array]] = {}
    lost = 0.0
    for k in range(batch.steps):
        if k < len(picks):
            oracle = Oracle(batch, picks[k, rows], rows)
        before, result = w.copy(), step(w, oracle, state, k)
        if result.dtype.kind == "f" and result.itemsize < 8:
            lost += float(np.finfo(result.dtype).eps) * _longest(result)
        if spacing := state.get(COARSEST_SPACING):
            lost += spacing * _longest(result - before)
        w = oracle.project(result)
        if "w" in batch.recorded:
            history.setdefault("w", []).append(w.copy())
        for name, value in state.items() if "state" in batch.recorded else ():
            if getattr(value, "shape", None) == w.shape:
                history.setdefault(f"{STATE}{name}", []).append(np.array(value))
    batch.coarse_error = max(batch.coarse_error, _COARSE_ROUNDINGS * lost)
    return w, history


def _keep(batch: Batch, rows: int | slice, last: Array, history: dict[str, list[Array]]) -> None:
    batch.points[rows] = last
    for name, values in history.items():
        if len(values) == batch.steps:
            kept = batch.recorded.setdefault(
                name, np.empty((batch.steps, *batch.points.shape), dtype=last.dtype)
            )
            kept[:, rows] = values


def advance_together(step: Step, batch: Batch) -> None:
    """Run a step that is known to keep the rows of a matrix apart."""
    _keep(batch, slice(None), *_interpret(step, batch, batch.picks(0, batch.steps), slice(None)))


def checked_point(result: Any, name: str, w: Array, k: int) -> Array:
    """What the user's code `name` returned at step k from w, if that is a point."""
    if not isinstance(result, np.ndarray) or result.shape != w.shape or result.dtype.kind not in "fiO":
        found = f"the shape {result.shape}" if isinstance(result, np.ndarray) else type(result).__name__
        raise InvalidInput(f"{name} must return an array of numbers shaped like w, {w.shape}, not {found}")
    if not np.isfinite(result.astype(float, copy=False)).all():
        raise FloatingPointError(f"{name} diverged or returned NaN, at step {k} from w = {w.tolist()}")
    return result


def advance_own_code(step: Step, batch: Batch, call_cost: float = costs.PYTHON_STEP) -> None:
    """Run a user's step, which was written for one run. A counterexample is confirmed one run at a time,
    and in high precision if the step can run there.
    """
    trial, picks = current(), batch.picks(0, batch.steps)
    batch.own_code = trial.findings.own_code = True
    if batch.exact:
        first = batch.points.copy()
        try:
            return _advance_own_code(step, batch, picks, call_cost)
        except TooCostly:
            raise
        except Exception:
            # Much of NumPy, such as sqrt, takes no high-precision numbers.
            batch.points, trial.findings.fell_back = first, True
            batch.fall_back_to_float64()
    return _advance_own_code(step, batch, picks, call_cost)


def _advance_own_code(step: Step, batch: Batch, picks: Array, call_cost: float) -> None:
    trial, rows = current(), len(batch.points)
    if trial.wants_check("determinism"):
        _require_determinism(step, replace(batch, steps=min(batch.steps, 8)), picks)
    trial.budget.charge(call_cost * batch.steps * min(rows, _RUN_SINGLY))
    if rows > _RUN_SINGLY and not trial.settings.precise and _try_together(step, batch, picks):
        return
    trial.budget.charge(costs.PYTHON_STEP * batch.steps * max(rows - _RUN_SINGLY, 0))
    for row in range(rows):
        _keep(batch, row, *_interpret(step, batch, picks, row))


def _require_determinism(step: Step, batch: Batch, picks: Array) -> None:
    first, second = (_interpret(step, batch, picks, 0)[0] for _ in range(2))
    if not np.array_equal(first, second):
        raise InvalidInput(
            "the step must be deterministic, or E would miss its noise; put noise in the data, with order="
        )


def _try_together(step: Step, batch: Batch, picks: Array) -> bool:
    """Keep a batched run only if it agrees with single ones: a norm or a line search would mix the rows."""
    tried = (0, len(batch.points) // 4, len(batch.points) // 2 - 1)
    singles = [_interpret(step, batch, picks, row) for row in tried]
    try:
        last, history = _interpret(step, batch, picks, slice(None))
    except Exception:
        return False
    tolerance = 1e-13 * batch.S.instance.domain.radius
    for row, (alone, steps) in zip(tried, singles, strict=True):
        pairs = [(alone, last[row])] + [
            (steps[name], np.array(history.get(name, [[np.nan] * len(last)]))[:, row]) for name in steps
        ]
        if not all(np.allclose(one, other, rtol=1e-13, atol=tolerance) for one, other in pairs):
            return False
    _keep(batch, slice(None), last, history)
    return True
