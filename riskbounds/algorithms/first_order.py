"""The base of the optimizers that are one update rule: its settings, and running it compiled or interpreted."""

import copy
import functools
import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from riskbounds.algorithms import boundary
from riskbounds.algorithms.batch import STATE, Batch
from riskbounds.algorithms.dataclass_family import DataclassFamily
from riskbounds.algorithms.descent_kernel import descent_kernel, project_rows_near
from riskbounds.algorithms.interpreter import Step, advance_own_code, advance_together, checked_point
from riskbounds.algorithms.optimizer import Optimizer
from riskbounds.algorithms.oracle import Oracle
from riskbounds.algorithms.orders import Order
from riskbounds.algorithms.parameters import STEP_SIZE, setting, step_count
from riskbounds.algorithms.schedules import Schedule, scheduled
from riskbounds.losses import RidgeLoss
from riskbounds.losses.base import Loss
from riskbounds.model.risks import Risk
from riskbounds.numerics.arrays import Array
from riskbounds.numerics.jit import inlined
from riskbounds.numerics.simd import WIDTH
from riskbounds.numerics.threads import share_rows
from riskbounds.quantities.nodes import Units
from riskbounds.quantities.quantity import Number, Quantity, as_quantity, constant, plain, whole
from riskbounds.quantities.tensors import Vector
from riskbounds.support.errors import InvalidInput
from riskbounds.trials import costs
from riskbounds.trials.interruptions import NoProgram
from riskbounds.trials.trial import is_tracing

# Steps are taken in chunks of this many picks, so that memory does not grow with t.
_CHUNK = 1 << 18
# With few runs, a longer chunk would only leave the cache.
_CHUNK_STEPS = 2048

_RULE = ("coefficients", "init", "look_ahead", "update")
_COMPILED: set[Callable[..., Any]] = set()


def compiled_rule[Kind: type](kind: Kind) -> Kind:
    """Run the rule that this built-in class defines in a kernel, and in high precision to confirm a result.

    The rule must treat each coordinate on its own, choose with `where` and not `if`, and read its numbers from
    the coefficients: in the kernel, `self` is None. A subclass that overrides any part of it is interpreted.
    """
    for name in vars(kind).keys() & _RULE:
        method = vars(kind)[name]
        if not getattr(method, "__isabstractmethod__", False):
            _COMPILED.add(inlined(method) if name in ("look_ahead", "update") else method)
    return kind


class NoState(NamedTuple):
    """The state of a rule that remembers nothing."""


class Coefficients(NamedTuple):
    """The numbers that a rule uses at step k, which counts from 0."""

    k: Any
    eta: Any


