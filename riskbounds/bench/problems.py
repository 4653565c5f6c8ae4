"""The benchmarks' problems, as plain arrays for the peers and as a risk for our kernels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from riskbounds import losses
from riskbounds.losses.domains import Shape
from riskbounds.model.risks import Risk
from riskbounds.numerics.arrays import Array

Family = Literal["polynomial", "logistic", "profile", "saddle"]
KNOTS, LEVELS = np.array([-0.5, -0.1, 0.0, 0.2, 0.6]), np.array([0.1, 1.0, 0.5, 0.1, 1.0])


@dataclass
class Setup:
    """A batch of training sets of 1,000 points. With u = <a_z, w> + b_z, the loss f(w, z) is:

    polynomial: u^4 / 4. logistic: log(1 + exp(u)). profile: <a_z, w> + sum_i phi(w_i), where phi'' interpolates
    `LEVELS`. saddle: d sum_i w_i^4 / 4 - <a_z, w>^2 / 2.
    """

    family: Family
    shape: Shape
    d: int
    batch: int
    radius: float = 0.5
    """Of the l2 ball, and of the l1 ball or box of about its size."""
    atoms_per_dimension: int = 2

    def __post_init__(self) -> None:
        d, rng = self.d, np.random.default_rng([self.d, self.batch])
        self.atoms = max(self.atoms_per_dimension * d, 8)
        self.A, self.b = rng.normal(size=(self.atoms, d)), rng.normal(size=self.atoms) / 2
        self.A[:, 0] *= 2 if self.family == "saddle" else 1
        self.extent = self.radius * {"l2 ball": 1, "l1 ball": d**0.5, "box": d**-0.5}[self.shape]
        self.domain = losses.Domain(self.shape, np.full(d, self.extent))
        self.counts = rng.multinomial(1000, np.full(self.atoms, 1 / self.atoms), self.batch)
        self.frequencies: Array = self.counts / 1000
        self.starts = self.domain.project(rng.normal(size=(self.batch, d)) * self.radius / d**0.5)
        self._rng = rng

    @cached_property
    def loss(self) -> losses.RidgeLoss:
        atoms, d, masses = self.atoms, self.d, np.ones(self.atoms)
        if self.family == "profile":
            return losses.curvature_profile(self.domain, masses, KNOTS, LEVELS, self.A)
        if self.family == "saddle":
            links, directions = ("quartic",) * d + ("square",) * atoms, np.vstack([np.eye(d), self.A])
            weights = np.hstack([np.full((atoms, d), d), -np.eye(atoms)])
            return losses.RidgeLoss(self.domain, masses, links, directions, np.zeros(d + atoms), weights)
        links = ("quartic" if self.family == "polynomial" else "logistic",) * atoms
        return losses.RidgeLoss(self.domain, masses, links, self.A, self.b, np.eye(atoms))

    @cached_property
    def risk(self) -> Risk:
        return Risk(losses.Instance(self.loss), self.counts, "_S")

    def visits(self, steps: int) -> Array:
        """For each step and run, an atom of its training set."""
        return np.column_stack([self._rng.choice(self.atoms, steps, p=row) for row in self.frequencies])
