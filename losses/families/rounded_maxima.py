"""A maximum of affine functions with rounded corners, in float64 or in rationals, with its rounding errors."""

import math
from collections.abc import Callable
from typing import Any

import gmpy2
import numpy as np

from riskbounds.losses.families.envelopes import envelope_rows
from riskbounds.losses.formulas import weighted_sum
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.support.errors import SolverFailure

rational = np.frompyfunc(gmpy2.mpq, 1, 1)
_rounded = np.frompyfunc(gmpy2.mpfr, 1, 1)


def at_rows(derivative: Callable[[int, Array], Array], order: int, points: Array) -> Array:
    """From a function of a matrix of points. High-precision points reach it as rationals."""
    d, exact = points.shape[-1], points.dtype == object
    rows = points.reshape(-1, d)
    if exact and not all(map(gmpy2.is_finite, rows.flat)):
        raise FloatingPointError("a run diverged")
    result = _rounded(derivative(order, rational(rows))) if exact else derivative(order, rows)
    return result.reshape(points.shape[:-1] + (d,) * order)


class RoundedMaximum:
    """min_u [m(u) + stiffness |u - v|^2 / 2] + curvature |v|^2 / 2, where m(u) = max_i <slopes[i], u> - drops[i]."""

    def __init__(self, slopes: Array, drops: Array, stiffness: float, curvature: float) -> None:
        self.slopes, self.drops, self.stiffness, self.curvature = slopes, drops, stiffness, curvature
        self.steepest = float(np.linalg.norm(slopes, axis=1).max())
        self.spacing = (sum(slopes.shape) + 15) * EPS
        self._height = self.steepest**2 / stiffness + float(np.abs(drops).max())

    def tolerance(self, distance: Any) -> Any:
        """The rounding of a piece's value, that far from the origin."""
        return self.spacing * (self.steepest * distance + self._height)

    def noise(self, far: float) -> tuple[float, float]:
        """That far out. A duality gap bounds the value's error, and its root the gradient's."""
        gap, bowl = 8 * self.tolerance(far), self.spacing * self.curvature * far
        return (
            gap + bowl * far,
            math.sqrt(2 * self.stiffness * gap) + bowl + self.spacing * self.stiffness * far,
        )

    def _exact_envelope(self, order: int, v: Array) -> Array:
        bends = np.zeros((len(v) * (order == 2), v.shape[1], v.shape[1]), dtype=object)
        pieces = rational(self.slopes), rational(self.drops), gmpy2.mpq(self.stiffness)
        values, gradients, gaps = envelope_rows(v, *pieces, np.zeros(len(v)), bends)
        if gaps.any():
            raise SolverFailure("the envelope of a maximum was not found")
        return (values, gradients, bends)[order]

    def _envelope(self, order: int, v: Array) -> Array:
        bends = np.zeros((len(v) * (order == 2), v.shape[1], v.shape[1]))
        tolerances = self.tolerance(np.sqrt(np.vecdot(v, v)))
        values, gradients, gaps = envelope_rows(v, self.slopes, self.drops, self.stiffness, tolerances, bends)
        result = (values, gradients, bends)[order]
        if (unsolved := gaps > 2 * tolerances).any():
            result[unsolved] = self._exact_envelope(order, rational(v[unsolved]))
        return result

    def derivative(self, order: int, v: Array) -> Array:
        """At each row of floats, or of rationals."""
        v, exact = np.ascontiguousarray(v), v.dtype == object
        result = self._exact_envelope(order, v) if exact else self._envelope(order, v)
        curvature = gmpy2.mpq(self.curvature) if exact else self.curvature
        if order == 0:
            return result + curvature * (v * v).sum(axis=1) / 2
        return result + curvature * (v if order == 1 else np.eye(v.shape[1], dtype=int))

    def flat_pieces(self, v: Array, reach: Array) -> tuple[Array, Array]:
        """For each row, the slope of a piece, and whether the envelope surely has that slope within `reach`."""
        best = (
            v @ self.slopes.T - self.drops - np.vecdot(self.slopes, self.slopes) / (2 * self.stiffness)
        ).argmax(1)
        scores = (v - self.slopes[best] / self.stiffness) @ self.slopes.T - self.drops
        doubt = 2 * self.steepest * reach + 8 * self.tolerance(np.linalg.norm(v, axis=1))
        rivals = scores >= (scores[np.arange(len(v)), best] - doubt)[:, None]
        return self.slopes[best], rivals.sum(axis=1) == 1

    def piece_formulas(self) -> list[str]:
        d = self.slopes.shape[1]
        names = ["u"] if d == 1 else [f"u{i + 1}" for i in range(d)]
        return [
            weighted_sum([*zip(slope, names, strict=True), (-drop, "")])
            for slope, drop in zip(self.slopes, self.drops, strict=True)
        ]
