"""One evaluated instance as formulas and numbers."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from riskbounds.claims.declaration import Claim
from riskbounds.claims.inequalities import Inequality
from riskbounds.claims.outcomes import Outcome
from riskbounds.losses import (
    Distribution,
    Entries,
    GradientNoise,
    Instance,
    LearningRule,
    Replacement,
    TrainingSet,
)
from riskbounds.losses.descriptions import describe
from riskbounds.losses.formulas import number, vector
from riskbounds.numerics.precision import PRECISE_BITS
from riskbounds.quantities.definitions import Definitions
from riskbounds.quantities.graph import nearest_first, parts_first
from riskbounds.quantities.intervals import Triple
from riskbounds.quantities.latex import LATEX, latex, with_dots
from riskbounds.quantities.laws import ATOMS, STEPS
from riskbounds.quantities.operations import Op
from riskbounds.quantities.printing import figure, printed_parts
from riskbounds.quantities.quantity import Event, Quantity
from riskbounds.results.claim_text import source_code
from riskbounds.trials.trial import Trial

_MAX_LINES = 40
_MAX_NODES = 600
_MAX_DETAIL_SIZE = 40
_AS_NUMBERS = (
    "Here right is the size of the larger side, and left - right is the most by which the claim fails."
)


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
    if dataclasses.is_dataclass(value) and not isinstance(
        value, TrainingSet | Replacement | GradientNoise | Distribution | Entries | LearningRule
    ):
        fields = [(field, _value(getattr(value, field.name))) for field in dataclasses.fields(value)]
        shown = (f"{field.name}={text}" for field, text in fields if text != _value(field.default))
        return f"{type(value).__name__}({', '.join(shown)})"
    return str(value)


def arguments_text(arguments: Mapping[str, Any], with_mu: bool = False) -> list[str]:
    lines, problems = [], sum(isinstance(value, Instance) for value in arguments.values())
    for name, value in arguments.items():
        if isinstance(value, Instance):
            lines += [f"For {name}:"] * (problems > 1) + describe(value, with_mu)
        else:
            lines.append(str(value) if isinstance(value, Replacement) else f"{name} = {_value(value)}")
    return lines


def _written_out(one: Inequality) -> dict[str, str] | None:
    """The inequality, then a line for each name that it uses, each with its LaTeX. None if that is too long."""
    if not (names := Definitions(one.formulas)).fit:
        return None
    lines = [", where ".join(map(names.text, one.formulas)), *names.lines()]
    first = r", \quad \text{where} \; ".join(names.text(formula, LATEX) for formula in one.formulas)
    return dict(zip(lines, map(with_dots, [first, *names.lines(LATEX)]), strict=True))


def statement(claim: Claim, inequalities: Sequence[Inequality]) -> dict[str, str | None]:
    """The lines that say what is claimed, each with its LaTeX. A long loop is shown as its source, which has none."""
    lines: dict[str, str | None] = {}
    for one in inequalities:
        written = _written_out(one) if len(lines) < _MAX_LINES else None
        if written is None:
            return {source_code(claim, decorators=False) or str(one.event): None}
        lines |= written
    return lines


def hypotheses(outcome: Outcome) -> dict[str, str]:
    """Those that are formulas, each with its LaTeX."""
    return {str(event): latex(event) for event in outcome.trial.findings.stated}


def _arithmetic(trial: Trial) -> str:
    findings = trial.findings
    kernels = trial.settings.precise and findings.high_precision_used and not findings.fell_back
    bits = (
        f"in {max(findings.refined_bits, PRECISE_BITS)}-bit arithmetic"
        if kernels or findings.refined_bits
        else "in float64"
    )
    if findings.own_code or findings.plain_inputs or findings.measured_constants:
        return f"{bits}, far above the measured rounding of the claim's own code"
    if bits != "in float64":
        return f"{bits}, with estimated errors" if findings.estimated else bits
    return f"{bits} with estimated errors" if findings.estimated else f"{bits} with error bounds"


def _method(outcome: Outcome) -> str:
    trial = outcome.trial
    if trial.findings.confidence_intervals:
        return f"on fresh samples, with a chance of error below {trial.settings.error_chance:g}"
    return "by enumeration, " * trial.findings.enumerated + _arithmetic(trial)


def _measured_parts(part: Inequality) -> list[Quantity]:
    """The named and the measured quantities inside both sides. Of a loop, only the outermost."""
    sides = part.event.args
    order = {id(node): rank for rank, node in enumerate(parts_first(sides, parts=printed_parts))}
    inner = [node for node in nearest_first(sides, _MAX_NODES) if id(node) in order]
    if len(order) < _MAX_NODES:
        inner.sort(key=lambda node: order[id(node)])
    # A quantity that is not random would only repeat its own expectation.
    skipped = {id(node) for node in (*sides, *(node.args[0] for node in inner if node.op is Op.EXPECTATION))}
    return [
        node
        for node in inner
        if isinstance(node, Quantity) and not isinstance(node, Event) and id(node) not in skipped
        if node.label or (node.symbol and node.is_measured and node.printed_size <= _MAX_DETAIL_SIZE)
    ]


def narrate(claim: Claim, arguments: Mapping[str, Any], outcome: Outcome) -> list[str]:
    part = outcome.worst
    shape = np.broadcast_shapes(np.shape(part.ratios), (1, 1, 1, 1))
    position = np.unravel_index(np.argmax(part.ratios), shape)

    def there(node: Quantity) -> Triple | None:
        if any(own not in (1, whole) for own, whole in zip(np.shape(node.estimate), shape, strict=False)):
            return None
        low, value, high = (float(np.broadcast_to(side, shape)[position]) for side in node.triple)
        return low, value, high

    used = outcome.trial.findings.constants_used
    lines = [*arguments_text(arguments, "mu" in used), "", *"\n".join(statement(claim, [part])).splitlines()]
    if shape[STEPS] > 1:
        lines.append(f"at position {position[STEPS]} of the steps")
    if shape[ATOMS] > 1:
        lines.append(f"at z = z{position[ATOMS] + 1}")
    names = Definitions(part.formulas)
    details = {
        names.text(node) if names.fit else str(node): figure(triple)
        for node in _measured_parts(part)[:_MAX_LINES]
        if (names.fit or not node.label) and (triple := there(node))
    }
    lines += [f"  {name} = {value}" for name, value in details.items()]
    sides = [figure(there(side) or side.triple) for side in (part.lhs, part.rhs)]
    left, right = ((there(side) or side.triple)[1] for side in (part.lhs, part.rhs))
    if part.is_exact_tie:
        sides[1] += ", which is exactly equal, and the inequality is strict"
    elif outcome.ratio > 1 and (sides[0] == sides[1] or f"{left:.6g}" == f"{right:.6g}"):
        sides = [repr(left), repr(right)]
    if part.scale != 1:
        sides[1] += f", after scaling by {number(part.scale)}"
    verb = "Violated" if outcome.ratio > 1 else "Satisfied" if part.is_met else "Not shown to be violated"
    return [
        *lines,
        f"left  = {sides[0]}",
        f"right = {sides[1]}",
        *[_AS_NUMBERS] * bool(part.event.detail),
        *outcome.trial.findings.remarks,
        f"{verb}: confirmed {_method(outcome)}.",
    ]
