"""What is known of any two points of a function in a class. Each rule gives a number that is never negative."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from riskbounds.worst_case.forms import Combination, Form, constant
from riskbounds.worst_case.numbers import Exact


class Row(NamedTuple):
    """A point, with a function's gradient and value there. For the set W, `g` is an outward normal."""

    x: Combination
    g: Combination
    f: Form


class Bounds(NamedTuple):
    """A function's curvature is from mu to L1, its slope at most L0, and W's diameter at most D."""

    mu: Exact
    L1: Exact
    L0: Exact
    D: Exact
    pl: Exact = None
    """Its Polyak-Lojasiewicz constant."""


class Rule(NamedTuple):
    name: str
    text: str
    pairs: Literal["ordered", "unordered", "single", "with the minimum"]
    slack: Callable[[Row, Row, Bounds], Form]
    """It may use the points only through a.x - b.x, and the values only through a.f - b.f."""


def _above_tangent(a: Row, b: Row, curvature: Exact) -> Form:
    step = a.x - b.x
    return a.f - b.f - (b.g + step * (curvature / 2)) @ step


def _beyond_mu(a: Row, b: Row, c: Bounds) -> Combination:
    return a.g - b.g - (a.x - b.x) * c.mu


def _squared(vector: Combination) -> Form:
    return vector @ vector


_TANGENT = "f(b) + <g(b), a - b>"

CONVEXITY = Rule(
    "convexity",
    f"f(a) >= {_TANGENT} + mu/2 |a - b|^2",
    "ordered",
    lambda a, b, c: _above_tangent(a, b, c.mu),
)
DESCENT = Rule(
    "descent lemma",
    f"f(a) <= {_TANGENT} + L1/2 |a - b|^2",
    "ordered",
    lambda a, b, c: _above_tangent(a, b, c.L1) * -1,
)
# True on any convex W with an interior, as g(a) - g(b) is a mean of Hessians times a - b.
COCOERCIVITY = Rule(
    "co-coercivity",
    "<g(a) - g(b) - mu (a - b), L1 (a - b) - g(a) + g(b)> >= 0",
    "unordered",
    lambda a, b, c: _beyond_mu(a, b, c) @ ((a.x - b.x) * c.L1 - a.g + b.g),
)
# Taylor, Hendrickx and Glineur (2017). It needs the bounds on all of R^d, and can fail if they hold on W only.
INTERPOLATION = Rule(
    "interpolation",
    f"f(a) >= {_TANGENT} + mu/2 |a - b|^2 + |g(a) - g(b) - mu (a - b)|^2 / (2 (L1 - mu))",
    "ordered",
    lambda a, b, c: _above_tangent(a, b, c.mu) - _squared(_beyond_mu(a, b, c)) * (1 / (2 * (c.L1 - c.mu))),
)
LEAST_VALUE = Rule(
    "least value",
    "f(a) - |g(a)|^2 / (2 L1) >= f(b), where b is the minimum",
    "with the minimum",
    lambda a, b, c: a.f - b.f - _squared(a.g) * (1 / (2 * c.L1)),
)
POLYAK_LOJASIEWICZ = Rule(
    "Polyak-Lojasiewicz",
    "|g(a)|^2 >= 2 pl (f(a) - f(b)), where b is the minimum",
    "with the minimum",
    lambda a, b, c: _squared(a.g) - (a.f - b.f) * (2 * c.pl),
)
LIPSCHITZ = Rule("Lipschitz", "|g(a)| <= L0", "single", lambda a, _, c: constant(c.L0**2) - _squared(a.g))
NORMAL = Rule(
    "normal",
    "<n, a - b> <= 0, where n is what a projection took off to reach b, or minus the gradient at the minimum b",
    "ordered",
    lambda a, b, _: b.g @ (b.x - a.x),
)
DIAMETER = Rule(
    "diameter", "|a - b| <= D", "unordered", lambda a, b, c: constant(c.D**2) - _squared(a.x - b.x)
)
SET_NORMAL = NORMAL._replace(
    text="<n, a - b> <= 0, where n is the outward normal that the step to b has found"
)
MONOTONE = Rule(
    "monotonicity",
    "<A(a) - A(b), a - b> >= mu |a - b|^2",
    "unordered",
    lambda a, b, c: _beyond_mu(a, b, c) @ (a.x - b.x),
)
LIPSCHITZ_OPERATOR = Rule(
    "Lipschitz continuity",
    "|A(a) - A(b)| <= L1 |a - b|",
    "unordered",
    lambda a, b, c: _squared(a.x - b.x) * c.L1**2 - _squared(a.g - b.g),
)
COCOERCIVE_OPERATOR = Rule(
    "cocoercivity",
    "<A(a) - A(b), a - b> >= |A(a) - A(b)|^2 / L1",
    "unordered",
    lambda a, b, c: (a.g - b.g) @ ((a.x - b.x) * c.L1 - a.g + b.g),
)
# A row of a map T has x - T(x) as its g, and L1 is the map's factor.
NONEXPANSIVE = Rule(
    "nonexpansiveness",
    "|T(a) - T(b)| <= factor |a - b|",
    "unordered",
    lambda a, b, c: _squared(a.x - b.x) * c.L1**2 - _squared(a.x - b.x - a.g + b.g),
)
SURVIVE_A_TILT = (CONVEXITY, INTERPOLATION, MONOTONE, LIPSCHITZ_OPERATOR, COCOERCIVE_OPERATOR, NONEXPANSIVE)
"""These say the same of a function once a linear one is added to it, and of an operator once a vector is."""
