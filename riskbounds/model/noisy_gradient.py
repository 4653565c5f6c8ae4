"""A stochastic gradient as a claim sees it."""

import math
from typing import Any

import numpy as np

from riskbounds.losses import GradientNoise
from riskbounds.losses.instance import CONSTANT_ROUNDING
from riskbounds.model.drawing import draw
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.quantities.elementary import maximum, minimum
from riskbounds.quantities.laws import ATOMS, STEPS, Law, along, on_axis
from riskbounds.quantities.nodes import ALONG_Z, GRADIENT, PURE, Symbol
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Quantity, constant
from riskbounds.quantities.tensors import Vector, norm
from riskbounds.support.errors import InvalidInput


class NoisyGradient:
    """Called at a point x, it gives the gradient of its problem there plus fresh noise of mean zero.

    The variance of the noise is at most `sigma`^2 + (`rho` - 1) |gradient|^2.
    """

    def __init__(self, problem: Any, noise: GradientNoise) -> None:
        self._problem, self._noise = problem, noise
        self.sigma = constant(noise.sigma, "sigma", GRADIENT, CONSTANT_ROUNDING)
        self.rho = constant(noise.rho, "rho", PURE, CONSTANT_ROUNDING * (noise.rho > 1))
        self._terms = [
            (kind, _term(number, chance, kind, row))
            for number, (chance, kind, row) in enumerate(
                zip(noise.chances, noise.kinds, noise.vectors, strict=True), 1
            )
        ]

    def _scaled(self, kind: str, noise: Any, gradient: Vector) -> Vector:
        if kind == "along":
            return noise * gradient
        if kind == "across":
            return norm(gradient) * noise
        if kind == "gated":
            level, slope = self._noise.gate
            opening = constant(level, "a", PURE) + constant(slope, "b", (-1, 1)) * gradient.coordinate(0)
            return minimum(maximum(opening, 0), 1) * noise
        return noise

    def __call__(self, x: Any) -> Vector:
        result = gradient = self._problem.gradient(x)
        if gradient.has_axis(STEPS) or gradient.has_axis(ATOMS):
            raise InvalidInput(f"a noisy gradient is taken at one point, and {x} has several; loop over them")
        noises = [draw(term) for _, term in self._terms]
        for (kind, _), noise in zip(self._terms, noises, strict=True):
            result = result + self._scaled(kind, noise, gradient)
        # So that `E(..., over=)` can take it for its draws.
        result.detail = noises
        return result


def _term(number: int, chance: float, kind: str, row: Array) -> Any:
    """(c - p) v, for both sides of the coin c."""
    sides, law = (
        on_axis(ATOMS, np.arange(2.0)),
        Law(on_axis(ATOMS, np.array([1 - chance, chance])), rounding=EPS),
    )
    heads = Quantity(
        (sides,) * 3, Symbol("c", PURE, (0.0, 1.0)), along(ATOMS, law), op=Op.ARGUMENT, axes=ALONG_Z
    )
    size, units = math.hypot(*row) * (1 + CONSTANT_ROUNDING), PURE if kind == "across" else GRADIENT
    v = (
        constant(row[0], "v", PURE)
        if kind == "along"
        else Vector(row.reshape(1, 1, 1, 1, -1), 0.0, "v", units, size)
    )
    return ((heads - constant(chance, "p", PURE)) * v).named(f"noise{number if number > 1 else ''}")
