"""Sets, operators and functions with corners, as a claim receives them."""

import functools
import itertools
import math
import operator
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.losses import Instance
from riskbounds.losses.composite.base import Nonsmooth
from riskbounds.losses.composite.operators import Errors, VectorField
from riskbounds.losses.composite.sets import Region
from riskbounds.losses.instance import CONSTANT_ROUNDING
from riskbounds.model import queries
from riskbounds.model.problem import Problem
from riskbounds.model.risks import as_point
from riskbounds.numerics.arrays import EPS
from riskbounds.quantities.laws import STEPS
from riskbounds.quantities.nodes import GRADIENT, LENGTH, LOSS, Symbol, unspread
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Number, Quantity, as_quantity, measured
from riskbounds.quantities.sequences import sequence
from riskbounds.quantities.tensors import Vector, distance, magnitude, unless_nan
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.trial import current, is_tracing


class ClosedFunction(Problem):
    """A closed convex function h on R^d, which may have corners and may be infinite outside a set.

    It has `h(x)`, `h.prox(x, step)`, `h.minimum`, `h.gap(x)` and `h.mu`, and can be a term of a `Sum`.
    """

    def _is_solved(self, x: Vector) -> bool:
        return x.op in (Op.QUERY, Op.ZERO) and x.detail.is_solved and self in x.detail.terms

    def _fixes_subgradient(self, x: Vector) -> bool:
        return self._is_solved(x) and sum(isinstance(term, ClosedFunction) for term in x.detail.terms) == 1

    def risk(self, w: Any) -> Quantity:
        """The value at the point `w`, which may be infinite. `h(w)` is the same."""
        at = as_point(self.instance, w)
        values, error, origin = queries.Value(self, 0, self._is_solved(at)).evaluated(at)
        return measured(values, error, Symbol(self._template, LOSS, (-math.inf, math.inf)), **origin)

    def gradient(self, w: Any) -> Vector:
        """A subgradient at the point `w`. At the result of a prox or an argmin, or at a minimum, it is the one that
        shows that the point is optimal.
        """
        at = as_point(self.instance, w)
        if steps := _steps_of(at := unspread(at)):
            gradients = list(map(self.gradient, steps))
            return sequence(gradients) if at.has_axis(STEPS) else gradients[0]
        if self._fixes_subgradient(at):
            weights = dict(zip(at.detail.terms, at.args[-len(at.detail.terms) :], strict=True))
            rest = [-weight * term.gradient(at) for term, weight in weights.items() if term is not self]
            if at.op is Op.QUERY:
                rest.append(
                    (at.args[0] - at) / at.args[1] if type(at.detail) is queries.Prox else -at.args[0]
                )
            return functools.reduce(operator.add, rest) / weights[self] if rest else 0 * at
        values, error, origin = queries.Value(self, 1, False).evaluated(at)
        result = Vector(values, error, f"grad {self._template}", GRADIENT, math.inf, **origin)
        # The claim may have reached such a point by other arithmetic, and a proof would take the two for one.
        for point in filter(
            self._fixes_subgradient, () if is_tracing() else current().findings.solved_points
        ):
            for one in point if 1 < point.steps != at.steps else [point]:
                if np.any(is_same := distance(at, one).low <= 0):
                    apart = np.where(is_same, distance(result, self.gradient(one)).high, 0.0)
                    result.radius, result.op = unless_nan(result.radius + float(np.max(apart))), Op.OPAQUE
        return result

    @cached_property
    def minimum(self) -> Vector:
        """A point with the least value."""
        return self.as_sum.minimum

    def gap(self, w: Any) -> Quantity:
        """The value at the point `w` minus the least value."""
        return self.as_sum.gap(w)


def _steps_of(x: Vector) -> Sequence[Vector]:
    """The points that a sequence, or some steps of one, was made of. Empty for anything else."""
    if x.op is Op.SLICE:
        return _steps_of(unspread(x.args[0]))[x.detail[STEPS]]
    return x.args if x.op is Op.STACK else ()


