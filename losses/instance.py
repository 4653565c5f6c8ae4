"""A loss together with the constants that a theorem is applied with, and the assumptions that it meets."""

import enum
import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from riskbounds.losses.base import Loss
from riskbounds.losses.custom.linear_models import LinearModel
from riskbounds.losses.custom.separability import separable
from riskbounds.losses.families import links
from riskbounds.losses.families.constants import Constants
from riskbounds.losses.families.ridge_loss import RidgeLoss
from riskbounds.losses.families.saddles import PeriodicSpline, RankOne, SaddleFamily, TiltedCosines
from riskbounds.losses.solvers.global_minima import global_minima
from riskbounds.losses.solvers.minima import Minima, refine
from riskbounds.losses.validation import require_positive
from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import InvalidInput

Family = Loss | RankOne | TiltedCosines | PeriodicSpline

UPPER_BOUNDS = ("L0", "L1", "L2", "M", "D")
LOWER_BOUNDS = ("lam", "mu")
CONSTANT_ROUNDING = 1e-13


def printed_name(constant: str) -> str:
    return "lambda" if constant == "lam" else constant


class Assumption(enum.Enum):
    SMOOTH = "smoothness"
    """Every atom's value, gradient and Hessian are Lipschitz on W, with L0, L1 and L2."""
    NONDEGENERATE = "non-degenerate minima"
    """The population's local minima are interior, and its Hessian there is at least lambda > 0."""
    CONVEX = "convexity"
    """Every atom is convex."""
    STRICT_SADDLE = "strict saddle"
    """|grad R| > alpha on the boundary, and |sigma_min(Hess R)| >= lambda wherever |grad R| <= alpha."""


