"""A claim at fixed scalars, as semidefinite programs: one for each inequality, position and case."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbounds.algorithms.unrolling import TOO_LARGE
from riskbounds.quantities.operations import COMPARISONS, Op
from riskbounds.quantities.quantity import Event, Quantity
from riskbounds.trials.interruptions import Excluded, NoProgram
from riskbounds.worst_case.algebra import MAX_CASES
from riskbounds.worst_case.checker import Step
from riskbounds.worst_case.forms import CONSTANT, Form, constant
from riskbounds.worst_case.gauges import drop_idle_vectors
from riskbounds.worst_case.numbers import ONE, ZERO, as_written, is_number
from riskbounds.worst_case.scope import Scope
from riskbounds.worst_case.stand_ins import Scalars
from riskbounds.worst_case.symbolic import Symbolic, each, on_axes
from riskbounds.worst_case.tables import MAX_VECTORS, Fact, Table
from riskbounds.worst_case.tracing import Traced


@dataclass
class Program:
    """Is lhs <= rhs wherever all facts are >= 0? Each side is the claim's, raised to `power`."""

    lhs: Form
    rhs: Form
    power: int
    tables: dict[str, Table]
    own_facts: dict[str, Form]
    equalities: dict[str, Form]

    def step(self, fact: Fact, weight: Any) -> Step:
        """Raises LookupError for a fact that this program does not have."""
        if not fact.table:
            return Step(weight, (self.own_facts | self.equalities)[fact.rule], fact.rule in self.equalities)
        table = self.tables[fact.table]
        rule = {rule.name: rule for rule in table.rules}[fact.rule]
        if rule.pairs == "with the minimum" and fact.b not in table.minima:
            raise LookupError(fact)
        return Step(weight, rule.slack(table.rows[fact.a], table.rows[fact.b], table.bounds))


def _conjuncts(event: Quantity) -> Iterator[Quantity]:
    if event.op is Op.MINIMUM and all(part.is_event for part in event.args):
        for part in event.args:
            yield from _conjuncts(part)
    else:
        yield event


class Programs:
    """Raises Excluded if the scalars break a hypothesis, and NoProgram if the claim has no such form."""

    def __init__(self, traced: Traced, scalars: Scalars, scale: float, with_minima: bool = False) -> None:
        self.traced, self.scale = traced, scale
        events = [event for pair in traced.comparisons for event in pair if event is not None]
        self.symbolic = Symbolic(traced, [*events, *traced.findings.kept_hypotheses], with_minima)
        self._compared: list[Event] = []
        self.ignores_a_hypothesis = False
        self._require_same_branches()

        hypotheses = dict(self._hypotheses())
        goals = [
            goal
            for event, condition in traced.comparisons
            for goal in self._goals(event, condition, hypotheses)
        ]
        self.symbolic.require_one_z(events)
        if not goals:
            raise Excluded("no inequality applies")
        if len(goals) > MAX_CASES or self.symbolic.geometry.unknowns.vectors > MAX_VECTORS:
            raise NoProgram(TOO_LARGE)
        pins = list(self.symbolic.algebra.pins.values())
        equalities = {f"scale {number}": pin.form - constant(ONE) for number, pin in enumerate(pins, 1)}
        tables, equalities = self.symbolic.geometry.tables, equalities | self.symbolic.geometry.equalities
        if self.symbolic.is_composite:
            forms = [form for lhs, rhs, _, facts in goals for form in (lhs, rhs, *facts.values())]
            drop_idle_vectors(self.symbolic, [*forms, *equalities.values()])
        self.each = [Program(lhs, rhs, power, tables, facts, equalities) for lhs, rhs, power, facts in goals]
        self.scope = Scope(traced, scalars.values, self.symbolic, self._compared)

    @property
    def is_bounded(self) -> bool:
        """Whether its class is on a set W. No inequalities are known that describe such a class exactly."""
        return self.symbolic.geometry.W is not None

    @property
    def is_strict(self) -> bool:
        return any(event.op is Op.BELOW for event, _ in self.traced.comparisons)

    def _require_same_branches(self) -> None:
        for node, seen in self.traced.findings.looked_at:
            values = on_axes(self.symbolic.value(node))
            if not all(map(is_number, values.flat)) or (
                node.is_event and np.any(values != np.int_(seen).astype(object))
            ):
                raise NoProgram(f"it branches on {node}, or takes it as a plain number")

    def _sides(self, event: Any) -> Any:
        sides = [on_axes(self.symbolic.value(side)) for side in event.args]
        self._compared.append(event)
        return np.broadcast_arrays(*sides)

    def _hypotheses(self) -> Iterator[tuple[str, Form]]:
        events = (part for one in self.traced.findings.kept_hypotheses for part in _conjuncts(one))
        for number, event in enumerate(events, 1):
            for position, slack in enumerate(self._slacks(event).flat):
                if _is_false(slack):
                    raise Excluded(event)
                if _is_open(slack):
                    yield f"hypothesis {number} ({position})", slack

    def _slack(self, is_strict: bool, small: Any, large: Any) -> Form:
        if is_strict and is_number(small) and is_number(large) and small == large:
            return constant(-ONE)
        lhs, rhs, _ = self.symbolic.algebra.sides(small, large)
        return rhs - lhs

    def _slacks(self, event: Any) -> Any:
        """At each position, a form that is >= 0 if the event happens. What cannot be written so is left out."""
        try:
            if event.op in COMPARISONS:
                return each(functools.partial(self._slack, event.op is Op.BELOW), *self._sides(event))
            return each(functools.partial(self._slack, False, ONE), on_axes(self.symbolic.value(event)))
        except NoProgram:
            self.ignores_a_hypothesis = True
            return on_axes(Form())

    def _goals(
        self, event: Event, condition: Event | None, hypotheses: dict[str, Form]
    ) -> Iterator[tuple[Any, ...]]:
        algebra = self.symbolic.algebra
        conditions = [] if condition is None else list(map(self._slacks, _conjuncts(condition)))
        arrays = np.broadcast_arrays(*self._sides(event), *conditions)
        for small, large, *slacks in zip(*(array.flat for array in arrays), strict=True):
            if any(map(_is_false, slacks)):
                continue
            known = (
                hypotheses
                | self.symbolic.geometry.facts
                | {f"condition {n}": form for n, form in enumerate(slacks, 1) if _is_open(form)}
            )
            lhs, rhs, power = algebra.sides(small, algebra.add(ZERO, large, as_written(self.scale)))
            for facts in algebra.cases([lhs, rhs * -1, *known.values()]):
                yield lhs, rhs, power, known | facts


def _is_false(slack: Form) -> bool:
    return slack.terms.keys() == {CONSTANT} and slack.terms[CONSTANT] < 0


def _is_open(slack: Form) -> bool:
    return not slack.terms.keys() <= {CONSTANT}
