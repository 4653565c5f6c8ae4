"""The built-in kind of loss: a weighted sum of ridge functions, each a link of one inner product with w."""

import math
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.losses.base import Constants, Loss, Minima
from riskbounds.losses.domains import Domain
from riskbounds.losses.families.common_minima import common_minimum
from riskbounds.losses.families.constants import derive
from riskbounds.losses.families.derived import DerivedLoss
from riskbounds.losses.families.gradients import TermLayout, arrange
from riskbounds.losses.families.links import LINEAR, LINKS, link_named
from riskbounds.losses.families.profiles import NO_TABLE, profile_table
from riskbounds.losses.families.ridges import Ridges, activations, least_curvatures
from riskbounds.losses.families.separable import Axis, axes_of, polyak_lojasiewicz
from riskbounds.losses.families.strips import disjoint_curvature
from riskbounds.losses.formulas import MAX_SHOWN, number, weighted_sum
from riskbounds.losses.validation import finite_array
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.numerics.precision import precise
from riskbounds.numerics.threads import product
from riskbounds.support.errors import InvalidInput, NeedsRidges

# Stands for infinity in the range of a link, and is beyond every point that a claim may use.
_ENDLESS = 1e300

_SMALLEST_SCALE = 1e-140
# The share of the drawing ball within which a minimum is shown to be the only one.
_NEAR = 1e-9


