"""Smoothed maxima of affine functions, which come as near as one likes to any convex function with a minimum."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import gmpy2
import numpy as np

from riskbounds.losses.base import Constants, Loss, Minima
from riskbounds.losses.domains import Domain
from riskbounds.losses.families.envelopes import envelope_rows
from riskbounds.losses.formulas import number, weighted_sum
from riskbounds.losses.validation import finite_array, require_positive
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.support.errors import InvalidInput, SolverFailure

_rational = np.frompyfunc(gmpy2.mpq, 1, 1)
_rounded = np.frompyfunc(gmpy2.mpfr, 1, 1)


def require_one_function(loss: Loss, name: str) -> None:
    if loss.domain.bounded or loss.atoms != 1:
        raise InvalidInput(f"{name} is one function on R^d: give it whole_space(d) and the masses [1]")


@dataclass(eq=False)
class MaxAffine(Loss):
    """A convex function on R^d that is lowest at `center`, where its value is `lowest`.

    With v = w - center, let m(v) be the largest of 0 and all <slopes[i], v> - drops[i]. No drop is negative. Then

        f(w) = min_u [m(u) + stiffness |u - v|^2 / 2] + curvature |v|^2 / 2 + lowest.

    The first term is m with its corners rounded, so L1 = stiffness + curvature and mu = curvature. `domain` comes from
    `whole_space`, and `masses` is [1], as there is no data.

        MaxAffine(whole_space(1), [1], [[1], [-1]], [0, 0], 1.0, [0])  # Huber's function
    """

    _allows_whole_space = _fixed_function = has_high_precision = True

    domain: Domain
    masses: Array
    slopes: Array
    drops: Array
    stiffness: float
    center: Array
    curvature: float = 0.0
    lowest: float = 0.0

    measured_rounding = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_one_function(self, "a MaxAffine")
        self.slopes = finite_array(self.slopes, "slopes", (None, self.d))
        self.drops = finite_array(self.drops, "drops", (len(self.slopes),))
        self.center = finite_array(self.center, "center", (self.d,))
        numbers = finite_array([self.stiffness, self.curvature, self.lowest], "a MaxAffine's numbers", (3,))
        self.stiffness, self.curvature, self.lowest = numbers.tolist()
        require_positive(self.stiffness, "stiffness")
        if min(self.drops.min(), self.curvature) < 0:
            raise InvalidInput("drops and curvature must not be negative")
        self.terms = 4 * (len(self.drops) + 1)
        self._pieces = np.vstack([np.zeros(self.d), self.slopes]), np.append(0.0, self.drops)
        self._steepest = float(np.linalg.norm(self.slopes, axis=1).max())
        require_positive(self._steepest, "the largest slope")
        self._spacing = (len(self.drops) + self.d + 16) * EPS
        self._height = self._steepest**2 / self.stiffness + float(self.drops.max())
        self._far = self.domain.radius + float(np.linalg.norm(self.center))
        self.rounding = self.noise[1] / (self._steepest + self.curvature * self._far)

    @cached_property
    def constants(self) -> Constants:
        L0 = math.inf if self.curvature else self._steepest
        return Constants(L0=L0, L1=self.stiffness + self.curvature, mu=self.curvature)

    @property
    def global_constants(self) -> Constants:
        return self.constants

    def provenance(self, name: str) -> str:
        return "derived"

    def audit(self, points: Array) -> None:
        """Nothing is declared, so nothing can be false."""

    def _tolerance(self, distance: Any) -> Any:
        """The rounding of a piece's value, that far from the center."""
        return self._spacing * (self._steepest * distance + self._height)

    @cached_property
    def noise(self) -> tuple[float, ...]:
        """For the drawing ball. A duality gap bounds the value's error, and its root the gradient's."""
        gap, bowl = 8 * self._tolerance(self._far), self._spacing * self.curvature * self._far
        return (
            gap + bowl * self._far + self._spacing * abs(self.lowest),
            math.sqrt(2 * self.stiffness * gap) + bowl + self._spacing * self.stiffness * self._far,
            math.inf,
        )

    def _exact_envelope(self, order: int, v: Array) -> Array:
        bends = np.zeros((len(v) * (order == 2), self.d, self.d), dtype=object)
        (slopes, drops), stiffness = map(_rational, self._pieces), gmpy2.mpq(self.stiffness)
        values, gradients, gaps = envelope_rows(v, slopes, drops, stiffness, np.zeros(len(v)), bends)
        if gaps.any():
            raise SolverFailure("the envelope of a maximum was not found")
        return (values, gradients, bends)[order]

    def _envelope(self, order: int, v: Array) -> Array:
        bends = np.zeros((len(v) * (order == 2), self.d, self.d))
        tolerances = self._tolerance(np.sqrt(np.vecdot(v, v)))
        values, gradients, gaps = envelope_rows(v, *self._pieces, self.stiffness, tolerances, bends)
        result = (values, gradients, bends)[order]
        if (unsolved := gaps > 2 * tolerances).any():
            result[unsolved] = self._exact_envelope(order, _rational(v[unsolved]))
        return result

    def _at(self, order: int, points: Array) -> Array:
        rows, exact = points.reshape(-1, self.d), points.dtype == object
        if exact and not all(map(gmpy2.is_finite, rows.flat)):
            raise FloatingPointError("a run diverged")
        numbers = (rows, self.center, self.curvature, self.lowest)
        rows, center, curvature, lowest = map(_rational, numbers) if exact else numbers
        v = np.ascontiguousarray(rows - center)
        result = self._exact_envelope(order, v) if exact else self._envelope(order, v)
        if order == 0:
            result = result + curvature * (v * v).sum(axis=1) / 2 + lowest
        else:
            result = result + curvature * (v if order == 1 else np.eye(self.d, dtype=int))
        return (_rounded(result) if exact else result).reshape(points.shape[:-1] + (self.d,) * order)

    def derivative(self, order: int, frequencies: Array, points: Array) -> Array:
        return frequencies.reshape(frequencies.shape[:-1] + (1,) * order) * self._at(order, points)

    def at_atoms(self, order: int, atoms: Array, points: Array) -> Array:
        return self.derivative(order, np.ones((*np.shape(atoms), 1)), points)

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
        names = ["u"] if self.d == 1 else [f"u{i + 1}" for i in range(self.d)]
        pieces = (
            weighted_sum([*zip(slope, names, strict=True), (-drop, "")])
            for slope, drop in zip(self.slopes, self.drops, strict=True)
        )
        envelope = f"min_u [m(u) + {weighted_sum([(self.stiffness, '|u - v|^2/2')])}]"
        return (
            f"f(w) = {weighted_sum([(1, envelope), (self.curvature, '|v|^2/2'), (self.lowest, '')])}\n"
            f"v = w - ({', '.join(map(number, self.center))}); m(u) = max(0, {', '.join(pieces)})"
        )
