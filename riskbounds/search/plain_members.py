"""The plainest member of each kind of loss, at the ends of the sizes.

Some kinds break a bound only on a long run that they are timed to. Random draws rarely have all of that at once, and
until they do, such a loss loses the race to others.
"""

import numpy as np

from riskbounds.losses import Distribution, Instance
from riskbounds.search.cases import Case, Key
from riskbounds.search.evaluator import SCREEN, Evaluator, Found
from riskbounds.search.informative_sizes import into_the_tail
from riskbounds.search.moves import Changes, matched
from riskbounds.strategies.choices import KIND, Range

_SHARES = np.linspace(0, 1, 7)
_MOST_NUMBERS = _MOST_SAMPLED = 2
_NEAR = 0.75


def _plain(name: str, span: Range) -> float:
    if not name and span.kind == "real":
        return (span.low + span.high) / 2
    return span.simplest if span.usual is None else span.usual


def _tried(evaluator: Evaluator, model: Case, changes: Changes) -> Found | None:
    case = evaluator.space.vary(model, changes, _plain)
    if case and (pieces := matched(case)):
        case = evaluator.space.vary(case, pieces, _plain)
    if case is None:
        return None
    found = evaluator.guide(case)
    deep = into_the_tail(case, found.outcome, evaluator.rng)
    return evaluator.guide(further) if deep and (further := evaluator.space.vary(case, deep)) else found


def _of_kind(evaluator: Evaluator, plain: Case, key: Key, kind: int, limit: float) -> list[Found]:
    """At the least and the largest sizes, and at those with the claim's own numbers moved, one at a time."""
    sizes = {size: plain.choices[size][1] for size in plain.sizes if size[0] != key[0]}
    longest: Changes = {key: kind} | {size: span.high for size, span in sizes.items()}
    tries: list[Changes] = [longest, {key: kind}]
    numbers = [(own, span) for own, (_, span) in plain.choices.items() if not own[1] and span.kind == "real"]
    for own, span in numbers[:_MOST_NUMBERS]:
        tries += [longest | {own: span.low + share * (span.high - span.low)} for share in _SHARES.tolist()]
    found = (_tried(evaluator, plain, changes) for changes in tries if evaluator.spent < limit)
    return list(filter(None, found))


def plain_members(evaluator: Evaluator, model: Case, budget: float) -> list[Found]:
    """Empty unless a loss or a distribution among the arguments has kinds."""
    kinds = [
        (key, kind)
        for key, (_, span) in model.choices.items()
        if key[1] == KIND and isinstance(model.arguments[key[0]], Instance | Distribution)
        for kind in sorted(set(span.firsts or range(int(span.high) + 1)))
    ]
    if not (kinds and (plain := evaluator.space.redraw(model, _plain))):
        return []
    found: list[Found] = []
    for key, kind in kinds:
        found += _of_kind(evaluator, plain, key, kind, evaluator.spent + budget / len(kinds))
    # A few samples can miss a violation, and among the many cases of a climb, luck would then outrank it.
    rough = sorted((one for one in found if not one.outcome.exact), key=lambda one: -one.outcome.estimate)
    for one in rough[:_MOST_SAMPLED]:
        if one.outcome.estimate > _NEAR:
            evaluator.check(one.case, cross_check=False, rows=SCREEN.rows, max_work=SCREEN.max_work)
    return found
