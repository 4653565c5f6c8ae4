"""Ways in which an instance, or a whole claim, can satisfy an inequality without putting it to any test."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from riskbounds.claims.evaluate import evaluate
from riskbounds.claims.inequalities import RESOLUTION, Inequality
from riskbounds.claims.outcomes import Outcome
from riskbounds.quantities.graph import fold, parts_first
from riskbounds.quantities.laws import RUNS
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Quantity
from riskbounds.search.evaluator import CHECK, Evaluator, Found

_ROUNDING = 1e-12
_INSPECTED = 3

NO_NOISE = (
    "a random optimizer runs only on losses with one data point, where it has no noise; "
    "draw problems with data, as from convex_problems() or finite_sums(), or write GD"
)
SAME_RUNS = (
    "it combines two runs that visit the same data points, and so are the same; run them on the two sets of "
    "problem.neighbours(n), or for independent runs give each optimizer a stream= of its own"
)
NO_LEFT_SIDE = (
    "on every instance the left side is 0 up to rounding; "
    "to claim that it is 0, bound it by a tolerance with a factor of 1e-6 or less"
)


def _is_tolerance(bound: Quantity) -> bool:
    factors = parts_first([bound], lambda node: node.op is Op.MULTIPLY)
    return any(node.op is Op.NUMBER and 0 < node.estimate <= RESOLUTION for node in factors)


def _is_lost(part: Inequality, exact: bool) -> bool:
    """Whether the left side cannot be told from 0. A chance of 0 is a finding, and so is a sampled mean near 0."""
    lhs = part.lhs
    if part.ratio > 0 or not lhs.is_measured or part.is_probability:
        return False
    lost = (
        (lhs.low <= 0) & (0 <= lhs.high) & (exact | (abs(lhs.estimate) <= _ROUNDING * abs(part.rhs.estimate)))
    )
    return bool(np.all(lost | np.logical_not(part.applies))) and not _is_tolerance(part.rhs)


def is_lost_in_rounding(outcome: Outcome) -> bool:
    return bool(outcome.inequalities) and all(_is_lost(part, outcome.exact) for part in outcome.inequalities)


def _numbers(node: Any) -> Any:
    return node.estimate if isinstance(node, Quantity) else node.center


def _combines_same_runs(outcome: Outcome) -> bool:
    """Whether an operation has equal parts that come from different random runs on one training set."""
    found = []

    def runs(node: Any, parts: list[dict[int, Any]]) -> dict[int, Any]:
        if node.op is Op.RUN:
            return {id(node.detail): node.detail[1]}
        if len(parts) == 2 and all(parts) and parts[0].keys() != parts[1].keys() and node.laws[RUNS]:
            same_set = len({id(S) for part in parts for S in part.values()}) == 1
            found.append(same_set and np.array_equal(*map(_numbers, node.args)))
        return {run: S for part in parts for run, S in part.items()}

    fold([part.event for part in outcome.inequalities], runs)
    return any(found)


def why_untested(evaluator: Evaluator, drawn: list[Found]) -> str:
    """Why the claim says less than it seems to, and what to write. Empty if there is no such reason."""
    measured = [found for found in drawn if found.outcome.inequalities]
    noisy = [found for found in measured if any(found.outcome.trial.findings.random_runs)]
    if not noisy and any(found.outcome.trial.findings.random_runs for found in measured):
        return NO_NOISE
    several = [found for found in noisy if len(found.outcome.trial.findings.random_runs) > 1]
    # Runs also agree where they have stopped, so those that tell most are the ones with the highest ratios.
    several.sort(key=lambda found: (bool(found.outcome.informative), found.outcome.estimate), reverse=True)
    again = (
        evaluate(evaluator.claim, found.case.arguments, CHECK.but(cross_check=False)) for found in several
    )
    random = (outcome for outcome in again if _has_random_runs(outcome))
    if several and _all_of_first(map(_combines_same_runs, random)):
        return SAME_RUNS
    if measured and all(is_lost_in_rounding(found.outcome) for found in measured + evaluator.leaders()):
        return NO_LEFT_SIDE
    return ""


def _has_random_runs(outcome: Outcome) -> bool:
    nodes = parts_first([part.event for part in outcome.inequalities])
    return any(node.op is Op.RUN and node.laws[RUNS] for node in nodes)


def _all_of_first(answers: Iterator[bool]) -> bool:
    """Whether there is an answer, and the first few are all yes. It asks for no more than it needs."""
    return next(answers, False) and all(itertools.islice(answers, _INSPECTED))
