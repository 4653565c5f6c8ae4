"""A user's own optimizer, as a plain function that takes one step."""

from collections.abc import Callable
from typing import Any

from riskbounds.algorithms.interpreter import advance_own_code, checked_point
from riskbounds.algorithms.optimizer import Batch, Optimizer
from riskbounds.algorithms.oracle import Oracle
from riskbounds.algorithms.orders import Order
from riskbounds.model.risks import Risk
from riskbounds.numerics.arrays import Array
from riskbounds.quantities.quantity import Quantity
from riskbounds.trials import costs


class StepFunction(Optimizer):
    """An optimizer that may ask the loss anything at each step, as a line search does.

    Args:
        step: `step(w, loss, state, k, **settings)` returns the next point, which is then projected onto W.
            w is a NumPy vector, `loss` is an `Oracle`, `state` is a dict that starts empty, and k counts from 0.
        start: The first point. By default, the centre of W.
        order: The data that each step sees, as for `GD`.
        settings: Passed on to `step`, with quantities as plain numbers.

    Write `step` for one run. It is given a matrix of runs only if it gives the same results on one.

        def extragradient(w, loss, state, k, rate):
            return w - rate * loss.gradient(w - rate * loss.gradient(w))

        x = StepFunction(extragradient, x0, rate=0.5 / f.L1).run(f, t)
    """

    _call_cost = costs.PYTHON_STEP

    def __init__(
        self, step: Callable[..., Array], start: Any = None, *, order: Order = "full", **settings: Any
    ) -> None:
        self.step, self.start, self.order = step, start, order
        self.settings = {name: _plain(value) for name, value in settings.items()}

    def _work(self, S: Risk, rows: int) -> tuple[float, bool]:
        return costs.own_step(S.instance.loss, rows), False

    def _checked_step(self, w: Array, loss: Oracle, state: dict[str, Any], k: int) -> Array:
        name = getattr(self.step, "__name__", "the step")
        return checked_point(self.step(w, loss, state, k, **self.settings), name, w, k)

    def _advance(self, batch: Batch) -> None:
        advance_own_code(self._checked_step, batch, self._call_cost)


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    return value.value if isinstance(value, Quantity) else value
