"""Gradient descent, on the whole training set or on one data point at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbounds.algorithms.first_order import Coefficients, FirstOrderOptimizer, NoState, compiled_rule
from riskbounds.algorithms.optimizer import step_rounding
from riskbounds.algorithms.orders import Order
from riskbounds.losses import RidgeLoss
from riskbounds.model.risks import Risk
from riskbounds.quantities.quantity import whole


@compiled_rule
@dataclass(eq=False)
class GD(FirstOrderOptimizer):
    """Gradient descent: the next point is w - eta g, projected onto W.

    The step size at step k, from 0, is eta = lr / (k + 1)**decay * schedule(k). The run begins at `start`, or
    at the centre of W. `FirstOrderOptimizer` explains `within` and `order`.

        x = GD(1 / f.L1, x0).run(f, t)
        path = GD(0.1, schedule=lambda k: 1 if k < 10 else 0.5).trajectory(S, t)
    """

    def update(self, w: Any, g: Any, state: NoState, c: Coefficients) -> tuple[Any, NoState]:
        return w - c.eta * g, state

    def _proven_error(self, S: Risk, steps: int) -> tuple[float, Any] | None:
        loss, L1 = S.instance.loss, S.instance.derived("L1")
        # The proof is about this very rule, which a subclass may have replaced.
        same_rule = self._has_built_in_rule and self._function("update") is GD.update
        if not same_rule or self._overrides("look_ahead") or whole(self.batch_size) > 1:
            return None
        if not (loss.domain.bounded and isinstance(loss, RidgeLoss)):
            return None
        monotone = not (self.schedule or self._overrides("step_size"))
        rates = self._step_sizes(np.array([0, max(steps - 1, 0)]) if monotone else np.arange(steps))
        largest, smallest = rates.max(initial=0), rates.min(initial=0)
        least: Any = 0.0 if loss.convex else S.instance.derived("mu")
        if not loss.convex and self.order == "full":
            least = loss.least_curvature(S.frequencies, *self._ball(loss)).reshape(-1, 1, 1, 1)
        # The norm of I - eta Hess, over where the run can go.
        stretch = np.maximum(np.maximum(1 - largest * least, largest * L1 - 1), 1 - smallest * L1)
        return step_rounding(S.instance, max(largest, -smallest)), stretch


@dataclass(eq=False, kw_only=True)
class SGD(GD):
    """Stochastic gradient descent: `GD` on one point of the training set at a time, or on `batch_size` points.

    By default each point is drawn uniformly. `order` may also be "subsets" for no repeats within a batch,
    "reshuffled" for a new permutation in each epoch, "shuffled once" or "cyclic".
    The other arguments are those of `GD`.

        w = SGD(problem.D / problem.L0, w0, decay=0.5).run(S, t)
    """

    order: Order = "independent"
