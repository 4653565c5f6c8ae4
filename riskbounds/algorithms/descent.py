"""The built-in first-order methods. Each step is projected onto W."""

import functools
import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from riskbounds.algorithms import rules
from riskbounds.algorithms.descent_kernel import descend
from riskbounds.algorithms.optimizer import STATE, Batch, Optimizer, step_rounding
from riskbounds.algorithms.oracle import Oracle, interpret, keep
from riskbounds.algorithms.orders import Order
from riskbounds.algorithms.parameters import STEP_SIZE, setting, step_count
from riskbounds.losses import RidgeLoss
from riskbounds.losses.base import Loss
from riskbounds.model.risks import Risk
from riskbounds.numerics.arrays import Array
from riskbounds.numerics.simd import WIDTH
from riskbounds.numerics.threads import share_rows
from riskbounds.quantities.nodes import PURE, Units
from riskbounds.quantities.quantity import Number, Quantity, constant, plain
from riskbounds.quantities.tensors import Vector
from riskbounds.support.errors import InvalidInput
from riskbounds.trials import costs

Schedule = Callable[[Array], Any]
"""From an array of steps, counted from 0, to a value for each."""

# Steps are taken in chunks of this many picks, so that memory does not grow with t.
_CHUNK = 1 << 18
# With few runs, a longer chunk would only leave the cache.
_CHUNK_STEPS = 2048


def _scheduled(value: Number | Schedule, name: str, k: Array) -> Any:
    values = value(k) if callable(value) else setting(value, name, PURE)
    if isinstance(values, Quantity) or np.shape(values) not in ((), k.shape) or not np.isfinite(values).all():
        raise InvalidInput(
            f"{name} must give one finite plain number for each step; use .value on quantities"
        )
    return values