@dataclass(eq=False)
class RidgeLoss(DerivedLoss):
    """f(w, z) = sum_j weights[z, j] * phi_j(<directions[j], w> + offsets[j]), where phi_j is `links[j]`.

    Atom z has probability proportional to `masses[z]`. The links are "linear" (u), "square" (u^2 / 2), "quartic"
    (u^4 / 4), "logistic" (log(1 + e^u)), "pseudo_huber" (sqrt(1 + u^2) - 1), "cosine" (-cos u), "spline" (the T of
    `PeriodicSpline`) and "profile". That is the convex function whose second derivative is piecewise linear, with
    the values `levels` at `knots`. Constants are derived, and the loss runs in compiled kernels.

        RidgeLoss(box([1]), [1], ("square", "cosine"), [[1], [3]], [0, 0], [[1, 0.1]])  # w^2 / 2 - cos(3 w) / 10

    A subclass may add fields and methods, but cannot override `at_atoms`, `derivative` or `constants`.
    """

    _allows_whole_space = _fixed_function = True

    domain: Domain
    masses: Array
    links: tuple[str, ...]
    directions: Array
    offsets: Array
    weights: Array
    knots: Array = field(default_factory=lambda: np.zeros(0))
    levels: Array = field(default_factory=lambda: np.zeros(0))

    def __post_init__(self) -> None:
        super().__post_init__()
        self._links = [link_named(name) for name in self.links]
        for link in () if self.domain.bounded else self._links:
            if not link.bounded_curvature:
                raise InvalidInput(
                    f"a {link.name} loss is not smooth on all of R^d; give it a bounded domain"
                )
        terms = self.terms = len(self.links)
        self.directions = finite_array(self.directions, "directions", (terms, self.d))
        self.offsets = finite_array(self.offsets, "offsets", (terms,))
        self.weights = finite_array(self.weights, "weights", (self.atoms, terms))
        if "profile" in self.links:
            self.knots = finite_array(self.knots, "knots", (None,))
            self.levels = finite_array(self.levels, "levels", self.knots.shape)
            if (np.diff(self.knots) <= 0).any() or self.levels.min() < 0:
                raise InvalidInput("a profile needs increasing knots and levels that are not negative")
        self.rounding = (terms + self.d + 16) * EPS
        self._arrangements: dict[tuple[bool, bool], tuple[TermLayout, Array]] = {}

    @cached_property
    def ridges(self) -> Ridges:
        """Made on first use, as a strategy builds its loss from several that it never evaluates."""
        table = profile_table(self.knots, self.levels) if "profile" in self.links else NO_TABLE
        kinds = np.array([link.kind for link in self._links])
        lengths = np.sqrt(np.add.reduce(self.directions * self.directions, axis=1))
        return Ridges(
            kinds, self.directions, self.offsets, table, lengths, self.domain.support(self.directions)
        )

    @cached_property
    def _derived(self) -> tuple[Array, Array, Array]:
        constants, sizes, peaks = derive(self.ridges, self.weights, self.domain.radius)
        if not math.isfinite(constants.sum() + sizes.sum()):
            raise InvalidInput("the loss overflows on its domain; rescale it")
        return constants, sizes, peaks

    def _reaching(self, span: float) -> Ridges:
        """The ridges on a domain so large that the argument of each link varies by this much."""
        return self.ridges._replace(spans=np.where(self.ridges.lengths > 0, span, 0.0))

    @cached_property
    def _derived_far_out(self) -> list[tuple[Array, Array, Array]]:
        return [derive(self._reaching(span), self.weights, 1e100) for span in (1e40, 1e60)]

    @cached_property
    def constants(self) -> Constants:
        if not self.domain.bounded:
            return self.global_constants
        derived = Constants(*self._derived[0].tolist())
        if self.links.count("profile") != 2:
            return derived
        apart = disjoint_curvature(self.ridges, self.weights, self.domain, self.knots, self.levels)
        return derived._replace(L1=min(derived.L1, apart))

    @cached_property
    def global_constants(self) -> Constants:
        """The constants on all of R^d. One that still grows between two vast balls is infinite."""
        if "profile" in self.links and np.abs(self.knots).max() > 1e30:
            return Constants()
        near, far = (derived[0] for derived in self._derived_far_out)
        settled = np.abs(far - near) <= 1e-14 * np.abs(near)
        return Constants(*np.where(settled, far, np.copysign(math.inf, far)).tolist())

    @property
    def term_sizes(self) -> Array:
        """Bounds on each term's value, gradient and Hessian on the domain's ball or box: one row per order."""
        return self._derived[1]

    @cached_property
    def noise(self) -> tuple[float, ...]:
        """On R^d it is stated for the drawing ball, and grows beyond it as the derivatives of a quadratic do."""
        sizes = self.term_sizes
        if not self.domain.bounded:
            # A link may bend more outside the ball than inside.
            bend, jerk = np.maximum(self._derived_far_out[-1][2] - self._derived[2], 0)[2:]
            u, lengths = self.ridges.spans + np.abs(self.offsets), self.ridges.lengths
            sizes = sizes + np.array(
                [2 * bend * u * u, 2 * bend * u * lengths, (bend + jerk * u) * lengths**2]
            )
        largest = (sizes @ np.abs(self.weights).T).max(axis=1).tolist()
        # The constants are derived from squares, which must not underflow.
        if any(0 < size < _SMALLEST_SCALE for size in (*largest, np.abs(self.directions).max())):
            raise InvalidInput(
                f"the loss or a derivative is below {_SMALLEST_SCALE:g} on all of W; rescale it"
            )
        return tuple(self.rounding * size for size in largest)

    @cached_property
    def convex(self) -> bool:
        """Whether every atom is a sum of convex terms."""
        return all(
            link.kind == LINEAR or (link.convex and least >= 0)
            for link, least in zip(self._links, self.weights.min(axis=0).tolist(), strict=True)
        )

    @property
    def solvable(self) -> bool:
        if self.convex:
            return True
        mixture = self.probabilities[None]
        return self.least_curvature(mixture)[0] > 0 and (
            self.domain.bounded or bool(self.known_minima(mixture))
        )

    @cached_property
    def axes(self) -> list[Axis]:
        """Empty unless it is one function on R^d, and separable."""
        is_one = self.atoms == 1 and not self.domain.bounded
        return axes_of(self.ridges, self.weights[0], self.knots, self.levels) if is_one else []

    @cached_property
    def mean_of_atoms(self) -> RidgeLoss:
        """Terms that cancel exactly, as the noise of a finite sum does, have no direction left in it."""
        weights = np.array([math.fsum(column) for column in self.weights.T.tolist()]) / self.atoms
        return self.but(
            masses=np.ones(1), weights=weights[None], directions=self.directions * (weights != 0)[:, None]
        )

    def known_minima(self, frequencies: Array) -> Minima | None:
        """On R^d, a point at which every term is lowest, if there is one. Other points may be as low."""
        if self.domain.bounded:
            return None
        if self.atoms > 1 and len(frequencies) == 1 and frequencies.min() == frequencies.max() > 0:
            return self.mean_of_atoms.known_minima(frequencies[:, :1] * self.atoms)
        lengths = self.ridges.lengths.tolist()
        if any(length and not link.lowest_at_zero for link, length in zip(self._links, lengths, strict=True)):
            return None
        if (common := common_minimum(self.ridges, self.weights, self.knots, self.levels)) is None:
            return None
        weights = frequencies @ np.abs(self.weights)
        slopes, radii = weights @ common.slopes, np.full(len(weights), np.inf)
        if self.convex:
            near = _NEAR * self.domain.radius * bool(slopes.any())
            curvatures = self.least_curvature(frequencies, common.point, near)
            np.divide(
                2 * slopes, curvatures, out=radii, where=(curvatures > 0) & (2 * slopes <= near * curvatures)
            )
        elif steepness := polyak_lojasiewicz(self.axes):
            radii[:] = 2 * common.slopes @ np.abs(self.weights[0]) / steepness
        elif not common.has_rivals:
            # A wave is lowest again and again, so the other terms must hold the minimum in place.
            steady = self.but(weights=self.weights * [link.period is None for link in self._links])
            near, excess = _NEAR**0.5 * self.domain.radius, weights @ common.excesses
            curvatures = steady.least_curvature(frequencies, common.point, near)
            is_held = (curvatures > 0) & (32 * excess <= near**2 * curvatures)
            radii[is_held] = np.sqrt(8 * excess[is_held] / curvatures[is_held])
        return Minima(np.tile(common.point, (len(radii), 1)), radii, weights @ common.excesses)

    def ridges_like(self, points: Array) -> Ridges:
        """The ridges in the arithmetic of `points`."""
        if points.dtype != object or "profile" not in self.links:
            return self.ridges
        return self.ridges._replace(table=profile_table(precise(self.knots), precise(self.levels)))

    def arranged(self, frequencies: Array | None, points: Array) -> tuple[TermLayout, Array]:
        """For the kernels, in the arithmetic of `points`: a risk for each row of frequencies, or each atom."""
        kind = (frequencies is None, points.dtype == object)
        if kind not in self._arrangements:
            self._arrangements[kind] = arrange(self.ridges_like(points), self.weights, *kind)
        terms, risks = self._arrangements[kind]
        return terms, risks if frequencies is None else product(frequencies, risks)

    def derivative(self, order: int, frequencies: Array, points: Array) -> Array:
        return self._weighted(order, product(frequencies, self.weights), points)

    def at_atoms(self, order: int, atoms: Array, points: Array) -> Array:
        # A link's derivative may be a plain constant, whose product with plain weights would round in float64.
        weights = self.weights[atoms]
        return self._weighted(order, precise(weights) if points.dtype == object else weights, points)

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
        ridges, growth = self.ridges, np.ones(rows)
        if not self.domain.bounded:
            # The rounding of a link's argument grows with w. Over all of R^d a link's range depends on no argument.
            far = np.where(reaches < math.inf, np.linalg.norm(centers, axis=1) + reaches, 0.0)
            ridges, growth = self._reaching(_ENDLESS), np.maximum(far / self.domain.radius, 1)
        return (
            least_curvatures(ridges, product(frequencies, self.weights), centers, reaches)
            - self.noise[2] * growth
        )

    def but(self, **changes: Any) -> RidgeLoss:
        """A plain RidgeLoss with some other fields. A subclass's constructor could change them again."""
        return RidgeLoss(**{one.name: getattr(self, one.name) for one in fields(RidgeLoss)} | changes)

    def plus_squares(self, l2: float) -> RidgeLoss:
        """The loss f(w, z) + l2 |w|^2 / 2."""
        return self.but(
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
        return self.but(domain=domain, directions=self.directions / width, weights=self.weights * height)

    def _formula(self, weights: Array) -> str:
        names = ["w"] if self.d == 1 else [f"w{i + 1}" for i in range(self.d)]
        terms = []
        for link, direction, offset, weight in zip(
            self._links, self.directions, self.offsets, weights, strict=True
        ):
            if link.kind != LINEAR:
                argument = weighted_sum([*zip(direction, names, strict=True), (offset, "")])
                terms.append((weight, link.formula.format(argument).replace("(w)^", "w^")))
        straight = weights * (self.ridges.kinds == LINEAR)
        slopes = zip(straight @ self.directions, names, strict=True)
        return weighted_sum([*terms, *slopes, (straight @ self.offsets, "")])

    def describe(self) -> str:
        lines = [
            f"f(w, z{atom + 1}) = {self._formula(self.weights[atom])}, with probability {number(chance)}"
            for atom, chance in enumerate(self.probabilities[:MAX_SHOWN])
        ]
        if self.atoms > MAX_SHOWN:
            lines.append(f"and {self.atoms - MAX_SHOWN} more atoms")
        is_crowded = np.isclose(self.knots[1:], self.knots[:-1], rtol=1e-4, atol=0).any()
        knots = (f"{u:.15g}" if is_crowded else number(u) for u in self.knots)
        corners = ", ".join(f"({u}, {number(y)})" for u, y in zip(knots, self.levels, strict=False))
        legends = (link.legend for name, link in LINKS.items() if link.legend and name in self.links)
        return "\n".join([*lines, *(legend.format(corners=corners) for legend in legends)])


def bounded_ridge_loss(loss: Loss) -> RidgeLoss:
    """The loss itself, for work that only the kernels can do, and only on a bounded domain."""
    if not isinstance(loss, RidgeLoss) or not loss.domain.bounded:
        raise NeedsRidges("local minima and saddles are known only for built-in losses on bounded domains")
    return loss
