"""Points, gradients and Hessians, each known up to a ball around an estimate."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from riskbounds.losses.arithmetic import EPS, Array
from riskbounds.quantities.laws import ATOMS, CERTAIN, STEPS, Laws, joint
from riskbounds.quantities.quantity import PURE, Number, Quantity, Symbol, Units, as_quantity, measured


@dataclass(eq=False)
class _Tensor:
    center: Array
    """The four axes of a quantity, then the coordinates."""
    radius: Any
    name: str
    units: Units
    size: float
    """A bound on the norm for every outcome."""
    laws: Laws = CERTAIN

    def __sub__(self, other: Self) -> Self:
        radius = self.radius + other.radius + EPS * (self.size + other.size)
        name, laws = f"{self.name} - {other.name}", joint(self.laws, other.laws)
        return type(self)(self.center - other.center, radius, name, self.units, self.size + other.size, laws)

    def _scalar(self, name: str, value: Array, floor: float, rounding: Any) -> Quantity:
        symbol = Symbol(name, self.units, (floor, self.size))
        return measured(value, self.radius + (self.center.shape[-1] + 2) * EPS * rounding, symbol, self.laws)


class Vector(_Tensor):
    def __getitem__(self, steps: slice | int) -> "Vector":
        """Some steps of a trajectory."""
        chosen = steps if isinstance(steps, slice) else slice(steps, steps + 1 or None)
        index = (slice(None),) * STEPS + (chosen,)
        radius = np.broadcast_to(self.radius, self.center.shape[:-1])[index]
        return replace(self, center=self.center[index], radius=radius)

    def named(self, name: str) -> "Vector":
        return Vector(self.center, self.radius, name, self.units, self.size, self.laws)

    @property
    def length(self) -> Array:
        return np.sqrt(np.vecdot(self.center, self.center))


class Matrix(_Tensor):
    """A symmetric matrix. Its radius and size are in the spectral norm."""

    @property
    def spectrum(self) -> Array:
        return self.center[..., 0] if self.center.shape[-1] == 1 else np.linalg.eigvalsh(self.center)


def norm(tensor: Vector | Matrix) -> Quantity:
    """The Euclidean norm of a vector, or the spectral norm of a matrix."""
    value = tensor.length if isinstance(tensor, Vector) else np.abs(tensor.spectrum).max(axis=-1)
    return tensor._scalar(f"|{tensor.name}|", value, 0.0, value)


def sigma_min(matrix: Matrix) -> Quantity:
    """The smallest eigenvalue."""
    return matrix._scalar(f"sigma_min({matrix.name})", matrix.spectrum[..., 0], -matrix.size, matrix.size)


def dot(one: Vector, other: Vector) -> Quantity:
    first, second = one.length, other.length
    error = first * other.radius + one.radius * (second + other.radius)
    error = error + (one.center.shape[-1] + 2) * EPS * first * second
    units, size = (one.units[0] + other.units[0], one.units[1] + other.units[1]), one.size * other.size
    symbol = Symbol(f"<{one.name}, {other.name}>", units, (-size, size))
    return measured(np.vecdot(one.center, other.center), error, symbol, joint(one.laws, other.laws))


def log_mean_cosh(factor: Number, matrix: Matrix) -> Quantity:
    """The log of the largest eigenvalue of E_z cosh(factor * matrix): a sub-Gaussian matrix's cumulant."""
    law, scale = matrix.laws[ATOMS], as_quantity(factor)
    c = abs(float(scale))
    spectra, bases = np.linalg.eigh(matrix.center)
    excess = (bases * (2 * np.sinh(c * spectra / 2) ** 2)[..., None, :]) @ bases.mT
    chances = 1.0 if law is None or law.weights is None else law.weights[..., None, None]
    value = np.log1p(np.linalg.eigvalsh((excess * chances).sum(axis=ATOMS, keepdims=True))[..., -1])
    # A change of r in the matrix moves cosh by at most sinh(c size) c r, and the mean is at least I.
    top = c * matrix.size
    error = math.sinh(min(top, 700)) * (
        c * float(np.max(matrix.radius)) + 64 * matrix.center.shape[-1] * EPS * top
    )
    name = f"log sigma_max(E_z cosh({scale} * {matrix.name}))"
    laws = (*matrix.laws[:ATOMS], None)
    return measured(value, error, Symbol(name, PURE, (0.0, top), (0.0, math.inf)), laws)
