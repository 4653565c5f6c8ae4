"""The sample size from which a bound says more than the assumptions give for free."""

import math
from typing import TypedDict

import numpy as np

from riskbounds.claims.outcomes import Outcome
from riskbounds.losses.counts import MAX_SAMPLE_SIZE
from riskbounds.quantities.nodes import Node
from riskbounds.search.cases import Case, problem_of
from riskbounds.search.evaluator import GUIDE, Evaluator, Found
from riskbounds.search.informative_sizes import bound_at, depends_on

_TRIED_PER_DIMENSION = 12


class Bite(TypedDict):
    d: int
    n: int | None


def _sample_sizes(outcome: Outcome) -> list[Node]:
    return depends_on(outcome.inequalities[0].rhs, outcome.trial.findings.sample_sizes)


def first_biting_n(outcome: Outcome, below: int = MAX_SAMPLE_SIZE) -> int | None:
    """The least n up to `below` from which the bound, with its measured terms at zero, beats the trivial one."""
    part, sizes, low, high = outcome.inequalities[0], _sample_sizes(outcome), 1, below
    if not sizes:
        return None
    while True:
        grid = np.unique(np.round(np.geomspace(low, high, 128)).clip(low, high))
        failing = np.flatnonzero(
            ~(bound_at(part.rhs, ((size, grid) for size in sizes), ideal=True) < part.trivial * (1 - 1e-9))
        )
        if not len(failing):
            return low
        if failing[-1] == len(grid) - 1:
            return None
        low, high = int(grid[failing[-1]]), int(grid[failing[-1] + 1])
        if high - low <= max(1, low * 1e-9):
            return high


def _plainest(evaluator: Evaluator, case: Case) -> Found | None:
    """The case with every choice but the dimension at its simplest, which is often the friendliest."""
    reset = {
        key: span.simplest for key, (_, span) in case.choices.items() if key[1] != "d" and span.kind != "size"
    }
    plain = evaluator.space.vary(case, reset)
    return evaluator.evaluate(plain, GUIDE) if plain else None


def _by_dimension(drawn: list[Found]) -> dict[int, list[Found]]:
    groups: dict[int, list[Found]] = {}
    for found in drawn:
        if found.outcome.inequalities and (problem := problem_of(found.case)):
            groups.setdefault(problem.d, []).append(found)
    return groups


def bites(evaluator: Evaluator, drawn: list[Found]) -> list[Bite]:
    """For each dimension, the first such n on the friendliest instance tried. None is beyond 1e15."""
    first = next((found.outcome for found in drawn if found.outcome.inequalities), None)
    if not (first and _sample_sizes(first)) or math.isinf(first.inequalities[0].trivial):
        return []
    drawn = sorted(drawn, key=lambda found: found.case.complexity)
    plain = (_plainest(evaluator, group[0].case) for group in _by_dimension(drawn).values())
    result = []
    for d, group in sorted(_by_dimension([*filter(None, plain), *drawn]).items()):
        least = None
        for found in group[:_TRIED_PER_DIMENSION]:
            least = first_biting_n(found.outcome, least or MAX_SAMPLE_SIZE) or least
        result.append(Bite(d=d, n=least))
    return result
