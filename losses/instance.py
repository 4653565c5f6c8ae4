"""A loss together with the constants that a theorem is applied with, and the assumptions that it meets."""

import enum
import math
from dataclasses import dataclass, field

from riskbounds.losses.base import Constants, Loss, Minima
from riskbounds.losses.families.ridge_loss import RidgeLoss
from riskbounds.losses.families.separable import curvature_floor, polyak_lojasiewicz
from riskbounds.losses.families.spirals import Spiral
from riskbounds.losses.solvers.populations import Family, population_of
from riskbounds.losses.validation import require_positive
from riskbounds.numerics.arrays import EPS
from riskbounds.support.errors import InvalidInput

UPPER_BOUNDS = ("L0", "L1", "L2", "M", "D", "H0", "H1")
LOWER_BOUNDS = ("lam", "mu", "pl")
CONSTANT_ROUNDING = 1e-13
_MOST_ROUNDING = 1e-7
"""So that a constant can still be a step size."""


def printed_name(constant: str) -> str:
    return "lambda" if constant == "lam" else constant


class Assumption(enum.Enum):
    """A hypothesis on the loss, for `claim(assumes=[...])`. A drawn loss that does not meet it is set aside.

    The members are SMOOTH, NONDEGENERATE, CONVEX and STRICT_SADDLE. `Instance.meets` tests one.
    """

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
    """A loss with its constants. Each is derived from the loss, unless `declared` gives a weaker one.

    `family` is a loss, or a saddle family such as `RankOne`. `declared` may have L0, L1, L2, M, D, mu, lam, pl, H0
    and H1, and one that the loss does not satisfy is refused. An instance is strict-saddle once it declares an
    `alpha`, which may also lower lambda.

        Instance(quadratic(box([1]), [1], [[[1]]]), {"L1": 2.0}).L1  # 2.0, where the loss alone gives 1
    """

    family: Family
    declared: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._population = population_of(self.family)
        self.loss: Loss = self._population.loss
        self.d, self.domain = self.loss.d, self.loss.domain
        self._validate()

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
            return (
                self.domain.diameter if self.domain.bounded else getattr(self.loss, "set_diameter", math.inf)
            )
        if name in ("pl", "H0", "H1"):
            return self._beyond_smoothness(name)
        if name != "lam":
            return getattr(self._population.constants, name)
        if "alpha" not in self.declared:
            return self._population.curvature_at_minima
        return self._population.curvature_where_flat(self.declared["alpha"])

    def _beyond_smoothness(self, name: str) -> float:
        """Any H1 will do, and H0 is the least that goes with it."""
        axes = self.loss.axes if isinstance(self.loss, RidgeLoss) else []
        if name == "pl" and isinstance(self.loss, Spiral):
            return self.loss.polyak_lojasiewicz
        if name == "pl":
            return max(self.derived("mu"), polyak_lojasiewicz(axes))
        return 0.0 if name == "H1" else min(self.derived("L1"), curvature_floor(axes, self.constant("H1")))

    def constant(self, name: str) -> float:
        """The declared value of a constant such as "L1", or else the derived one."""
        return self.declared[name] if name in self.declared else self.derived(name)

    def rounding_of(self, name: str) -> float:
        """The relative error of a constant. A least curvature is rounded at the size of the greatest."""
        if (
            name not in LOWER_BOUNDS
            or not (least := abs(self.derived(name)))
            or math.isinf(self.derived("L1"))
        ):
            return CONSTANT_ROUNDING
        return min(CONSTANT_ROUNDING + 8 * (self.d + 2) * EPS * self.derived("L1") / least, _MOST_ROUNDING)

    L0 = property(lambda self: self.constant("L0"))
    L1 = property(lambda self: self.constant("L1"))
    L2 = property(lambda self: self.constant("L2"))
    M = property(lambda self: self.constant("M"))
    D = property(lambda self: self.constant("D"))
    lam = property(lambda self: self.constant("lam"))
    mu = property(lambda self: self.constant("mu"))
    pl = property(lambda self: self.constant("pl"))
    H0 = property(lambda self: self.constant("H0"))
    H1 = property(lambda self: self.constant("H1"))

    def holds_everywhere(self, name: str) -> bool:
        """Whether a constant, which is stated for W, is known to hold on all of R^d too."""
        if name not in Constants._fields:
            return False
        sign = -1 if name in LOWER_BOUNDS else 1
        needed = sign * getattr(self.loss.global_constants, name)
        return needed < math.inf and needed <= sign * self.constant(name) + CONSTANT_ROUNDING * abs(needed)

    def provenance(self, name: str) -> str:
        """Whether a constant is derived from the loss, or rests on what the user declared."""
        return self.loss.provenance(name) if name in Constants._fields else "derived"

    @property
    def minima(self) -> Minima:
        """The local minima of the population risk, lowest first."""
        return self._population.minima

    @property
    def K(self) -> int:
        """The number of local minima of the population risk. A convex one counts as having one."""
        return self._population.minima_count

    @property
    def n(self) -> int:
        """The number of atoms, which for a finite sum is that of its terms."""
        return self.loss.atoms

    @property
    def curvature_everywhere(self) -> float:
        """A lower bound on the curvature of the population risk on all of W."""
        return self._population.least_curvature

    @property
    def largest_alpha(self) -> float:
        """Every positive alpha below this makes the instance strict-saddle."""
        return self._population.largest_alpha

    def meets(self, assumption: Assumption) -> bool:
        """Whether the assumption is known to hold. If not, `why_not` gives the cause."""
        if assumption is Assumption.CONVEX:
            return self.loss.convex
        if assumption is Assumption.NONDEGENERATE:
            return self._population.curvature_at_minima > 0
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
        return self._population.why_degenerate
