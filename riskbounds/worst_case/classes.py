"""The classes of functions that have a program: which strategy stands for which, and the rules of each."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from riskbounds.losses import Assumption
from riskbounds.strategies import convex_functions, convex_problems, lipschitz_functions, smooth_functions
from riskbounds.strategies.choices import Builder
from riskbounds.worst_case import rules
from riskbounds.worst_case.numbers import ZERO, as_written
from riskbounds.worst_case.rules import Bounds, Rule

Constants = Mapping[str, float]
"""Those of L1, mu, L0 and D that a claim uses. A constant that it does not use need not exist."""


@dataclass(frozen=True)
class FunctionClass:
    allowed: tuple[str, ...]
    """The constants that a claim may use."""
    min_d: int
    max_d: int | None
    convex: bool = True
    bounded: bool = False
    """Whether it has data, and constants that hold on a convex set W only."""
    strongly: bool = False
    lipschitz: bool = False
    condition: float | None = None

    @property
    def required(self) -> tuple[str, ...]:
        """The constants that count even if a claim does not use them."""
        return ("L1", "mu") if self.condition else () if self.convex else ("L1",)

    def bounds(self, constants: Constants) -> Bounds:
        exact = {name: as_written(value) for name, value in constants.items()}
        if self.condition:
            exact["mu"] = exact["L1"] / as_written(self.condition)
        mu = exact.get("mu", ZERO) if self.convex else -exact["L1"]
        return Bounds(mu, exact.get("L1"), exact.get("L0"), exact.get("D"))

    def rules(self, constants: Constants) -> list[Rule]:
        if "L1" not in constants:
            shape = [rules.CONVEXITY]
        elif self.bounded:
            shape = [rules.CONVEXITY, rules.DESCENT, rules.COCOERCIVITY]
        else:
            shape = [rules.INTERPOLATION] + [rules.LEAST_VALUE] * (not self.convex)
        return shape + [rules.LIPSCHITZ] * ("L0" in constants)

    def words(self, constants: Constants) -> str:
        convex = "mu-strongly convex" if "mu" in constants else "convex"
        traits = [convex] * self.convex + [
            f"{name}-{trait}" for name, trait in (("L1", "smooth"), ("L0", "Lipschitz")) if name in constants
        ]
        where = "loss on a convex set W" + " of diameter at most D" * ("D" in constants)
        return f"{', '.join(traits)} {where if self.bounded else 'function'}"


_CLASSES: dict[Any, Callable[..., FunctionClass]] = {
    convex_functions: lambda **given: FunctionClass(("L1", "mu", "L0"), **given),
    smooth_functions: lambda **given: FunctionClass(("L1", "L0"), convex=False, **given),
    lipschitz_functions: lambda **given: FunctionClass(("L0", "L1"), lipschitz=True, **given),
    convex_problems: lambda min_d, max_d, strongly_convex, **_: FunctionClass(
        ("L1", "mu", "L0", "D"), min_d, max_d, bounded=True, strongly=strongly_convex
    ),
}
_BY_FUNCTION = {inspect.unwrap(strategy): declare for strategy, declare in _CLASSES.items()}


def class_of(call: Builder, assumed: Collection[Assumption]) -> FunctionClass | None:
    """Any other assumption makes a class smaller, so a proof may leave it out."""
    if call.function not in _BY_FUNCTION:
        return None
    found = _BY_FUNCTION[call.function](**call.settings)
    return (
        found
        if found.convex or Assumption.CONVEX not in assumed
        else FunctionClass(found.allowed, found.min_d, found.max_d)
    )
