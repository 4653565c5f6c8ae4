"""A risk is a mixture of the loss's atoms: the population's, a training set's, or each atom's own."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.losses import Instance, InvalidInput, conic, minimize
from riskbounds.losses.arithmetic import EPS, Array, precise
from riskbounds.losses.instance import CONSTANT_ROUNDING
from riskbounds.losses.minima import Minima
from riskbounds.quantities.laws import ATOMS, CERTAIN, SETS, Laws, joint, on_axis
from riskbounds.quantities.quantity import (
    CURVATURE,
    GRADIENT,
    LENGTH,
    LOSS,
    Number,
    Quantity,
    Symbol,
    as_quantity,
    measured,
)
from riskbounds.quantities.tensors import Matrix, Vector, norm
from riskbounds.trial import current

_SAFE = 1 + CONSTANT_ROUNDING


def point(instance: Instance, center: Array, radius: Any, name: str, laws: Laws = CERTAIN) -> Vector:
    return Vector(center, radius, name, LENGTH, instance.domain.radius * _SAFE, laws)


def as_point(instance: Instance, w: Any, name: str = "w") -> Vector:
    """A vector as it is, or coordinates, which must lie in the domain."""
    if isinstance(w, Vector):
        return w
    coordinates = np.atleast_1d(np.asarray(w, dtype=float))
    if coordinates.shape != (instance.d,):
        raise InvalidInput(f"{name} must have {instance.d} coordinates, not the shape {coordinates.shape}")
    if not instance.domain.gauge(coordinates) <= 1 + 4 * (instance.d + 2) * EPS:
        raise InvalidInput(f"{name} = {coordinates.tolist()} is outside W = {instance.domain}")
    return point(instance, coordinates.reshape(1, 1, 1, 1, -1), 0.0, name)


def distance(one: Vector, other: Vector) -> Quantity:
    return norm(one - other)


def spread(instance: Instance) -> float:
    """min(2M, L0 D), by the tightest constants: how far apart two values of one risk can be."""
    return min(2 * instance.derived("M"), instance.derived("L0") * instance.domain.diameter) * _SAFE


class Risk:
    """`masses` has a row of unnormalized frequencies for each position along `axis`."""

    def __init__(
        self, instance: Instance, masses: Array, name: str, laws: Laws = CERTAIN, axis: int = SETS
    ) -> None:
        self.instance, self.masses, self.name, self.laws, self._axis = instance, masses, name, laws, axis
        self.frequencies: Array = masses / masses.sum(axis=1, keepdims=True)

    def frequencies_like(self, numbers: Array) -> Array:
        if numbers.dtype != object:
            return self.frequencies
        exact = precise(self.masses.astype(float))
        return exact / exact.sum(axis=1, keepdims=True)

    def _derivative(self, order: int, w: Any) -> tuple[Array, Any, str, Laws]:
        loss, at = self.instance.loss, as_point(self.instance, w)
        count = max(at.center.size // loss.d, len(self.masses))
        points = current().numbers(
            at.center, count * loss.weights.shape[1] * (loss.d + 4) * loss.d ** (order == 2)
        )
        values = loss.derivative(order, on_axis(self._axis, self.frequencies_like(points)), points)
        error = loss.noise[order] + self.instance.derived(f"L{order}") * at.radius
        name = f"f({at.name}, z)" if self._axis == ATOMS else f"{self.name}({at.name})"
        return values.astype(float, copy=False), error, name, joint(self.laws, at.laws)

    def risk(self, w: Any) -> Quantity:
        values, error, name, laws = self._derivative(0, w)
        M = self.instance.derived("M") * _SAFE
        return measured(values, error, Symbol(name, LOSS, (-M, M), None, (self, spread(self.instance))), laws)

    def gradient(self, w: Any) -> Vector:
        values, error, name, laws = self._derivative(1, w)
        return Vector(values, error, f"grad {name}", GRADIENT, self.instance.derived("L0") * _SAFE, laws)

    def hessian(self, w: Any) -> Matrix:
        values, error, name, laws = self._derivative(2, w)
        return Matrix(values, error, f"Hess {name}", CURVATURE, self.instance.derived("L1") * _SAFE, laws)

    def _solve(self, center: Any = 0.0, reach: float = math.inf) -> Minima:
        loss = self.instance.loss
        current().charge(len(self.masses) * (loss.weights.shape[1] + loss.d) * (loss.d + 8) ** 2)
        return minimize(loss, self.frequencies, center, reach)

    @cached_property
    def _solved(self) -> Minima:
        return self._solve()

    @property
    def _minima(self) -> Minima:
        trial, loss = current(), self.instance.loss
        if loss.convex and trial.wants_check("population" if self.name == "R" else "sample"):
            conic.cross_check(loss, self.frequencies, self._solved, len(self.masses) // 2)
        return self._solved

    def _points(self, points: Array, radii: Array, name: str) -> Vector:
        return point(self.instance, on_axis(self._axis, points), on_axis(self._axis, radii), name, self.laws)

    @property
    def minimum(self) -> Vector:
        """The global minimum on W. Where it may not be unique, its radius covers the domain."""
        return self._points(self._minima.points, self._minima.radii, "w*" + self.name[1:])

    def gap(self, w: Any) -> Quantity:
        """The risk at w minus the least risk."""
        best = self.risk(replace(self.minimum, radius=0.0))
        here = self.risk(w)
        error = (
            here.high - here.low + 2 * self.instance.loss.noise[0] + on_axis(self._axis, self._minima.excess)
        )
        value = here.value - best.value + np.zeros_like(error)
        return measured(
            value,
            error,
            Symbol(f"({here} - {best})", LOSS, (0.0, spread(self.instance))),
            joint(here.laws, self.laws),
        )

    def least_curvature(self, near: Vector, within: Number) -> Quantity:
        """The smallest eigenvalue of the Hessian over the part of W within a distance of a point."""
        loss, reach = self.instance.loss, as_quantity(within)
        hessian = self.hessian(near)
        rows = len(self.masses)
        centers = np.broadcast_to(near.center.reshape(-1, loss.d), (rows, loss.d))
        reaches = reach.high + np.ravel(near.radius)
        low = on_axis(self._axis, loss.least_curvature(self.frequencies, centers, reaches))
        high = hessian.spectrum[..., 0] + hessian.radius + loss.rounding * hessian.size
        name = f"inf sigma_min(Hess {self.name}) on B({near.name}, {{}})"
        symbol = Symbol(name, CURVATURE, (-hessian.size, hessian.size))
        return Quantity((low, (low + high) / 2, high), symbol, hessian.laws, (reach,))
