"""From the plain values that strategies draw to what a claim's function receives."""

from collections.abc import Mapping
from numbers import Integral, Real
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
from riskbounds.model import samples
from riskbounds.model.drawn_entries import drawn_tensor
from riskbounds.model.finite_classes import drawn_rule
from riskbounds.model.means import random_number
from riskbounds.model.noisy_gradient import NoisyGradient
from riskbounds.model.parts import received_problem
from riskbounds.model.problem import Problem
from riskbounds.model.risks import as_point
from riskbounds.quantities.floats import drawn_error, note_plain_input
from riskbounds.quantities.nodes import PURE, Symbol
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Quantity
from riskbounds.quantities.sequences import drawn_sequence
from riskbounds.quantities.tensors import drawn_vector
from riskbounds.trials.interruptions import Excluded
from riskbounds.trials.trial import current


def _is_number(value: Any) -> bool:
    return isinstance(value, (float, int, Real)) and not isinstance(value, bool)


def _drawn_number(number: Any, name: str) -> Quantity:
    value, whole = float(number), type(number) is not float and isinstance(number, Integral)
    error = 0.0 if whole and value == number else drawn_error(value)
    symbol = Symbol(name, PURE if whole else None)
    quantity = Quantity((value - error, value, value + error), symbol, op=Op.ARGUMENT)
    current().findings.numbers[name] = quantity
    return quantity


def _note_floats(value: Any) -> None:
    """Numbers that reach the claim as they are, as in a matrix or a tuple."""
    if _is_number(value) or (isinstance(value, np.ndarray) and value.dtype.kind in "fiu"):
        note_plain_input(np.asarray(value, dtype=float))
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            _note_floats(item)


def _received(name: str, value: Any, problem: Problem | None) -> Any:
    if _is_number(value):
        return _drawn_number(value, name)
    if isinstance(value, list) and value and all(map(_is_number, value)):
        return drawn_sequence(value, name)
    if isinstance(value, Distribution):
        return random_number(value, name)
    if isinstance(value, Entries):
        return drawn_tensor(value, name)
    if isinstance(value, LearningRule):
        return drawn_rule(value, name)
    if isinstance(value, np.ndarray) and value.ndim == 1:
        return as_point(problem.instance, value, name, drawn=True) if problem else drawn_vector(value, name)
    if problem and isinstance(value, GradientNoise):
        return NoisyGradient(problem, value)
    if problem and isinstance(value, TrainingSet):
        return samples.one_sample(problem.instance, value)
    if problem and isinstance(value, Replacement):
        return samples.one_pair(problem.instance, value)
    _note_floats(value)
    return value


def claim_arguments(claim: Claim, arguments: Mapping[str, Any], misstated: Any = None) -> dict[str, Any]:
    """Raises Excluded if a problem does not meet the claim's assumptions."""
    problem, received = None, dict[str, Any]()
    is_alone = sum(isinstance(value, Instance) for value in arguments.values()) == 1
    for name in claim.draws:
        value = arguments[name]
        if not isinstance(value, Instance):
            needed = (received[other] for other in claim.inputs(name, arguments).values())
            own = next((one for one in needed if isinstance(one, Problem)), problem)
            received[name] = _received(name, value, own)
            continue
        for assumption in claim.assumes:
            if assumption is not current().settings.dropped and not value.meets(assumption):
                raise Excluded(f"{assumption.value}: {value.why_not(assumption)}")
        received[name] = problem = received_problem(value, misstated, name, is_alone)
    return received
