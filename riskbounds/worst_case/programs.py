"""A claim at fixed scalars, as semidefinite programs: one for each inequality, position and case."""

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
from riskbounds.worst_case.numbers import ONE, ZERO, as_written, is_number
from riskbounds.worst_case.rescaling import OF_CONSTANT, Scalar, Symmetry, Units
from riskbounds.worst_case.stand_ins import Scalars
from riskbounds.worst_case.symbolic import Symbolic, on_axes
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
        findings, events = (
            traced.findings,
            [event for pair in traced.comparisons for event in pair if event is not None],
        )
        looked_at = [node for node, _ in findings.looked_at]
        self.symbolic = Symbolic(traced, [*events, *findings.kept_hypotheses], with_minima)
        self._compared: list[Event] = []
        self.ignores_a_hypothesis = False
        self._require_same_branches()

        hypotheses = {
            f"hypothesis {number}" + f", at position {position}" * bool(position): form
            for number, event in enumerate(
                part for one in findings.kept_hypotheses for part in _conjuncts(one)
            )
            for position, form in enumerate(self._slacks(event).flat)
            if _is_open(form, event)
        }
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
        tables = self.symbolic.geometry.tables
        self.each = [Program(lhs, rhs, power, tables, facts, equalities) for lhs, rhs, power, facts in goals]

        self.constants = {name: problem.used for name, problem in traced.arguments.problems.items()}
        self.positive = [str(pin.node) for pin in pins]
        self._find_scope(scalars, pins, looked_at)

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
            if not all(map(is_number, values.flat)) or (node.is_event and values.item() != int(seen)):
                raise NoProgram(f"it branches on {node}, or takes it as a plain number")

    def _sides(self, event: Any) -> Any:
        self._compared.append(event)
        return np.broadcast_arrays(*(on_axes(self.symbolic.value(side)) for side in event.args))

    def _slacks(self, event: Any) -> Any:
        """At each position, a form that is >= 0 if the event happens. What cannot be written so is left out."""
        try:
            if event.op not in COMPARISONS:
                return np.frompyfunc(lambda truth: constant(truth - 1) if is_number(truth) else Form(), 1, 1)(
                    on_axes(self.symbolic.value(event))
                )
            small, large = self._sides(event)
        except NoProgram:
            self._compared = [one for one in self._compared if one is not event]
            self.ignores_a_hypothesis = True
            return on_axes(Form())

        def slack(one: Any, other: Any) -> Form:
            if event.op is Op.BELOW and is_number(one) and is_number(other) and one == other:
                return constant(-ONE)
            lhs, rhs, _ = self.symbolic.algebra.sides(one, other)
            return rhs - lhs

        return np.frompyfunc(slack, 2, 1)(small, large)

    def _goals(
        self, event: Event, condition: Event | None, hypotheses: dict[str, Form]
    ) -> Iterator[tuple[Any, ...]]:
        algebra = self.symbolic.algebra
        conditions = [] if condition is None else list(map(self._slacks, _conjuncts(condition)))
        arrays = np.broadcast_arrays(*self._sides(event), *conditions)
        for small, large, *slacks in zip(*(array.flat for array in arrays), strict=True):
            if any(map(_is_false, slacks)):
                continue
            known = hypotheses | {
                f"condition {n}": form for n, form in enumerate(slacks, 1) if _is_open(form, event)
            }
            lhs, rhs, power = algebra.sides(small, algebra.add(ZERO, large, as_written(self.scale)))
            for facts in algebra.cases([lhs, rhs * -1, *known.values()]):
                yield lhs, rhs, power, known | facts

    def _find_scope(self, scalars: Scalars, pins: list[Any], looked_at: list[Any]) -> None:
        received, evaluated = self.traced.received, self.symbolic.evaluated
        reals = {
            name: received[name]
            for name, value in scalars.values.items()
            if type(value) is not int and isinstance(received[name], Quantity)
        }
        symmetry = Symmetry(evaluated, reals, looked_at)
        for event in self._compared:
            symmetry.require_alike(*event.args)
        prefixed = len(self.constants) > 1
        self.constant_names = {
            (problem, name): f"{problem}." * prefixed + name
            for problem, used in self.constants.items()
            for name in used
        }
        listed = [
            Scalar(shown, self.constants[problem][name], OF_CONSTANT[name], True)
            for (problem, name), shown in self.constant_names.items()
        ]
        listed += [
            Scalar(f"pin {n}", 1.0, symmetry.units[id(pin.node)] or Units(), True)
            for n, pin in enumerate(pins)
        ]
        used = {id(node.triple) for node in evaluated if isinstance(node, Quantity)}
        for name, value in scalars.values.items():
            if name in self.traced.arguments.sets:
                one = received[name]
                if self.traced.arguments.each_point or isinstance(one, tuple) or id(one.n.triple) in used:
                    listed.append(Scalar(name, value, Units(), False))
            else:
                listed.append(
                    Scalar(
                        name,
                        value,
                        Units({name: ONE} if name in reals else {}),
                        type(value) is float and value > 0,
                    )
                )
        self.tied = symmetry.tied(listed)
        """The scalars whose values the programs fix. They stand for all positive values of the others."""
        self.free_numbers = [name for name in reals if name not in self.tied]
        for number, pin in enumerate(pins):
            if f"pin {number}" in self.tied:
                raise NoProgram(
                    f"{pin.node} is a factor, or a term of the bound, and no rescaling is left to fix it"
                )


def _is_false(slack: Form) -> bool:
    return slack.terms.keys() == {CONSTANT} and slack.terms[CONSTANT] < 0


def _is_open(slack: Form, event: Any) -> bool:
    if _is_false(slack):
        raise Excluded(event)
    return not slack.terms.keys() <= {CONSTANT}
