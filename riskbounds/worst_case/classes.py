"""The classes of functions that have a program: which strategy stands for which, and the rules of each."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from riskbounds.losses import Assumption, Cornered, Errors, Polytope, VectorField
from riskbounds.strategies import (
    closed_convex_functions,
    convex_functions,
    convex_problems,
    convex_sets,
    errors,
    finite_sums,
    lipschitz_functions,
    monotone_operators,
    nonexpansive_maps,
    pl_functions,
    smooth_functions,
)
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
    def _least(self) -> str:
        """The constant that `condition` ties to L1."""
        return "pl" if "pl" in self.allowed else "mu"

    @property
    def required(self) -> tuple[str, ...]:
        """The constants that count even if a claim does not use them."""
        return ("L1", self._least) if self.condition else () if self.convex else ("L1",)

    def bounds(self, constants: Constants) -> Bounds:
        exact = {name: as_written(value) for name, value in constants.items()}
        if self.condition:
            exact[self._least] = exact["L1"] / as_written(self.condition)
        mu = exact.get("mu", ZERO) if self.convex else -exact["L1"]
        return Bounds(mu, exact.get("L1"), exact.get("L0"), exact.get("D"), exact.get("pl"))

    def rules(self, constants: Constants) -> list[Rule]:
        if "L1" not in constants:
            shape = [rules.CONVEXITY]
        elif self.bounded:
            shape = [rules.CONVEXITY, rules.DESCENT, rules.COCOERCIVITY]
        else:
            shape = [rules.INTERPOLATION] + [rules.LEAST_VALUE] * (not self.convex)
        return (
            shape + [rules.LIPSCHITZ] * ("L0" in constants) + [rules.POLYAK_LOJASIEWICZ] * ("pl" in constants)
        )

    def words(self, constants: Constants) -> str:
        convex = "mu-strongly convex" if "mu" in constants else "convex"
        traits = [convex] * self.convex + [
            f"{name}-{trait}"
            for name, trait in (("L1", "smooth"), ("L0", "Lipschitz"), ("pl", "Polyak-Lojasiewicz"))
            if name in constants
        ]
        where = "loss on a convex set W" + " of diameter at most D" * ("D" in constants)
        return f"{', '.join(traits)} {where if self.bounded else 'function'}"


@dataclass(frozen=True, kw_only=True)
class PartClass(FunctionClass):
    """Of sets, operators, errors or functions with corners."""

    family: type
    """That of its counterexamples."""
    noun: str
    always: tuple[Rule, ...]
    by_constant: tuple[tuple[str, str, Rule | None], ...] = ()
    """For a constant that the claim uses: the word for it, and any further rule."""
    factor: float | None = None
    """For a map, its Lipschitz constant."""

    def bounds(self, constants: Constants) -> Bounds:
        return super().bounds({"L1": self.factor} if self.factor else constants)

    def rules(self, constants: Constants) -> list[Rule]:
        return [*self.always, *(rule for name, _, rule in self.by_constant if rule and name in constants)]

    def words(self, constants: Constants) -> str:
        return self.noun.format(*(word * (name in constants) for name, word, _ in self.by_constant))


@dataclass(frozen=True, kw_only=True)
class SumClass(FunctionClass):
    """Of means of n functions, each of which is in the class. The number n counts among the constants."""

    sizes: range
    interpolating: bool

    @property
    def required(self) -> tuple[str, ...]:
        return (*super().required, "n")

    def rules(self, constants: Constants) -> list[Rule]:
        # A term need not have a least value.
        return [rule for rule in super().rules(constants) if rule is not rules.LEAST_VALUE]

    def words(self, constants: Constants) -> str:
        return (
            f"mean of {super().words(constants)}s"
            + " that are all stationary at its minimum" * self.interpolating
        )


def _finite_sums(convex: bool, strongly_on_average: bool, min_n: int, max_n: int, **given: Any) -> SumClass:
    if strongly_on_average and not given["strongly"]:
        # It then ties lam, of which a program knows nothing.
        given["condition"] = None
    given["strongly"] |= strongly_on_average
    return SumClass(("L1", "n", "mu")[: 2 + convex], convex=convex, sizes=range(min_n, max_n + 1), **given)


_STRONGLY = ("mu", "mu-strongly ", None)


def _operators(cocoercive: bool, **given: Any) -> PartClass:
    steep = (
        ("(1/L1)-cocoercive, ", rules.COCOERCIVE_OPERATOR)
        if cocoercive
        else ("L1-Lipschitz, ", rules.LIPSCHITZ_OPERATOR)
    )
    return PartClass(
        ("L1", "mu"), family=VectorField, noun="{}{}monotone operator", always=(rules.MONOTONE,),
        by_constant=(("L1", *steep), _STRONGLY), **given,
    )  # fmt: skip


_PARTS: dict[Any, Callable[..., PartClass]] = {
    closed_convex_functions: lambda **given: PartClass(
        ("mu",), family=Cornered, noun="closed, {}convex function", always=(rules.CONVEXITY,),
        by_constant=(_STRONGLY,), **given,
    ),
    convex_sets: lambda shape, **given: PartClass(
        ("D",), family=Polytope, noun="closed convex set{}", always=(rules.SET_NORMAL,),
        by_constant=(("D", " (of diameter at most D)", rules.DIAMETER),), **given,
    ),
    monotone_operators: _operators,
    nonexpansive_maps: lambda **given: PartClass(
        (), family=VectorField, noun=f"{given['factor']:.12g}-Lipschitz map", always=(rules.NONEXPANSIVE,), **given
    ),
    errors: lambda problem: PartClass((), 1, None, family=Errors, noun="sequence of errors", always=()),
}  # fmt: skip
_CLASSES: dict[Any, Callable[..., FunctionClass]] = {
    convex_functions: lambda **given: FunctionClass(("L1", "mu", "L0"), **given),
    smooth_functions: lambda **given: FunctionClass(("L1", "L0"), convex=False, **given),
    finite_sums: _finite_sums,
    pl_functions: lambda **given: FunctionClass(("L1", "pl"), convex=False, **given),
    lipschitz_functions: lambda **given: FunctionClass(("L0", "L1"), lipschitz=True, **given),
    convex_problems: lambda min_d, max_d, strongly_convex, **_: FunctionClass(
        ("L1", "mu", "L0", "D"), min_d, max_d, bounded=True, strongly=strongly_convex
    ),
}
_BY_FUNCTION = {inspect.unwrap(strategy): declare for strategy, declare in (_CLASSES | _PARTS).items()}


def class_of(call: Builder, assumed: Collection[Assumption]) -> FunctionClass | None:
    """Any other assumption makes a class smaller, so a proof may leave it out."""
    if call.function not in _BY_FUNCTION:
        return None
    found = _BY_FUNCTION[call.function](**call.settings)
    return (
        found
        if found.convex or isinstance(found, SumClass) or Assumption.CONVEX not in assumed
        else FunctionClass(found.allowed, found.min_d, found.max_d)
    )