class ConvexSet(ClosedFunction):
    """A closed convex set C in R^d, with the diameter at most `C.D`.

    `C.project(x)` is its point nearest to x, and `C.argmin(g)` its point with the least inner product with g. In a
    `Sum`, it keeps points inside: `(f + C).minimum` is the minimum of f on C.
    """

    def project(self, w: Vector) -> Vector:
        """The point of the set that is nearest to the vector `w`."""
        whole = self.as_sum
        return whole.solved(queries.Prox([self]), f"P_{whole.index}({{}})", whole.own(w), as_quantity(1))

    def gradient(self, w: Any) -> Vector:
        raise InvalidInput(
            f"the set {self.name} has no gradient; x - {self.name}.project(x) is a normal to it"
        )


class Operator(Problem):
    """A monotone operator A from R^d to R^d.

    It has `A(x)`, `A.resolvent(x, step)` and `A.zero`, and can be a term of a `Sum`. It is `A.L1`-Lipschitz and
    `A.mu`-strongly monotone. If it was drawn as cocoercive, it is (1 / `A.L1`)-cocoercive.
    """

    def gradient(self, w: Any) -> Vector:
        value = super().gradient(w)
        value.symbol = Symbol(self._template)
        return value

    def risk(self, w: Any) -> Quantity:
        return self.as_sum.risk(w)

    @cached_property
    def minimum(self) -> Vector:
        return self.as_sum.minimum

    @property
    def zero(self) -> Vector:
        """A point at which the operator is 0."""
        return self.as_sum.zero


class NonexpansiveMap(Problem):
    """A map T from R^d to R^d that moves no two points apart. It has `T(x)` and `T.fixed_point`."""

    @cached_property
    def _residual(self) -> Operator:
        """x - T(x), which is a monotone operator."""
        return Operator(self.instance, name=self.name)

    @cached_property
    def _factor(self) -> float:
        assert isinstance(self.instance.loss, VectorField)
        return self.instance.loss.distance_from(1) + CONSTANT_ROUNDING

    @property
    def as_sum(self) -> Any:
        raise InvalidInput(
            f"the map {self.name} has only {self.name}(x) and fixed_point; combine its results"
        )

    def __call__(self, x: Vector) -> Vector:
        """The image of the point `x`."""
        image = (at := as_point(self.instance, x)) - self._residual.gradient(at)
        # The difference adds the errors of its two parts, though the map itself spreads none.
        exact = Vector(at.center, 0.0, None, LENGTH, math.inf)
        rounding = self._residual.error(1, exact) + EPS * magnitude(image.center)
        spread = self._factor * at.radius
        image.symbol, image.radius = Symbol(self._template), unless_nan(spread + rounding)
        return image

    def gradient(self, w: Any) -> Vector:
        return self.as_sum.gradient(w)

    @property
    def fixed_point(self) -> Vector:
        """A point that the map leaves where it is."""
        return self._residual.zero


class ErrorSource(Problem):
    """The errors of an inexact method. Each call `e(limit)` gives a new vector, of any direction and at most that long.

    g = f.gradient(x)
    x = x - eta * (g + e(0.1 * norm(g)))
    """

    @cached_property
    def _numbers(self) -> Any:
        return itertools.count()

    def __call__(self, limit: Number) -> Vector:  # type: ignore[override]
        """The next error, whose length is at most `limit`."""
        query = queries.Error(self, next(self._numbers))
        center, radius, origin = query.evaluated(as_quantity(limit))
        return Vector(center, radius, f"{self.name}_{query.number}({{}})", None, math.inf, **origin)


def received_problem(instance: Instance, misstated: Any, name: str, is_alone: bool) -> Problem:
    """A loss that is the claim's only problem is printed as the risk R."""
    loss = instance.loss
    if isinstance(loss, VectorField):
        return (NonexpansiveMap if loss.of_map else Operator)(instance, misstated, name)
    if isinstance(loss, Nonsmooth):
        return (ConvexSet if isinstance(loss, Region) else ClosedFunction)(instance, misstated, name)
    if isinstance(loss, Errors):
        return ErrorSource(instance, misstated, name)
    return Problem(instance, misstated, None if is_alone else name)
