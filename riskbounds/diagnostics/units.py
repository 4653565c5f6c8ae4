"""Dimensional analysis: which terms of a claim do not scale as they should under f -> a f and w -> b w."""

from collections.abc import Iterator
from fractions import Fraction
from typing import TypedDict

from riskbounds.claims.evaluate import Outcome
from riskbounds.quantities import intervals as ops
from riskbounds.quantities.nodes import PURE, Units
from riskbounds.quantities.quantity import Event, Quantity

_LIKE_TERMS = (ops.ADD, ops.SUBTRACT, ops.MINIMUM, ops.MAXIMUM, ops.AT_MOST, ops.BELOW, ops.ABS)


class Mismatch(TypedDict):
    term: str
    scales: str
    should: str


def _text(units: Units) -> str:
    powers = (Fraction(power).limit_denominator(12) for power in units)
    factors = [
        name + ("" if power == 1 else f"^{power}") for name, power in zip("ab", powers, strict=True) if power
    ]
    return " ".join(factors) or "1"


def _terms(node: Quantity) -> Iterator[Quantity]:
    for part in node.args:
        if part.op in _LIKE_TERMS and not isinstance(part, Event):
            yield from _terms(part)
        else:
            yield part


class _Analysis:
    """None stands for units that are unknown, as those of zero or of a drawn real are, and fit anything."""

    def __init__(self, scalings: int) -> None:
        self.scalings = scalings
        self.mismatches: dict[str, Mismatch] = {}

    def require(self, terms: list[Quantity], wanted: Units | None) -> Units | None:
        for term in terms:
            found = self.units(term)
            wanted = wanted or found
            if found and wanted and any(abs(found[i] - wanted[i]) > 1e-9 for i in range(self.scalings)):
                self.mismatches[str(term)] = Mismatch(
                    term=str(term), scales=_text(found), should=_text(wanted)
                )
        return wanted

    def units(self, node: Quantity) -> Units | None:
        if node.op is None:
            inner = [self.units(part) for part in node.args]
            if node.symbol is None:
                return PURE if node.value else None
            return node.symbol.units or (inner[0] if inner else None)
        if node.op in _LIKE_TERMS:
            shared = self.require(list(_terms(node)), None)
            return PURE if isinstance(node, Event) else shared
        if node.op in (ops.LOG, ops.EXP) or (
            node.op == ops.POWER and (node.args[1].symbol or node.args[1].args)
        ):
            return self.require(list(node.args), PURE)
        first = self.units(node.args[0])
        if node.op in (ops.SQRT, ops.POWER):
            power = 0.5 if node.op == ops.SQRT else node.args[1].value
            return first and (first[0] * power, first[1] * power)
        second, sign = self.units(node.args[1]), 1 if node.op == ops.MULTIPLY else -1
        return first and second and (first[0] + sign * second[0], first[1] + sign * second[1])


def unit_mismatches(outcome: Outcome) -> list[Mismatch]:
    """Those of the claim's inequalities, and of the formulas that it gave to algorithms."""
    analysis = _Analysis(scalings=1 if outcome.trial.findings.fixed_scale else 2)
    for part in outcome.parts:
        analysis.units(part.inequality)
    for formula, wanted in outcome.trial.findings.parameters:
        analysis.require(list(_terms(formula)) if formula.op in _LIKE_TERMS else [formula], wanted)
    return list(analysis.mismatches.values())
