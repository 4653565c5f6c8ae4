"""The search over a claim's scalars, which gets the exact worst ratio at each value that it tries."""

import heapq
import math
import random
from collections.abc import Iterator
from typing import NamedTuple

from riskbounds.algorithms.unrolling import TOO_LARGE
from riskbounds.claims.declaration import Claim
from riskbounds.search.cases import Key, random_source
from riskbounds.strategies.choices import Range
from riskbounds.support import watchdog
from riskbounds.trials.interruptions import Excluded, NoProgram
from riskbounds.worst_case.scalar_space import Drawn, ScalarSpace, Source, usual
from riskbounds.worst_case.tracing import require_usual_meaning
from riskbounds.worst_case.worst_cases import WorstCase

_FIRST_COUNTS, _LONGEST = 10, 40
_SMALL_COUNTS = 3
_DRAWS, _MOVES = 16, 12
_ATTEMPTS, _OTHERS_LISTED = 24, 2
_LARGE_SET, _SMALL_SIZE = 99, 20
_THOROUGH = 1e4
_USUAL_SIZE = 32
"""A larger program is solved only if a claim has no smaller one, or is likely to fail there."""


class Tried(NamedTuple):
    drawn: Drawn
    worst: WorstCase
    is_listed: bool
    """Whether it is one of an orderly list, for which a proof is wanted."""


