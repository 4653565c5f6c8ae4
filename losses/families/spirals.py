"""Bowls with a spiral valley. They have one stationary point, though a gradient step may lead away from it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import gmpy2
import numpy as np

from riskbounds.losses.base import Constants, Minima
from riskbounds.losses.domains import Domain
from riskbounds.losses.families.derived import SingleFunction
from riskbounds.losses.formulas import number, vector, weighted_sum
from riskbounds.losses.validation import finite_array, require_positive
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.numerics.precision import precise
from riskbounds.support.errors import InvalidInput

_ARMS = 2
_GRID = np.linspace(0, 2 * math.pi, 2049)
# How far a wave of the first or second order can stray between two of those angles, as a share of its size.
_BETWEEN = 4 * _GRID[1] ** 2 / 8 * 1.01
_IN_FLOATS = np.arctan2, np.log, np.cos, np.sin
_PRECISELY = (
    np.frompyfunc(gmpy2.atan2, 2, 1),
    *(np.frompyfunc(one, 1, 1) for one in (gmpy2.log, gmpy2.cos, gmpy2.sin)),
)


@dataclass(eq=False)
class Spiral(SingleFunction):
    """A function on R^d, for d of at least 2, that is lowest at `center`, where its value is `lowest`.

    Let v = w - center, and let r and a be the length and the angle of its first two coordinates. Then

        f(w) = curvature (|v|^2 + depth r^2 cos(2 a + twist log r)) / 2 + lowest.

    `depth` is from 0 to below 1. `domain` comes from `whole_space`, and `masses` is [1].

        Spiral(whole_space(2), [1], [0, 0], 0.5, 8.0)
    """

    _fixed_function = True

    domain: Domain
    masses: Array
    center: Array
    depth: float
    twist: float
    curvature: float = 1.0
    lowest: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.center = finite_array(self.center, "center", (self.d,))
        numbers = finite_array(
            [self.depth, self.twist, self.curvature, self.lowest], "a Spiral's numbers", (4,)
        )
        self.depth, self.twist, self.curvature, self.lowest = numbers.tolist()
        require_positive(self.curvature, "curvature")
        if self.d < 2 or not 0 <= self.depth < 1:
            raise InvalidInput("a Spiral needs two dimensions or more, and a depth from 0 to below 1")
        # The logarithm in the angle is at most about 700.
        self.terms, self.rounding = 16, (1024 * abs(self.twist) + self.d + 64) * EPS

    def _polar(self, order: int, cosine: Any, sine: Any) -> tuple[Any, ...]:
        """Outwards and around, at the radius 1 and the curvature 1: the gradient, or the Hessian's three entries."""
        wave, slope = self.depth * cosine, -self.depth * sine
        outwards = 1 + wave + self.twist * slope / 2
        if order == 1:
            return outwards, _ARMS * slope / 2
        mixed = slope - self.twist * wave
        return outwards + self.twist * (slope + mixed) / 2, _ARMS * mixed / 2, outwards - _ARMS**2 * wave / 2

    @cached_property
    def constants(self) -> Constants:
        first, mixed, second = self._polar(2, np.cos(_GRID), np.sin(_GRID))
        middle, spread = (first + second) / 2, np.hypot((first - second) / 2, mixed)
        most = float(np.max(np.abs(middle) + spread)) * (1 + _BETWEEN)
        return Constants(
            L1=self.curvature * most, mu=self.curvature * (float(np.min(middle - spread)) - _BETWEEN * most)
        )

    @cached_property
    def polyak_lojasiewicz(self) -> float:
        outwards, around = self._polar(1, cosine := np.cos(_GRID), np.sin(_GRID))
        squares = outwards**2 + around**2
        ratios = (squares - 2 * _BETWEEN * squares.max()) / (1 + self.depth * cosine)
        return self.curvature * max(float(ratios.min()), 0.0)

    @cached_property
    def noise(self) -> tuple[float, ...]:
        far = self.domain.radius + float(np.linalg.norm(self.center))
        slope = self.constants.L1 * far
        return self.rounding * (slope * far + abs(self.lowest)), self.rounding * slope, math.inf

    def _at(self, order: int, points: Array) -> Array:
        is_precise = points.dtype == object
        arctan2, log, cos, sin = _PRECISELY if is_precise else _IN_FLOATS
        v = points - (precise(self.center) if is_precise else self.center)
        x, y = v[..., :1], v[..., 1:2]
        square = x * x + y * y
        angle = arctan2(y, x)
        phase = _ARMS * angle + self.twist * log(square + (square == 0)) / 2
        if order == 0:
            return (
                self.curvature * ((v * v).sum(axis=-1) + self.depth * (square * cos(phase))[..., 0]) / 2
                + self.lowest
            )
        parts = self._polar(order, cos(phase), sin(phase))
        if order == 1:
            outwards, around = parts
            return self.curvature * np.concatenate(
                [outwards * x - around * y, outwards * y + around * x, v[..., 2:]], -1
            )
        turn = np.stack(
            [np.concatenate(row, -1) for row in ((cos(angle), -sin(angle)), (sin(angle), cos(angle)))], -2
        )
        hessian = np.eye(self.d) + 0 * v[..., None]
        hessian[..., :2, :2] = (
            turn @ np.stack([np.concatenate(row, -1) for row in (parts[:2], parts[1:])], -2) @ turn.mT
        )
        return self.curvature * hessian

    def known_minima(self, frequencies: Array) -> Minima:
        zeros = np.zeros(len(frequencies))
        return Minima(zeros[:, None] + self.center, zeros, zeros)

    def describe(self) -> str:
        bowl = f"(|v|^2 + {number(self.depth)} r^2 cos(2 a + {number(self.twist)} log r))/2"
        return (
            f"f(w) = {weighted_sum([(self.curvature, bowl), (self.lowest, '')])}\n"
            f"v = w - {vector(self.center)}; r and a are the length and the angle of (v1, v2)"
        )
