"""What all iterative optimizers share: the batch of runs, and its error bounds."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.algorithms.orders import Order, Visits, visits
from riskbounds.algorithms.parameters import iterate_name, starting_point, step_count
from riskbounds.algorithms.traces import Trace
from riskbounds.losses import Instance, RidgeLoss
from riskbounds.losses.families.gradients import TermLayout
from riskbounds.model.risks import Risk, point
from riskbounds.numerics.arrays import Array
from riskbounds.quantities.laws import RUNS, STEPS, Laws, along, joint
from riskbounds.quantities.nodes import ALONG_STEPS
from riskbounds.quantities.quantity import Number
from riskbounds.quantities.tensors import Vector
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.trial import PLOTTED_STEPS, current

_MAX_RECORDED = 2**25
# Where no bound on the growth of rounding errors is known, a shadow run from a nudged start measures it.
_NUDGE = 1e-14
_SHADOW_MARGIN = 32
_FLOOR = 1e-13
STATE = "state: "
"""Among the recorded names, what sets those of the optimizer's state apart."""


def step_rounding(instance: Instance, rate: float) -> float:
    """The error of one projected gradient step on a built-in loss."""
    loss = instance.loss
    return rate * loss.noise[1] + loss.rounding * (loss.domain.radius + rate * instance.derived("L0"))


@dataclass
class Batch:
    """All runs of one optimizer: a row of `points` for each training set, visiting order and shadow."""

    S: Risk
    steps: int
    points: Array
    visits: Visits
    copies: int
    recorded: dict[str, Array]
    """By name, an array with a row per step, which the optimizer fills. "w" starts with step 1."""
    start_error: float = 0.0
    """High precision does not remove it, so a run can still amplify it."""

    @property
    def exact(self) -> bool:
        return self.points.dtype == object

    @property
    def needs_shadow(self) -> bool:
        return self.copies > 1 and (self.start_error > 0 or not self.exact)

    @cached_property
    def risks(self) -> tuple[TermLayout, Array]:
        """For a built-in loss, the risks that `picks` chooses from."""
        loss = self.S.instance.loss
        assert isinstance(loss, RidgeLoss)
        frequencies = None if self.visits.atoms else self.S.frequencies_like(self.points)
        return loss.arranged(frequencies, self.points)

    @property
    def visited(self) -> Array | None:
        """The atom of each step, on the four axes, if single atoms were visited and recorded."""
        if "z" not in self.recorded or self.visits.atoms is None:
            return None
        return self.recorded["z"].T.reshape(len(self.S.masses), self.visits.runs, self.steps, 1)

    def laid_out(self, values: Array) -> tuple[Array, Any]:
        """From steps by rows to the four axes, with the error that the shadow shows."""
        shape = (self.copies, len(self.S.masses), self.visits.runs, len(values), 1, values.shape[-1])
        both = values.astype(float).transpose(1, 0, 2).reshape(shape)
        if not self.needs_shadow:
            return both[0], 0.0
        apart = np.linalg.norm(both[1] - both[0], axis=-1)
        return both[0], _SHADOW_MARGIN * np.maximum.accumulate(apart, axis=STEPS)

    def state(self, laws: Laws) -> dict[str, Vector]:
        parts = {}
        for name in [key.removeprefix(STATE) for key in self.recorded if key.startswith(STATE)]:
            values, shadow = self.laid_out(self.recorded[STATE + name])
            floor = _FLOOR * (self.steps + 1) * np.abs(values).max(initial=0)
            parts[name] = Vector(values, shadow + floor, f"{name}_k", None, math.inf, laws, axes=ALONG_STEPS)
        return parts

    def picks(self, first: int, count: int) -> Array:
        """For each step and row, the atom visited, or for full gradients the training set."""
        one = (
            np.arange(len(self.S.masses))[None]
            if self.visits.atoms is None
            else self.visits.atoms(first, count)
        )
        if "z" in self.recorded:
            self.recorded["z"][first : first + count] = one
        return np.tile(one, (1, self.copies)) if self.copies > 1 else one