@dataclass(eq=False)
class Instance:
    """Every constant is derived from the loss, unless `declared` gives a weaker one.

    An instance is strict-saddle once it declares an `alpha`, which may also lower lambda.
    """

    family: Family
    declared: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.loss: Loss = self.family.loss if isinstance(self.family, SaddleFamily) else self.family
        self.d, self.domain = self.loss.d, self.loss.domain
        self._validate()

    @property
    def ridge_loss(self) -> RidgeLoss:
        """The loss, for what only the built-in families can do."""
        if not isinstance(self.loss, RidgeLoss) or not self.domain.bounded:
            raise InvalidInput(
                "local minima and saddles are known only for built-in losses on bounded domains"
            )
        return self.loss

    def _validate(self) -> None:
        for name, value in sorted(self.declared.items(), key=lambda item: item[0] != "alpha"):
            label = printed_name(name)
            if name not in (*UPPER_BOUNDS, *LOWER_BOUNDS, "alpha"):
                raise InvalidInput(
                    f"cannot declare {name!r}; try {', '.join(UPPER_BOUNDS + LOWER_BOUNDS)}, alpha"
                )
            if name != "L2" or value != 0:
                require_positive(value, label)
            if name == "alpha":
                if not value < self.largest_alpha:
                    raise InvalidInput(f"alpha = {value} is too large: it must be below {self.largest_alpha}")
            elif name in UPPER_BOUNDS and value < self.derived(name) * (1 - CONSTANT_ROUNDING / 2):
                raise InvalidInput(f"{label} = {value} is too small: the loss needs {self.derived(name)}")
            elif name in LOWER_BOUNDS and value > self.derived(name) * (1 + CONSTANT_ROUNDING / 2):
                raise InvalidInput(f"{label} = {value} is too large: the loss allows {self.derived(name)}")

    def declare(self, **constants: float) -> Instance:
        """The same loss with these constants declared. One that the loss does not satisfy is refused."""
        other = object.__new__(Instance)
        # Keeps what has been derived, none of which depends on declarations.
        other.__dict__ = self.__dict__ | {"declared": self.declared | constants}
        other._validate()
        return other

    def derived(self, name: str) -> float:
        """The tightest value of a constant that can be derived for this loss."""
        if name == "D":
            return self.domain.diameter if self.domain.bounded else math.inf
        if name != "lam":
            return self._constants[name]
        if "alpha" not in self.declared:
            return self._curvature_at_minima
        if isinstance(self.family, SaddleFamily):
            return min(self._curvature_at_minima, self.family.curvature(self.declared["alpha"]) * (1 - 1e-9))
        return self._population_curvature

    def constant(self, name: str) -> float:
        return self.declared[name] if name in self.declared else self.derived(name)

    L0 = property(lambda self: self.constant("L0"))
    L1 = property(lambda self: self.constant("L1"))
    L2 = property(lambda self: self.constant("L2"))
    M = property(lambda self: self.constant("M"))
    D = property(lambda self: self.constant("D"))
    lam = property(lambda self: self.constant("lam"))
    mu = property(lambda self: self.constant("mu"))

    def holds_everywhere(self, name: str) -> bool:
        """Whether a constant, which is stated for W, is known to hold on all of R^d too."""
        if not isinstance(self.loss, RidgeLoss) or name not in Constants._fields:
            return False
        sign = -1 if name in LOWER_BOUNDS else 1
        needed = sign * getattr(self.loss.global_constants, name)
        return needed < math.inf and needed <= sign * self.constant(name) + CONSTANT_ROUNDING * abs(needed)

    def provenance(self, name: str) -> str:
        """Whether a constant is derived from the loss, or rests on what the user declared."""
        if name not in self.loss.trusted:
            return "derived"
        if name in getattr(self.loss, "declared", ()):
            return "declared"
        return "derived from declared ones" if math.isfinite(self.derived(name)) else "unknown"

    @property
    def K(self) -> int:
        """The number of local minima of the population risk. A convex one counts as having one."""
        return len(self.minima.points) if isinstance(self.family, SaddleFamily) else 1

    def meets(self, assumption: Assumption) -> bool:
        if assumption is Assumption.CONVEX:
            return self.loss.convex
        if assumption is Assumption.NONDEGENERATE:
            return self._curvature_at_minima > 0
        if assumption is Assumption.SMOOTH:
            return not self._unknown_constants()
        return "alpha" in self.declared

    def _unknown_constants(self) -> list[str]:
        return [name for name in ("L0", "L1", "L2") if math.isinf(self.derived(name))]

    def why_not(self, assumption: Assumption) -> str:
        """The cause for which an assumption is not met."""
        if assumption is Assumption.SMOOTH:
            return f"no finite {' or '.join(self._unknown_constants())} is known"
        if assumption is not Assumption.NONDEGENERATE or not self.loss.convex:
            return (
                "no alpha is declared"
                if assumption is Assumption.STRICT_SADDLE
                else "some atom may not be convex"
            )
        return self._why_degenerate

    @cached_property
    def _why_degenerate(self) -> str:
        if not self._solvable:
            return "the minimum cannot be certified"
        (minimum,), (radius,), _ = self.minima
        if self.domain.depth(minimum) > min(radius, 1e-6 * self.domain.radius):
            return "the Hessian at the population minimum is not known to be positive definite"
        loss = self.loss
        if (
            isinstance(loss, LinearModel)
            and loss.link == "logistic"
            and not loss.l2
            and separable(loss.features, minimum)
        ):
            return "the data is linearly separable, so the minimum is on the boundary of any W; add an l2 penalty"
        return "the population minimum is on the boundary of W; try a larger W"

    @property
    def _solvable(self) -> bool:
        if isinstance(self.loss, RidgeLoss):
            known = isinstance(self.family, SaddleFamily) or self.loss.convex
            return known or (self.domain.bounded and self._population_curvature > 0)
        return self.loss.convex and math.isfinite(self.derived("L1"))

    @cached_property
    def _constants(self) -> dict[str, float]:
        constants = self.loss.constants._asdict()
        if isinstance(self.family, RankOne):
            slopes, spectra = self._expansion(np.eye(self.loss.atoms))
            closed = self.family.constants(
                float(np.abs(spectra).max()), float(np.linalg.norm(slopes, axis=1).max())
            )
            constants |= {name: min(value, constants[name]) for name, value in closed.items()}
        return constants

    def _expansion(self, frequencies: Array) -> tuple[Array, Array]:
        """Each row's gradient and Hessian spectrum at the origin."""
        origin = np.zeros(self.d)
        hessians = self.loss.derivative(2, frequencies, origin)
        return self.loss.derivative(1, frequencies, origin), np.linalg.eigvalsh(hessians)

    @cached_property
    def minima(self) -> Minima:
        """The local minima of the population risk, lowest first."""
        population = self.loss.probabilities[None]
        if not isinstance(self.family, SaddleFamily):
            return global_minima(self.loss, population)
        known = self.family.minima
        rows = np.repeat(population, len(known), axis=0)
        known = known[np.argsort(self.loss.derivative(0, rows, known), kind="stable")]
        return refine(self.family.loss, rows, known, known, 1e-6 * self.domain.radius)

    @cached_property
    def _population_curvature(self) -> float:
        return float(self.loss.least_curvature(self.loss.probabilities[None])[0])

    @cached_property
    def _curvature_at_minima(self) -> float:
        """Zero unless all local minima are known to be interior and non-degenerate."""
        if not self._solvable:
            return 0.0
        points, radii, _ = self.minima
        if (self.domain.depth(points) <= radii).any():
            return 0.0
        rows = np.repeat(self.loss.probabilities[None], len(points), axis=0)
        return max(float(self.loss.least_curvature(rows, points, radii).min()), 0.0)

    @cached_property
    def largest_alpha(self) -> float:
        """Every positive alpha below this makes the instance strict-saddle."""
        if isinstance(self.family, SaddleFamily):
            return self.family.largest_alpha * (1 - 1e-9)
        depth = float(self.domain.depth(self.minima.points[0]) - self.minima.radii[0])
        return max(self._population_curvature, 0.0) * max(depth, 0.0)

    def outward_slope(self, frequencies: Array) -> Array:
        """For each row, a lower bound on <grad R_S(w), w> over the boundary of the domain."""
        slopes, spectra = self._expansion(frequencies)
        if isinstance(self.family, RankOne):
            quartic, curvature = self.family.quartic_weight, spectra[:, 0]
        elif set(self.ridge_loss.ridges.kinds.tolist()) <= {links.LINEAR, links.SQUARE}:
            quartic, curvature = 0.0, spectra[:, 0]
        else:
            quartic, curvature = 0.0, self.loss.least_curvature(frequencies)
        # Minimize quartic s^2 + curvature s over the values s = |w|^2 that the boundary takes.
        inner, outer = float(self.domain.depth(np.zeros(self.d))) ** 2, self.domain.radius**2
        turning = -curvature / (2 * quartic) if quartic else np.where(curvature < 0, math.inf, 0.0)
        s = np.clip(turning, inner, outer)
        return quartic * s * s + curvature * s - self.domain.support(slopes)
