"""A user's own optimizer, as a plain function that takes one step."""

import functools
from collections.abc import Callable
from typing import Any

from riskbounds.algorithms.batch import Batch
from riskbounds.algorithms.interpreter import Step, advance_own_code, checked_point
from riskbounds.algorithms.optimizer import Optimizer
from riskbounds.algorithms.oracle import Oracle
from riskbounds.algorithms.orders import Order
from riskbounds.algorithms.parameters import setting
from riskbounds.losses.base import Loss
from riskbounds.model.risks import Risk
from riskbounds.numerics.arrays import Array
from riskbounds.quantities.quantity import Quantity
from riskbounds.quantities.tensors import Vector
from riskbounds.trials import costs
from riskbounds.trials.interruptions import NoProgram
from riskbounds.trials.trial import is_tracing

_NEGLIGIBLE = 1e-10


class StepFunction(Optimizer):
    """An optimizer that may ask the loss anything at each step, as a line search does.

    Args:
        step: `step(w, loss, state, k, **settings)` returns the next point, which is then projected onto W.
            w is a NumPy vector, `loss` is an `Oracle`, `state` is a dict that starts empty, and k counts from 0.
        start: The first point. By default, the centre of W.
        order: The data that each step sees, as for `GD`.
        settings: Passed on to `step`, with quantities as plain numbers, and vectors and sequences as NumPy arrays.

    Write `step` for one run. It is given a matrix of runs only if it gives the same results on one.

        def extragradient(w, loss, state, k, rate):
            return w - rate * loss.gradient(w - rate * loss.gradient(w))

        x = StepFunction(extragradient, x0, rate=0.5 / f.L1).run(f, t)
    """

    _call_cost = costs.PYTHON_STEP
    _takes_any_numbers = True

    def __init__(
        self, step: Callable[..., Array], start: Any = None, *, order: Order = "full", **settings: Any
    ) -> None:
        self.step, self.start, self.order = step, start, order
        self.settings = (
            settings if is_tracing() else {name: _plain(one, name) for name, one in settings.items()}
        )

    def _work(self, S: Risk, rows: int) -> tuple[float, bool]:
        loss = S.instance.loss
        return costs.own_step(loss, rows), self._takes_any_numbers and loss.has_high_precision

    def _may_query_outside(self) -> bool:
        return True

    def _traced_step(self, loss: Loss, steps: int) -> Step:
        if not self._takes_any_numbers:
            raise NoProgram("it runs an optimizer of torch")
        return functools.partial(self.step, **self.settings)

    def _checked_step(self, w: Array, loss: Oracle, state: dict[str, Any], k: int) -> Array:
        name = getattr(self.step, "__name__", "the step")
        return checked_point(self.step(w, loss, state, k, **self.settings), name, w, k)

    def _advance(self, batch: Batch) -> None:
        advance_own_code(self._checked_step, batch, self._call_cost)


def _plain(value: Any, name: str) -> Any:
    if type(value) in (tuple, list):
        return type(value)(_plain(item, name) for item in value)
    if isinstance(value, Vector) and value.center.size == value.center.shape[-1]:
        return value.center.ravel().copy()
    if isinstance(value, Quantity) and type(value.estimate) is not float and not any(value.laws):
        return value.estimate.ravel().copy()
    if not isinstance(value, Quantity):
        return value
    # A measured setting may well be 0, as a least risk is, and then has no relative accuracy.
    return (
        value.estimate
        if type(value.estimate) is float and value.high - value.low < _NEGLIGIBLE
        else setting(value, name)
    )
