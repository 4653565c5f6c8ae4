"""The changes that a climber tries on a case's choices."""

import math
import random

from riskbounds.losses import Instance
from riskbounds.search.cases import Case, Key
from riskbounds.strategies.choices import Range, size_at, size_position

Changes = dict[Key, float]
POWERS = (-1, -1, -0.5, 0.5, 1, -2)
"""How the scales of a worst case tend to go with t or n."""


def moved(position: float, span: Range, rng: random.Random) -> float:
    roll, width = rng.random(), span.high - span.low
    if span.firsts:
        return rng.choice([first for first in span.firsts if first != span.canonical(position)])
    if span.kind == "option" or roll < 0.15:
        ticks = span.ticks
        drawn = span.simplest + span.step * rng.randint(*ticks)
        return drawn if drawn != position else span.simplest + span.step * rng.choice(ticks)
    if roll < 0.3:
        return rng.choice((span.simplest, span.simplest, span.low, span.high))
    stride = width * 10 ** rng.uniform(-2.2, -0.6)
    return span.clip(position + rng.choice((-1, 1)) * (max(stride, 1) if span.kind == "integer" else stride))


def resized(case: Case, size: Key, position: float, powers: dict[Key, float]) -> Changes:
    """A size moves to this position, and each scale goes with its power of that size."""
    doublings = math.log2(max(size_at(position), 1) / max(size_at(case.choices[size][0]), 1))
    return {size: position} | {key: case.choices[key][0] + power * doublings for key, power in powers.items()}


def matched(case: Case) -> Changes:
    """Gives a function as many pieces as the last count among the other arguments, which is likely its steps."""
    own = [key for key in case.sizes if isinstance(case.arguments[key[0]], Instance)]
    others = [key for key in case.sizes if key not in own]
    return dict.fromkeys(own, case.choices[others[-1]][0]) if others else {}


def keeping_time(case: Case, changes: Changes) -> Changes:
    """The changes, and if a function is timed to a count that they move, the same move of its pieces."""
    pieces = matched(case)
    count = next((key for key in reversed(case.sizes) if key not in pieces), None)
    if count is None or count not in changes:
        return changes
    return {key: changes[count] for key, same in pieces.items() if case.choices[key][0] == same} | changes


def together(case: Case, sizes: list[Key], scales: list[Key], rng: random.Random) -> Changes:
    """A move along a ridge, on which only a product of scales and sizes matters. `scales` are those to move."""
    if len(sizes) > 1 and rng.random() < 0.5:
        position, span = case.choices[rng.choice(sizes)]
        return dict.fromkeys(rng.sample(sizes, 2), rng.choice((position, moved(position, span, rng))))
    doublings = rng.choice((-1, 1)) * 2 ** rng.uniform(-1.5, 2)
    if sizes and rng.random() < 0.6:
        position, span = case.choices[size := rng.choice(sizes)]
        target = span.clip(size_position(size_at(position) * 2**doublings))
        return resized(case, size, target, {key: rng.choice(POWERS) for key in scales[: rng.randint(1, 2)]})
    return {key: case.choices[key][0] + rng.choice((-1, 1)) * doublings for key in scales}