class Survey:
    def __init__(self, claim: Claim, scale: float, seed: int, budget: float) -> None:
        self._claim, self._scale, self._budget = claim, scale, budget
        self._space, self._rng = ScalarSpace(claim), random.Random(seed)
        self._known: dict[str, WorstCase | None] = {}
        self._varied: set[Key] = set()
        self.spent = 0.0
        self.obstacle = "no value of its scalars that was tried meets the hypotheses"
        self.is_exhaustive = False
        """Whether the list has had every value of every scalar."""

    def _solved(self, drawn: Drawn | None, largest: float = _USUAL_SIZE) -> WorstCase | None:
        if drawn is None:
            return None
        if (key := repr(drawn.scalars)) not in self._known:
            watchdog.next_step()
            self._known[key], self.spent = None, self.spent + 1
            try:
                worst = WorstCase(self._claim, drawn.scalars, self._scale)
                if worst.size > largest:
                    raise NoProgram(TOO_LARGE)
                self._known[key], self.spent = worst, self.spent + worst.work
            except Excluded:
                pass
            except NoProgram as obstacle:
                self.obstacle = str(obstacle)
                # Another value of a scalar would rarely help, and tracing may be slow.
                self._budget *= (
                    any(self._known.values()) or "zero" in self.obstacle or "finite" in self.obstacle
                )
        return self._known[key]

    def _draw(self, offsets: dict[str, int], source: Source) -> Drawn | None:
        return self._space.draw(offsets, source, self._varied)

    def _at_random(self, like: Drawn) -> Drawn | None:
        """On the grid of choices, and often at or beside an end of a range."""
        rng, anywhere = self._rng, random_source(self._rng)

        def source(key: Key, span: Range) -> float:
            ends = (
                span.low,
                span.high,
                *(
                    span.simplest + span.step * (end + way)
                    for end, way in zip(span.ticks, (1, -1), strict=True)
                ),
            )
            return rng.choice(ends) if rng.random() < 0.5 and span.kind == "real" else anywhere("", span)

        return self._draw(
            {name: rng.randrange(int(min(length, _SMALL_COUNTS))) for name, length in like.lengths.items()},
            source,
        )

    def _like(
        self, model: Drawn, offsets: dict[str, int], moves: dict[Key, float] | None = None
    ) -> Drawn | None:
        positions = {key: position for key, (position, _) in model.choices.items()} | (moves or {})
        return self._draw(offsets, lambda key, span: positions.get(key, usual(key, span)))

    def _first(self) -> Tried | None:
        drawn = model = self._draw({}, usual)
        for _ in range(_ATTEMPTS if model else 0):
            if drawn and (worst := self._solved(drawn, math.inf)):
                programs = worst.programs
                require_usual_meaning(self._claim, programs.traced)
                self._varied = {
                    (problem, "mu" if name == "pl" else name)
                    for (problem, name), shown in programs.scope.constant_names.items()
                    if shown in programs.scope.tied
                }
                return Tried(self._like(drawn, drawn.offsets) or drawn, worst, True)
            if not self._budget:
                break
            drawn = model and self._at_random(model)
        return None

    def _counting_up(self, start: Tried, share: float) -> Iterator[Tried]:
        """All small values of the counts that matter, the smallest programs first, for this share of the budget."""
        model, tied, limit = start.drawn, start.worst.programs.scope.tied, self.spent + share * self._budget
        names, most = (
            [name for name in model.offsets if name in tied],
            _LONGEST if self._budget > _THOROUGH else _FIRST_COUNTS,
        )
        first, largest = (0,) * len(names), max(_USUAL_SIZE, start.worst.size + 2 * (most - 1))
        pending, seen = [(0, 0, first)], {first}
        is_whole = all(model.lengths[name] <= most for name in names)
        while pending:
            if self.spent > limit and len(seen) > 1:
                return
            *_, offsets = heapq.heappop(pending)
            drawn = self._like(model, dict(zip(names, offsets, strict=True)))
            worst = self._solved(drawn, largest)
            is_whole &= worst is not None
            if drawn is None or (not worst and self.obstacle == TOO_LARGE and any(offsets)):
                continue
            if worst:
                yield Tried(drawn, worst, True)
            for i, name in enumerate(names):
                more = (*offsets[:i], offsets[i] + 1, *offsets[i + 1 :])
                if more not in seen and more[i] < min(drawn.lengths[name], most):
                    seen.add(more)
                    heapq.heappush(pending, (worst.size if worst else 0, sum(more), more))
        has_units = any(one.powers and name in model.scalars.values for name, one in tied.items())
        self.is_exhaustive = is_whole and not (model.choices or model.depends or has_units)

    def _climbing(self, start: Tried, limit: float) -> Iterator[Tried]:
        """Draws of the other scalars, and then ever smaller moves from the best."""
        best = start
        for turn in range(_DRAWS + _MOVES):
            if self.spent > limit:
                return
            if turn < _DRAWS:
                drawn = self._at_random(start.drawn)
            else:
                reach = 0.8 ** (turn - _DRAWS)
                moves = {
                    key: position + self._rng.gauss(0, reach * span.step)
                    for key, (position, span) in best.drawn.choices.items()
                }
                drawn = self._like(best.drawn, best.drawn.offsets, moves)
            if drawn and (worst := self._solved(drawn)):
                yield (tried := Tried(drawn, worst, False))
                best = (
                    tried if worst.ratio > best.worst.ratio + 1e-6 or math.isnan(best.worst.ratio) else best
                )

    def _further(self, listed: list[Tried]) -> Iterator[Tried]:
        """Runs of twice the length, for as long as the ratio grows fast enough to pass 1 at the longest."""
        last = max(listed, key=lambda one: (round(_sharpness(one), 6), _length(one)))
        alike = (one for one in listed if one.drawn.choices == last.drawn.choices)
        earlier = max((_sharpness(one) for one in alike if 2 * _length(one) <= _length(last)), default=0.0)
        name = max(last.drawn.offsets, key=last.drawn.offsets.__getitem__)
        longest = int(min(_LONGEST, last.drawn.lengths[name]))
        while earlier and (length := last.drawn.offsets[name] + 1) < longest:
            if _sharpness(last) * (_sharpness(last) / earlier) ** math.log2(longest / length) <= 1 + 1e-6:
                return
            drawn = self._like(last.drawn, last.drawn.offsets | {name: min(2 * length, longest) - 1})
            if not (drawn and (worst := self._solved(drawn, math.inf))):
                return
            earlier, last = _sharpness(last), Tried(drawn, worst, False)
            yield last

    def _at_the_ends(self, first: Tried) -> Iterator[Tried]:
        """Each other scalar at both ends of its range, with a second step and with large training sets."""
        model, sets = first.drawn, first.worst.programs.traced.arguments.sets
        offsets = {
            name: int(min(length - 1, _LARGE_SET if name in sets else 1))
            for name, length in model.lengths.items()
        }
        for key, (_, span) in list(model.choices.items())[:_SMALL_COUNTS]:
            for end in (span.high, span.low):
                drawn = self._like(model, offsets, {key: end})
                if drawn and (worst := self._solved(drawn, _SMALL_SIZE)):
                    yield Tried(drawn, worst, False)

    def _with_data(self, first: Tried) -> Iterator[Tried]:
        """Its programs are large, so there is one list, and other scalars get only what that leaves of the budget."""
        listed: list[Tried] = []
        yield from _noting(listed, self._counting_up(first, 0.4))
        if first.worst.programs.ignores_a_hypothesis:
            return
        if first.drawn.choices:
            yield from self._at_the_ends(first)
            yield from self._climbing(first, 0.5 * self._budget)
        if listed and first.drawn.offsets and not self.is_exhaustive:
            yield from self._further(listed)

    def __iter__(self) -> Iterator[Tried]:
        """Raises NoProgram if no scalars have one."""
        if (first := self._first()) is None:
            raise NoProgram(self.obstacle)
        listed: list[Tried] = []
        if first.worst.programs.is_bounded:
            yield from self._with_data(first)
            return
        yield from _noting(listed, self._counting_up(first, 0.4 if first.drawn.choices else 1))
        if first.drawn.choices:
            climbed: list[Tried] = []
            yield from _noting(climbed, self._climbing(first, self.spent + self._budget * 0.3))
            for other in _others_to_list(first, climbed[:_DRAWS]):
                if self.spent < 1.25 * self._budget:
                    yield from _noting(listed, self._counting_up(other, 0.15))
        if listed and first.drawn.offsets and not self.is_exhaustive:
            yield from self._further(listed)


def _noting(seen: list[Tried], tried: Iterator[Tried]) -> Iterator[Tried]:
    for one in tried:
        seen.append(one)
        yield one


def _others_to_list(first: Tried, drawn: list[Tried]) -> list[Tried]:
    """The sharpest few whose choices differ, of those that seem to hold."""
    distinct = {repr(one.drawn.choices): one for one in drawn if not one.worst.seems_violated}
    distinct.pop(repr(first.drawn.choices), None)
    return sorted(distinct.values(), key=lambda one: (-round(_sharpness(one), 3), _extremeness(one)))[
        :_OTHERS_LISTED
    ]


def _length(tried: Tried) -> int:
    return sum(tried.drawn.offsets.values()) + 1


def _extremeness(tried: Tried) -> float:
    """At an end of a range, a claim often says little."""
    return sum(
        abs((position - span.low) / (span.high - span.low) - 0.5)
        for position, span in tried.drawn.choices.values()
    )


def _sharpness(tried: Tried) -> float:
    return 0.0 if math.isnan(tried.worst.ratio) else tried.worst.ratio