@compiled_rule
@dataclass(eq=False)
class FirstOrderOptimizer(DataclassFamily, Optimizer):
    """An optimizer that takes one gradient at each step, applies `update`, and projects the result onto W.

    Args:
        lr: The step size at step k, which counts from 0, is eta = lr / (k + 1)**decay * schedule(k).
        start: The first point. By default, the centre of W.
        decay: See `lr`.
        schedule: A function from the step to a number or quantity.
        within: A pair (center, radius). The projection is then onto the part of W in that ball.
        order: "full" for the gradient of the whole training set. For that of a minibatch, "independent" (with
            replacement), "subsets" (without, afresh at each step), "reshuffled", "shuffled once" or "cyclic".
        batch_size: How many points a minibatch has.
        stream: Random runs with the same whole number here are coupled, and those with different ones independent.

    For a method of your own, subclass this or a built-in optimizer. Add settings as fields, and write `update`
    for one run. In your methods, w and g are NumPy vectors, and the settings on `self` are plain numbers.

        class Average(NamedTuple):
            m: Any

        class Signum(FirstOrderOptimizer):
            beta: float = 0.9

            def init(self, w):
                return Average(0 * w)

            def update(self, w, g, state, c):
                m = self.beta * state.m + (1 - self.beta) * g
                return w - c.eta * np.sign(m), Average(m)

        Signum(0.1, beta=0.5).trace(S, 20).state["m"]
    """

    lr: Number
    start: Any = None
    decay: Number = 0.0
    _: KW_ONLY
    schedule: Schedule | None = None
    within: tuple[Vector, Number] | None = None
    order: Order = "full"
    batch_size: Number = 1
    stream: Number = 0

    _eta_units: ClassVar[Units] = STEP_SIZE

    def step_size(self, k: Any) -> Any:
        """The step size eta at step k. Like a schedule, an override may be written for one step or an array."""
        eta, decay = setting(self.lr, "lr", self._known_units), setting(self.decay, "decay")
        if isinstance(decay, Quantity) or decay:
            eta = eta / (k + 1.0) ** decay
        return eta * scheduled(self.schedule, "schedule", k) if self.schedule else eta

    def coefficients(self, k: Any) -> Any:
        """The numbers that the rule uses at the steps k: a NamedTuple of arrays like k, or of single numbers."""
        return Coefficients(k, self._step_sizes(k))

    def init(self, w: Any) -> Any:
        """The state before the first step from w, as a NamedTuple. `trace` records its vectors by name."""
        return NoState()

    def look_ahead(self, w: Any, state: Any, c: Any) -> Any:
        """Where the step from w takes its gradient. The arguments are those of `update`."""
        return w

    @abstractmethod
    def update(self, w: Any, g: Any, state: Any, c: Any) -> tuple[Any, Any]:
        """The next point, before it is projected, and the next state.

        w is the current point and g the gradient. `c` has this step's coefficients, such as `c.eta` and `c.k`.
        """

    def each_step(self, steps: Number) -> Iterator[Any]:
        """The coefficients of each of that many steps, to run the rule in a loop of your own, unprojected:

        state = method.init(w)
        for c in method.each_step(t):
            w, state = method.update(w, f.gradient(method.look_ahead(w, state, c)), state, c)
        """
        if is_tracing():
            yield from map(self.coefficients, range(step_count(steps)))
            return
        for k in _chunks(step_count(steps), _CHUNK_STEPS):
            columns = self.coefficients(k)
            lists = (np.broadcast_to(column, k.shape).tolist() for column in columns)
            yield from map(type(columns), *lists, strict=True)

    def total_rate(self, steps: Number) -> Quantity:
        """The sum of the step sizes of that many steps."""
        if is_tracing():
            return as_quantity(sum(map(self.step_size, range(step_count(steps)))))
        total = self._step_sizes(np.arange(step_count(steps))).sum()
        return constant(total, "sum(eta_k)", self._known_units, 1e-13)

    def _function(self, method: str) -> Any:
        return getattr(getattr(self, method), "__func__", None)

    def _overrides(self, method: str) -> bool:
        return self._function(method) is not getattr(FirstOrderOptimizer, method)

    @property
    def _has_built_in_rule(self) -> bool:
        return _COMPILED.issuperset(map(self._function, _RULE))

    @property
    def _known_units(self) -> Units | None:
        """Of eta. Another rule may give it other units: a step along sign(g) is a length."""
        return self._eta_units if self._function("update") in _COMPILED else None

    def _with_plain_settings(self) -> Self:
        """What a user's methods get as `self`, since NumPy vectors do not mix with quantities."""
        twin = copy.copy(self)
        for name in vars(self).keys() | self.__dataclass_fields__.keys():
            if isinstance(value := getattr(self, name, None), Quantity) and np.ndim(value.estimate) == 0:
                setattr(twin, name, setting(value, name))
        return twin

    def _step_sizes(self, k: Array) -> Array:
        if is_tracing():
            return self.step_size(k)
        if self._overrides("step_size"):
            return scheduled(self._with_plain_settings().step_size, "step_size", k)
        return np.full(len(k), self.step_size(k))

    def _ball(self, loss: Loss) -> tuple[Array, float]:
        if self.within is None or (loss.domain.bounded and plain(self.within[1]) >= loss.domain.diameter):
            return np.zeros(loss.d), math.inf
        return self.within[0].center.ravel(), plain(self.within[1])

    def _work(self, S: Risk, rows: int) -> tuple[float, bool]:
        loss = S.instance.loss
        if not self._has_built_in_rule or whole(self.batch_size) > 1:
            return costs.own_step(loss, rows), loss.has_high_precision and self.within is None
        work = costs.built_in_step(loss, rows, self.order == "full", self._ball(loss)[1] < math.inf)
        return work, isinstance(loss, RidgeLoss) or (loss.has_high_precision and self.within is None)

    def _may_query_outside(self) -> bool:
        return self._overrides("look_ahead")

    def _note_queries(self, batch: Batch, first: Array) -> None:
        if not (self._has_built_in_rule and isinstance(batch.S.instance.loss, RidgeLoss)):
            return
        if "state" not in batch.recorded:
            # The run was too long to record, so it may have.
            boundary.note_queries(batch.S.instance, np.full(first.shape, math.inf))
            return
        state = self.init(first)
        before = (
            np.concatenate([own[None], batch.recorded[name][:-1]])
            for own, name in zip(
                (first, *state), ("w", *(STATE + name for name in state._fields)), strict=True
            )
        )
        columns = self.coefficients(np.arange(batch.steps))
        c = type(columns)(*(np.reshape(column, (-1, 1, 1)) for column in columns))
        boundary.note_queries(batch.S.instance, self.look_ahead(next(before), type(state)(*before), c))

    def _traced_step(self, loss: Loss, steps: int) -> Step:
        if self.within is not None:
            raise NoProgram("a run keeps within a ball")
        return _InterpretedRule(self, steps, loss).unprojected_step

    def _advance(self, batch: Batch) -> None:
        loss = batch.S.instance.loss
        if not self._has_built_in_rule:
            advance_own_code(
                _InterpretedRule(self._with_plain_settings(), batch.steps, loss).checked_step, batch
            )
        elif isinstance(loss, RidgeLoss) and batch.visits.batch_size == 1:
            self._advance_compiled(batch, loss)
        else:
            advance_together(_InterpretedRule(self, batch.steps, loss).step, batch)

    def _advance_compiled(self, batch: Batch, loss: RidgeLoss) -> None:
        points, domain, (center, reach) = batch.points, loss.domain, self._ball(loss)
        first_state = self.init(points)
        state = np.array(first_state, dtype=points.dtype).reshape(len(first_state), *points.shape)
        kept = [STATE + name for name in first_state._fields if "state" in batch.recorded]
        names = ("w", *kept) if "w" in batch.recorded else ()
        path = np.empty((batch.steps, len(names), *points.shape), dtype=points.dtype)
        chunk = min(max(_CHUNK // len(points), 1), _CHUNK_STEPS) if batch.visits.atoms else _CHUNK // 8
        look_ahead = self._function("look_ahead") if self._overrides("look_ahead") else None
        rule, (terms, risks) = (look_ahead, self._function("update")), batch.risks
        work = (not batch.exact) * len(points) * (terms.work + 32 * loss.d)

        def take_chunk(k: Array) -> None:
            columns, first = self.coefficients(k), int(k[0])
            table = np.empty((len(k), len(columns)))
            for i, column in enumerate(columns):
                table[:, i] = column
            kinds: tuple[type, type] = type(first_state), type(columns)
            run = functools.partial(
                descent_kernel(*rule, *kinds), points, terms, risks,
                batch.picks(first, len(k)), table, domain.code, domain.limits, center, reach, state, path[first:],
            )  # fmt: skip
            share_rows(run, len(points), WIDTH, work * len(k))

        for k in _chunks(batch.steps, chunk):
            take_chunk(k)
        batch.recorded.update({name: path[:, i] for i, name in enumerate(names)})


def _chunks(steps: int, length: int) -> Iterator[Array]:
    return (np.arange(first, min(first + length, steps)) for first in range(0, steps, length))


class _InterpretedRule:
    """A rule in the form of a step function, for the runs of one batch."""

    def __init__(self, method: FirstOrderOptimizer, steps: int, loss: Loss) -> None:
        self.method, self.name = method, type(method).__name__
        self.coefficients = list(method.each_step(steps))
        self.domain, self.ball = loss.domain, method._ball(loss)

    def unprojected_step(self, w: Array, loss: Oracle, memory: dict[str, Any], k: int) -> Any:
        method, c = self.method, self.coefficients[k]
        state = memory["_state"] if k else method.init(w.copy())
        result = method.update(w, loss.gradient(method.look_ahead(w, state, c)), state, c)
        if not (isinstance(result, tuple) and len(result) == 2):
            raise InvalidInput(f"{self.name}.update must return a pair: the next point and the next state")
        w, state = result
        memory.update(getattr(state, "_asdict", dict)(), _state=state)
        return w

    def _kept_near(self, w: Array) -> Array:
        if self.ball[1] < math.inf:
            w = np.array(w, dtype=float, order="C")
            project_rows_near(w.reshape(-1, self.domain.d), self.domain.code, self.domain.limits, *self.ball)
        return w

    def step(self, w: Array, loss: Oracle, memory: dict[str, Any], k: int) -> Array:
        return self._kept_near(self.unprojected_step(w, loss, memory, k))

    def checked_step(self, w: Array, loss: Oracle, memory: dict[str, Any], k: int) -> Array:
        return self._kept_near(
            checked_point(self.unprojected_step(w, loss, memory, k), f"{self.name}.update", w, k)
        )
