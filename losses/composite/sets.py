"""Closed convex sets, as the functions that are 0 inside and infinite outside."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbounds.losses.composite.base import Nonsmooth, Rough, exact_beside, fineness, sizes, spacing
from riskbounds.losses.families.rounded_maxima import RoundedMaximum, rational
from riskbounds.losses.formulas import number, vector
from riskbounds.losses.validation import finite_array, require_positive
from riskbounds.numerics.arrays import Array

# A point that cannot be told from one of the set counts as in it, if it is known to this share of the set's size.
_TIE, _PRECISE_TIE = 1e-4, 1e-9


def envelope_slope(maximum: RoundedMaximum, points: Array) -> Rough:
    if points.dtype == object:
        return Rough(maximum.derivative(1, rational(points)), 0.0)
    return Rough(maximum.derivative(1, points), maximum.noise(float(sizes(points).max()))[1])


def highest_piece(slopes: Array, drops: Array, at: Rough) -> Rough:
    """The slope of the highest affine function. Its radius covers the others that may be as high."""
    points, exact = at.center, exact_beside(at.center, slopes)
    values = points @ exact.T - exact_beside(points, drops)
    best = values.argmax(axis=1)
    apart = np.linalg.norm(slopes[best, None] - slopes, axis=-1) * (1 + 1e-12)
    rounding = 2 * spacing(points) * (sizes(points) * sizes(slopes).max() + np.abs(drops).max())
    behind = values.max(axis=1)[:, None] - values
    is_beaten = behind > apart * np.reshape(at.radius, (-1, 1)) + rounding[:, None]
    return Rough(exact[best], np.where(is_beaten.astype(bool), 0.0, apart).max(axis=1))


class Region(Nonsmooth):
    """A closed, bounded, convex set that contains its `center`."""

    noun = "a set"
    set_diameter: float

    @abstractmethod
    def project(self, points: Array) -> Rough: ...

    @abstractmethod
    def farthest(self, directions: Rough) -> Rough:
        """The point with the greatest inner product. Its radius covers all that may have it."""

    @abstractmethod
    def words(self) -> str: ...

    def _rounding(self, points: Array) -> Any:
        return spacing(points) * (sizes(points) + self._offset + self.set_diameter)

    def prox(self, points: Array, step: Any) -> Rough:
        return self.project(points)

    def value(self, at: Rough, is_inside: bool) -> Rough:
        zeros = np.zeros(len(at.center))
        if is_inside:
            return Rough(zeros, zeros)
        nearest = self.project(at.center)
        doubt = at.radius + nearest.radius + self._rounding(at.center)
        tie = (_TIE if fineness(at.center) == 1 else _PRECISE_TIE) * (self.set_diameter + self.scale)
        is_outside = (sizes(at.center - nearest.center) > doubt).astype(bool)
        return Rough(
            np.where(is_outside, math.inf, 0.0), np.where(is_outside | (doubt <= tie), 0.0, math.inf)
        )

    def subgradient(self, at: Rough) -> Rough:
        """0, which is a normal at every point of the set. Outside there is none."""
        return Rough(0 * at.center, np.add(*self.value(at, is_inside=False)))

    def describe(self) -> str:
        return f"the set is {self.words()}"


@dataclass(eq=False)
class Ball(Region):
    """The points within `radius` of `center`, as in `Ball([0, 0], 1)`. Other points are drawn within `scale` of 0."""

    center: Array
    radius: float
    scale: float = 1.0

    def __post_init__(self) -> None:
        self._place(self.center)
        require_positive(self.radius, "a ball's radius")
        self.set_diameter = 2.0 * self.radius

    def project(self, points: Array) -> Rough:
        center, radius = exact_beside(points, self.center), exact_beside(points, self.radius)
        squares = ((steps := points - center) * steps).sum(axis=1, keepdims=True)
        is_inside = (squares <= radius * radius).astype(bool)
        on_sphere = center + steps * (radius / np.where(is_inside, 1, squares) ** 0.5)
        return Rough(np.where(is_inside, points, on_sphere), self._rounding(points))

    def has_subgradient(self, point: Array, subgradient: Array) -> bool:
        step = point - rational(self.center)
        room, along = rational(self.radius) ** 2 - step @ step, step @ subgradient
        is_normal = room == 0 and along > 0 and along**2 == (step @ step) * (subgradient @ subgradient)
        return bool(is_normal or (room >= 0 and not subgradient.any()))

    def farthest(self, directions: Rough) -> Rough:
        lengths = sizes(directions.center)
        is_flat = ~(lengths > directions.radius).astype(bool)
        lengths = np.where(is_flat, 1, lengths)
        points = self.center + self.radius * np.where(
            is_flat[:, None], 0, directions.center / lengths[:, None]
        )
        turn = np.where(is_flat, 1.0, directions.radius / lengths)
        return Rough(points, self.set_diameter * turn + self._rounding(points))

    def words(self) -> str:
        return f"the ball of radius {number(self.radius)} around {vector(self.center)}"


@dataclass(eq=False)
class Box(Region):
    """The points within `half_widths[i]` of `center` in each coordinate i, as in `Box([0, 0], [1, 2])`.

    Other points are drawn within `scale` of 0.
    """

    center: Array
    half_widths: Array
    scale: float = 1.0

    def __post_init__(self) -> None:
        self._place(self.center)
        self.half_widths = finite_array(self.half_widths, "half_widths", (self.d,))
        require_positive(self.half_widths.min(), "each half-width")
        self.set_diameter = 2 * math.hypot(*self.half_widths)

    def project(self, points: Array) -> Rough:
        center, half = exact_beside(points, self.center), exact_beside(points, self.half_widths)
        return Rough(np.minimum(np.maximum(points, center - half), center + half), self._rounding(points))

    def farthest(self, directions: Rough) -> Rough:
        toward = directions.center
        center, half = exact_beside(toward, self.center), exact_beside(toward, self.half_widths)
        is_open = ~(np.abs(toward) > np.reshape(directions.radius, (-1, 1))).astype(bool)
        points = center + np.where((toward < 0).astype(bool), -half, half)
        return Rough(points, 2 * is_open @ self.half_widths + self._rounding(0 * toward))

    def words(self) -> str:
        sides = zip(self.center - self.half_widths, self.center + self.half_widths, strict=True)
        return " x ".join(f"[{number(low)}, {number(high)}]" for low, high in sides)


@dataclass(eq=False)
class Polytope(Region):
    """The convex hull of the rows of `vertices`. Other points are drawn within `scale` of 0.

    Polytope([[1, 0, 0], [0, 1, 0], [0, 0, 1]])  # the probability simplex
    """

    vertices: Array
    scale: float = 1.0

    def __post_init__(self) -> None:
        self.vertices = finite_array(self.vertices, "vertices", (None, None))
        self._place(self.vertices[0])
        self.terms = 4 * len(self.vertices)
        self.set_diameter = max(float(sizes(self.vertices - one).max()) for one in self.vertices)
        self._support = RoundedMaximum(self.vertices, np.zeros(len(self.vertices)), 1.0, 0.0)

    def project(self, points: Array) -> Rough:
        nearest = envelope_slope(self._support, points)
        return Rough(nearest.center, nearest.radius + self._rounding(points))

    def farthest(self, directions: Rough) -> Rough:
        return highest_piece(self.vertices, self._support.drops, directions)

    def words(self) -> str:
        return f"the convex hull of {', '.join(dict.fromkeys(map(vector, self.vertices)))}"
