"""One evaluated instance as formulas and numbers."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from riskbounds.claims.evaluate import Inequality, Outcome
from riskbounds.losses import Distribution, Instance, Replacement, TrainingSet
from riskbounds.losses.descriptions import describe, vector
from riskbounds.losses.formulas import number
from riskbounds.quantities.formulas import nodes
from riskbounds.quantities.intervals import Triple
from riskbounds.quantities.latex import latex
from riskbounds.quantities.laws import ATOMS, STEPS
from riskbounds.quantities.nodes import Node
from riskbounds.quantities.printing import figure
from riskbounds.quantities.quantity import Event, Quantity


def _value(value: Any) -> str:
    if isinstance(value, float):
        return number(value)
    if (
        isinstance(value, np.ndarray | list)
        and np.ndim(value) == 1
        and all(isinstance(x, float) for x in value)
    ):
        return vector(np.array(value))
    if callable(value):
        return str(getattr(value, "__name__", "a function"))
    if dataclasses.is_dataclass(value) and not isinstance(value, TrainingSet | Replacement | Distribution):
        fields = [(field, _value(getattr(value, field.name))) for field in dataclasses.fields(value)]
        shown = (f"{field.name}={text}" for field, text in fields if text != _value(field.default))
        return f"{type(value).__name__}({', '.join(shown)})"
    return str(value)


def arguments_text(arguments: Mapping[str, Any]) -> list[str]:
    lines = []
    for name, value in arguments.items():
        if isinstance(value, Instance):
            lines += describe(value)
        else:
            lines.append(str(value) if isinstance(value, Replacement) else f"{name} = {_value(value)}")
    return lines


def _definition(node: Node, show: Callable[[Node], str]) -> str:
    return f"{show(node)} = {show(type(node)(node.triple, None, node.laws, node.args, node.op))}"


def _named(*formulas: Quantity) -> list[Node]:
    found = (node for formula in formulas for node in nodes(formula, inside_symbols=True))
    return list({str(node): node for node in found if node.symbol and node.op is not None}.values())


def statement(part: Inequality, show: Callable[[Node], str] = str, where: str = ", where ") -> list[str]:
    """The inequality, then a line for each name that it uses."""
    formulas = [part.inequality] + ([] if part.condition is None else [part.condition])
    return [where.join(map(show, formulas)), *(_definition(node, show) for node in _named(*formulas))]


def typeset(outcome: Outcome) -> dict[str, str]:
    """The LaTeX of each line of the statement, and of each hypothesis that is a formula."""
    lines = {str(event): latex(event) for event in outcome.trial.findings.hypotheses}
    for part in outcome.parts:
        lines.update(zip(statement(part), statement(part, latex, r", \quad \text{where} \; "), strict=True))
    return lines


def _method(outcome: Outcome) -> str:
    trial = outcome.trial
    bits = "in float64 with estimated errors" if trial.findings.estimated else "in float64 with error bounds"
    if trial.settings.precise and trial.findings.high_precision_used and not trial.findings.fell_back:
        bits = "in 256-bit arithmetic"
    if trial.findings.confidence_intervals:
        return f"on fresh samples, with a chance of error below {trial.settings.error_chance:g}"
    return f"by enumeration, {bits}" if trial.findings.enumerated else bits


def narrate(arguments: Mapping[str, Any], outcome: Outcome) -> list[str]:
    part = outcome.worst
    shape = np.broadcast_shapes(np.shape(part.ratios), (1, 1, 1, 1))
    position = np.unravel_index(np.argmax(part.ratios), shape)

    def there(node: Node) -> Triple | None:
        if any(own not in (1, whole) for own, whole in zip(np.shape(node.value), shape, strict=False)):
            return None
        low, value, high = (float(np.broadcast_to(side, shape)[position]) for side in node.triple)
        return low, value, high

    lines = [*arguments_text(arguments), "", *statement(part)]
    if shape[STEPS] > 1:
        lines.append(f"at position {position[STEPS]} of the steps")
    if shape[ATOMS] > 1:
        lines.append(f"at z = z{position[ATOMS] + 1}")
    inner = [node for side in (part.lhs, part.rhs) for node in nodes(side, inside_symbols=True)]
    # A quantity that is not random would only repeat its own expectation.
    averaged = [
        node.args[0] for node in inner if node.symbol and node.symbol.name.startswith("E") and node.args
    ]
    skipped = {id(node) for node in (part.lhs, part.rhs, *averaged)}
    details = {
        str(node): figure(triple)
        for node in inner
        if id(node) not in skipped and node.symbol and (node.symbol.certain or node.op is not None)
        if not isinstance(node, Event) and (triple := there(node))
    }
    lines += [f"  {name} = {value}" for name, value in details.items()]
    sides = [figure(there(side) or side.triple) for side in (part.lhs, part.rhs)]
    if outcome.ratio > 1 and sides[0] == sides[1]:
        sides = [repr((there(side) or side.triple)[1]) for side in (part.lhs, part.rhs)]
    if part.rhs is not part.inequality.args[1]:
        sides[1] += f", after scaling by {part.rhs.args[0]}"
    verb = "Violated" if outcome.ratio > 1 else "Satisfied"
    return [*lines, f"left  = {sides[0]}", f"right = {sides[1]}", f"{verb}: confirmed {_method(outcome)}."]
