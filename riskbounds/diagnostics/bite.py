"""The sample size from which a bound says more than the assumptions give for free."""

import math
from typing import TypedDict

import numpy as np

from riskbounds.judging import Part
from riskbounds.losses.counts import MAX_SAMPLE_SIZE
from riskbounds.search.aiming import bound_at, symbols
from riskbounds.search.exploring import problem_of
from riskbounds.search.probing import Found

_TRIED_PER_DIMENSION = 12


class Bite(TypedDict):
    d: int
    n: int | None


def first_biting_n(part: Part, below: int = MAX_SAMPLE_SIZE) -> int | None:
    """The least n up to `below` from which the bound, with its measured terms at zero, beats the trivial one."""
    low, high = 1, below
    while True:
        grid = np.unique(np.round(np.geomspace(low, high, 128)).clip(low, high))
        failing = np.flatnonzero(~(bound_at(part.rhs, {"n": grid}, ideal=True) < part.trivial * (1 - 1e-9)))
        if not len(failing):
            return low
        if failing[-1] == len(grid) - 1:
            return None
        low, high = int(grid[failing[-1]]), int(grid[failing[-1] + 1])
        if high - low <= max(1, low * 1e-9):
            return high


def bites(drawn: list[Found]) -> list[Bite]:
    """For each dimension, the first such n on the friendliest of the drawn instances. None is beyond 1e15."""
    by_dimension: dict[int, list[Part]] = {}
    for case, outcome in sorted(drawn, key=lambda found: found.case.complexity):
        if outcome.parts and (problem := problem_of(case)):
            by_dimension.setdefault(problem.d, []).append(outcome.parts[0])
    result = []
    for d, parts in sorted(by_dimension.items()):
        if "n" not in symbols(parts[0].rhs) or math.isinf(parts[0].trivial):
            return []
        least = None
        for part in parts[:_TRIED_PER_DIMENSION]:
            least = first_biting_n(part, least or MAX_SAMPLE_SIZE) or least
        result.append(Bite(d=d, n=least))
    return result
