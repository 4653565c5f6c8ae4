"""Pushing lhs / rhs up: bulk draws, then mutation from several starts, then a Nelder-Mead polish."""

import contextlib
import math
import random

import numpy as np

from riskbounds.search.cases import Case, Key, edge_source, random_source
from riskbounds.search.evaluator import Evaluator, Found
from riskbounds.strategies.choices import Range

# Shares of the budget, and how many climbers go on in each round. Polishing early loses refutations.
_BULK = 0.2
_ROUNDS = ((6, 0.25), (3, 0.25), (1, 0.2))
_POLISH = 0.1
_POLISHED_CHOICES = 8
# A large budget buys independent restarts, which find more than one long climb does.
_RESTART = 450
_MAX_RESTARTS = 80
_SHARP = 0.95
_MOST_AT_EDGES = 9000


def _moved(position: float, span: Range, rng: random.Random) -> float:
    roll, width = rng.random(), span.high - span.low
    if span.kind == "option" or roll < 0.15:
        ticks = span.ticks
        drawn = span.simplest + span.step * rng.randint(*ticks)
        return drawn if drawn != position else span.simplest + span.step * rng.choice(ticks)
    if roll < 0.3:
        return rng.choice((span.simplest, span.simplest, span.low, span.high))
    stride = width * 10 ** rng.uniform(-2.2, -0.6)
    return span.clip(position + rng.choice((-1, 1)) * (max(stride, 1) if span.kind == "integer" else stride))


class _Climber:
    """Changes a few choices at a time and keeps what is no worse, learning which choices matter."""

    def __init__(self, evaluator: Evaluator, start: Found) -> None:
        self.evaluator, self.best = evaluator, start
        self.interest: dict[Key, float] = {}
        self._momentum: dict[Key, float] = {}

    def _changes(self) -> dict[Key, float]:
        choices, rng = self.best.case.choices, self.evaluator.rng
        if self._momentum:
            return {key: choices[key][0] + 1.5 * step for key, step in self._momentum.items()}
        keys = list(choices)
        chosen = rng.choices(
            keys, [self.interest.get(key, 1.0) for key in keys], k=rng.choice((1, 1, 1, 2, 2, 3))
        )
        sizes = [key for key in keys if choices[key][1].kind == "size"]
        chosen += [rng.choice(sizes)] if sizes and rng.random() < 0.2 else []
        return {key: _moved(*choices[key], rng) for key in chosen}

    def step(self) -> None:
        evaluator, before, changes = self.evaluator, self.best, self._changes()
        self._momentum = {}
        changes = {key: new for key, new in changes.items() if new != before.case.choices[key][0]}
        case = (
            evaluator.space.vary(before.case, changes, random_source(evaluator.rng, 0.6)) if changes else None
        )
        if case is None:
            evaluator.spent += 0.05
            return
        after = evaluator.guide(case)
        (old_tier, old), (new_tier, new) = before.outcome.score, after.outcome.score
        level = old_tier == new_tier and abs(new - old) <= 1e-9 * old
        sizes = [key for key in changes if before.case.choices[key][1].kind == "size"]
        for key in changes.keys() - sizes:
            factor = (
                0.5 if level else (2.0 if (new_tier, new) > (old_tier, old) else 0.9 ** (1 / len(changes)))
            )
            self.interest[key] = min(max(self.interest.get(key, 1.0) * factor, 0.1), 3.0)
        if level:
            # A ratio that is flat in n or t often has a way up at another size, so sizes drift freely.
            if sizes or case.complexity <= before.case.complexity or evaluator.rng.random() < 0.3:
                self.best = after
        elif (new_tier, new) > (old_tier, old):
            self.best = after
            self._momentum = {
                key: case.choices[key][0] - before.case.choices[key][0]
                for key in changes
                if key in case.choices and case.choices[key][1].kind in ("real", "size")
            }

    def simplify(self, limit: float) -> None:
        """Try each choice at its simplest. Extreme instances tend to be plain, and plain ones climb faster."""
        self._momentum = {}
        for key in list(self.best.case.choices):
            position, span = self.best.case.choices.get(key, (None, None))
            if (
                span is None
                or position == span.simplest
                or span.kind == "size"
                or self.evaluator.spent > limit
            ):
                continue
            for simpler in (span.simplest, 1)[: 1 + (span.kind == "option" and position != 1)]:
                if case := self.evaluator.space.vary(self.best.case, {key: simpler}):
                    after, (tier, value) = self.evaluator.guide(case), self.best.outcome.score
                    if after.outcome.score >= (tier, 0.98 * value):
                        self.best = after
                        break

    def climb(self, budget: float, simplify: bool) -> None:
        limit = self.evaluator.spent + budget
        if simplify:
            self.simplify(limit + budget)
        while self.evaluator.spent < limit:
            self.step()


class _BudgetSpent(Exception):
    pass