class Optimizer(ABC):
    """An algorithm that takes steps from `start`, on the data that `order` gives, and projects each onto W.

    In each method, S is a training set, a batch of them, or a problem itself for its population risk.
    """

    start: Any
    order: Order

    def run(self, S: Risk, steps: Number) -> Vector:
        """The iterate after that many steps on S, as in `GD(1 / f.L1, x0).run(f, 10)`."""
        return self._launch(S, step_count(steps), ()).w.named(iterate_name(S, "t"))

    def trajectory(self, S: Risk, steps: Number) -> Vector:
        """The iterates from the start to that step. Slice it, or reduce over "steps"."""
        return self._launch(S, step_count(steps), ("w",)).w

    def trace(self, S: Risk, steps: Number) -> Trace:
        """The trajectory, with the losses and gradients seen and the optimizer's state."""
        return self._launch(S, step_count(steps), ("w", "z", "state"))

    def move(self, S: Risk, steps: int, points: Array, visited: Array | None = None) -> Array:
        """Plain numbers without error bounds, for timing: where each row of `points` ends on its training set.

        `visited` gives the atom for each step and row. Without it, steps take full gradients.
        """
        atoms = None if visited is None else lambda first, count: visited[first : first + count]
        self._advance(batch := Batch(S, steps, points.copy(), Visits(1, None, atoms), 1, {}))
        return batch.points

    def path(self, S: Risk, steps: int, points: Array) -> Array:
        """As `move` with full gradients, but every iterate from the first."""
        later = np.empty((steps, *points.shape))
        self._advance(batch := Batch(S, steps, points.copy(), Visits(1, None, None), 1, {"w": later}))
        return np.concatenate([points[None], batch.recorded["w"]])

    @abstractmethod
    def _work(self, S: Risk, rows: int) -> tuple[float, bool]:
        """The work of one step on all rows, and whether it can be done in high precision."""

    @abstractmethod
    def _advance(self, batch: Batch) -> None:
        """Take all steps, in place, and fill `batch.recorded`. If it has "state", add the state's parts."""

    def _proven_error(self, S: Risk, steps: int) -> tuple[float, Any] | None:
        """The rounding error of one step and the factor by which a step can stretch an error, if known."""
        return None

    def _batch(self, S: Risk, steps: int, record: tuple[str, ...], start: Vector, shadowed: bool) -> Batch:
        domain, order = S.instance.domain, visits(S, steps, self.order)
        first = np.broadcast_to(start.center, (len(S.masses), order.runs, 1, 1, domain.d)).reshape(
            -1, domain.d
        )
        rows, start_error = len(first), float(np.max(start.radius))
        if shadowed:
            share = min(max(_NUDGE, start_error / domain.radius), 1.0)
            nudge = share * domain.radius * np.cos(1 + np.arange(domain.d))
            first = np.vstack([first, domain.project(first * (1 - share) + nudge)])
        work, capable = self._work(S, len(first))
        points = current().numbers(first, steps * work, capable)
        if record and points.size * steps > _MAX_RECORDED:
            raise InvalidInput(f"a trajectory may hold {_MAX_RECORDED} numbers, not {points.size * steps}")
        shapes = {"w": (steps, *points.shape), "z": (steps, rows), "state": (0,)}
        recorded = {name: np.empty(shapes[name], int if name == "z" else points.dtype) for name in record}
        return Batch(S, steps, points, order, 1 + shadowed, recorded, start_error)

    def _launch(self, S: Risk, steps: int, record: tuple[str, ...]) -> Trace:
        if current().settings.keep_paths and not record:
            self._launch(S, min(steps, PLOTTED_STEPS), ("w",))
        domain, start, proven = S.instance.domain, starting_point(S, self.start), self._proven_error(S, steps)
        batch = self._batch(S, steps, record, start, shadowed=not proven)
        first = batch.points[None].copy()
        self._advance(batch)
        iterates, shadow = batch.laid_out(
            np.concatenate([first, batch.recorded["w"]]) if record else batch.points[None]
        )
        growth = np.abs(iterates).max() / domain.radius
        if not growth < 1e30:
            raise FloatingPointError(
                f"{type(self).__name__} diverged: within {steps} steps, an iterate was NaN or grew 1e30-fold"
            )

        taken = np.arange(steps + 1.0).reshape(1, 1, -1, 1) if record else np.full((1, 1, 1, 1), float(steps))
        if proven:
            step_error, expansion = proven
            stretched = expansion**taken
            error = taken * step_error * (1.0 if batch.exact else stretched)
            error = error + (batch.start_error and batch.start_error * stretched)
        else:
            error = shadow + batch.start_error + _FLOOR * (taken + 1) * domain.radius
            current().findings.estimated |= batch.needs_shadow
        error = np.fmin(error, domain.diameter) if domain.bounded else error * max(growth, 1)
        current().note_points(iterates)
        if record:
            current().note_path(S, iterates)
        laws = joint(joint(S.laws, start.laws), along(RUNS, batch.visits.law))
        return Trace(
            S,
            point(S.instance, iterates, error, iterate_name(S, "k"), laws, axes=ALONG_STEPS * bool(record)),
            batch.state(laws),
            batch.visited,
        )
