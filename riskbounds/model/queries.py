"""What a claim asks of sets, operators and functions with corners. Each query runs in float64 and in high precision."""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import gmpy2
import numpy as np

from riskbounds.losses import Instance
from riskbounds.losses.composite.base import Nonsmooth, Rough, sizes, spacing
from riskbounds.losses.composite.inclusions import Inclusion, Solution
from riskbounds.losses.composite.sets import Region
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.numerics.precision import precise
from riskbounds.quantities.joint_laws import aligned
from riskbounds.quantities.laws import joint
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Number, Quantity, as_quantity
from riskbounds.quantities.tensors import Vector, require_fit, unless_nan
from riskbounds.support.errors import InvalidInput
from riskbounds.trials import costs
from riskbounds.trials.interruptions import Excluded, Undecided
from riskbounds.trials.trial import current


def one_number(number: Number, role: str) -> Quantity:
    if type((quantity := as_quantity(number)).estimate) is not float:
        raise InvalidInput(f"{role} must be one number, and {quantity} stands for many")
    if not math.isfinite(quantity.estimate):
        raise Excluded(f"that {role} is finite")
    return quantity


def as_step(number: Number) -> Quantity:
    if (step := one_number(number, "the step of a prox or a resolvent")).high < 0:
        raise InvalidInput(f"the step of a prox or a resolvent must be positive, not {step!r}")
    if not step.low > 0:
        raise Excluded(f"that the step {step} is positive")
    return step


def _as_rough(node: Vector | Quantity) -> Rough:
    if isinstance(node, Vector):
        return Rough(node.center, node.radius)
    low, value, high = node.triple
    return Rough(value, (max if type(value) is float else np.maximum)(high - value, value - low))


@functools.lru_cache(maxsize=4096)
def _place_for(*_key: Any) -> list[Rough]:
    return []


class Query(ABC):
    """The `detail` of a node. Its first `varying` parts may stand for many outcomes, and each other is one number."""

    varying = 1
    gives_vector = True
    is_solved: ClassVar[bool] = False
    """Whether its result is a point at which all its terms are finite, and have subgradients that balance."""

    def __init__(self, terms: Sequence[Any]) -> None:
        self.terms = tuple(terms)
        """Problems, as the claim received them."""
        self.instances: list[Instance] = [term.instance for term in terms]

    @property
    def effort(self) -> int:
        """About how many passes over its terms it takes."""
        return 1

    @abstractmethod
    def on_rows(self, *parts: Rough) -> Rough: ...

    def _remembered(self, *parts: Rough) -> Rough:
        """A confirmation asks the same many times."""
        settings = (value for name, value in vars(self).items() if name not in ("terms", "instances"))
        numbers = (tuple(np.ravel(one)) for part in parts for one in part)
        place = _place_for(type(self), *self.instances, *settings, gmpy2.get_context().precision, *numbers)
        if not place:
            place.append(self.on_rows(*parts))
        return place[0]

    def run(self, *parts: Any) -> Rough:
        """From the centers and radii of its parts: arrays on their four axes, or plain numbers."""
        many = [(np.array(center, ndmin=4, copy=None), radius) for center, radius in parts[: self.varying]]
        shape = (
            np.broadcast_shapes(*(one.shape[:4] for one, _ in many))
            if len(many) > 1
            else many[0][0].shape[:4]
        )
        zeros = np.zeros(shape)
        rows = (
            Rough(
                (zeros[..., None] + center).reshape(zeros.size, -1)
                if center.ndim > 4
                else (zeros + center).ravel(),
                (zeros + radius).ravel(),
            )
            for center, radius in many
        )
        numbers = (
            Rough(*(one.item() if type(one) is np.ndarray else one for one in part))
            for part in parts[self.varying :]
        )
        is_precise = many[0][0].dtype == object
        center, radius = (self._remembered if is_precise else self.on_rows)(*rows, *numbers)
        return Rough(center.reshape(shape + center.shape[1:]), (zeros.ravel() + radius).reshape(shape))

    def evaluated(self, *args: Any) -> tuple[Array, Array, dict[str, Any]]:
        """The estimate, its error, and the rest of its node."""
        trial, many = current(), aligned(*args[: self.varying])
        laws = functools.reduce(joint, (one.laws for one in many))
        for one in many[1:]:
            require_fit(many[0], one)
        parts = list(map(_as_rough, args := (*many, *args[self.varying :])))
        rows = max(math.prod(np.shape(center)[:4]) for center, _ in parts[: self.varying])
        trial.budget.charge(costs.query((one.loss for one in self.instances), self.effort, rows))
        trial.findings.passes += self.effort * len(self.terms)
        if trial.settings.precise and np.isfinite(parts[0].center).all():
            trial.findings.high_precision_used = True
            parts = [Rough(precise(center), radius) for center, radius in parts]
        center, radius = self.run(*parts)
        if center.dtype == object:
            center = center.astype(float)
            rounding = EPS * (sizes(center) if self.gives_vector else np.abs(center))
            radius = radius.astype(float) + np.where(rounding < math.inf, rounding, 0.0)
        origin = {"laws": laws, "args": args, "op": Op.QUERY, "detail": self}
        return center, unless_nan((radius.item() if radius.size == 1 else radius) * (1 + 4 * EPS)), origin


def _require_curvature(inclusion: Inclusion, wanted: str) -> None:
    # A stand-in's numbers are never used.
    if inclusion.is_flat and not current().settings.keeps_hypotheses:
        raise Undecided(f"{wanted} cannot be certified without strong convexity")


