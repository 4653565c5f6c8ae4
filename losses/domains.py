"""The convex compact sets W. All are centred at the origin; a loss's offsets place it anywhere on them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from riskbounds.losses.projections import project_rows
from riskbounds.losses.validation import finite_array, require_positive
from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import InvalidInput

Shape = Literal["l2 ball", "l1 ball", "box"]
SHAPES: tuple[Shape, ...] = ("l2 ball", "l1 ball", "box")
MAX_DIMENSION = 256


@dataclass(eq=False)
class Domain:
    """A set W, centred at the origin. `l2_ball`, `l1_ball`, `box` and `whole_space` make one.

    `shape` is "l2 ball", "l1 ball" or "box", and `extent` is its half-width along each axis. Unless it is `bounded`,
    W is all of R^d. The shape then says only where points are drawn, and `radius`, `diameter`, `support` and `gauge`
    describe that part.
    """

    shape: Shape
    extent: Array
    bounded: bool = True

    def __post_init__(self) -> None:
        if self.shape not in SHAPES:
            raise InvalidInput(f"the domain's shape must be one of {SHAPES}, not {self.shape!r}")
        self.extent = finite_array(self.extent, "the domain's extent", (None,))
        widths = self.extent.tolist()
        require_positive(min(widths), "the domain's extent")
        if self.shape != "box" and min(widths) != max(widths):
            raise InvalidInput(f"a ball has one radius, not {widths}")
        if len(widths) > MAX_DIMENSION:
            raise InvalidInput(f"d must be at most {MAX_DIMENSION}, not {len(widths)}")
        self.d = len(widths)
        self.code = SHAPES.index(self.shape)
        self.radius: float = math.hypot(*widths) if self.shape == "box" else widths[0]
        self.diameter = 2 * self.radius
        self.limits = self.extent if self.bounded else self.extent * math.inf
        """The extent that projections keep to."""

    @cached_property
    def l1_diameter(self) -> float:
        return 2 * float(self.support(np.ones(self.d))) if self.bounded else math.inf

    def support(self, directions: Array) -> Array:
        """The greatest <direction, w> on the domain, along the last axis."""
        if self.shape == "box":
            return np.abs(directions) @ self.extent
        if self.shape == "l1 ball":
            return self.radius * np.abs(directions).max(axis=-1)
        return self.radius * np.sqrt((directions * directions).sum(axis=-1))

    def gauge(self, points: Array) -> Array:
        """The factor by which the domain must grow to reach each point: 1 on the boundary."""
        relative = np.abs(points) / self.extent
        if self.shape == "box":
            return relative.max(axis=-1)
        return relative.sum(axis=-1) if self.shape == "l1 ball" else np.sqrt((relative**2).sum(axis=-1))

    def depth(self, points: Array) -> Array:
        """The distance to the boundary from inside. Negative outside, and infinite on R^d."""
        if not self.bounded:
            return np.full(np.shape(points)[:-1], math.inf)
        if self.shape == "box":
            return (self.extent - np.abs(points)).min(axis=-1)
        inradius = self.radius / math.sqrt(self.d) if self.shape == "l1 ball" else self.radius
        return inradius * (1 - self.gauge(points))

    def project(self, points: Array) -> Array:
        """The nearest point of W to each point, along the last axis."""
        nearest = np.array(points, dtype=np.result_type(points, np.float64), order="C")
        project_rows(nearest.reshape(-1, self.d), self.code, self.limits)
        return nearest

    def __str__(self) -> str:
        if not self.bounded:
            return f"R^{self.d}"
        if self.shape == "box" or self.d == 1:
            return " x ".join(f"[{-half:g}, {half:g}]" for half in self.extent)
        return f"the {self.shape} of radius {self.radius:g} in R^{self.d}"


def _ball(shape: Shape, d: int, radius: float) -> Domain:
    if d not in range(1, MAX_DIMENSION + 1):
        raise InvalidInput(f"d must be a whole number from 1 to {MAX_DIMENSION}, not {d}")
    return Domain(shape, np.full(int(d), radius))


def l2_ball(d: int, radius: float = 1.0) -> Domain:
    """The points of R^d whose Euclidean length is at most `radius`."""
    return _ball("l2 ball", d, radius)


def l1_ball(d: int, radius: float = 1.0) -> Domain:
    """The points w of R^d with |w_1| + ... + |w_d| <= `radius`."""
    return _ball("l1 ball", d, radius)


def whole_space(d: int, scale: float = 1.0) -> Domain:
    """All of R^d. Points are drawn within `scale` of the origin, but runs and minima may lie anywhere."""
    return Domain("l2 ball", l2_ball(d, scale).extent, bounded=False)


def box(half_widths: Any) -> Domain:
    """The points with |w_i| <= half_widths[i]. So `box([1, 2])` is [-1, 1] x [-2, 2]."""
    return Domain("box", half_widths)
