"""Making a counterexample small enough to check by hand."""

import contextlib
import random
from collections.abc import Callable, Iterator

import hypothesis
from hypothesis.errors import NoSuchExample

from riskbounds.search.cases import Case, Key, Space, hypothesis_settings, random_source
from riskbounds.strategies.choices import builder

_TRADES = 150


def _simpler(case: Case, key: Key) -> Iterator[dict[Key, float]]:
    position, span = case.choices[key]
    ticks = (position - span.simplest) / span.step
    side, whole = (1 if ticks > 0 else -1), int(abs(ticks))
    nearer = {0, 1, 2, 4, whole // 2, whole - 1, whole, whole + 1}
    for count in sorted(nearer):
        if 0 <= count < abs(ticks) or (count == whole + 1 and whole != abs(ticks)):
            yield {key: span.simplest + side * count * span.step}
    if not float(8 * ticks).is_integer():
        yield {key: span.simplest + round(8 * ticks) / 8 * span.step}


def _shrink_choices(space: Space, case: Case, violates: Callable[[Case], bool]) -> Case:
    while True:
        before = case
        for key in before.choices:
            for change in _simpler(case, key) if key in case.choices else ():
                candidate = space.vary(case, change)
                if candidate and candidate.complexity <= case.complexity and violates(candidate):
                    case = candidate
                    break
        if case.complexity >= before.complexity:
            return case


def _trade(space: Space, case: Case, violates: Callable[[Case], bool]) -> Case:
    """Reset one choice while redrawing others, for violations that no single simplification keeps."""
    rng = random.Random(0)
    redraw = random_source(rng, 0.3)
    for _ in range(_TRADES):
        moved = [key for key, (position, span) in case.choices.items() if position != span.simplest]
        if len(moved) < 2:
            break
        others = rng.sample(moved, 2) + rng.choices(list(case.choices), k=rng.randint(0, 1))
        changes = {key: redraw("", case.choices[key][1]) for key in others[1:]}
        candidate = space.vary(case, changes | {others[0]: case.choices[others[0]][1].simplest})
        if candidate and candidate.complexity < case.complexity and violates(candidate):
            case = candidate
    return case


def _shrink_value(space: Space, case: Case, name: str, violates: Callable[[Case], bool]) -> Case:
    """Have Hypothesis find and shrink one argument of an ordinary strategy, with the others fixed."""

    def fails(value: object) -> bool:
        candidate = space.vary(case, {}, values={name: value})
        return candidate is not None and violates(candidate)

    settings = hypothesis_settings(200, hypothesis.Phase.generate, hypothesis.Phase.shrink)
    with contextlib.suppress(NoSuchExample, hypothesis.errors.Flaky):
        value = hypothesis.find(
            space.strategy(name, case.arguments), fails, settings=settings, random=random.Random(0)
        )
        return space.vary(case, {}, values={name: value}) or case
    return case


def shrink(space: Space, case: Case, violates: Callable[[Case], bool]) -> Case:
    if not case.drawn:
        return case
    for name in space.claim.draws:
        if builder(space.strategy(name, case.arguments)) is None:
            case = _shrink_value(space, case, name, violates)
    case = _trade(space, _shrink_choices(space, case, violates), violates)
    return _shrink_choices(space, case, violates)
