"""The loss as an interpreted step sees it: plain arrays in and out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.algorithms.optimizer import STATE, Batch
from riskbounds.losses import RidgeLoss
from riskbounds.losses.families.gradients import gradient_rows
from riskbounds.numerics.arrays import Array


@dataclass
class Oracle:
    """The loss of the current step: the empirical risk, or one data point's. It may be queried anywhere."""

    _batch: Batch
    _picks: Any

    @cached_property
    def _frequencies(self) -> Array:
        return self._batch.S.frequencies_like(self._batch.points)[self._picks]

    def _derivative(self, order: int, w: Array) -> Array:
        loss, points, picks = self._batch.S.instance.loss, np.asarray(w), np.asarray(self._picks)
        if order == 1 and isinstance(loss, RidgeLoss) and points.shape == (*picks.shape, loss.d):
            rows = np.ascontiguousarray(points, dtype=float).reshape(-1, loss.d)
            return gradient_rows(rows, *self._batch.risks, picks.reshape(-1)).reshape(points.shape)
        if self._batch.visits.atoms:
            return loss.at_atoms(order, picks, points)
        return loss.derivative(order, self._frequencies, points)

    def value(self, w: Array) -> Array:
        return self._derivative(0, w)

    def gradient(self, w: Array) -> Array:
        return self._derivative(1, w)

    def hessian(self, w: Array) -> Array:
        return self._derivative(2, w)

    def project(self, w: Array) -> Array:
        return self._batch.S.instance.domain.project(w)


Step = Callable[[Array, Oracle, dict[str, Any], int], Array]


def interpret(
    step: Step, batch: Batch, picks: Array, rows: int | slice
) -> tuple[Array, dict[str, list[Array]]]:
    """Run one row, as a vector, or several, as a matrix. Gives the last points, and what the batch records."""
    w, state = batch.points[rows].copy(), dict[str, Any]()
    history: dict[str, list[Array]] = {}
    for k in range(batch.steps):
        if k < len(picks):
            oracle = Oracle(batch, picks[k, rows])
        w = oracle.project(step(w, oracle, state, k))
        if "w" in batch.recorded:
            history.setdefault("w", []).append(w.copy())
        for name, value in state.items() if "state" in batch.recorded else ():
            if getattr(value, "shape", None) == w.shape:
                history.setdefault(f"{STATE}{name}", []).append(np.array(value))
    return w, history


def keep(batch: Batch, rows: int | slice, last: Array, history: dict[str, list[Array]]) -> None:
    batch.points[rows] = last
    for name, values in history.items():
        if len(values) == batch.steps:
            kept = batch.recorded.setdefault(
                name, np.empty((batch.steps, *batch.points.shape), dtype=last.dtype)
            )
            kept[:, rows] = values
