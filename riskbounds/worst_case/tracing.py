"""Running a claim once for its formula, which then stands for every function and point at the same scalars."""

import dis
from dataclasses import dataclass
from types import CodeType
from typing import Any

import numpy as np

from riskbounds.claims.arguments import claim_arguments
from riskbounds.claims.declaration import Claim
from riskbounds.claims.inequalities import comparisons_of
from riskbounds.claims.mentions import mentioned
from riskbounds.quantities.quantity import Event
from riskbounds.search.cases import Space
from riskbounds.strategies.choices import builder
from riskbounds.strategies.membership import unmet_conditions
from riskbounds.trials.findings import Findings
from riskbounds.trials.interruptions import Excluded, NoProgram
from riskbounds.trials.settings import Settings
from riskbounds.trials.trial import Trial
from riskbounds.worst_case.stand_ins import Arguments, Scalars

_AS_USUAL = Settings(rows=16, max_work=2e7, keeps_hypotheses=True)
_TRACING = _AS_USUAL.but(tracing=True)
# Through these a claim could see the numbers of one instance, and no formula would show it.
_UNTRACED = {"low", "high", "estimate", "triple", "center", "radii", "instance", "holds_everywhere", "masses"}
_TESTS_OF_TYPE = {"isinstance", "hasattr", "getattr", "type"}
_HANDLER = dis.opmap["PUSH_EXC_INFO"]


@dataclass
class Traced:
    arguments: Arguments
    received: dict[str, Any]
    comparisons: list[tuple[Event, Event | None]]
    """Each claimed inequality, with the condition on which it is claimed."""
    findings: Findings


def require_traceable(claim: Claim) -> None:
    for code in (value for value in mentioned(claim.function) if isinstance(value, CodeType)):
        if names := sorted(_UNTRACED.intersection(code.co_names)):
            raise NoProgram(f"its code reads .{names[0]}, which tells it about one instance")
        if _TESTS_OF_TYPE.intersection(code.co_names) or _HANDLER in code.co_code[::2]:
            raise NoProgram(
                "its code catches errors or tests types, and so may treat a formula in a way of its own"
            )


def arguments_for(claim: Claim, scalars: Scalars, variant: int, each_point: bool) -> Arguments:
    space, arguments = Space(claim), Arguments(claim.assumes, variant, each_point)
    for name in claim.draws:
        strategy = space.strategy(name, arguments.values)
        if kind := arguments.class_of(strategy):
            arguments.add_problem(name, kind, scalars.constants.get(name, {}))
        elif arguments.is_point(call := builder(strategy)):
            arguments.add_point(name)
        elif name not in scalars.values:
            raise NoProgram(f"{name} has no value")
        elif call and arguments.is_set(call):
            arguments.add_set(name, call, scalars.values[name])
        elif unmet := unmet_conditions(strategy, scalars.values[name]):
            raise Excluded(f"that {name} is {unmet[0]}")
        else:
            arguments.values[name] = scalars.values[name]
    if (
        not arguments.problems
        or scalars.values.keys() & {*arguments.problems, *arguments.points}
        or scalars.values.keys() - claim.draws.keys()
    ):
        raise NoProgram("it has other arguments")
    return arguments


def _run(claim: Claim, arguments: Arguments, settings: Settings) -> Traced:
    with (trial := Trial(settings)).active():
        try:
            received = claim_arguments(claim, arguments.values)
            return Traced(
                arguments, received, list(comparisons_of(claim.function(**received))), trial.findings
            )
        except Excluded, NoProgram:
            raise
        except Exception as error:
            # The search runs the same code on real instances, and reports any fault of the claim's.
            raise NoProgram(f"it does not run on formulas alone ({type(error).__name__})") from error


def trace(claim: Claim, scalars: Scalars, variant: int = 0) -> Traced:
    """Raises Excluded if a plain side condition rules these scalars out."""
    traced = _run(claim, arguments_for(claim, scalars, variant, each_point=False), _TRACING)
    if traced.findings.visits_points and traced.arguments.sets:
        return _run(claim, arguments_for(claim, scalars, variant, each_point=True), _TRACING)
    return traced


def require_usual_meaning(claim: Claim, traced: Traced) -> None:
    """A step that changes an array in place does something else on formulas, which never change."""
    usual = _run(claim, traced.arguments, _AS_USUAL)
    first, second = ([side for event, _ in one.comparisons for side in event.args] for one in (traced, usual))
    if len(first) != len(second) or not all(
        np.shape(one.estimate) == np.shape(other.estimate)
        and np.allclose(one.estimate, other.estimate, rtol=1e-7, atol=1e-13)
        for one, other in zip(first, second, strict=True)
    ):
        raise NoProgram(
            "it gives other numbers on formulas than on arrays, as a step that works in place can"
        )
