"""A loss f(w, z) on a domain, with finitely many data points z: the atoms."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.losses.base import Loss
from riskbounds.losses.domains import Domain
from riskbounds.losses.families import links
from riskbounds.losses.families.constants import Constants, derive
from riskbounds.losses.families.gradients import Terms, arrange
from riskbounds.losses.families.ridges import Ridges, activations, least_curvatures
from riskbounds.losses.validation import finite_array
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.numerics.precision import precise
from riskbounds.numerics.threads import product
from riskbounds.support.errors import InvalidInput


@dataclass(eq=False)
class RidgeLoss(Loss):
    """f(w, z) = sum_j weights[z, j] * phi_j(<directions[j], w> + offsets[j]), where phi_j is `links[j]`.

    Atom z has probability proportional to `masses[z]`. The link "profile" is the convex function whose second
    derivative is piecewise linear, with the values `levels` at `knots`.
    """

    domain: Domain
    masses: Array
    links: tuple[str, ...]
    directions: Array
    offsets: Array
    weights: Array
    knots: Array = field(default_factory=lambda: np.zeros(0))
    levels: Array = field(default_factory=lambda: np.zeros(0))

    def __post_init__(self) -> None:
        if unknown := set(self.links) - set(links.NAMES):
            raise InvalidInput(f"unknown link {unknown.pop()!r}; the links are {', '.join(links.NAMES)}")
        if "quartic" in self.links and not self.domain.bounded:
            raise InvalidInput("a quartic loss is not smooth on all of R^d; give it a bounded domain")
        self._weigh_atoms()
        terms = self.terms = len(self.links)
        self.directions = finite_array(self.directions, "directions", (terms, self.d))
        self.offsets = finite_array(self.offsets, "offsets", (terms,))
        self.weights = finite_array(self.weights, "weights", (self.atoms, terms))
        table = links.NO_TABLE
        if "profile" in self.links:
            self.knots = finite_array(self.knots, "knots", (None,))
            self.levels = finite_array(self.levels, "levels", self.knots.shape)
            if (np.diff(self.knots) <= 0).any() or self.levels.min() < 0:
                raise InvalidInput("a profile needs increasing knots and levels that are not negative")
            table = links.profile_table(self.knots, self.levels)
        kinds = np.array([links.NAMES.index(name) for name in self.links])
        lengths = np.sqrt((self.directions * self.directions).sum(axis=1))
        spans = self.domain.support(self.directions)
        self.ridges = Ridges(kinds, self.directions, self.offsets, table, lengths, spans)
        self.rounding = (terms + self.d + 16) * EPS
        self._arrangements: dict[tuple[bool, bool], tuple[Terms, Array]] = {}

    @cached_property
    def _derived(self) -> tuple[Array, Array]:
        constants, sizes = derive(self.ridges, self.weights, self.domain.radius)
        if not math.isfinite(constants.sum() + sizes.sum()):
            raise InvalidInput("the loss overflows on its domain; rescale it")
        return constants, sizes

    @cached_property
    def constants(self) -> Constants:
        return Constants(*self._derived[0].tolist()) if self.domain.bounded else self.global_constants

    @cached_property
    def global_constants(self) -> Constants:
        """The constants on all of R^d. One that still grows between two vast balls is infinite."""
        if "profile" in self.links and np.abs(self.knots).max() > 1e30:
            return Constants(math.inf, math.inf, math.inf, math.inf, -math.inf)
        near, far = (
            derive(
                self.ridges._replace(spans=np.where(self.ridges.lengths > 0, reach, 0.0)), self.weights, 1e100
            )[0]
            for reach in (1e40, 1e60)
        )
        settled = np.abs(far - near) <= 1e-14 * np.abs(near)
        return Constants(*np.where(settled, far, np.copysign(math.inf, far)).tolist())

    @property
    def term_sizes(self) -> Array:
        """Bounds on each term's value, gradient and Hessian: one row per order."""
        return self._derived[1]

    @cached_property
    def noise(self) -> tuple[float, ...]:
        return tuple((self.rounding * (self.term_sizes @ np.abs(self.weights).T).max(axis=1)).tolist())

    @cached_property
    def convex(self) -> bool:
        """Whether every atom is a sum of convex terms."""
        return all(
            kind == links.LINEAR or (kind in links.CONVEX and least >= 0)
            for kind, least in zip(self.ridges.kinds.tolist(), self.weights.min(axis=0).tolist(), strict=True)
        )

    def ridges_like(self, points: Array) -> Ridges:
        """The ridges in the arithmetic of `points`."""
        if points.dtype != object or "profile" not in self.links:
            return self.ridges
        return self.ridges._replace(table=links.profile_table(precise(self.knots), precise(self.levels)))

    def arranged(self, frequencies: Array | None, points: Array) -> tuple[Terms, Array]:
        """For the kernels, in the arithmetic of `points`: a risk for each row of frequencies, or each atom."""
        kind = (frequencies is None, points.dtype == object)
        if kind not in self._arrangements:
            self._arrangements[kind] = arrange(self.ridges_like(points), self.weights, *kind)
        terms, risks = self._arrangements[kind]
        return terms, risks if frequencies is None else product(frequencies, risks)

    def derivative(self, order: int, frequencies: Array, points: Array) -> Array:
        return self._weighted(order, product(frequencies, self.weights), points)

    def at_atoms(self, order: int, atoms: Array, points: Array) -> Array:
        return self._weighted(order, self.weights[atoms], points)

    def _weighted(self, order: int, weights: Array, points: Array) -> Array:
        rows = np.ascontiguousarray(points, dtype=np.result_type(points, np.float64)).reshape(-1, self.d)
        active = activations(rows, self.ridges_like(rows), order).reshape(*points.shape[:-1], -1)
        if order == 0:
            return np.vecdot(active, weights)
        weighted = active * weights
        if order == 1:
            return product(weighted, self.directions)
        return (self.directions.T * weighted[..., None, :]) @ self.directions

    def least_curvature(self, frequencies: Array, centers: Any = 0.0, reach: Any = math.inf) -> Array:
        rows = len(frequencies)
        centers, reaches = np.zeros((rows, self.d)) + centers, np.zeros(rows) + reach
        return (
            least_curvatures(self.ridges, product(frequencies, self.weights), centers, reaches)
            - self.noise[2]
        )

    def plus_squares(self, l2: float) -> RidgeLoss:
        """The loss f(w, z) + l2 |w|^2 / 2."""
        return replace(
            self,
            links=(*self.links, *["square"] * self.d),
            directions=np.vstack([self.directions, np.eye(self.d)]),
            offsets=np.concatenate([self.offsets, np.zeros(self.d)]),
            weights=np.hstack([self.weights, np.full((self.atoms, self.d), l2)]),
        )

    def rescaled(self, height: float, width: float) -> RidgeLoss:
        """The loss height * f(w / width, z), on the domain stretched by `width`."""
        if height == width == 1:
            return self
        domain = replace(self.domain, extent=self.domain.extent * width)
        return replace(self, domain=domain, directions=self.directions / width, weights=self.weights * height)
