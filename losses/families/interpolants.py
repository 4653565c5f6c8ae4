"""A function on R^d through a table of points, gradients and values."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskbounds.losses.base import Constants, Minima, penalty
from riskbounds.losses.domains import Domain
from riskbounds.losses.families.derived import SingleFunction
from riskbounds.losses.families.max_affine import MaxAffine
from riskbounds.losses.formulas import table_text
from riskbounds.losses.validation import finite_array, require_positive
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.support.errors import InvalidInput

# A slope or curvature that changes no table, and makes the minimum unique.
_TRACE = 2.0**-32


@dataclass(eq=False)
class Interpolant(SingleFunction):
    """A function on R^d with curvatures from `mu` to `L1`, which has these `gradients` and `values` at these `points`.

    Counterexamples from the exact worst case are of this kind. Its only minimum is the first point, whose gradient
    must be 0. If no function of the class has such a table, the result is still in the class, and differs from it.

    It is the highest such function: for mu = 0, the convex hull of parabolas of curvature L1 that touch the table.
    With `lowest`, it is the lowest one, a rounded maximum of tangents, which at mu = 0 is no steeper than the table.

        Interpolant(whole_space(1), [1], [[0], [2]], [[0], [1]], [0, 1.5], mu=0, L1=1)  # Huber's, up to w = 2
    """

    _fixed_function = True

    domain: Domain
    masses: Array
    points: Array
    gradients: Array
    values: Array
    mu: float
    L1: float
    lowest: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        self.points = finite_array(self.points, "points", (None, self.d))
        self.gradients = finite_array(self.gradients, "gradients", self.points.shape)
        self.values = finite_array(self.values, "values", self.points.shape[:1])
        self.mu, self.L1 = finite_array([self.mu, self.L1], "mu and L1", (2,)).tolist()
        require_positive(self.L1, "L1")
        if not (0 if self.lowest else -self.L1) <= self.mu < self.L1 or self.gradients[0].any():
            raise InvalidInput(
                "an Interpolant needs -L1 <= mu < L1, mu >= 0 if lowest, and a first gradient of 0"
            )
        self._maximum = self._tangents() if self.lowest else self._below_parabola()
        self._far = self.domain.radius + float(np.linalg.norm(self.points[0]))
        self.terms = self._maximum.terms
        self.rounding = self._maximum.rounding if self.lowest else self.noise[1] / (2 * self.L1 * self._far)

    def _rounded_maximum(self, slopes: Array, drops: Array, **more: float) -> MaxAffine:
        return MaxAffine(self.domain, self.masses, slopes, drops, self.L1 - self.mu, self.points[0], **more)

    def _less_parabola(self, curvature: float) -> tuple[Array, Array, Array]:
        """Measured from the minimum and less a parabola: the gradients, the values, and their tangents' drops."""
        steps = self.points - self.points[0]
        slopes = self.gradients - curvature * steps
        heights = self.values - self.values[0] - curvature / 2 * np.vecdot(steps, steps)
        return slopes, heights, np.vecdot(slopes, steps) - heights

    def _rounding_of_corners(self, slopes: Array) -> Array:
        return np.vecdot(slopes, slopes) / (2 * (self.L1 - self.mu))

    def _tangents(self) -> MaxAffine:
        slopes, _, drops = self._less_parabola(self.mu)
        drops, axes = (
            np.maximum(drops - self._rounding_of_corners(slopes), 0),
            np.vstack([np.eye(self.d), -np.eye(self.d)]),
        )
        floor = _TRACE * (np.abs(slopes).max() or 1.0)
        return self._rounded_maximum(
            np.vstack([slopes, floor * axes]),
            np.append(drops, np.zeros(len(axes))),
            curvature=self.mu,
            lowest=self.values[0],
        )

    def _below_parabola(self) -> MaxAffine:
        """How far the function lies below the parabola with curvature L1 at its minimum. That is convex."""
        slopes, _, drops = self._less_parabola(self.L1)
        corners = self._rounding_of_corners(slopes)
        # With a smaller drop, the parabola of that row would reach as low as the minimum.
        least = corners * (max(-self.mu / self.L1, 0) + _TRACE)
        slopes[0, 0], drops = _TRACE * self.L1, np.maximum(-drops - corners, least)
        # The first row's piece is 0 anyway. In its place, one that shows nowhere near keeps the list from being flat.
        drops[0] = _TRACE * self.L1 * 1024 * (1 + np.abs(self.points - self.points[0]).max())
        return self._rounded_maximum(-slopes, drops)

    @cached_property
    def constants(self) -> Constants:
        return Constants(L0=self._maximum.constants.L0 if self.lowest else math.inf, L1=self.L1, mu=self.mu)

    @cached_property
    def noise(self) -> tuple[float, ...]:
        value, gradient, hessian = self._maximum.noise
        if self.lowest:
            return value, gradient, hessian
        spacing = (self.d + 16) * EPS
        bowl = spacing * self.L1 * self._far
        return value + bowl * self._far + spacing * abs(self.values[0]), gradient + bowl, hessian

    def _at(self, order: int, points: Array) -> Array:
        result = self._maximum.derivative(order, np.ones(1, dtype=int), points)
        if not self.lowest:
            result = penalty(self.L1, order, points - self.points[0]) - result + self.values[0] * (order == 0)
        return result

    def known_minima(self, frequencies: Array) -> Minima:
        zeros = np.zeros(len(frequencies))
        return Minima(zeros[:, None] + self.points[0], zeros, zeros)

    def describe(self) -> str:
        found = (self.derivative(order, self.probabilities, self.points) for order in (1, 0))
        table = table_text(self.points, *found)
        kind = "lowest" if self.lowest else "highest"
        return f"f is the {kind} function with curvatures from mu to L1 that has this table:\n{table}"
