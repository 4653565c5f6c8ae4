"""What all iterative optimizers share: the batch of runs, its error bounds, and what a claim can read off it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbounds.algorithms.orders import Order, Visits, visits
from riskbounds.algorithms.parameters import iterate_name, starting_point, step_count
from riskbounds.losses import InvalidInput
from riskbounds.losses.arithmetic import Array
from riskbounds.losses.solving import global_minima
from riskbounds.quantities.laws import RUNS, STEPS, along, joint
from riskbounds.quantities.quantity import GRADIENT, LOSS, Number, Quantity, Symbol, measured
from riskbounds.quantities.sequences import total
from riskbounds.quantities.tensors import Vector
from riskbounds.risks import Risk, point
from riskbounds.trial import current

_MAX_RECORDED = 2**25
# Where no bound on the growth of rounding errors is known, a shadow run from a nudged start measures it.
_NUDGE = 1e-14
_SHADOW_MARGIN = 32
_FLOOR = 1e-13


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


@dataclass
class Trace:
    """A recorded run. Step k goes from w[k] to w[k + 1], for k from 0 to t - 1."""

    S: Risk
    w: Vector
    state: dict[str, Vector]
    """The optimizer's state after each step."""
    _atoms: Array | None

    def _visited(self, order: int) -> tuple[Array, Any]:
        assert self._atoms is not None
        before = self.w[:-1]
        values = self.S.instance.loss.at_atoms(order, self._atoms, before.center)
        return values, self.S.error(order, before)

    @property
    def losses(self) -> Quantity:
        """The loss that each step saw: that of its data point, or for full gradients the risk, at w[k]."""
        if self._atoms is None:
            return self.S.risk(self.w[:-1])
        M = self.S.instance.derived("M")
        return measured(*self._visited(0), Symbol(f"f({self.w.name}, z_k)", LOSS, (-M, M)), self.w.laws)

    @property
    def gradients(self) -> Vector:
        """The gradient of that loss at w[k]."""
        if self._atoms is None:
            return self.S.gradient(self.w[:-1])
        return Vector(*self._visited(1), "g_k", GRADIENT, self.S.instance.derived("L0"), self.w.laws)

    @property
    def regret(self) -> Quantity:
        """The sum of `losses`, minus the least that a fixed point of W would have had."""
        if self._atoms is None:
            return total(self.S.gap(self.w[:-1]))
        loss, (*batch, steps, _) = self.S.instance.loss, self._atoms.shape
        seen = (
            np.array([np.bincount(row, minlength=loss.atoms) for row in self._atoms.reshape(-1, steps)])
            / steps
        )
        points, _, excess = global_minima(loss, seen)
        incurred, shape = total(self.losses), (*batch, 1, 1)
        value = incurred.value - steps * loss.derivative(0, seen, points).reshape(shape)
        error = incurred.high - incurred.low + steps * (excess.reshape(shape) + loss.noise[0])
        most = steps * self.S.spread
        return measured(value, error, Symbol("regret", LOSS, (-most, most)), self.w.laws)


class Optimizer(ABC):
    start: Any
    order: Order

    def run(self, S: Risk, steps: Number) -> Vector:
        """The iterate after that many steps."""
        return self._launch(S, step_count(steps), ()).w.named(iterate_name(S, "t"))

    def trajectory(self, S: Risk, steps: Number) -> Vector:
        """The iterates from the start to that step. Slice it, or reduce over "steps"."""
        return self._launch(S, step_count(steps), ("w",)).w

    def trace(self, S: Risk, steps: Number) -> Trace:
        """The trajectory, with the losses and gradients seen and the optimizer's state."""
        return self._launch(S, step_count(steps), ("w", "z", "state"))

    @abstractmethod
    def _work(self, S: Risk, rows: int) -> tuple[float, bool]:
        """The work of one step on all rows, and whether it can be done in high precision."""

    @abstractmethod
    def _advance(self, batch: Batch) -> None:
        """Take all steps, in place, and fill `batch.recorded`. A request for "state" is replaced by its parts."""

    def _proven_error(self, S: Risk, steps: int) -> tuple[float, Any] | None:
        """The rounding error of one step and the factor by which a step can stretch an error, if known."""
        return None

    def _launch(self, S: Risk, steps: int, record: tuple[str, ...]) -> Trace:
        instance, trial, start = S.instance, current(), starting_point(S, self.start)
        order, proven = visits(S, steps, self.order), self._proven_error(S, steps)
        shape = (len(S.masses), order.runs, 1, 1, instance.d)
        first = np.broadcast_to(start.center, shape).reshape(-1, instance.d)
        rows, copies = len(first), 1 if proven else 2
        if not proven:
            nudge = _NUDGE * instance.domain.radius * np.cos(1 + np.arange(instance.d))
            first = np.vstack([first, instance.domain.project(first * (1 - _NUDGE) + nudge)])
        work, capable = self._work(S, len(first))
        points = trial.numbers(first, steps * work, capable)
        if record and points.size * steps > _MAX_RECORDED:
            raise InvalidInput(f"a trajectory may hold {_MAX_RECORDED} numbers, not {points.size * steps}")
        shapes = {"w": (steps, *points.shape), "z": (steps, rows), "state": (0,)}
        recorded = {
            name: np.empty(shapes[name], dtype=int if name == "z" else points.dtype) for name in record
        }
        batch = Batch(S, steps, points, order, copies, recorded)
        self._advance(batch)

        laws, exact = joint(joint(S.laws, start.laws), along(RUNS, order.law)), points.dtype == object
        trial.estimated |= not (proven or exact)

        def laid_out(values: Array) -> tuple[Array, Array]:
            """From steps by rows to the four axes, with the error that the shadow shows."""
            both = (
                values.astype(float)
                .transpose(1, 0, 2)
                .reshape(copies, *shape[:2], len(values), 1, values.shape[-1])
            )
            apart = np.zeros(1) if proven or exact else np.linalg.norm(both[-1] - both[0], axis=-1)
            return both[0], _SHADOW_MARGIN * np.maximum.accumulate(apart, axis=min(STEPS, apart.ndim - 1))

        iterates, shadow = laid_out(np.concatenate([first[None], recorded["w"]]) if record else points[None])
        if not np.abs(iterates).max() < 1e30 * instance.domain.radius:
            raise FloatingPointError(
                f"{type(self).__name__} diverged: within {steps} steps, an iterate was NaN or grew 1e30-fold"
            )
        taken = np.arange(steps + 1.0).reshape(1, 1, -1, 1) if record else np.full((1, 1, 1, 1), float(steps))
        if proven:
            step_error, expansion = proven
            error = (np.max(start.radius) + taken * step_error) * (1.0 if exact else expansion) ** taken
        else:
            error = shadow + np.max(start.radius) + _FLOOR * (taken + 1) * instance.domain.radius
        if instance.domain.bounded:
            error = np.fmin(error, instance.domain.diameter)
        else:
            error = error * max(np.abs(iterates).max() / instance.domain.radius, 1)
        trial.note_points(iterates)

        state = {}
        for name in recorded.keys() - {"w", "z", "state"}:
            values, apart = laid_out(recorded[name])
            floor = _FLOOR * (steps + 1) * np.abs(values).max(initial=0)
            state[name] = Vector(values, apart + floor, f"{name}_k", None, math.inf, laws)
        atoms = recorded["z"].T.reshape(*shape[:2], steps, 1) if "z" in recorded and order.atoms else None
        return Trace(S, point(instance, iterates, error, iterate_name(S, "k"), laws), state, atoms)
