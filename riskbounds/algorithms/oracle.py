"""The loss as an interpreted step sees it: plain arrays in and out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.algorithms import boundary
from riskbounds.algorithms.batch import Batch
from riskbounds.losses import RidgeLoss
from riskbounds.losses.families.gradients import gradient_rows
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.trials.trial import current


def _scrambled(w: Array) -> Array:
    """For each point a number from -1 to 1, which looks random but is always the same for that point."""
    bits = np.ascontiguousarray(w, dtype=float).view(np.uint64)
    return (bits * np.uint64(0x9E3779B97F4A7C15)).sum(axis=-1) / 2.0**63 - 1


@dataclass
class Oracle:
    """The loss of the current step: the empirical risk, or a minibatch's. It may be queried anywhere.

    A `StepFunction` gets one as `loss`. Each method takes a point w as a NumPy vector, and gives a plain array.
    """

    _batch: Batch
    _picks: Any
    _rows: int | slice

    @cached_property
    def _frequencies(self) -> Array:
        return self._batch.S.frequencies_like(self._batch.points)[self._picks]

    def _derivative(self, order: int, w: Array) -> Array:
        loss, points, picks = self._batch.S.instance.loss, np.asarray(w), np.asarray(self._picks)
        if current().settings.watch_boundary:
            boundary.note_queries(self._batch.S.instance, points)
        if (size := self._batch.visits.batch_size) > 1:
            return loss.at_atoms(order, picks, points[..., None, :]).sum(axis=-1 - order) / size
        if order == 1 and isinstance(loss, RidgeLoss) and points.shape == (*picks.shape, loss.d):
            rows = np.ascontiguousarray(points, dtype=self._batch.points.dtype).reshape(-1, loss.d)
            return gradient_rows(rows, *self._batch.risks, picks.reshape(-1)).reshape(points.shape)
        if self._batch.visits.atoms:
            return loss.at_atoms(order, picks, points)
        return loss.derivative(order, self._frequencies, points)

    def value(self, w: Array) -> Array:
        """The loss at w."""
        batch, values = self._batch, self._derivative(0, w)
        shadows = np.arange(len(batch.points))[self._rows] >= len(batch.points) // batch.copies
        if batch.exact or np.shape(shadows) != np.shape(values) or not shadows.any():
            return values
        # A line search that compares two values can stall on their rounding. The shadow must round otherwise.
        return values * (1 + shadows * (8 * EPS) * _scrambled(w))

    def gradient(self, w: Array) -> Array:
        """Its gradient at w."""
        return self._derivative(1, w)

    def hessian(self, w: Array) -> Array:
        """Its matrix of second derivatives at w."""
        return self._derivative(2, w)

    def project(self, w: Array) -> Array:
        """The point of W that is nearest to w."""
        return self._batch.S.instance.domain.project(w)
