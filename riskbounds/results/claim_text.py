"""A claim as its author wrote it, and what its arguments stand for."""

import ast
import inspect
import textwrap
from typing import Any

import numpy as np

from riskbounds.claims.declaration import Claim
from riskbounds.losses import (
    Distribution,
    Entries,
    GradientNoise,
    Instance,
    LearningRule,
    Replacement,
    TrainingSet,
)
from riskbounds.search.evaluator import Found

_LONGEST_STRATEGY = 80


def _definition(claim: Claim) -> tuple[str, ast.stmt] | None:
    try:
        text = textwrap.dedent(inspect.getsource(claim.function))
        return text.rstrip(), ast.parse(text).body[0]
    except OSError, TypeError, SyntaxError:
        return None


def source_code(claim: Claim, decorators: bool = True) -> str | None:
    if not (found := _definition(claim)):
        return None
    text, definition = found
    return text if decorators else "\n".join(text.splitlines()[definition.lineno - 1 :])


def _strategies_as_written(claim: Claim) -> dict[str | None, str]:
    found = _definition(claim)
    calls = getattr(found[1], "decorator_list", ()) if found else ()
    written = {one.arg: ast.unparse(one.value) for call in calls for one in getattr(call, "keywords", ())}
    return {name: text for name, text in written.items() if len(text) <= _LONGEST_STRATEGY}


def _kind(name: str, value: Any, found: Found) -> str:
    findings = found.outcome.trial.findings
    if any(findings.numbers.get(name) is size for size in findings.sample_sizes):
        return "the number of points in a sample"
    match value:
        case TrainingSet():
            return "a training set"
        case Distribution():
            return "a random variable"
        case Entries():
            return value.kind
        case GradientNoise():
            return "an unbiased stochastic gradient, with fresh noise at each call"
        case LearningRule():
            return "a learning rule"
        case Replacement():
            return "two training sets that differ in one point"
        case np.ndarray():
            return "a vector" if value.ndim == 1 else "an array"
        case int() if not isinstance(value, bool):
            return "a whole number"
        case float():
            return "a number"
    return "an algorithm" if hasattr(value, "run") else "a value"


def argument_meanings(claim: Claim, found: Found) -> dict[str, str]:
    """For each argument but a problem, whose class is stated with the hypotheses."""
    written = _strategies_as_written(claim)
    return {
        name: _kind(name, value, found) + (f", drawn from {written[name]}" if name in written else "")
        for name, value in found.case.arguments.items()
        if not isinstance(value, Instance)
    }