def _row_by_row(solve: Callable[..., Solution], *parts: Rough) -> Rough:
    found = [
        solve(*(Rough(center[i], radius[i]) for center, radius in parts)) for i in range(len(parts[0].center))
    ]
    return Rough(np.array([one.point for one in found]), np.array([one.radius for one in found]))


def _pull(step: Rough, at: Rough) -> Rough:
    """One over the step."""
    return Rough(
        1 / step.center, (step.radius / (step.center - step.radius) + spacing(at.center)) / step.center
    )


class Value(Query):
    """Of one term that is not smooth: its value, or with the order 1 a subgradient."""

    def __init__(self, term: Any, order: int, is_inside: bool) -> None:
        super().__init__([term])
        self.order, self.gives_vector, self._is_inside = order, bool(order), is_inside

    def on_rows(self, at: Rough) -> Rough:  # type: ignore[override]
        loss: Any = self.instances[0].loss
        return loss.subgradient(at) if self.order else loss.value(at, self._is_inside)


class Prox(Query):
    """Or a resolvent. Its parts are the point, the step size and the weights."""

    is_solved = True

    @functools.cached_property
    def effort(self) -> int:
        is_direct = len(self.terms) == 1 and isinstance(self.instances[0].loss, Nonsmooth)
        return 1 if is_direct else costs.NEWTON_PASSES

    def on_rows(self, at: Rough, step: Rough, *weights: Rough) -> Rough:  # type: ignore[override]
        pull = _pull(step, at)
        if self.effort == 1:
            doubt = pull.radius / pull.center
            loss, (weight, error) = self.instances[0].loss, weights[0]
            assert isinstance(loss, Nonsmooth)
            points, radii = loss.prox(at.center, step.center * weight)
            # A prox is nonexpansive, and a longer step moves it by at most the same share of its way.
            doubt = 0 if isinstance(loss, Region) else (1 + doubt) * (1 + error / weight) - 1 + doubt
            return Rough(points, radii + at.radius + (doubt and doubt * (sizes(points - at.center) + radii)))
        inclusion = Inclusion(self.instances, weights)
        return _row_by_row(lambda near: inclusion.solve(near.center, pull, near), at)


class ProxOfTerm(Query):
    """Of one term of a finite sum. Its parts are the point, the term's index and the step size."""

    varying, effort = 2, costs.NEWTON_PASSES

    def on_rows(self, at: Rough, index: Rough, step: Rough) -> Rough:  # type: ignore[override]
        def solve(near: Rough, atom: Rough) -> Solution:
            inclusion = Inclusion(self.instances, [Rough(1.0, 0.0)], int(atom.center))
            return inclusion.solve(near.center, _pull(step, at), near)

        return _row_by_row(solve, at, index)


class Argmin(Query):
    """Its parts are the vector of the linear term, and the weights."""

    is_solved = True

    @functools.cached_property
    def effort(self) -> int:
        is_direct = len(self.terms) == 1 and isinstance(self.instances[0].loss, Region)
        return 1 if is_direct else 4 * costs.NEWTON_PASSES

    def on_rows(self, linear: Rough, *weights: Rough) -> Rough:  # type: ignore[override]
        if self.effort == 1 and isinstance(region := self.instances[0].loss, Region):
            return region.farthest(Rough(-linear.center, linear.radius))
        _require_curvature(inclusion := Inclusion(self.instances, weights), "an argmin")
        return _row_by_row(lambda push: inclusion.solve(0 * push.center, push=push), linear)


class LineSearch(Query):
    """Its parts are the point, the directions and the weights."""

    effort = 2 * costs.NEWTON_PASSES

    def __init__(self, terms: Sequence[Any], directions: int) -> None:
        super().__init__(terms)
        self.varying = 1 + directions

    def on_rows(self, *parts: Rough) -> Rough:
        _require_curvature(inclusion := Inclusion(self.instances, parts[self.varying :]), "a line search")
        return _row_by_row(
            lambda start, *directions: inclusion.along(
                start, Rough(*map(np.array, zip(*directions, strict=True)))
            ),
            *parts[: self.varying],
        )


class Error(Query):
    """The error with this number. Its part is the limit of its length."""

    def __init__(self, term: Any, number: int) -> None:
        super().__init__([term])
        self.number = number

    def on_rows(self, limit: Rough) -> Rough:  # type: ignore[override]
        directions = self.instances[0].loss.directions  # type: ignore[attr-defined]
        errors = limit.center[:, None] * directions[self.number % len(directions)]
        return Rough(errors, limit.radius + spacing(errors) * np.abs(limit.center))


@functools.lru_cache(maxsize=256)
def _zero(instances: tuple[Instance, ...], weights: tuple[Rough, ...]) -> Solution:
    return Inclusion(instances, weights).zero()


class Zero:
    """The `detail` of a minimum or a zero of a sum. The node's parts are the weights."""

    is_solved = True

    def __init__(self, terms: Sequence[Any], weights: Sequence[Quantity]) -> None:
        self.terms, instances = tuple(terms), tuple(term.instance for term in terms)
        numbers = tuple(map(_as_rough, weights))
        self.solution = _zero(instances, numbers)
        (trial := current()).findings.passes += self.solution.calls * len(terms)
        # A stand-in's numbers are never used.
        if self.solution.excess == math.inf and not trial.settings.keeps_hypotheses:
            raise Undecided("no minimum or zero of the sum could be certified")