@dataclass(eq=False)
class GD(Optimizer):
    """w <- P_W(w - eta_k g), from `start`, where g is the gradient on the data that `order` gives.

    eta_k is lr / (k + 1)^decay, times `schedule(k)` if that is given. With `within` = (center, radius), the
    projection is onto the part of W in that ball.
    """

    lr: Number
    start: Any = None
    decay: Number = 0.0
    _: KW_ONLY
    schedule: Schedule | None = None
    within: tuple[Vector, Number] | None = None
    order: Order = "full"

    rule: ClassVar[int] = rules.PLAIN
    _lr_units: ClassVar[Units] = STEP_SIZE
    _state_names: ClassVar[tuple[str, ...]] = ()

    def total_rate(self, steps: Number) -> Quantity:
        """The sum of the step sizes."""
        total = self._rates(np.arange(step_count(steps))).sum()
        return constant(total, "sum(eta_k)", self._lr_units, 1e-13)

    def _rates(self, k: Array) -> Array:
        rates, decay = np.empty(len(k)), setting(self.decay, "decay")
        rates[:] = setting(self.lr, "lr", self._lr_units) / ((k + 1.0) ** decay if decay else 1.0)
        return rates * _scheduled(self.schedule, "schedule", k) if self.schedule else rates

    def _settings(self, k: Array) -> list[Any]:
        """The leading coefficients of the rule, for these steps."""
        return [self._rates(k)]

    def coefficients(self, k: Array) -> Array:
        table = np.zeros((len(k), rules.SECOND_BIAS + 1))
        for column, values in enumerate(self._settings(k)):
            table[:, column] = values
        return table

    def _ball(self, loss: Loss) -> tuple[Array, float]:
        if self.within is None or (loss.domain.bounded and plain(self.within[1]) >= loss.domain.diameter):
            return np.zeros(loss.d), math.inf
        return self.within[0].center.ravel(), plain(self.within[1])

    def _work(self, S: Risk, rows: int) -> tuple[float, bool]:
        loss = S.instance.loss
        work = costs.built_in_step(loss, rows, self.order == "full", self._ball(loss)[1] < math.inf)
        return work, isinstance(loss, RidgeLoss)

    def _proven_error(self, S: Risk, steps: int) -> tuple[float, Any] | None:
        loss, L1 = S.instance.loss, S.instance.derived("L1")
        if self.rule != rules.PLAIN or not (loss.domain.bounded and isinstance(loss, RidgeLoss)):
            return None
        # Without a schedule the rate is monotone, so its extremes are at the ends.
        rates = self._rates(np.arange(steps) if self.schedule else np.array([0, max(steps - 1, 0)]))
        largest, smallest = rates.max(initial=0), rates.min(initial=0)
        least: Any = 0.0 if loss.convex else S.instance.derived("mu")
        if not loss.convex and self.order == "full":
            least = loss.least_curvature(S.frequencies, *self._ball(loss)).reshape(-1, 1, 1, 1)
        # The norm of I - eta Hess, over where the run can go.
        stretch = np.maximum(np.maximum(1 - largest * least, largest * L1 - 1), 1 - smallest * L1)
        return step_rounding(S.instance, max(largest, -smallest)), stretch

    def _advance(self, batch: Batch) -> None:
        loss = batch.S.instance.loss
        if isinstance(loss, RidgeLoss):
            self._advance_compiled(batch, loss)
        elif self.within:
            raise InvalidInput("`within` needs a built-in loss")
        else:
            step = functools.partial(self._step, self.coefficients(np.arange(batch.steps or 1)))
            keep(batch, slice(None), *interpret(step, batch, batch.picks(0, batch.steps), slice(None)))

    def _first_state(self, w: Array) -> Array:
        state = np.zeros((3, *w.shape), dtype=w.dtype)
        state[0] = w if self.rule in (rules.HEAVY_BALL, rules.NESTEROV) else 0
        return state

    def _step(self, coefficients: Array, w: Array, loss: Oracle, state: dict[str, Any], k: int) -> Array:
        m, v, top = state.get("all") or self._first_state(w)
        c = coefficients[k]
        w, *state["all"] = rules.update(
            self.rule, c, w, loss.gradient(rules.look_ahead(self.rule, c, w, m)), m, v, top
        )
        state.update(zip(self._state_names, state["all"], strict=False))
        return w

    def _advance_compiled(self, batch: Batch, loss: RidgeLoss) -> None:
        points, domain, (center, reach) = batch.points, loss.domain, self._ball(loss)
        state = self._first_state(points) if self.rule != rules.PLAIN else points[None][:0]
        kept = [STATE + name for name in self._state_names if "state" in batch.recorded]
        names = ("w", *kept) if "w" in batch.recorded else ()
        path = np.empty((batch.steps, len(names), *points.shape), dtype=points.dtype)
        chunk = min(max(_CHUNK // len(points), 1), _CHUNK_STEPS) if batch.visits.atoms else _CHUNK // 8
        terms, risks = batch.risks
        work = (not batch.exact) * len(points) * (terms.work + 32 * loss.d)

        def take_chunk(first: int) -> None:
            coefficients = self.coefficients(np.arange(first, min(first + chunk, batch.steps)))
            run = functools.partial(
                descend, points, terms, risks, batch.picks(first, len(coefficients)), coefficients,
                domain.code, domain.limits, center, reach, self.rule, state, path[first:],
            )  # fmt: skip
            share_rows(run, len(points), WIDTH, work * len(coefficients))

        for first in range(0, batch.steps, chunk):
            take_chunk(first)
        batch.recorded.update({name: path[:, i] for i, name in enumerate(names)})


@dataclass(eq=False, kw_only=True)
class SGD(GD):
    """GD on one point of the training set at a time, by default drawn uniformly at each step."""

    order: Order = "independent"


@dataclass(eq=False, kw_only=True)
class HeavyBall(GD):
    """w <- P_W(w - eta_k g + momentum (w - previous)): Polyak's method."""

    momentum: Number | Schedule = 0.9

    rule = rules.HEAVY_BALL
    _state_names = ("previous",)

    def _settings(self, k: Array) -> list[Any]:
        return [self._rates(k), _scheduled(self.momentum, "momentum", k)]


@functools.lru_cache(maxsize=2)
def _nesterov_momenta(count: int) -> Array:
    """(t_k - 1) / t_{k+1}, where t_1 = 1 and t_{k+1} = (1 + sqrt(1 + 4 t_k^2)) / 2."""
    t = np.ones(count + 1)
    for k in range(2, count + 1):
        t[k] = (1 + math.sqrt(1 + 4 * t[k - 1] ** 2)) / 2
    return (t[:-1] - 1) / t[1:]


def _accelerating(k: Array) -> Array:
    # Rounding the count up lets one table serve many chunks and runs.
    return _nesterov_momenta(max(1 << int(k[-1]).bit_length(), 1024))[k]


@dataclass(eq=False, kw_only=True)
class Nesterov(HeavyBall):
    """As heavy ball, with the gradient at w + momentum (w - previous). That is the parameter of torch's SGD.

    The default momentum is Nesterov's schedule for convex losses.
    """

    momentum: Number | Schedule = _accelerating

    rule = rules.NESTEROV


@dataclass(eq=False, kw_only=True)
class Adam(GD):
    """Kingma and Ba's method, as in torch. Its state is m and v, before their bias is corrected."""

    beta1: Number | Schedule = 0.9
    beta2: Number = 0.999
    eps: Number = 1e-8
    bias_correction: bool = True

    rule = rules.ADAPTIVE
    _lr_units = (0, 1)
    _state_names: ClassVar[tuple[str, ...]] = ("m", "v")

    def _settings(self, k: Array) -> list[Any]:
        beta1, beta2 = _scheduled(self.beta1, "beta1", k), setting(self.beta2, "beta2", PURE)
        if not (0 <= np.min(beta1) <= np.max(beta1) < 1 and 0 <= beta2 < 1):
            raise InvalidInput(f"beta1 and beta2 must be in [0, 1), not {np.max(beta1)} and {beta2}")
        first = _scheduled(self.beta1, "beta1", np.zeros(1, dtype=int))
        biases = [1 - beta ** (k + 1.0) if self.bias_correction else 1.0 for beta in (first, beta2)]
        return [self._rates(k), beta1, beta2, setting(self.eps, "eps"), *biases]


class AMSGrad(Adam):
    """Adam that divides by the largest v so far, which its state has as v_max."""

    rule = rules.ADAPTIVE_MAX
    _state_names = ("m", "v", "v_max")


@dataclass(eq=False, kw_only=True)
class RMSprop(Adam):
    """Adam without momentum or bias correction. beta2 is torch's alpha."""

    beta1: Number | Schedule = 0.0
    beta2: Number = 0.99
    bias_correction: bool = False
