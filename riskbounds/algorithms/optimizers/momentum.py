"""The methods of Polyak and of Nesterov, which remember the previous iterate."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from riskbounds.algorithms.first_order import FirstOrderOptimizer, compiled_rule
from riskbounds.algorithms.schedules import Schedule, scheduled
from riskbounds.numerics.arrays import Array
from riskbounds.quantities.elementary import sqrt
from riskbounds.quantities.quantity import Number, Quantity, as_quantity
from riskbounds.trials.trial import is_tracing


class MomentumState(NamedTuple):
    previous: Any


class MomentumCoefficients(NamedTuple):
    k: Any
    eta: Any
    momentum: Any


@compiled_rule
@dataclass(eq=False, kw_only=True)
class HeavyBall(FirstOrderOptimizer):
    """Polyak's method: the next point is w + momentum (w - previous) - eta g, projected onto W.

    `momentum` is a number, or a function from the step to one. The other arguments are those of `GD`. The
    state is `previous`, the iterate before w, which at first is the start.

        x = HeavyBall(1 / f.L1, x0, momentum=0.5).run(f, t)
    """

    momentum: Number | Schedule = 0.9

    def coefficients(self, k: Array) -> MomentumCoefficients:
        return MomentumCoefficients(k, self._step_sizes(k), self._momenta(k))

    def _momenta(self, k: Array) -> Any:
        return scheduled(self.momentum, "momentum", k)

    def init(self, w: Any) -> MomentumState:
        return MomentumState(w)

    def update(
        self, w: Any, g: Any, state: MomentumState, c: MomentumCoefficients
    ) -> tuple[Any, MomentumState]:
        return w + c.momentum * (w - state.previous) - c.eta * g, MomentumState(w)


def _next_weight(t: Any, root: Callable[[Any], Any]) -> Any:
    return (1 + root(1 + 4 * t**2)) / 2


@functools.cache
def _exact_weight(k: int) -> Quantity:
    """t_k as a formula, as a proof must not take an irrational number for its float."""
    return as_quantity(1) if k < 2 else _next_weight(_exact_weight(k - 1), sqrt)


@functools.lru_cache(maxsize=2)
def _nesterov_momenta(count: int) -> Array:
    """(t_k - 1) / t_{k+1}, where t_1 = 1 and t_{k+1} = (1 + sqrt(1 + 4 t_k^2)) / 2."""
    t = np.ones(count + 1)
    for k in range(2, count + 1):
        t[k] = _next_weight(t[k - 1], math.sqrt)
    return (t[:-1] - 1) / t[1:]


def _accelerating(k: Any) -> Any:
    if is_tracing():
        return (_exact_weight(k) - 1) / _exact_weight(k + 1)
    # Rounding the count up lets one table serve many chunks and runs.
    return _nesterov_momenta(max(1 << int(k[-1]).bit_length(), 1024))[k]


@compiled_rule
@dataclass(eq=False, kw_only=True)
class Nesterov(HeavyBall):
    """Nesterov's accelerated gradient: `HeavyBall` with the gradient taken at w + momentum (w - previous).

    That look-ahead point is the parameter of torch's SGD, and is not projected. The default `momentum` is
    Nesterov's schedule for convex losses. The other arguments are those of `GD`.

        x = Nesterov(1 / f.L1, x0).run(f, t)
    """

    momentum: Number | Schedule = _accelerating

    def _momenta(self, k: Array) -> Any:
        # Our own schedule needs none of the checks that a user's gets.
        return _accelerating(k) if self.momentum is _accelerating else super()._momenta(k)

    def look_ahead(self, w: Any, state: MomentumState, c: MomentumCoefficients) -> Any:
        return w + c.momentum * (w - state.previous)
