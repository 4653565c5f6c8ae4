"""What the engine needs from any loss f(w, z) with finitely many data points z: the atoms."""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.losses.domains import Domain
from riskbounds.losses.families.constants import Constants
from riskbounds.losses.validation import checked_masses
from riskbounds.numerics.arrays import Array


class Loss(ABC):
    domain: Domain
    masses: Array
    """Atom z has a probability proportional to `masses[z]`."""
    terms: int
    """About how many passes over w one evaluation of a risk takes."""
    rounding: float

    def _weigh_atoms(self) -> None:
        self.masses = checked_masses(self.masses)
        self.d, self.atoms = self.domain.d, len(self.masses)
        self.probabilities: Array = self.masses / self.masses.sum()

    @property
    @abstractmethod
    def constants(self) -> Constants:
        """Bounds on W. One that is not known is infinite."""

    @property
    @abstractmethod
    def noise(self) -> tuple[float, ...]:
        """The rounding error of a computed value, gradient and Hessian, for any mixture of atoms."""

    @property
    @abstractmethod
    def convex(self) -> bool:
        """Whether every atom is."""

    @property
    def trusted(self) -> tuple[str, ...]:
        """The constants that rest on what the user declared, and not on a derivation."""
        return ()

    @abstractmethod
    def derivative(self, order: int, frequencies: Array, points: Array) -> Array:
        """The value, gradient or Hessian of a mixture of atoms. Leading axes broadcast."""

    @abstractmethod
    def at_atoms(self, order: int, atoms: Array, points: Array) -> Array:
        """The same for single atoms, given by their indices."""

    @abstractmethod
    def least_curvature(self, frequencies: Array, centers: Any = 0.0, reach: Any = math.inf) -> Array:
        """For each row of frequencies, a lower bound on the curvature within `reach` of its center."""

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

    def audit(self, points: Array) -> None:  # noqa: B027
        """Raise WrongConstant if something that the user declared is false near these points."""
