"""What the engine needs from any loss f(w, z) with finitely many data points z: the atoms."""

import dataclasses
import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from riskbounds.losses.domains import Domain
from riskbounds.losses.falsify_constants import attack, compare_derivatives
from riskbounds.losses.rounding import MARGIN, measured_rounding
from riskbounds.losses.validation import checked_masses
from riskbounds.numerics.arrays import BATCH, Array, in_parts
from riskbounds.support.errors import InvalidInput


class Constants(NamedTuple):
    """Bounds that hold for every atom on the whole domain. One that is left out is unknown.

    `M` bounds the size of the loss. `L0`, `L1` and `L2` are Lipschitz constants of its value, gradient and Hessian.
    `mu` is a lower bound on its curvature, so that 0 means convex.
    """

    M: float = math.inf
    L0: float = math.inf
    L1: float = math.inf
    L2: float = math.inf
    mu: float = -math.inf


class Minima(NamedTuple):
    """One row for each risk."""

    points: Array
    radii: Array
    """Every true minimum is within this of the point. As wide as the region if it may not be unique."""
    excess: Array
    """The risk at the point is at most this much above the least."""


class Loss(ABC):
    """The base of every loss f(w, z), where z is one of finitely many data points: the atoms.

    A loss of your own is a dataclass whose fields are its parameters, which is what a witness stores. It has the
    fields `domain`, which is bounded, and `masses`. It implements `at_atoms`, and `constants` with a finite M and
    L0. A search tries to show those constants wrong before any counterexample is reported. A minimum is
    certified if mu >= 0 and L1 is finite. Everything else has a default.

        @dataclass
        class Distance(Loss):  # f(w, z) = |w - centers[z]|^2 / 2
            domain: Domain
            masses: np.ndarray
            centers: np.ndarray

            @property
            def constants(self):
                far = self.domain.radius + np.linalg.norm(self.centers, axis=1).max()
                return Constants(M=far**2 / 2, L0=far, L1=1, L2=0, mu=1)

            def at_atoms(self, order, atoms, points):
                v = points - self.centers[atoms]
                return ((v * v).sum(axis=-1) / 2, v, np.eye(self.d) + 0 * v[..., None])[order]
    """

    domain: Domain
    masses: Array
    """Atom z has a probability proportional to `masses[z]`."""
    d: int
    atoms: int
    """How many there are."""
    probabilities: Array
    terms: int
    """About how many passes over w one evaluation of a risk takes."""
    rounding = 1e-12
    """The relative rounding error of one evaluation."""
    blur = 0.0
    """If the loss is a local mean of the function that is computed, the radius of that mean."""

    has_high_precision: ClassVar[bool] = False
    """Whether it can be evaluated on arrays of high-precision numbers, as built-in losses can."""
    _allows_whole_space: ClassVar[bool] = False
    _fixed_function: ClassVar[bool] = False
    """Set by a family whose kernels, constants and minima follow from its fields, and not from its methods."""

    def __init_subclass__(cls, **settings: Any) -> None:
        super().__init_subclass__(**settings)
        for family in (parent for parent in cls.__mro__[1:] if vars(parent).get("_fixed_function")):
            for name in ("at_atoms", "derivative", "constants"):
                if getattr(cls, name) is not getattr(family, name):
                    raise InvalidInput(
                        f"{cls.__name__} cannot override {family.__name__}.{name}, as that loss is given by its fields "
                        "alone; for another function, subclass Loss"
                    )

    def __post_init__(self) -> None:
        if not (isinstance(getattr(self, "domain", None), Domain) and hasattr(self, "masses")):
            raise InvalidInput(f"{type(self).__name__} needs `masses`, and a `domain` such as l2_ball(2)")
        if not (self.domain.bounded or self._allows_whole_space):
            raise InvalidInput("a loss of your own needs a bounded domain, on which its constants hold")
        if taken := vars(self).keys() & {"atoms", "d", "probabilities"}:
            raise InvalidInput(
                f"{type(self).__name__} cannot have a field {taken.pop()!r}, which Loss sets itself"
            )
        masses = checked_masses(self.masses)
        # Plain assignment would fail in a frozen dataclass.
        vars(self).update(
            masses=masses,
            probabilities=masses / masses.sum(),
            atoms=len(masses),
            d=self.domain.d,
            terms=getattr(self, "terms", len(masses) + 256),
        )

    @abstractmethod
    def at_atoms(self, order: int, atoms: Array, points: Array) -> Array:
        """The value (order 0), gradient (1) or Hessian (2) of each atom, given by its index, at each point.

        The last axis of `points` has the coordinates, and its other axes broadcast with those of `atoms`.
        """

    @property
    @abstractmethod
    def constants(self) -> Constants:
        """Bounds on W. One that is not known is infinite."""

    @property
    def global_constants(self) -> Constants:
        """The same on all of R^d."""
        return Constants()

    def provenance(self, name: str) -> str:
        """Whether one of the `constants` is "derived", "declared", "derived from declared ones" or "unknown"."""
        return "declared" if math.isfinite(getattr(self.constants, name)) else "unknown"

    @property
    def convex(self) -> bool:
        """Whether every atom is known to be convex."""
        return self.constants.mu >= 0

    @cached_property
    def noise(self) -> tuple[float, ...]:
        """The rounding error of a computed value, gradient and Hessian, for any mixture of atoms."""
        M, L0, L1, _, _ = self.constants
        if not math.isfinite(M + L0):
            raise InvalidInput(f"the constants of {type(self).__name__} need a finite M and L0")
        bend = L1 if math.isfinite(L1) else 0.0
        sizes = (M + L0 * self.domain.radius, L0 + bend * self.domain.radius, bend)
        seen = self.measured_rounding or (0.0, 0.0, 0.0)
        return tuple(self.rounding * size + MARGIN * error for size, error in zip(sizes, seen, strict=True))

    @cached_property
    def measured_rounding(self) -> tuple[float, float, float] | None:
        """The largest errors seen in the user's code for the loss. None for a family whose errors are derived."""
        return measured_rounding(self.at_atoms, self.domain, self.atoms, self.constants._asdict())

    def derivative(self, order: int, frequencies: Array, points: Array) -> Array:
        """The value, gradient or Hessian of a mixture of atoms, with these weights. Leading axes broadcast."""
        pairs = np.broadcast(frequencies[..., 0], points[..., 0])
        table, rows = frequencies.reshape(-1, self.atoms), np.empty((*pairs.shape, self.d))
        rows[...] = points

        def some(part: slice) -> Array:
            which: Any = part
            if len(table) < pairs.size:
                which = np.broadcast_to(
                    np.arange(len(table)).reshape(frequencies.shape[:-1]), pairs.shape
                ).flat[part]
            return self._mixtures(order, table[which], rows.reshape(-1, self.d)[part])

        return in_parts(some, pairs.size, BATCH // self.atoms).reshape(pairs.shape + (self.d,) * order)

    def _mixtures(self, order: int, frequencies: Array, points: Array) -> Array:
        """A result for each row of both."""
        total = np.zeros((len(points), self.d**order))
        rows, atoms = np.nonzero(frequencies)
        step = max(BATCH // self.d**order, 1)
        for i in range(0, len(rows), step):
            row, atom = rows[i : i + step], atoms[i : i + step]
            values = (
                self.at_atoms(order, atom, points[row]).reshape(len(row), -1) * frequencies[row, atom, None]
            )
            starts = np.flatnonzero(np.diff(row, prepend=-1))
            total[row[starts]] += np.add.reduceat(values, starts)
        return total

    def least_curvature(self, frequencies: Array, centers: Any = 0.0, reach: Any = math.inf) -> Array:
        """For each row of frequencies, a lower bound on the curvature within `reach` of its center."""
        _, _, _, L2, mu = self.constants
        if math.isinf(L2):
            return np.full(len(frequencies), mu)
        least = np.linalg.eigvalsh(self.derivative(2, frequencies, np.zeros(self.d) + centers))[:, 0]
        return np.maximum(least - L2 * np.minimum(reach, self.domain.diameter) - self.noise[2], mu)

    @property
    def solvable(self) -> bool:
        """Whether the population risk is known to have no minimum but the one that Newton's method certifies."""
        return self.convex and math.isfinite(self.constants.L1)

    def known_minima(self, frequencies: Array) -> Minima | None:
        """The global minimum of each row's risk, if there is a formula for it."""
        return None

    def why_on_boundary(self, minimum: Array) -> str:
        """What to tell a user whose claim needs this minimum of the population risk to be inside W."""
        return "the population minimum is on the boundary of W; try a larger W"

    @cached_property
    def extremes(self) -> Array:
        """All atoms, from those whose loss is highest, lowest or most varied on a few points across W."""
        headings = np.random.default_rng(0).normal(size=(4, self.d))
        rim = headings / self.domain.gauge(headings)[:, None]
        probes = np.vstack([np.zeros(self.d), rim, -rim])
        groups = np.array_split(np.arange(self.atoms), self.atoms * self.d // 2**16 + 1)
        values = np.vstack([self.at_atoms(0, group[:, None], probes) for group in groups])
        scores = np.array([-values.max(axis=1), values.min(axis=1), -np.ptp(values, axis=1)])
        return scores.argsort(kind="stable").argsort().min(axis=0).argsort(kind="stable")

    def audit(self, points: Array) -> None:
        """Raise WrongConstant if something that the user declared is false, above all near these points."""
        known = {name: value for name, value in self.constants._asdict().items() if math.isfinite(value)}
        for near in (points, None):
            attack(self.at_atoms, self.domain, self.atoms, known, self.measured_rounding or (0.0,) * 3, near)
        compare_derivatives(self.at_atoms, self.domain, self.atoms, known, points)

    def describe(self) -> str:
        """The loss, for a reader who checks a counterexample by hand. It may have several lines."""
        fields: Any = dataclasses.fields(self) if dataclasses.is_dataclass(self) else ()
        values = {field.name: getattr(self, field.name) for field in fields if field.repr}
        shown = ", ".join(f"{name}={_brief(value)}" for name, value in values.items() if name != "domain")
        return f"f(w, z) = {type(self).__name__}({shown})"


def _brief(value: Any) -> str:
    if not isinstance(value, np.ndarray):
        return repr(value)
    return " ".join(np.array2string(value, separator=", ", threshold=48).split())


def penalty(l2: float, order: int, points: Array) -> Array:
    """The value, gradient or Hessian of l2 |w|^2 / 2."""
    return l2 * (np.vecdot(points, points) / 2, points, np.eye(points.shape[-1]))[order]
