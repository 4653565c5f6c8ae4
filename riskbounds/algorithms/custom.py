"""A user's own optimizer: a plain step function, or any torch.optim.Optimizer."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from riskbounds.algorithms.optimizer import Batch, Optimizer
from riskbounds.algorithms.oracle import Oracle, Step, interpret, keep
from riskbounds.algorithms.orders import Order
from riskbounds.algorithms.tape_kernel import play
from riskbounds.algorithms.tapes import record
from riskbounds.losses import RidgeLoss
from riskbounds.model.risks import Risk
from riskbounds.numerics.arrays import Array
from riskbounds.numerics.simd import WIDTH
from riskbounds.numerics.threads import share_rows
from riskbounds.quantities.quantity import Quantity
from riskbounds.support.errors import InvalidInput
from riskbounds.trials import costs
from riskbounds.trials.trial import current

# With no more rows than this, checking a batched run would cost as much as it saves.
_RUN_SINGLY = 4


class StepFunction(Optimizer):
    """`step(w, loss, state, k, **settings)` returns the next point, which is then projected onto W.

    w is a NumPy vector, `loss` has `value`, `gradient` and `hessian`, `state` is a dict that starts empty, and k
    counts from 0. Write it for one run. Plain arithmetic is recorded, and played on all runs by a kernel. Any
    other step is given a matrix of runs, if it gives the same results on one.
    """

    _call = costs.PYTHON_STEP

    def __init__(
        self, step: Callable[..., Array], start: Any = None, *, order: Order = "full", **settings: Any
    ) -> None:
        self.step, self.start, self.order = step, start, order
        self.settings = {name: _plain(value) for name, value in settings.items()}

    def _work(self, S: Risk, rows: int) -> tuple[float, bool]:
        return costs.own_step(S.instance.loss, rows), False

    def _checked_step(self, w: Array, loss: Oracle, state: dict[str, Any], k: int) -> Array:
        result = self.step(w, loss, state, k, **self.settings)
        name = getattr(self.step, "__name__", "the step")
        if not isinstance(result, np.ndarray) or result.shape != w.shape or result.dtype.kind not in "fi":
            found = f"the shape {result.shape}" if isinstance(result, np.ndarray) else type(result).__name__
            raise InvalidInput(
                f"{name} must return an array of numbers shaped like w, {w.shape}, not {found}"
            )
        if not np.isfinite(result).all():
            raise FloatingPointError(f"{name} diverged or returned NaN, at step {k} from w = {w.tolist()}")
        return result

    def _advance(self, batch: Batch) -> None:
        picks = batch.picks(0, batch.steps)
        if current().wants_check("determinism"):
            self._require_determinism(replace(batch, steps=min(batch.steps, 8)), picks)
        # A counterexample is confirmed on the user's own code.
        if (
            current().settings.precise
            or "state" in batch.recorded
            or not self._advance_recorded(batch, picks)
        ):
            self._advance_interpreted(batch, picks)

    def _require_determinism(self, batch: Batch, picks: Array) -> None:
        first, second = (interpret(self._checked_step, batch, picks, 0)[0] for _ in range(2))
        if not np.array_equal(first, second):
            raise InvalidInput(
                "the step must be deterministic, or E would miss its noise; put noise in the data, with order="
            )

    def _advance_recorded(self, batch: Batch, picks: Array) -> bool:
        loss, points = batch.S.instance.loss, batch.points.copy()
        tape = record(self.step, self.settings, batch.steps, loss.d) if isinstance(loss, RidgeLoss) else None
        if tape is None:
            return False
        (terms, risks), path = batch.risks, batch.recorded.get("w", points[None][:0])
        run = functools.partial(
            play, points, terms, risks, picks, *tape, loss.domain.code, loss.domain.limits, path
        )
        share_rows(
            run, len(points), WIDTH, len(points) * (batch.steps * terms.work + 8 * loss.d * len(tape.lines))
        )
        if np.isnan(points).any():
            return False
        batch.points[:] = points
        return True

    def _advance_interpreted(self, batch: Batch, picks: Array) -> None:
        step: Step = self._checked_step
        rows = len(batch.points)
        current().budget.charge(self._call * batch.steps * min(rows, _RUN_SINGLY))
        if rows > _RUN_SINGLY and not current().settings.precise and self._advance_together(batch, picks):
            return
        current().budget.charge(costs.PYTHON_STEP * batch.steps * max(rows - _RUN_SINGLY, 0))
        for row in range(rows):
            keep(batch, row, *interpret(step, batch, picks, row))

    def _advance_together(self, batch: Batch, picks: Array) -> bool:
        """Keep a batched run only if it agrees with single ones: a norm or a line search would mix the rows."""
        tried = (0, len(batch.points) // 4, len(batch.points) // 2 - 1)
        singles = [interpret(self._checked_step, batch, picks, row) for row in tried]
        try:
            last, history = interpret(self._checked_step, batch, picks, slice(None))
        except Exception:
            return False
        tolerance = 1e-13 * batch.S.instance.domain.radius
        for row, (alone, steps) in zip(tried, singles, strict=True):
            pairs = [(alone, last[row])] + [
                (steps[name], np.array(history.get(name, [[np.nan] * len(last)]))[:, row]) for name in steps
            ]
            if not all(np.allclose(one, other, rtol=1e-13, atol=tolerance) for one, other in pairs):
                return False
        keep(batch, slice(None), last, history)
        return True


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    return value.estimate if isinstance(value, Quantity) else value


class TorchOptimizer(StepFunction):
    """Any torch.optim.Optimizer class, with its keyword arguments. Its state's tensors are the trace's state.

    `shape` is that of the parameter, for optimizers such as Muon that need a matrix.
    """

    _call = costs.TORCH_STEP

    def __init__(
        self,
        kind: Callable[..., Any],
        start: Any = None,
        *,
        order: Order = "full",
        shape: tuple[int, ...] = (-1,),
        **settings: Any,
    ) -> None:
        def step(w: Array, loss: Oracle, state: dict[str, Any], _k: int, **arguments: Any) -> Array:
            return _torch_step(kind, shape, w, loss, state, arguments)

        step.__name__ = getattr(kind, "__name__", "the optimizer")
        super().__init__(step, start, order=order, **settings)


def _torch_step(
    kind: Callable[..., Any],
    shape: tuple[int, ...],
    w: Array,
    loss: Oracle,
    state: dict[str, Any],
    arguments: Any,
) -> Array:
    import torch

    start = torch.tensor(w).reshape(*w.shape[:-1], *shape)
    if not state:
        parameter = start.clone().requires_grad_()
        state["torch"] = parameter, kind([parameter], **arguments)
    parameter, optimizer = state["torch"]
    parameter.data.copy_(start)

    def closure() -> Any:
        here = parameter.detach().numpy().reshape(w.shape)
        parameter.grad = torch.tensor(loss.gradient(here)).reshape(parameter.shape)
        return torch.tensor(loss.value(here).sum())

    # Some optimizers read the gradient without calling the closure.
    closure()
    optimizer.step(closure)
    for name, tensor in optimizer.state[parameter].items():
        if isinstance(tensor, torch.Tensor) and tensor.shape == parameter.shape:
            state[name] = tensor.double().numpy().reshape(w.shape)
    return parameter.detach().numpy().reshape(w.shape).copy()
