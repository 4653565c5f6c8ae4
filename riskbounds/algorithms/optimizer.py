"""What all iterative optimizers share: launching a batch of runs, and its error bounds."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from riskbounds.algorithms import boundary
from riskbounds.algorithms.batch import FLOOR, Batch
from riskbounds.algorithms.interpreter import Step
from riskbounds.algorithms.orders import Order, Visits
from riskbounds.algorithms.parameters import iterate_name, starting_point, step_count
from riskbounds.algorithms.random_starts import visits_from
from riskbounds.algorithms.traces import Trace
from riskbounds.algorithms.unrolling import unrolled
from riskbounds.losses import Instance, Loss
from riskbounds.model.risks import Risk, point
from riskbounds.numerics.arrays import Array
from riskbounds.quantities.laws import ATOMS, RUNS, SETS, along, joint
from riskbounds.quantities.nodes import ALONG_STEPS
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Number, whole
from riskbounds.quantities.tensors import Vector
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.trial import PLOTTED_STEPS, current

_MAX_RECORDED = 2**25
# Where no bound on the growth of rounding errors is known, a shadow run from a nudged start measures it.
_NUDGE = 1e-14
_MAX_WATCHED = 2**22


def step_rounding(instance: Instance, rate: float) -> float:
    """The error of one projected gradient step on a built-in loss."""
    loss = instance.loss
    return rate * loss.noise[1] + loss.rounding * (loss.domain.radius + rate * instance.derived("L0"))


def _nudge(start_error: float, radius: float) -> float:
    """How far the shadow starts from the run, as a share of the domain."""
    return min(max(_NUDGE, start_error / radius), 1.0)


class Optimizer(ABC):
    """An algorithm that takes steps from `start`, on the data that `order` gives, and projects each onto W.

    In each method, S is a training set, a batch of them, or a problem itself for its population risk.
    """

    start: Any
    order: Order
    batch_size: Number = 1
    stream: Number = 0

    def run(self, S: Risk, steps: Number) -> Vector:
        """The iterate after that many steps on S, as in `GD(1 / f.L1, x0).run(f, 10)`."""
        return self._launch(S, step_count(steps), ()).w.named(
            iterate_name(S, f"t,{stream}" if (stream := whole(self.stream)) else "t")
        )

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

    @abstractmethod
    def _traced_step(self, loss: Loss, steps: int) -> Step:
        """One step, before its projection, that can be run on formulas."""

    def _proven_error(self, S: Risk, steps: int) -> tuple[float, Any] | None:
        """The rounding error of one step and the factor by which a step can stretch an error, if known."""
        return None

    def _may_query_outside(self) -> bool:
        """Whether a step may evaluate the loss at another point than the iterate."""
        return False

    def _note_queries(self, batch: Batch, first: Array) -> None:  # noqa: B027
        """Tell `boundary` of those points, unless an `Oracle` has. The batch has its iterates and state."""

    def _first_points(self, S: Risk, start: Vector, order: Visits) -> Array:
        if start.steps > 1 or start.center.shape[ATOMS] > 1:
            raise InvalidInput(f"a run starts from one point, and {start} has one for each step or z")
        if start.laws[SETS] and not S.laws[SETS]:
            raise InvalidInput(
                f"the start {start} depends on a random training set, so the run must be on that set"
            )
        sets, d = len(S.masses), S.instance.d
        centers, first = start.center, np.empty((sets, order.runs, 1, 1, d))
        if order.parents is not None:
            centers = np.broadcast_to(centers, (sets, centers.shape[RUNS], 1, 1, d))
            centers = np.take_along_axis(centers, order.parents[:, :, None, None, None], RUNS)
        first[...] = centers
        return first.reshape(-1, d)

    def _batch(self, S: Risk, steps: int, record: tuple[str, ...], start: Vector, shadowed: bool) -> Batch:
        domain, trial = S.instance.domain, current()
        size = whole(self.batch_size)
        spread, order = visits_from(start, S, steps, self.order, size, whole(self.stream))
        first = self._first_points(S, spread, order)
        rows, start_error = len(first), float(np.max(start.radius))
        if shadowed:
            share, side = _nudge(start_error, domain.radius), trial.settings.shadow_side
            trial.findings.uncertain_start |= start_error > 0
            nudge = share * domain.radius * np.cos(1 + np.arange(domain.d))
            # To one side, each coordinate moves beyond the start's error. Else inwards too, to leave a corner of W.
            moved = (
                first + side * (nudge + np.sign(nudge) * share * domain.radius)
                if side
                else first * (1 - share) + nudge
            )
            first = np.vstack([first, domain.project(moved)])
        work, capable = self._work(S, len(first))
        points = trial.numbers(first, steps * work * order.batch_size, capable)
        if record and points.size * steps > _MAX_RECORDED:
            raise InvalidInput(f"a trajectory may hold {_MAX_RECORDED} numbers, not {points.size * steps}")
        if trial.settings.watch_boundary and domain.bounded and points.size * steps <= _MAX_WATCHED:
            record = ("w", "state", *record) if self._may_query_outside() else ("w", *record)
        if trial.settings.shadow_side and shadowed and points.size * steps <= _MAX_WATCHED:
            record = ("w", *record)
        shapes = {
            "w": (steps, *points.shape),
            "z": (steps, rows, size)[: 2 + (order.batch_size > 1)],
            "state": (0,),
        }
        recorded = {name: np.empty(shapes[name], int if name == "z" else points.dtype) for name in record}
        return Batch(S, steps, points, order, 1 + shadowed, recorded, start_error)

    def _watch_boundary(self, batch: Batch, first: Array) -> None:
        instance, trial = batch.S.instance, current()
        trial.findings.may_query_outside |= instance.domain.bounded and self._may_query_outside()
        if trial.settings.watch_boundary and batch.steps:
            boundary.note_iterates(instance, batch.recorded.get("w", batch.points))
            if instance.domain.bounded and self._may_query_outside():
                self._note_queries(batch, first)

    def _error(self, batch: Batch, taken: Array, shadow: Any, proven: tuple[float, Any] | None) -> Any:
        """The radius of the iterates after these numbers of steps."""
        radius = batch.S.instance.domain.radius
        if proven:
            step_error, expansion = proven
            stretched = expansion**taken
            error = taken * step_error * (1.0 if batch.exact else stretched)
            return error + (batch.start_error and batch.start_error * stretched)
        current().findings.estimated |= batch.needs_shadow
        # What a step loses grows as the shadow's nudge does.
        amplified = batch.coarse_error and batch.coarse_error * (
            1 + shadow / (8 * radius * _nudge(batch.start_error, radius))
        )
        return shadow + amplified + batch.start_error + FLOOR * (taken + 1) * radius

    def _launch(self, S: Risk, steps: int, record: tuple[str, ...]) -> Trace:
        trial, domain = current(), S.instance.domain
        if trial.settings.tracing:
            return unrolled(self._traced_step(S.instance.loss, steps), self, S, steps, bool(record))
        if trial.settings.keep_paths and not record:
            self._launch(S, min(steps, PLOTTED_STEPS), ("w",))
        start, proven = starting_point(S, self.start), self._proven_error(S, steps)
        laws = joint(S.laws, (start.laws[SETS], None, None, None)) if any(start.laws) else S.laws
        batch = self._batch(S, steps, record, start, shadowed=not proven)
        first = batch.points[None].copy()
        self._advance(batch)
        whole_path = record or (trial.settings.shadow_side and "w" in batch.recorded)
        iterates, shadow = batch.laid_out(
            np.concatenate([first, batch.recorded["w"]]) if whole_path else batch.points[None]
        )
        if whole_path and not record:
            iterates, shadow = iterates[:, :, -1:], shadow[:, :, -1:] if np.ndim(shadow) else shadow
        largest, at_start = np.abs(iterates).max(), np.abs(start.center).max()
        if not largest / max(domain.radius, at_start) < 1e30:
            raise FloatingPointError(
                f"{type(self).__name__} diverged: within {steps} steps, an iterate was NaN or grew 1e30-fold"
            )
        self._watch_boundary(batch, first[0])

        taken = np.arange(steps + 1.0).reshape(1, 1, -1, 1) if record else np.full((1, 1, 1, 1), float(steps))
        error = self._error(batch, taken, shadow, proven)
        reach = max(largest, at_start) / domain.radius
        error = np.fmin(error, domain.diameter) if domain.bounded else error * max(reach, 1)
        trial.note_points(iterates)
        if record:
            trial.note_path(S, iterates)
        laws = joint(laws, along(RUNS, batch.visits.law))
        origin = {"op": Op.RUN, "detail": (self, S, start, steps), "axes": ALONG_STEPS * bool(record)}
        w = point(S.instance, iterates, error, iterate_name(S, "k"), laws, **origin)
        return Trace(S, w, batch.state(laws), batch.visited)
