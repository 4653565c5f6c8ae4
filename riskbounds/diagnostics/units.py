"""Dimensional analysis: which terms of a claim do not scale as they should under f -> a f and w -> b w."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, TypedDict

from riskbounds.claims.outcomes import Outcome
from riskbounds.quantities.graph import fold, is_arithmetic, parts_first
from riskbounds.quantities.nodes import PURE, Units
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Event, Quantity

_LIKE_TERMS = (Op.ADD, Op.SUBTRACT, Op.MINIMUM, Op.MAXIMUM, Op.AT_MOST, Op.BELOW, Op.ABS)
# A loop repeats its mismatch at every step.
_MAX_MISMATCHES = 24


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


def _is_sum(node: Any) -> bool:
    return node.op in _LIKE_TERMS and not isinstance(node, Event)


def _has_parts_with_units(node: Any) -> bool:
    return isinstance(node, Quantity)


def _units(node: Any, parts: list[Units | None]) -> Units | None:
    """The arithmetic of units. None stands for unknown ones, as of zero or of a drawn real, which fit anything."""
    if not isinstance(node, Quantity):
        return node.units
    if node.symbol and node.op is Op.DEFINED:
        return node.symbol.units or parts[-1]
    if node.symbol:
        return node.symbol.units or (parts[0] if parts and node.op is not Op.OPAQUE else None)
    if not parts:
        return PURE if node.estimate else None
    if node.op in _LIKE_TERMS:
        return PURE if isinstance(node, Event) else next(filter(None, parts), None)
    if _needs_pure_parts(node):
        return PURE
    first, second = parts[0], parts[-1]
    if node.op in (Op.SQRT, Op.POWER):
        power = 0.5 if node.op is Op.SQRT else node.args[1].estimate
        return first and (first[0] * power, first[1] * power)
    sign = 1 if node.op is Op.MULTIPLY else -1
    return first and second and (first[0] + sign * second[0], first[1] + sign * second[1])


def _needs_pure_parts(node: Any) -> bool:
    """Only a power with a plain number as its exponent has units."""
    varying_power = node.op is Op.POWER and bool(node.args[1].symbol or node.args[1].args)
    return node.op in (Op.LOG, Op.EXP) or varying_power


class _Analysis:
    def __init__(self, formulas: list[Any], scalings: int) -> None:
        self._units, self._scalings = fold(formulas, _units, _has_parts_with_units), scalings
        self._opened: set[int] = set()

    def _terms(self, parts: tuple[Any, ...]) -> Iterator[Any]:
        """From left to right, with nested sums opened. A sum that is shared is opened once, and is a term after."""
        pending = list(parts[::-1])
        while pending:
            if _is_sum(part := pending.pop()) and id(part) not in self._opened:
                self._opened.add(id(part))
                pending += part.args[::-1]
            else:
                yield part

    def unlike(self, terms: Any, wanted: Units | None) -> Iterator[Mismatch]:
        for term in terms:
            found = self._units[id(term)]
            wanted = wanted or found
            if found and wanted and any(abs(found[i] - wanted[i]) > 1e-9 for i in range(self._scalings)):
                yield Mismatch(term=str(term), scales=_text(found), should=_text(wanted))

    def mismatches(self, formula: Any, wanted: Units | None) -> Iterator[Mismatch]:
        yield from self.unlike(self._terms((formula,)), wanted)
        for node in parts_first([formula], _has_parts_with_units)[::-1]:
            if not (isinstance(node, Quantity) and is_arithmetic(node)) or id(node) in self._opened:
                continue
            self._opened.add(id(node))
            if node.op in _LIKE_TERMS:
                yield from self.unlike(self._terms(node.args), None)
            elif _needs_pure_parts(node):
                yield from self.unlike(node.args, PURE)


def unit_mismatches(outcome: Outcome) -> list[Mismatch]:
    """Those of the claim's inequalities, and of the formulas that it gave to algorithms."""
    findings = outcome.trial.findings
    required = [*((one.event, None) for one in outcome.inequalities), *findings.parameters[:_MAX_MISMATCHES]]
    analysis = _Analysis([formula for formula, _ in required], scalings=1 if findings.fixed_scale else 2)
    found = (one for formula, wanted in required for one in analysis.mismatches(formula, wanted))
    return list({one["term"]: one for one in itertools.islice(found, 4 * _MAX_MISMATCHES)}.values())[
        :_MAX_MISMATCHES
    ]
