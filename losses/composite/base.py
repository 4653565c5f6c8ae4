"""What sets, functions with corners and operators share.

Their methods take a matrix with a point in each row: floats, or high-precision numbers. An error is as small as the
arithmetic of its points allows.
"""

import math
from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple

import gmpy2
import numpy as np

from riskbounds.losses.base import Constants, Minima
from riskbounds.losses.domains import whole_space
from riskbounds.losses.families.derived import WholeSpaceLoss
from riskbounds.losses.families.rounded_maxima import rational
from riskbounds.losses.validation import finite_array
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.support.errors import InvalidInput


class Rough(NamedTuple):
    """Numbers or vectors, each within its `radius` of the true one."""

    center: Any
    radius: Any


def fineness(like: Array) -> Any:
    """A rounding error in the arithmetic of these numbers, as a share of float64's."""
    return gmpy2.exp2(53 - gmpy2.get_context().precision) if like.dtype == object else 1.0


def spacing(points: Array) -> Any:
    """The relative error of a few sums and products over the coordinates."""
    return (points.shape[-1] + 16) * EPS * fineness(points)


def exact_beside(points: Array, numbers: Any) -> Any:
    """Floats as rationals, if the points are no floats. Then nothing is rounded to float64 on the way."""
    return rational(numbers) if points.dtype == object else numbers


def sizes(points: Array) -> Any:
    return np.vecdot(points, points) ** 0.5


class Part(WholeSpaceLoss):
    """A term of a composite problem. `tilt` is exactly a subgradient, a normal or the operator's value at `center`."""

    _fixed_function = True

    masses = np.ones(1)
    noun: ClassVar[str]
    center: Array
    tilt: Array
    scale: float
    """Points for it are drawn this far from the origin."""

    def __init_subclass__(cls) -> None:
        """Unlike a user's subclass of a loss, each kind of part has a function of its own."""

    def _place(self, center: Any, tilt: Any = None) -> None:
        self.center = finite_array(center, "center", (None,))
        self.tilt = finite_array(0 * self.center if tilt is None else tilt, "tilt", self.center.shape)
        self._offset, self._steepness = math.hypot(*self.center), math.hypot(*self.tilt)
        self.domain, self.terms = whole_space(len(self.center), self.scale), 16
        super().__post_init__()

    @property
    def constants(self) -> Constants:
        return Constants(mu=0.0)

    def at_atoms(self, order: int, atoms: Array, points: Array) -> Array:
        raise InvalidInput(f"{self.noun} is no smooth loss, and cannot be used as one")

    def known_minima(self, frequencies: Array) -> Minima:
        unknown = np.full(len(frequencies), np.inf)
        return Minima(np.tile(self.center, (len(frequencies), 1)), unknown, unknown)


class Nonsmooth(Part):
    """A closed convex function that is reached through its prox."""

    @abstractmethod
    def prox(self, points: Array, step: Any) -> Rough:
        """On rationals, a result that is a rational is exact."""

    @abstractmethod
    def value(self, at: Rough, is_inside: bool) -> Rough:
        """`is_inside` says that the true points are known to have a finite value."""

    @abstractmethod
    def subgradient(self, at: Rough) -> Rough:
        """Its radius covers every subgradient that the true point may have."""

    def has_subgradient(self, point: Array, subgradient: Array) -> bool:
        """Decided exactly. Both are rationals."""
        return bool((self.prox((point + subgradient)[None], gmpy2.mpq(1)).center[0] == point).all())
