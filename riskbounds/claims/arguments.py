"""From the plain values that strategies draw to what a claim's function receives."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from riskbounds.claims.declaration import Claim
from riskbounds.losses import Distribution, Instance, Replacement, TrainingSet
from riskbounds.model import samples
from riskbounds.model.means import random_number
from riskbounds.model.problem import Problem
from riskbounds.quantities.nodes import PURE
from riskbounds.quantities.quantity import constant
from riskbounds.quantities.sequences import sequence
from riskbounds.quantities.tensors import given_vector
from riskbounds.trials.interruptions import Excluded
from riskbounds.trials.trial import current


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _lift(name: str, value: Any, problem: Problem | None) -> Any:
    if _is_number(value):
        return constant(float(value), name, PURE if isinstance(value, int) else None)
    if isinstance(value, list) and value and all(map(_is_number, value)):
        return sequence(value, name)
    if isinstance(value, Distribution):
        return random_number(value, name)
    if isinstance(value, np.ndarray) and value.ndim == 1:
        return problem.point(value, name) if problem else given_vector(value, name)
    if problem and isinstance(value, TrainingSet):
        return samples.one_sample(problem.instance, value)
    return samples.one_pair(problem.instance, value) if problem and isinstance(value, Replacement) else value


def claim_arguments(claim: Claim, arguments: Mapping[str, Any], misstated: Any = None) -> dict[str, Any]:
    """Raises Excluded if a problem does not meet the claim's assumptions."""
    problem, lifted = None, dict[str, Any]()
    for name in claim.draws:
        value = arguments[name]
        if not isinstance(value, Instance):
            needed = (lifted[other] for other in claim.needs[name].values())
            lifted[name] = _lift(
                name, value, next((one for one in needed if isinstance(one, Problem)), problem)
            )
            continue
        for assumption in claim.assumes:
            if assumption is not current().settings.dropped and not value.meets(assumption):
                raise Excluded(f"{assumption.value}: {value.why_not(assumption)}")
        lifted[name] = problem = Problem(value, misstated)
    return lifted