def _polish(evaluator: Evaluator, climber: _Climber, budget: float) -> None:
    from scipy.optimize import minimize

    start, limit = climber.best.case, evaluator.spent + budget
    smooth = [key for key, (_, span) in start.choices.items() if span.kind in ("real", "size")]
    keys = sorted(smooth, key=lambda key: -climber.interest.get(key, 1.0))[:_POLISHED_CHOICES]
    if not keys or climber.best.outcome.ratio == 0:
        return
    origin = np.array([start.choices[key][0] for key in keys])
    spans = [start.choices[key][1] for key in keys]

    def loss(positions: np.ndarray) -> float:
        case = evaluator.space.vary(start, dict(zip(keys, positions.tolist(), strict=True)))
        if case is None or evaluator.spent >= limit:
            raise _BudgetSpent
        return -math.log(max(evaluator.guide(case).outcome.ratio, 1e-300))

    inward = [
        (span.high - span.low) * math.copysign(0.02, span.high + span.low - 2 * x)
        for span, x in zip(spans, origin, strict=True)
    ]
    simplex = np.vstack([origin, origin + np.diag(inward)])
    with contextlib.suppress(_BudgetSpent):
        minimize(loss, origin, method="Nelder-Mead", options={"initial_simplex": simplex, "fatol": 1e-9})


def _bulk(evaluator: Evaluator, seeds: list[Case], budget: float) -> list[Found]:
    """Fresh draws that lean towards simple instances, which are cheap and often extreme."""
    found, limit = [], evaluator.spent + budget
    while evaluator.spent < limit:
        source = random_source(evaluator.rng, evaluator.rng.choice((0.3, 0.5, 0.7)))
        case = evaluator.space.redraw(evaluator.rng.choice(seeds), source)
        if case is None:
            evaluator.spent += 1
        else:
            found.append(evaluator.guide(case))
    return found


def _best_ratio(evaluator: Evaluator) -> float:
    return max((found.outcome.ratio for found in evaluator.best("exact")[:1]), default=0.0)


def _leave_plateau(evaluator: Evaluator, seeds: list[Case], budget: float) -> None:
    """Where the sides can be equal, every climb ends there. A violation is then likeliest at the edges."""
    limit, source = evaluator.spent + budget, edge_source(evaluator.rng)
    while evaluator.spent < limit and _SHARP < _best_ratio(evaluator) <= 1:
        if case := evaluator.space.redraw(evaluator.rng.choice(seeds), source):
            evaluator.guide(case)
        else:
            evaluator.spent += 1


def _distinct(candidates: list[Found], count: int) -> list[Found]:
    """The best, but only one of those that agree to three digits, as they are likely on the same plateau."""
    ranked = sorted(candidates, key=lambda found: found.outcome.score, reverse=True)
    plateaus: dict[str, Found] = {}
    for found in ranked:
        plateaus.setdefault("{} {:.3g}".format(*found.outcome.score), found)
    return list(plateaus.values())[:count]


def _target(found: Found) -> float:
    tier, value = found.outcome.score
    return tier + value / (1 + value)


def push(evaluator: Evaluator, drawn: list[Found], budget: float) -> None:
    """Search from the drawn cases. The evaluator keeps what is found.

    A violation ends the restarts, and a bound that has turned out sharp gets half of them, then draws at the edges.
    """
    if any(evaluator.space.has_ordinary_strategies(found.case) for found in drawn[-1:]):
        # Only Hypothesis can vary these.
        evaluator.space.generate(
            int(budget / 2), evaluator.rng.getrandbits(63), lambda case: _target(evaluator.guide(case))
        )
    seeds = [found.case for found in drawn if found.case.choices]
    if not seeds:
        return
    restarts = min(max(round(budget / _RESTART), 1), _MAX_RESTARTS)
    share = budget / restarts
    for restart in range(restarts):
        best = _best_ratio(evaluator)
        if restart and (best > 1 or (best > _SHARP and 2 * restart >= restarts)):
            break
        promising = _distinct([found for found in drawn[restart::restarts] if found.case.choices], 8)
        limit = evaluator.spent + _BULK * share
        starts = [evaluator.guide(found.case) for found in promising if evaluator.spent < limit]
        starts += _bulk(evaluator, seeds, _BULK * share)
        if max((found.outcome.score for found in starts), default=(0, 0.0))[1] < 1e-12:
            # With no slope to climb, fresh draws cover more ground than mutations do.
            starts += _bulk(evaluator, seeds, (1 - _BULK) * share)
        climbers = [_Climber(evaluator, start) for start in _distinct(starts, _ROUNDS[0][0])]
        for survivors, part in _ROUNDS:
            climbers = sorted(climbers, key=lambda climber: climber.best.outcome.score, reverse=True)[
                :survivors
            ]
            for climber in climbers if evaluator.spent < limit + 2 * share else ():
                climber.climb(part * share / len(climbers), simplify=survivors < _ROUNDS[0][0])
        if climbers:
            _polish(evaluator, climbers[0], _POLISH * share)
    _leave_plateau(evaluator, seeds, min(budget / 2, _MOST_AT_EDGES))
