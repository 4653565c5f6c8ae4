"""Convex losses with data that are given by tables. They come as near as one likes to any convex loss on W."""

import functools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskbounds.losses.base import Constants
from riskbounds.losses.domains import Domain
from riskbounds.losses.families.derived import DerivedLoss
from riskbounds.losses.families.rounded_maxima import RoundedMaximum, at_rows
from riskbounds.losses.formulas import MAX_SHOWN, number, table_text, weighted_sum
from riskbounds.losses.validation import finite_array
from riskbounds.numerics.arrays import Array
from riskbounds.numerics.precision import PRECISE_BITS
from riskbounds.support.errors import InvalidInput

_SAME = 1e-11


@dataclass(eq=False)
class MaxTangents(DerivedLoss):
    """A convex loss on a bounded W, with curvatures from `mu` to `L1`, that is given by a table for each atom.

    Row i says that the atom `owners[i]` has the gradient `gradients[i]` and the value `values[i]` at `points[i]`.
    Each atom is the lowest such function: the maximum of its tangents, with rounded corners. If no function of the
    class has such a table, the result is still in the class, and differs from the table.

    The Hessian of that function would jump. So each atom is averaged over a ball of 2^-256 times the radius of W,
    which changes no digit of a value or gradient, and makes L2 finite but vast. Minima are certified if mu > 0.

        MaxTangents(box([2]), [1, 1], [0, 0, 1], [[-1], [1], [0]], [[-1], [1], [1]], [0.5, 0.5, 0], mu=0, L1=1)

    That has Huber's function as its first atom, and w as its second.
    """

    _fixed_function = True

    domain: Domain
    masses: Array
    owners: Array
    points: Array
    gradients: Array
    values: Array
    mu: float
    L1: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self.points = finite_array(self.points, "points", (None, self.d))
        self.gradients = finite_array(self.gradients, "gradients", self.points.shape)
        self.values = finite_array(self.values, "values", self.points.shape[:1])
        owners = finite_array(self.owners, "owners", self.values.shape)
        if set(owners.tolist()) != set(range(self.atoms)):
            raise InvalidInput(f"owners must name each atom from 0 to {self.atoms - 1}, and nothing else")
        self.mu, self.L1 = finite_array([self.mu, self.L1], "mu and L1", (2,)).tolist()
        if not 0 <= self.mu < self.L1:
            raise InvalidInput(f"a MaxTangents needs 0 <= mu < L1, not {self.mu} and {self.L1}")
        self.owners, self.terms = owners.astype(int), 4 * len(owners)
        self.maxima = [self._maximum(self.owners == atom) for atom in range(self.atoms)]
        self.rounding = max(maximum.spacing for maximum in self.maxima)
        self.blur = self.domain.radius * 2.0**-PRECISE_BITS

    def _maximum(self, rows: Array) -> RoundedMaximum:
        points, stiffness = self.points[rows], self.L1 - self.mu
        slopes = self.gradients[rows] - self.mu * points
        drops = np.vecdot(slopes + self.mu / 2 * points, points) - self.values[rows]
        return RoundedMaximum(slopes, drops - np.vecdot(slopes, slopes) / (2 * stiffness), stiffness, self.mu)

    def _largest_slope(self, maximum: RoundedMaximum) -> float:
        bound = maximum.steepest + self.mu * self.domain.radius
        if self.d > 1 or not self.mu:
            return bound
        ends = np.outer([-1, 1], self.domain.extent)
        slopes, is_flat = maximum.flat_pieces(ends, np.zeros(2))
        if is_flat.all():
            return float(np.abs(slopes + self.mu * ends).max()) + self.rounding * bound
        return min(float(np.abs(maximum.derivative(1, ends)).max()) + self.noise[1], bound)

    def _largest_size(self, maximum: RoundedMaximum) -> float:
        """An envelope is below the maximum, and above each piece's own envelope."""
        reach, sag = self.domain.support(maximum.slopes), maximum.steepest**2 / (2 * maximum.stiffness)
        top = (reach - maximum.drops).max() + self.mu * self.domain.radius**2 / 2
        return float(max(top, (reach + maximum.drops).min() + sag)) + self.noise[0]

    @cached_property
    def constants(self) -> Constants:
        M, L0 = (max(map(bound, self.maxima)) for bound in (self._largest_size, self._largest_slope))
        # Two balls of radius r whose centres are s apart differ in at most the share s sqrt(d) / r.
        return Constants(M, L0, self.L1, (self.L1 - self.mu) * math.sqrt(self.d) / self.blur, self.mu)

    @property
    def global_constants(self) -> Constants:
        return self.constants._replace(M=math.inf, L0=math.inf if self.mu else self.constants.L0)

    @cached_property
    def noise(self) -> tuple[float, ...]:
        """Of a Hessian, nothing is sure but its range."""
        value, gradient = np.max([one.noise(self.domain.radius) for one in self.maxima], axis=0).tolist()
        return 2 * value, 2 * gradient, self.L1

    def least_curvature(self, frequencies: Array, centers: object = 0.0, reach: object = math.inf) -> Array:
        return frequencies.sum(axis=1) * self.mu * (1 - self.rounding)

    def _of_atoms(self, atoms: Array, order: int, rows: Array) -> Array:
        result = np.empty((len(rows), *(self.d,) * order), dtype=rows.dtype)
        for atom in set(atoms.tolist()):
            result[atoms == atom] = self.maxima[atom].derivative(order, rows[atoms == atom])
        return result

    def at_atoms(self, order: int, atoms: Array, points: Array) -> Array:
        atoms, points = np.broadcast_arrays(np.asarray(atoms)[..., None], points)
        points = points.astype(np.result_type(points, float))
        return at_rows(functools.partial(self._of_atoms, atoms[..., 0].ravel()), order, points)

    def derivative(self, order: int, frequencies: Array, points: Array) -> Array:
        weights = frequencies.reshape(frequencies.shape + (1,) * order)
        points = points.astype(np.result_type(points, float), copy=False)
        each = [at_rows(maximum.derivative, order, points) for maximum in self.maxima]
        return (weights * np.stack(each, axis=-1 - order)).sum(axis=-1 - order)

    def _atom_text(self, atom: int) -> str:
        rows, maximum = self.owners == atom, self.maxima[atom]
        points, given = self.points[rows], (self.gradients[rows], self.values[rows])
        name, chance = f"f(w, z{atom + 1})", f"with probability {number(self.probabilities[atom])}"
        sizes = self.constants.L0, self.constants.M
        if all(
            np.abs(maximum.derivative(order, points) - part).max() <= _SAME * size
            for order, part, size in zip((1, 0), given, sizes, strict=True)
        ):
            lowest = (
                f"is the lowest function with curvatures from mu = {number(self.mu)} to {number(self.L1)}"
            )
            return f"{name}, {chance}, {lowest} that has this table:\n{table_text(points, *given)}"
        envelope = f"min_u [m{atom + 1}(u) + {weighted_sum([(maximum.stiffness, '|u - w|^2/2')])}]"
        return (
            f"{name} = {weighted_sum([(1, envelope), (self.mu, '|w|^2/2')])}, {chance}\n"
            f"m{atom + 1}(u) = max({', '.join(maximum.piece_formulas())})"
        )

    def describe(self) -> str:
        lines = list(map(self._atom_text, range(min(self.atoms, MAX_SHOWN))))
        lines += [f"and {self.atoms - MAX_SHOWN} more atoms"] * (self.atoms > MAX_SHOWN)
        return "\n".join([*lines, f"To make L2 finite, f is averaged within {self.blur:.1g} of each point."])
