"""Smoothed maxima of affine functions, which come as near as one likes to any convex function with a minimum."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from riskbounds.losses.base import Constants, Minima
from riskbounds.losses.domains import Domain
from riskbounds.losses.families.derived import SingleFunction
from riskbounds.losses.families.rounded_maxima import RoundedMaximum, at_rows, rational
from riskbounds.losses.formulas import number, weighted_sum
from riskbounds.losses.validation import finite_array, require_positive
from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import InvalidInput


@dataclass(eq=False)
class MaxAffine(SingleFunction):
    """A convex function on R^d that is lowest at `center`, where its value is `lowest`.

    With v = w - center, let m(v) be the largest of 0 and all <slopes[i], v> - drops[i]. No drop is negative. Then

        f(w) = min_u [m(u) + stiffness |u - v|^2 / 2] + curvature |v|^2 / 2 + lowest.

    The first term is m with its corners rounded, so L1 = stiffness + curvature and mu = curvature. `domain` comes from
    `whole_space`, and `masses` is [1], as there is no data.

        MaxAffine(whole_space(1), [1], [[1], [-1]], [0, 0], 1.0, [0])  # Huber's function
    """

    _fixed_function = True

    domain: Domain
    masses: Array
    slopes: Array
    drops: Array
    stiffness: float
    center: Array
    curvature: float = 0.0
    lowest: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.slopes = finite_array(self.slopes, "slopes", (None, self.d))
        self.drops = finite_array(self.drops, "drops", (len(self.slopes),))
        self.center = finite_array(self.center, "center", (self.d,))
        numbers = finite_array([self.stiffness, self.curvature, self.lowest], "a MaxAffine's numbers", (3,))
        self.stiffness, self.curvature, self.lowest = numbers.tolist()
        require_positive(self.stiffness, "stiffness")
        if min(self.drops.min(), self.curvature) < 0:
            raise InvalidInput("drops and curvature must not be negative")
        self.terms = 4 * (len(self.drops) + 1)
        pieces = np.vstack([np.zeros(self.d), self.slopes]), np.append(0.0, self.drops)
        self._maximum = RoundedMaximum(*pieces, self.stiffness, self.curvature)
        self._steepest, self._spacing = self._maximum.steepest, self._maximum.spacing
        require_positive(self._steepest, "the largest slope")
        self._far = self.domain.radius + float(np.linalg.norm(self.center))
        self.rounding = self.noise[1] / (self._steepest + self.curvature * self._far)

    @cached_property
    def constants(self) -> Constants:
        L0 = math.inf if self.curvature else self._steepest
        return Constants(L0=L0, L1=self.stiffness + self.curvature, mu=self.curvature)

    @cached_property
    def noise(self) -> tuple[float, ...]:
        """For the drawing ball."""
        value, gradient = self._maximum.noise(self._far)
        return value + self._spacing * abs(self.lowest), gradient, math.inf

    def _at_rows(self, order: int, rows: Array) -> Array:
        numbers = self.center, self.lowest
        center, lowest = map(rational, numbers) if rows.dtype == object else numbers
        result = self._maximum.derivative(order, rows - center)
        return result if order else result + lowest

    def _at(self, order: int, points: Array) -> Array:
        return at_rows(self._at_rows, order, points)

    def known_minima(self, frequencies: Array) -> Minima:
        """The center. No other point is as low if there is curvature, or if pieces rise from it along each axis."""
        rising = self.slopes[(self.drops == 0) & (np.count_nonzero(self.slopes, axis=1) == 1)]
        unique = self.curvature > 0 or ((rising > 0).any(axis=0) & (rising < 0).any(axis=0)).all()
        zeros = np.zeros(len(frequencies))
        return Minima(zeros[:, None] + self.center, zeros + (0.0 if unique else math.inf), zeros)

    def penalized_minima(self, rows: int, l2: float) -> Minima:
        """Of f + l2 |w|^2 / 2, which is a gradient step on a softer envelope from the bottom of the two parabolas."""
        bend = self.curvature + l2
        softer = replace(self, stiffness=1 / (1 / self.stiffness + 1 / bend), curvature=0.0)
        bottom = self.center * (self.curvature / bend)
        point = bottom - softer._at(1, bottom) / bend
        radius = 2 * softer.noise[1] / bend + self._spacing * (self._far + float(np.linalg.norm(point)))
        zeros = np.zeros(rows)
        return Minima(zeros[:, None] + point, zeros + radius, zeros + (self.stiffness + bend) * radius**2)

    def describe(self) -> str:
        pieces = self._maximum.piece_formulas()[1:]
        envelope = f"min_u [m(u) + {weighted_sum([(self.stiffness, '|u - v|^2/2')])}]"
        return (
            f"f(w) = {weighted_sum([(1, envelope), (self.curvature, '|v|^2/2'), (self.lowest, '')])}\n"
            f"v = w - ({', '.join(map(number, self.center))}); m(u) = max(0, {', '.join(pieces)})"
        )
