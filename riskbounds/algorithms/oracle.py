"""The loss as an interpreted step sees it: plain arrays in and out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.algorithms.optimizer import Batch
from riskbounds.losses import RidgeLoss
from riskbounds.losses.families.gradients import gradient_rows
from riskbounds.numerics.arrays import Array


@dataclass
class Oracle:
    """The loss of the current step: the empirical risk, or one data point's. It may be queried anywhere.

    A `StepFunction` gets one as `loss`. Each method takes a point w as a NumPy vector, and gives a plain array.
    """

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
        """The loss at w."""
        return self._derivative(0, w)

    def gradient(self, w: Array) -> Array:
        """Its gradient at w."""
        return self._derivative(1, w)

    def hessian(self, w: Array) -> Array:
        """Its matrix of second derivatives at w."""
        return self._derivative(2, w)

    def project(self, w: Array) -> Array:
        """The point of W that is nearest to w."""
        return self._batch.S.instance.domain.project(w)
