"""The links: the functions phi of one number from which every built-in loss is made.

To add one, write its derivatives under `@declare(...)` here. Kernels, constants, minima and printing all follow.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from riskbounds.losses.families.profiles import profile
from riskbounds.numerics.arrays import Array
from riskbounds.numerics.elementary import cos, exp, floor, log1p, sin, sqrt
from riskbounds.numerics.jit import inlined
from riskbounds.numerics.simd import where
from riskbounds.support.errors import InvalidInput

Derivatives = Callable[[int, float, Array], float]


@dataclass(frozen=True, kw_only=True)
class Link:
    """All that is known of one link. Each default claims nothing that could make a result wrong."""

    name: str
    """As losses and witnesses spell it."""
    kind: int
    """The number by which kernels know it."""
    derivatives: Derivatives
    """From an order, 0 to 3, a number u and the table of the loss's profile, to that derivative at u."""
    formula: str
    """With {} for the argument."""
    legend: str = ""
    """A line that explains a name in the formula. {corners} stands for the corners of the loss's profile."""
    turning_points: tuple[float, ...] | None = None
    """Every u at which one of the four derivatives has a local extremum. Give these, or a period."""
    period: float | None = None
    """For a periodic link, whose derivatives must turn only at multiples of a quarter of this."""
    convex: bool = False
    lowest_at_zero: bool = False
    bounded_curvature: bool = False
    """Whether the second derivative is bounded, as it must be for a loss on all of R^d."""
    for_tables: bool = False
    """Whether `linear_model` offers it."""
    conic: Callable[[Any, Any], Any] | None = None
    """From the module cvxpy and a vector u, to phi(u) up to a constant. Without it, cvxpy checks no minimum."""

    def __post_init__(self) -> None:
        if (self.turning_points is None) == (self.period is None):
            raise InvalidInput(f"the link {self.name!r} needs either its turning points or its period")


LINKS: dict[str, Link] = {}


def declare(name: str, formula: str, **facts: Any) -> Callable[[Derivatives], Derivatives]:
    """Make a link of a function. `facts` are the other fields of `Link`."""

    def register(derivatives: Derivatives) -> Derivatives:
        if name in LINKS:
            raise InvalidInput(f"there is already a link {name!r}")
        LINKS[name] = Link(name=name, kind=len(LINKS), derivatives=derivatives, formula=formula, **facts)
        return inlined(derivatives)

    return register


def link_named(name: str) -> Link:
    if name not in LINKS:
        raise InvalidInput(f"unknown link {name!r}; the links are {', '.join(LINKS)}")
    return LINKS[name]


@declare("linear", "{}", turning_points=(), convex=True, bounded_curvature=True)
def _linear(order: int, u: float, _table: Array) -> float:
    return u if order == 0 else (1.0 if order == 1 else 0.0)


@declare(
    "square",
    "({})^2/2",
    turning_points=(0.0,),
    convex=True,
    lowest_at_zero=True,
    bounded_curvature=True,
    for_tables=True,
)
def _square(order: int, u: float, _table: Array) -> float:
    return u * u / 2 if order == 0 else (u if order == 1 else (1.0 if order == 2 else 0.0))


@declare(
    "quartic",
    "({})^4/4",
    turning_points=(0.0,),
    convex=True,
    lowest_at_zero=True,
    conic=lambda cp, u: cp.power(u, 4) / 4,
)
def _quartic(order: int, u: float, _table: Array) -> float:
    return u**4 / 4 if order == 0 else (u * u * u if order == 1 else (3 * u * u if order == 2 else 6 * u))


@declare(
    "logistic",
    "log(1 + exp({}))",
    turning_points=(0.0, -math.log(2 + math.sqrt(3)), math.log(2 + math.sqrt(3))),
    convex=True,
    bounded_curvature=True,
    for_tables=True,
    conic=lambda cp, u: cp.logistic(u),
)
def _logistic(order: int, u: float, _table: Array) -> float:
    tail = exp(-abs(u))
    if order == 0:
        return where(u > 0, u, 0.0) + log1p(tail)
    sigmoid = where(u >= 0, 1.0, tail) / (1 + tail)
    if order == 1:
        return sigmoid
    curvature = tail / ((1 + tail) * (1 + tail))
    return curvature if order == 2 else curvature * (1 - 2 * sigmoid)


@declare(
    "pseudo_huber",
    "(sqrt(1 + ({})^2) - 1)",
    turning_points=(0.0, -0.5, 0.5),
    convex=True,
    lowest_at_zero=True,
    bounded_curvature=True,
    for_tables=True,
    conic=lambda cp, u: cp.norm(cp.vstack([u, [1.0] * u.size]), axis=0),
)
def _pseudo_huber(order: int, u: float, _table: Array) -> float:
    root = sqrt(1 + u * u)
    if order == 0:
        return u * u / (1 + root)
    if order == 1:
        return u / root
    return 1 / root**3 if order == 2 else -3 * u / root**5


# It also turns at the knots of its table, which each loss chooses.
declare(
    "profile",
    "profile({})",
    legend="profile(0) = profile'(0) = 0; the graph of profile'' joins {corners}, and is level beyond",
    turning_points=(0.0,),
    convex=True,
    lowest_at_zero=True,
    bounded_curvature=True,
)(profile)


@declare("cosine", "(-cos({}))", period=2 * math.pi, lowest_at_zero=True, bounded_curvature=True)
def _cosine(order: int, u: float, _table: Array) -> float:
    wave = sin(u) if order % 2 else cos(u)
    return wave if order == 1 or order == 2 else -wave


@declare(
    "spline",
    "T({})",
    legend="T(v) = v^2/2 - |v|^3/6 on [-2, 2], with period 4",
    period=4.0,
    lowest_at_zero=True,
    bounded_curvature=True,
)
def _spline(order: int, u: float, _table: Array) -> float:
    v = u - 4 * floor((u + 2) / 4)
    if order == 0:
        return v * v * (3 - abs(v)) / 6
    if order == 1:
        return v * (1 - abs(v) / 2)
    return 1 - abs(v) if order == 2 else where(v >= 0, -1.0, 1.0)


# Solvers merge the first two into one quadratic, and read the pieces of the third from its table.
LINEAR, SQUARE, PROFILE = (LINKS[name].kind for name in ("linear", "square", "profile"))
