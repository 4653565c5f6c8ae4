"""The sample size from which a bound says more than the assumptions give for free."""

import functools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypedDict

import numpy as np

from riskbounds.claims.outcomes import Outcome
from riskbounds.losses.drawn.counts import MAX_SAMPLE_SIZE
from riskbounds.numerics.arrays import Array
from riskbounds.quantities.nodes import Node
from riskbounds.search.cases import Case, Key, problem_of
from riskbounds.search.evaluator import GUIDE, Evaluator, Found
from riskbounds.search.informative_sizes import Bound
from riskbounds.strategies.choices import size_at

_DRAWN_PER_DIMENSION = 6
_BUDGET = 30
"""In evaluations, for each round of changes."""
_FAR_BEYOND = 1e60
"""A search is guided by sizes up to this, though none above 1e15 is reported."""


class Bite(TypedDict):
    d: int
    n: int | None


@functools.lru_cache(maxsize=16)
def _grid(low: float, high: float) -> Array:
    return np.unique(np.round(np.geomspace(low, high, 128)).clip(low, high))


def first_biting_n(
    outcome: Outcome, below: float = MAX_SAMPLE_SIZE, others: Sequence[tuple[Node, Array]] = ()
) -> int | None:
    """The least n up to `below` from which the bound, with its measured terms at zero, beats the trivial one.

    `others` are new values for other numbers in the bound.
    """
    part, low, high = outcome.inequalities[0], 1, below
    bound = Bound(part.rhs)
    if not (sizes := bound.uses(outcome.trial.findings.sample_sizes)):
        return None
    while True:
        grid = _grid(float(low), float(high))
        values = bound.at([*others, *((size, grid) for size in sizes)], ideal=True)
        failing = np.flatnonzero(~(values < part.trivial * (1 - 1e-9)))
        if not len(failing):
            return low
        if failing[-1] == len(grid) - 1:
            return None
        low, high = int(grid[failing[-1]]), int(grid[failing[-1] + 1])
        if high - low <= max(1, low * 1e-9):
            return high


def _most_steps(found: Found) -> list[tuple[Node, Array]]:
    """Each count of steps at the top of its range. Only the formula gets them, as such a run would be slow."""
    numbers, sizes = (
        found.outcome.trial.findings.numbers,
        set(map(id, found.outcome.trial.findings.sample_sizes)),
    )
    return [
        (numbers[key[0]], np.round(size_at(found.case.choices[key][1].high)))
        for key in found.case.sizes
        if key[0] in numbers and id(numbers[key[0]]) not in sizes
    ]


def _to_the_ends(case: Case) -> list[dict[Key, float]]:
    """Changes that keep the dimension: the plainest loss, then each number at either end."""
    spans = {key: span for key, (_, span) in case.choices.items() if key[1] != "d"}
    numbers = sorted(
        (key for key in spans if spans[key].kind == "real"), key=lambda key: not spans[key].logarithmic
    )
    ends = [{key: end} for key in numbers for end in (spans[key].high, spans[key].low)]
    return [{key: span.simplest for key, span in spans.items()}, *ends]


def _to_other_dimensions(case: Case) -> list[dict[Key, float]]:
    spans = {key: span for key, (_, span) in case.choices.items() if key[1] == "d"}
    return [
        {key: position}
        for key, span in spans.items()
        for position in sorted(set(span.firsts or range(int(span.low), int(span.high) + 1)))
    ]


class _Friendliest:
    """For each dimension, the least n found from which the bound bites, and its case."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.n: dict[int, float] = {}
        self.case: dict[int, Case] = {}

    def offer(self, found: Found) -> None:
        if found.outcome.inequalities and (problem := problem_of(found.case)):
            least = self.n.get(problem.d, math.inf)
            n = min(
                first_biting_n(found.outcome, min(least, _FAR_BEYOND), others) or math.inf
                for others in ([], *filter(None, [_most_steps(found)]))
            )
            if n < least or problem.d not in self.n:
                self.n[problem.d], self.case[problem.d] = n, found.case

    def try_changes(self, d: int, changes: Callable[[Case], list[dict[Key, float]]]) -> None:
        limit = self.evaluator.spent + _BUDGET
        for change in changes(self.case[d]):
            if self.evaluator.spent < limit and (case := self.evaluator.space.vary(self.case[d], change)):
                self.offer(self.evaluator.evaluate(case, GUIDE))


def bites(evaluator: Evaluator, drawn: list[Found]) -> list[Bite]:
    """For each dimension, the first such n on the friendliest instance found. None is beyond 1e15.

    The dimensions try one another's friendliest instances, so that luck does not set them apart.
    """
    first = next((found.outcome for found in drawn if found.outcome.inequalities), None)
    if not first or math.isinf(first.inequalities[0].trivial):
        return []
    if not Bound(first.inequalities[0].rhs).uses(first.trial.findings.sample_sizes):
        return []
    best, offered = _Friendliest(evaluator), Counter[int]()
    for found in sorted(drawn, key=lambda found: found.case.complexity):
        if found.outcome.inequalities and (problem := problem_of(found.case)):
            offered[problem.d] += 1
            if offered[problem.d] <= _DRAWN_PER_DIMENSION:
                best.offer(found)
    # At d = 1 terms in log d vanish, so its friendliest instance need not suit the others.
    above_one = sorted(best.n.keys() - {1})
    for d in dict.fromkeys(
        [
            *best.n.keys() & {1},
            *sorted(above_one, key=best.n.__getitem__)[:1],
            *above_one[: 2 - (1 in best.n)],
        ]
    ):
        best.try_changes(d, _to_the_ends)
        best.try_changes(d, _to_other_dimensions)
    bites = [Bite(d=d, n=int(n) if n <= MAX_SAMPLE_SIZE else None) for d, n in sorted(best.n.items())]
    # The higher dimensions had too short a search to say that the bound never bites there.
    return bites[:2] + [bite for bite in bites[2:] if bite["n"]]
