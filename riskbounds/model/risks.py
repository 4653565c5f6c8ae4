"""A risk is a mixture of the loss's atoms: the population's, a training set's, or each atom's own."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.losses import Instance, RidgeLoss
from riskbounds.losses.base import Minima
from riskbounds.losses.instance import CONSTANT_ROUNDING
from riskbounds.losses.solvers import cvxpy_check
from riskbounds.losses.solvers.global_minima import global_minima
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.numerics.precision import precise
from riskbounds.quantities.laws import ATOMS, CERTAIN, SETS, Law, Laws, along, joint, on_axis
from riskbounds.quantities.nodes import CURVATURE, GRADIENT, LENGTH, LOSS, Symbol
from riskbounds.quantities.quantity import Number, Quantity, as_quantity, measured
from riskbounds.quantities.tensors import Matrix, Vector, norm
from riskbounds.support.errors import InvalidInput
from riskbounds.trials import costs
from riskbounds.trials.trial import current

_SAFE = 1 + CONSTANT_ROUNDING


def _size_inside(instance: Instance) -> float:
    """The size of every vector that `point` makes, which marks it as lying in W."""
    return instance.derived("D") / 2 * _SAFE


def point(instance: Instance, center: Array, radius: Any, name: str, laws: Laws = CERTAIN) -> Vector:
    return Vector(center, radius, name, LENGTH, _size_inside(instance), laws)


def as_point(instance: Instance, w: Any, name: str = "w") -> Vector:
    """A vector as it is, or coordinates, which must lie in the domain."""
    if isinstance(w, Vector):
        # Only a vector from the user's own arithmetic can be outside.
        if (
            w.size != _size_inside(instance)
            and instance.domain.bounded
            and instance.domain.gauge(w.center).max() > 1 + 1e-12
        ):
            raise InvalidInput(f"{w.name} is outside W = {instance.domain}; use problem.project(...)")
        return w
    coordinates = np.atleast_1d(np.asarray(w, dtype=float))
    if coordinates.shape != (instance.d,):
        raise InvalidInput(f"{name} must have {instance.d} coordinates, not the shape {coordinates.shape}")
    if not instance.domain.gauge(coordinates) <= (
        1 + 4 * (instance.d + 2) * EPS if instance.domain.bounded else 1e100
    ):
        raise InvalidInput(f"{name} = {coordinates.tolist()} is outside W = {instance.domain}")
    return point(instance, coordinates.reshape(1, 1, 1, 1, -1), 0.0, name)


def distance(one: Vector, other: Vector) -> Quantity:
    return norm(one - other)


class Differentiable(ABC):
    """Values, gradients and Hessians with their error bounds."""

    instance: Instance
    laws: Laws
    _rows: int

    @abstractmethod
    def _evaluate(self, order: int, points: Array) -> Array: ...

    @abstractmethod
    def _applied(self, argument: str) -> str: ...

    @cached_property
    def spread(self) -> float:
        """min(2M, L0 D), by the tightest constants: how far apart two values of one risk can be."""
        derived = self.instance.derived
        return min(2 * derived("M"), derived("L0") and derived("L0") * derived("D")) * _SAFE

    @cached_property
    def _identity(self) -> object:
        """Stands for this risk in a formula, without keeping its arrays alive."""
        return object()

    def error(self, order: int, at: Vector) -> Any:
        """How far a computed derivative at the estimate of a point can be from the true one at the point."""
        loss, lipschitz = self.instance.loss, self.instance.derived(f"L{order}")
        noise: Any = loss.noise[order]
        if not loss.domain.bounded:
            # No loss on R^d grows faster than a quadratic, so bounds on the drawing ball scale up.
            growth = np.maximum((at.length + at.radius) / loss.domain.radius, 1)
            noise = noise * growth ** (2 - order)
            lipschitz = (
                np.minimum(lipschitz, loss.noise[1] / loss.rounding * growth) if order == 0 else lipschitz
            )
        elif math.isinf(lipschitz):
            # Without a Lipschitz constant there is no bound: at a kink, the computed subgradient stands.
            lipschitz, current().findings.estimated = 0.0, True
        return noise + lipschitz * at.radius

    def _derivative(self, order: int, w: Any) -> tuple[Array, Any, str, Laws]:
        loss, at, trial = self.instance.loss, as_point(self.instance, w), current()
        work = costs.derivative(loss, order, max(at.center.size // loss.d, self._rows))
        values = self._evaluate(order, trial.numbers(at.center, work, isinstance(loss, RidgeLoss)))
        trial.note_points(at.center)
        return (
            values.astype(float, copy=False),
            self.error(order, at),
            self._applied(at.name),
            joint(self.laws, at.laws),
        )

    def risk(self, w: Any) -> Quantity:
        values, error, name, laws = self._derivative(0, w)
        M = self.instance.derived("M") * _SAFE
        return measured(values, error, Symbol(name, LOSS, (-M, M), None, (self._identity, self.spread)), laws)

    def gradient(self, w: Any) -> Vector:
        values, error, name, laws = self._derivative(1, w)
        return Vector(values, error, f"grad {name}", GRADIENT, self.instance.derived("L0") * _SAFE, laws)

    def hessian(self, w: Any) -> Matrix:
        values, error, name, laws = self._derivative(2, w)
        return Matrix(values, error, f"Hess {name}", CURVATURE, self.instance.derived("L1") * _SAFE, laws)


class EachAtom(Differentiable):
    """The loss f(w, z) at every z."""

    def __init__(self, instance: Instance) -> None:
        loss = instance.loss
        law = Law(on_axis(ATOMS, loss.probabilities), rounding=loss.rounding) if loss.atoms > 1 else None
        self.instance, self.laws, self._rows = instance, along(ATOMS, law), min(loss.atoms, 8)

    def _evaluate(self, order: int, points: Array) -> Array:
        loss = self.instance.loss
        current().findings.axes.add("z")
        current().budget.charge(costs.derivative_of_each_atom(loss, order, points.size // loss.d))
        return loss.at_atoms(order, on_axis(ATOMS, np.arange(loss.atoms)), points)

    def _applied(self, argument: str) -> str:
        return f"f({argument}, z)"


class Risk(Differentiable):
    """`masses` has a row of unnormalized frequencies for each training set."""

    def __init__(self, instance: Instance, masses: Array, name: str, laws: Laws = CERTAIN) -> None:
        self.instance, self.masses, self.name, self.laws, self._rows = (
            instance,
            masses,
            name,
            laws,
            len(masses),
        )
        self.frequencies: Array = masses / masses.sum(axis=1, keepdims=True)
        self.orders: dict[tuple[str, int], Any] = {}
        """The random visiting orders drawn so far, which later runs share."""

    def frequencies_like(self, numbers: Array) -> Array:
        if numbers.dtype != object:
            return self.frequencies
        exact = precise(self.masses.astype(float))
        return exact / exact.sum(axis=1, keepdims=True)

    def _evaluate(self, order: int, points: Array) -> Array:
        return self.instance.loss.derivative(order, on_axis(SETS, self.frequencies_like(points)), points)

    def _applied(self, argument: str) -> str:
        return f"{self.name}({argument})"

    def _charge_solving(self) -> None:
        current().budget.charge(costs.solving(self.instance.loss, len(self.masses)))

    def _solve(self, l2: float = 0.0) -> Minima:
        self._charge_solving()
        near = 0.0 if isinstance(self.instance.loss, RidgeLoss) else self.instance.minima.points[0]
        return global_minima(self.instance.loss, self.frequencies, near, l2)

    @cached_property
    def _solved(self) -> Minima:
        return self._solve()

    @property
    def _minima(self) -> Minima:
        loss, what = self.instance.loss, "population" if self.name == "R" else "sample"
        if (
            isinstance(loss, RidgeLoss)
            and loss.convex
            and loss.domain.bounded
            and current().wants_check(what)
        ):
            cvxpy_check.cross_check(loss, self.frequencies, self._solved, len(self.masses) // 2)
        return self._solved

    def penalized_minimum(self, l2: float) -> Vector:
        points, radii, _ = self._solve(l2)
        return self._points(points, radii, f"w*{self.name[1:]}(l2)")

    def _points(self, points: Array, radii: Array, name: str) -> Vector:
        return point(self.instance, on_axis(SETS, points), on_axis(SETS, radii), name, self.laws)

    @cached_property
    def minimum(self) -> Vector:
        """The global minimum on W, or the first of several isolated ones. Else its radius covers the domain."""
        return self._points(self._minima.points, self._minima.radii, "w*" + self.name[1:])

    def gap(self, w: Any) -> Quantity:
        """The risk at w minus the least risk."""
        if w is self.minimum:
            # Zero for every training set, which no number of samples could show.
            return Quantity(
                (0.0,) * 3,
                Symbol(
                    f"({self._applied(w.name)} - {self._applied(w.name)})",
                    LOSS,
                    (0.0, 0.0),
                    (0.0, self.spread),
                ),
            )
        best = self.risk(replace(self.minimum, radius=0.0))
        here = self.risk(w)
        error = here.high - here.low + 2 * self.instance.loss.noise[0] + on_axis(SETS, self._minima.excess)
        value = here.value - best.value + np.zeros_like(error)
        return measured(
            value,
            error,
            Symbol(f"({here} - {best})", LOSS, (0.0, self.spread)),
            joint(here.laws, self.laws),
        )

    def least_curvature(self, near: Vector, within: Number) -> Quantity:
        """The smallest eigenvalue of the Hessian over the part of W within a distance of a point."""
        loss, reach = self.instance.loss, as_quantity(within)
        hessian = self.hessian(near)
        shape = hessian.center.shape[:4]
        frequencies, centers = (
            np.broadcast_to(part, (*shape, part.shape[-1])).reshape(-1, part.shape[-1])
            for part in (on_axis(SETS, self.frequencies), near.center)
        )
        reaches = np.broadcast_to(reach.high + near.radius, shape).ravel()
        low = loss.least_curvature(frequencies, centers, reaches).reshape(shape)
        high = hessian.spectrum[..., 0] + hessian.radius + loss.rounding * hessian.size
        name = f"inf sigma_min(Hess {self.name}) on B({near.name}, {{}})"
        symbol = Symbol(name, CURVATURE, (-hessian.size, hessian.size))
        return Quantity((low, (low + high) / 2, high), symbol, hessian.laws, (reach,))
