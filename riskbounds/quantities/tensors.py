"""Points, gradients and Hessians, each known up to a ball around an estimate."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from riskbounds.numerics.arrays import EPS, Array
from riskbounds.quantities.formulas import certain_range
from riskbounds.quantities.laws import ATOMS, CERTAIN, STEPS, Laws, joint, step_index
from riskbounds.quantities.nodes import PURE, Symbol, Units
from riskbounds.quantities.quantity import Number, Quantity, as_quantity, measured, plain
from riskbounds.support.errors import InvalidInput

# The square of a smaller entry may underflow.
_UNDERFLOW = 1e-150


@dataclass(eq=False)
class _Tensor:
    center: Array
    """The four axes of a quantity, then the coordinates."""
    radius: Any
    name: str
    units: Units | None
    size: float
    """A bound on the norm for every outcome."""
    laws: Laws = CERTAIN

    __array_ufunc__ = None
    _is_tensor = True

    @property
    def _magnitude(self) -> Any:
        """At least the norm, for rounding errors."""
        if self.size < math.inf:
            return self.size
        return np.sqrt((self.center**2).sum(axis=tuple(range(4, self.center.ndim)))) + self._underflow

    @property
    def _underflow(self) -> Any:
        """What a computed norm may have lost."""
        return _UNDERFLOW * self.center.any(axis=tuple(range(4, self.center.ndim)))

    def _plus(self, other: Self, sign: str) -> Self:
        if type(other) is not type(self):
            raise InvalidInput(
                f"cannot combine {self.name} with {other!r}; make points with problem.point(...)"
            )
        laws = joint(self.laws, other.laws)
        center = self.center + other.center if sign == "+" else self.center - other.center
        radius = self.radius + other.radius + EPS * (self._magnitude + other._magnitude)
        name = f"{self.name} {sign} {other._factor if sign == '-' else other.name}"
        return type(self)(center, radius, name, self.units, self.size + other.size, laws)

    @property
    def _factor(self) -> str:
        outside = re.sub(r"\(.*\)", "", self.name)
        return f"({self.name})" if " - " in outside or " + " in outside else self.name

    def __add__(self, other: Self) -> Self:
        return self._plus(other, "+")

    def __sub__(self, other: Self) -> Self:
        return self._plus(other, "-")

    def __mul__(self, number: Number) -> Self:
        factor = as_quantity(number)
        most = np.maximum(np.abs(factor.low), np.abs(factor.high))
        radius = most * self.radius + (factor.high - factor.low + EPS * most) * self._magnitude
        center = self.center * np.reshape(
            factor.value, np.shape(factor.value) + (1,) * (self.center.ndim - 4)
        )
        largest = max(map(abs, certain_range(factor)))
        name = f"{factor if factor.op is None else f'({factor})'} * {self._factor}"
        return type(self)(
            center, radius, name, None, largest and largest * self.size, joint(self.laws, factor.laws)
        )

    __rmul__ = __mul__

    def __truediv__(self, number: Number) -> Self:
        return self * (1 / as_quantity(number))

    def __neg__(self) -> Self:
        return replace(self, center=-self.center, name=f"-{self._factor}")

    def _scalar(self, name: str, value: Array, floor: float, rounding: Any) -> Quantity:
        symbol = Symbol(name, self.units, (floor, self.size))
        return measured(value, self.radius + (self.center.shape[-1] + 2) * EPS * rounding, symbol, self.laws)


class Vector(_Tensor):
    def __getitem__(self, steps: slice | int) -> Vector:
        """Some steps of a trajectory."""
        index, label = step_index(steps, self.center.shape[STEPS], self.name)
        radius = np.broadcast_to(self.radius, self.center.shape[:-1])[index]
        return replace(self, center=self.center[index], radius=radius, name=self._factor + label)

    def coordinate(self, i: int) -> Quantity:
        return self._scalar(f"{self._factor}[{i}]", self.center[..., i], -self.size, 0.0)

    def average(self) -> Vector:
        """The mean over the steps, such as a trajectory's averaged iterate."""
        radii = self.radius + EPS * self.center.shape[STEPS] * self._magnitude
        radius = np.broadcast_to(radii, self.center.shape[:-1]).mean(axis=STEPS, keepdims=True)
        center = self.center.mean(axis=STEPS, keepdims=True)
        return replace(self, center=center, radius=radius, name=f"mean_k({self.name})")

    def named(self, name: str) -> Vector:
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
    return tensor._scalar(f"|{tensor.name}|", value, 0.0, value + tensor._underflow / EPS)


def sigma_min(matrix: Matrix) -> Quantity:
    """The smallest eigenvalue."""
    return matrix._scalar(
        f"sigma_min({matrix.name})", matrix.spectrum[..., 0], -matrix.size, matrix._magnitude
    )


def dot(one: Vector, other: Vector) -> Quantity:
    laws = joint(one.laws, other.laws)
    first, second = one.length + one._underflow, other.length + other._underflow
    error = first * other.radius + one.radius * (second + other.radius)
    error = error + (one.center.shape[-1] + 2) * EPS * first * second
    units = one.units and other.units and (one.units[0] + other.units[0], one.units[1] + other.units[1])
    size = one.size and other.size and one.size * other.size
    symbol = Symbol(f"<{one.name}, {other.name}>", units, (-size, size))
    return measured(np.vecdot(one.center, other.center), error, symbol, laws)


def log_mean_cosh(factor: Number, matrix: Matrix) -> Quantity:
    """The log of the largest eigenvalue of E_z cosh(factor * matrix): a sub-Gaussian matrix's cumulant."""
    law, scale = matrix.laws[ATOMS], as_quantity(factor)
    c = abs(plain(scale))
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


def given_vector(coordinates: Array, name: str) -> Vector:
    """An exact vector that belongs to no domain."""
    return Vector(np.reshape(coordinates, (1, 1, 1, 1, -1)).astype(float), 0.0, name, None, math.inf)
