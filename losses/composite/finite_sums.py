"""A finite sum whose terms pass through tables, as in a counterexample from an exact worst case."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskbounds.losses.base import Constants, Minima
from riskbounds.losses.composite.functions import Tilted
from riskbounds.losses.families.derived import WholeSpaceLoss
from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import InvalidInput


@dataclass(eq=False)
class MeanOfTilted(WholeSpaceLoss):
    """The mean of the `functions`, each a `Tilted` one. They share a center, and their tilts add up to 0."""

    _fixed_function = True

    functions: tuple[Tilted, ...]

    def __post_init__(self) -> None:
        if not (self.functions and all(isinstance(one, Tilted) for one in self.functions)):
            raise InvalidInput(f"functions must be Tilted ones, not {self.functions!r}")
        first = self.functions[0]
        self.domain, self.masses = first.domain, np.ones(len(self.functions))
        self.terms, self.rounding = (
            sum(one.terms for one in self.functions),
            min(one.rounding for one in self.functions),
        )
        super().__post_init__()
        is_shared = all(
            np.array_equal(one.center, first.center) and one.domain.radius == first.domain.radius
            for one in self.functions
        )
        if not is_shared or any(map(math.fsum, zip(*(one.tilt for one in self.functions), strict=True))):
            raise InvalidInput(
                "the functions must share a center and a domain, and their tilts must add up to 0"
            )

    @cached_property
    def constants(self) -> Constants:
        each = [one.constants for one in self.functions]
        return Constants(L1=max(one.L1 for one in each), mu=min(one.mu for one in each))

    @cached_property
    def noise(self) -> tuple[float, ...]:
        # Each term's error is above its own size times EPS, so this covers their weighted sum too.
        return tuple(
            (self.atoms + 2) * max(errors)
            for errors in zip(*(one.noise for one in self.functions), strict=True)
        )

    def derivative(self, order: int, frequencies: Array, points: Array) -> Array:
        shares = np.moveaxis(frequencies, -1, 0)[(..., *(None,) * order)]
        first = np.zeros((), dtype=int)
        return np.sum(
            [
                share * one.at_atoms(order, first, points)
                for share, one in zip(shares, self.functions, strict=True)
            ],
            axis=0,
        )

    def at_atoms(self, order: int, atoms: Array, points: Array) -> Array:
        return self.derivative(order, np.eye(self.atoms)[atoms], points)

    def known_minima(self, frequencies: Array) -> Minima:
        doubt = np.where(np.ptp(frequencies, axis=1) == 0, 0.0, math.inf)
        return Minima(np.tile(self.functions[0].center, (len(frequencies), 1)), doubt, doubt)

    def describe(self) -> str:
        return "\n".join(f"the term f[{i}]: {one.describe()}" for i, one in enumerate(self.functions))
