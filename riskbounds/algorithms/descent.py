"""Projected gradient descent, on the whole training set or on one random point at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbounds.algorithms.kernels import descend
from riskbounds.algorithms.orders import Picker, data_order
from riskbounds.algorithms.parameters import STEP_SIZE, iterate_name, setting, starting_point, step_count
from riskbounds.losses import InvalidInput
from riskbounds.losses.arithmetic import Array
from riskbounds.quantities.laws import RUNS, Law, along, joint
from riskbounds.quantities.quantity import Number, Quantity, constant
from riskbounds.quantities.tensors import Vector
from riskbounds.risks import point
from riskbounds.samples import Sample
from riskbounds.trial import current

# Steps are taken in chunks of this many picks, so that memory does not grow with t.
_CHUNK = 1 << 16
_MAX_RECORDED = 2**25


@dataclass(eq=False)
class GD:
    """w <- P_W(w - eta_k grad R_S(w)), from `start`.

    eta_k is lr / (k + 1)^decay, times `schedule(k)` if that is given; it receives an array of steps from 0.
    With `within` = (center, radius), the projection is onto the part of W in that ball.
    """

    lr: Number
    start: Any = None
    decay: float = 0.0
    schedule: Callable[[Array], Array] | None = None
    within: tuple[Vector, Number] | None = None

    def run(self, S: Sample, steps: Number) -> Vector:
        """The iterate after that many steps."""
        return self._iterate(S, step_count(steps), record=False).named(iterate_name(S, "t"))

    def trajectory(self, S: Sample, steps: Number) -> Vector:
        """The iterates from the start to that step. Slice it, or reduce over "steps"."""
        return self._iterate(S, step_count(steps), record=True).named(iterate_name(S, "k"))

    def total_rate(self, steps: Number) -> Quantity:
        """The sum of the step sizes."""
        count = step_count(steps)
        total = self._rates(setting(self.lr, "lr"), 0, count).sum()
        return constant(total, "sum(eta_k)", STEP_SIZE, 1e-13)

    def _rates(self, lr: float, first: int, count: int) -> Array:
        k = np.arange(first, first + count)
        rates = lr / (k + 1.0) ** self.decay * (self.schedule(k) if self.schedule else 1.0)
        if not np.isfinite(rates).all():
            raise InvalidInput("the schedule gave a step size that is not finite")
        return rates

    def _order(self, S: Sample, steps: int) -> tuple[int, Law | None, Picker]:
        return 1, None, lambda _first, _count: np.arange(len(S.masses))[None]

    def _mixtures(self, S: Sample, numbers: Array) -> Array:
        return S.frequencies_like(numbers)

    def _iterate(self, S: Sample, steps: int, record: bool) -> Vector:
        loss, domain, start = S.instance.loss, S.instance.domain, starting_point(S, self.start)
        lr, (runs, law, picker) = setting(self.lr, "lr", STEP_SIZE), self._order(S, steps)
        center, reach = np.zeros(loss.d), math.inf
        if self.within:
            center, reach = self.within[0].center.ravel(), float(self.within[1])
        shape = (len(S.masses), runs, 1, 1, loss.d)
        rows = shape[0] * runs
        work = rows * steps * (loss.weights.shape[1] + 2) * (loss.d + 4) * (0.25 if reach == math.inf else 2)
        points = current().numbers(np.broadcast_to(start.center, shape).reshape(rows, -1), work)
        if record and points.size * steps > _MAX_RECORDED:
            raise InvalidInput(f"a trajectory may hold {_MAX_RECORDED} numbers, not {points.size * steps}")
        weights, ridges = self._mixtures(S, points) @ loss.weights, loss.ridges_like(points)
        path = np.empty((steps + 1 if record else 0, rows, loss.d), dtype=points.dtype)
        path[:1] = points
        chunk, largest, smallest = max(_CHUNK // rows, 1), 0.0, 0.0
        for first in range(0, steps, chunk):
            rates = self._rates(lr, first, min(chunk, steps - first))
            largest, smallest = max(largest, rates.max()), min(smallest, rates.min())
            picks = picker(first, len(rates))
            descend(
                points,
                ridges,
                weights,
                picks,
                rates,
                domain.code,
                domain.extent,
                center,
                reach,
                path[first + 1 :],
            )

        taken = np.arange(steps + 1.0).reshape(1, 1, -1, 1) if record else float(steps)
        error = (
            float(np.max(start.radius)) + taken * self._step_error(S, max(largest, -smallest))
        ) * np.ones((1, 1, 1, 1))
        if points.dtype != object:
            error = error * self._expansion(S, smallest, largest, center, reach) ** taken
        iterates = path.transpose(1, 0, 2) if record else points
        iterates = iterates.astype(float).reshape(shape[0], runs, -1, 1, loss.d)
        laws = joint(joint(S.laws, start.laws), along(RUNS, law))
        return point(S.instance, iterates, np.fmin(error, domain.diameter), "", laws)

    def _step_error(self, S: Sample, rate: float) -> float:
        loss = S.instance.loss
        return rate * loss.noise[1] + loss.rounding * (loss.domain.radius + rate * S.instance.derived("L0"))

    def _expansion(self, S: Sample, smallest: float, largest: float, center: Array, reach: float) -> Any:
        """By how much one step can stretch an error: the norm of I - eta Hess, over where the run can go."""
        loss, L1 = S.instance.loss, S.instance.derived("L1")
        least: Any = 0.0
        if not loss.convex:
            least = loss.least_curvature(self._mixtures(S, center), center, reach)
            least = least.reshape(-1, 1, 1, 1) if type(self) is GD else least.min()
        return np.maximum(np.maximum(1 - largest * least, largest * L1 - 1), 1 - smallest * L1)


class SGD(GD):
    """As GD, with the gradient at one point of S, drawn uniformly at each step."""

    def _order(self, S: Sample, steps: int) -> tuple[int, Law | None, Picker]:
        return data_order(S, steps)

    def _mixtures(self, S: Sample, numbers: Array) -> Array:
        return np.eye(S.instance.loss.atoms)
