"""What is known of a population risk: its constants, its local minima and its curvature around them."""

from functools import cached_property

import numpy as np

from riskbounds.losses.base import Constants, Loss, Minima
from riskbounds.losses.families.ridge_loss import RidgeLoss
from riskbounds.losses.families.saddles import SaddleFamily
from riskbounds.losses.solvers.global_minima import global_minima
from riskbounds.losses.solvers.minima import refine
from riskbounds.support.errors import InvalidInput

Family = Loss | SaddleFamily
"""A loss, or a family that has one and knows its landscape."""

# For the rounding of a family's formulas.
_SAFE = 1 - 1e-9


class Population:
    """For a loss of which nothing more is known. It counts as having one minimum, which a solver finds."""

    def __init__(self, loss: Loss) -> None:
        self.loss, self._mixture = loss, loss.probabilities[None]

    @cached_property
    def constants(self) -> Constants:
        return self.loss.constants

    @cached_property
    def solvable(self) -> bool:
        return self.loss.solvable

    @property
    def minima_count(self) -> int:
        return 1

    @cached_property
    def minima(self) -> Minima:
        """The local minima, lowest first."""
        return global_minima(self.loss, self._mixture)

    @cached_property
    def curvature_at_minima(self) -> float:
        """Zero unless all local minima are known to be interior and non-degenerate."""
        if not self.solvable:
            return 0.0
        points, radii, _ = self.minima
        if (self.loss.domain.depth(points) <= radii).any():
            return 0.0
        rows = np.repeat(self._mixture, len(points), axis=0)
        floor = 0.0 if self.loss.domain.bounded else max(self.least_curvature, 0.0)
        return max(float(self.loss.least_curvature(rows, points, radii).min()), floor)

    @cached_property
    def least_curvature(self) -> float:
        loss = self.loss
        if isinstance(loss, RidgeLoss) and not loss.domain.bounded and np.ptp(loss.masses) == 0:
            return loss.mean_of_atoms.constants.mu
        return float(loss.least_curvature(self._mixture)[0])

    def curvature_where_flat(self, alpha: float) -> float:
        """A lower bound on |sigma_min| of the Hessian wherever the gradient is at most alpha."""
        return self.least_curvature

    @cached_property
    def largest_alpha(self) -> float:
        """Every positive alpha below this makes the risk strict-saddle."""
        depth = float(self.loss.domain.depth(self.minima.points[0])) - float(self.minima.radii[0])
        return self.least_curvature * depth if self.least_curvature > 0 and depth > 0 else 0.0

    @cached_property
    def why_degenerate(self) -> str:
        """For a convex loss whose `curvature_at_minima` is zero."""
        if not self.solvable:
            return "the minimum cannot be certified"
        (minimum, *_), (radius, *_), _ = self.minima
        if self.loss.domain.depth(minimum) > min(radius, 1e-6 * self.loss.domain.radius):
            return "the Hessian at the population minimum is not known to be positive definite"
        return self.loss.why_on_boundary(minimum)


class _KnownPopulation(Population):
    """For a family that gives all this in closed form. The solver only certifies its minima."""

    def __init__(self, family: SaddleFamily) -> None:
        super().__init__(family.loss)
        self._family = family

    @cached_property
    def constants(self) -> Constants:
        return self._family.constants

    @cached_property
    def solvable(self) -> bool:
        return True

    @property
    def minima_count(self) -> int:
        return len(self.minima.points)

    @cached_property
    def minima(self) -> Minima:
        loss, known = self._family.loss, self._family.minima
        rows = np.repeat(self._mixture, len(known), axis=0)
        known = known[np.argsort(loss.derivative(0, rows, known), kind="stable")]
        return refine(loss, rows, known, known, 1e-6 * loss.domain.radius)

    def curvature_where_flat(self, alpha: float) -> float:
        return min(self.curvature_at_minima, self._family.curvature(alpha) * _SAFE)

    @cached_property
    def largest_alpha(self) -> float:
        return self._family.largest_alpha * _SAFE


def population_of(family: Family) -> Population:
    if isinstance(family, SaddleFamily):
        return _KnownPopulation(family)
    if not isinstance(family, Loss):
        raise InvalidInput(f"an Instance needs a loss or a saddle family, not a {type(family).__name__}")
    if not hasattr(family, "probabilities"):
        raise InvalidInput(
            f"{type(family).__name__} must be a dataclass, and its __post_init__ must call super().__post_init__()"
        )
    return Population(family)
