"""Pushing lhs / rhs up: bulk draws, then climbs from several starts, then a polish."""

import itertools
from collections.abc import Callable

import numpy as np

from riskbounds.search.cases import Case, corner_source, edge_source, random_source
from riskbounds.search.climber import Climber
from riskbounds.search.evaluator import Evaluator, Found
from riskbounds.search.informative_sizes import aim, into_the_tail
from riskbounds.search.moves import matched
from riskbounds.search.objectives import Objective, by_exponent, by_informative_ratio, by_ratio, by_term
from riskbounds.search.plain_members import plain_members
from riskbounds.search.polishing import polish
from riskbounds.search.terms import all_terms

# Shares of the budget, and how many climbers go on in each round. Polishing early loses refutations.
_BULK = 0.2
_ROUNDS = ((6, 0.3), (3, 0.27), (1, 0.13))
_POLISH = 0.3
_AT_CORNERS = 0.2
_PLAIN, _FINISH = 0.2, 0.1
_INFORMATIVE = 0.2
# A large budget buys independent restarts, which find more than one long climb does.
_RESTART = 450
_MAX_RESTARTS = 80
_NEAR, _SHARP, _NEARLY_LEVEL, _LEVEL = 0.6, 0.95, 0.995, 0.999
_NEAR_RESTARTS = 4
_ON_PLATEAU, _DRAWN_ON_PLATEAU = 0.4, 0.7
_MOST_COMPARED = 32
_MOST_ON_PLATEAU = 9000
_MOST_TERMS = 2


def _draws(evaluator: Evaluator, seeds: list[Case], budget: float, at_edges: bool = False) -> list[Found]:
    """Fresh draws that lean towards simple instances, which are cheap and often extreme, or towards the edges."""
    found, limit, rng = [], evaluator.spent + budget, evaluator.rng
    while evaluator.spent < limit and not (at_edges and evaluator.is_violated):
        source = edge_source(rng) if at_edges else random_source(rng, rng.choice((0.3, 0.5, 0.7)))
        source = corner_source(rng) if rng.random() < _AT_CORNERS else source
        case = evaluator.space.redraw(rng.choice(seeds), source)
        if case and (pieces := matched(case)):
            case = evaluator.space.vary(case, pieces)
        if case is None:
            evaluator.spent += 1
        else:
            found.append(evaluator.guide(case))
            if (deep := into_the_tail(case, found[-1].outcome, rng)) and (
                case := evaluator.space.vary(case, deep)
            ):
                found.append(evaluator.guide(case))
    return found


def _distinct(candidates: list[Found], count: int, objective: Objective) -> list[Found]:
    """The best, but only one of those that agree to three digits, as they are likely on the same plateau."""
    scored = [(objective(found.outcome), found) for found in candidates if found.case.choices]
    plateaus: dict[str, Found] = {}
    for score, found in sorted(scored, key=lambda entry: entry[0], reverse=True):
        plateaus.setdefault("{} {:.3g}".format(*score), found)
    return list(plateaus.values())[:count]


def race(
    evaluator: Evaluator,
    starts: list[Found],
    budget: float,
    objective: Objective,
    stop: Callable[[], bool] = bool,
) -> Found | None:
    """Climb from the best starts, dropping the slower climbers in each round. Gives the highest point."""
    start = evaluator.spent
    climbers = [Climber(evaluator, found, objective) for found in _distinct(starts, _ROUNDS[0][0], objective)]
    for survivors, part in _ROUNDS:
        climbers = sorted(climbers, key=lambda climber: climber.score, reverse=True)[:survivors]
        for climber in climbers:
            if evaluator.spent < start + 2.5 * budget and not stop():
                climber.climb(part * budget / len(climbers), simplify=survivors < _ROUNDS[0][0])
    if climbers and not stop():
        # The polish ends early where it has no slope to follow, and mutations get what is left.
        leader, limit = max(climbers, key=lambda climber: climber.score), evaluator.spent + _POLISH * budget
        polish(leader, _POLISH * budget)
        leader.climb(limit - evaluator.spent)
        return leader.best
    return None


def _starts(evaluator: Evaluator, drawn: list[Found], seeds: list[Case], budget: float) -> list[Found]:
    limit = evaluator.spent + _BULK * budget
    starts = [
        evaluator.guide(found.case) for found in _distinct(drawn, 8, by_ratio) if evaluator.spent < limit
    ]
    starts += _draws(evaluator, seeds, _BULK * budget)
    if not any(by_ratio(found.outcome)[1] > 0 for found in starts):
        # With no slope to climb, fresh draws cover more ground than mutations do.
        starts += _draws(evaluator, seeds, (1 - _BULK) * budget)
    return starts


def _terms_with_room(evaluator: Evaluator, starts: list[Found]) -> list[Objective]:
    """The terms whose own scores are not on the plateau too, after the smallest term."""
    sharpest = evaluator.best("exact")[0]
    objectives = list(map(by_term, range(len(all_terms(sharpest.outcome)))))
    if len(objectives) == len(sharpest.outcome.inequalities):
        return []
    level = [sharpest, *(found for found in starts if found.outcome.ratio > _SHARP)][:_MOST_COMPARED]
    tops = [(max(objective(found.outcome)[1] for found in level), objective) for objective in objectives]
    with_room = [objective for top, objective in sorted(tops, key=lambda entry: entry[0]) if top < _LEVEL]
    return [by_term(None), *with_room[:_MOST_TERMS]] if with_room else []


def _leave_plateau(
    evaluator: Evaluator, starts: list[Found], seeds: list[Case], objectives: list[Objective], budget: float
) -> None:
    """Where the sides can be equal, every climb ends there. Try the edges, and press on each term by itself."""
    limit, climbs = evaluator.spent + budget, itertools.cycle(objectives)
    while evaluator.spent < limit and not evaluator.is_violated:
        share = min(max(limit - evaluator.spent, budget / 8), budget / max(len(objectives), 1), _RESTART)
        fresh = _draws(evaluator, seeds, share * (_DRAWN_ON_PLATEAU if objectives else 1), at_edges=True)
        if objectives:
            climb = share * (1 - _DRAWN_ON_PLATEAU)
            race(evaluator, starts + fresh, climb, next(climbs), lambda: evaluator.is_violated)
        starts = fresh if limit - evaluator.spent > 2 * _RESTART else starts


def _where_it_bites(evaluator: Evaluator, starts: list[Found], budget: float) -> None:
    """The sharpest instances may be ones on which the bound says nothing. A violation is never among those."""
    sharpest = evaluator.leaders()
    aimed = (evaluator.space.vary(one.case, aim(one.case, one.outcome, evaluator.rng)) for one in sharpest)
    known = [found.case for found in evaluator.leaders(informative=True)]
    fresh = [evaluator.guide(case) for case in (*known, *filter(None, aimed))]
    race(evaluator, fresh + sharpest + starts, budget, by_informative_ratio)


def _finish(evaluator: Evaluator, budget: float) -> None:
    """Go on from the sharpest case. A ratio that nears its limit ever more slowly leaves a climb short of the end."""
    limit = evaluator.spent + budget
    if not (leaders := [found for found in evaluator.leaders() if found.case.choices]):
        return
    climber = Climber(evaluator, evaluator.guide(max(leaders, key=lambda found: found.outcome.ratio).case))
    climber.try_ends(evaluator.spent + budget / 2)
    polish(climber, limit - evaluator.spent)
    climber.climb(limit - evaluator.spent)


def _target(found: Found) -> float:
    tier, value = found.outcome.score
    return tier + value / (1 + value)


@np.errstate(all="ignore")
def push(evaluator: Evaluator, drawn: list[Found], budget: float) -> None:
    """Search from the drawn cases. The evaluator keeps what is found.

    A violation ends the restarts, and a bound that has turned out sharp gets half of them, then other climbs.
    """
    if any(found.case.ordinary for found in drawn[-1:]):
        # Only Hypothesis can vary these.
        evaluator.space.generate(
            int(budget / 2), evaluator.rng.getrandbits(63), lambda case: _target(evaluator.guide(case))
        )
    seeds = [found.case for found in drawn if found.case.choices]
    if not seeds:
        return
    if not evaluator.is_violated and (plain := plain_members(evaluator, seeds[0], _PLAIN * _RESTART)):
        race(evaluator, plain, _PLAIN * _RESTART, by_ratio, lambda: evaluator.is_violated)
    restarts = min(max(round(budget / _RESTART), 1), _MAX_RESTARTS)
    share, starts = (1 - _FINISH) * budget / restarts, []
    for restart in range(restarts):
        if restart and (evaluator.is_violated or (_is_sharp(evaluator) and 2 * restart >= restarts)):
            break
        starts = _starts(evaluator, drawn[restart::restarts], seeds, share)
        # Little is left to climb where the sides are equal already, or the wrong way round.
        climb = (1 - _BULK) * share * (_ON_PLATEAU if _is_sharp(evaluator, _LEVEL) else 1)
        if restart % 2 and _sharpest_says_nothing(evaluator):
            _where_it_bites(evaluator, starts, climb := climb / 2)
        race(evaluator, starts, climb, by_ratio)
    if not (evaluator.is_violated or _is_sharp(evaluator, _LEVEL)):
        _finish(evaluator, _FINISH * budget)
    for again in range(_NEAR_RESTARTS):
        if not _NEAR < evaluator.best_ratio() < _NEARLY_LEVEL:
            break
        # A bound that is this near may well be false. Fresh starts take turns with going on from the best.
        known = evaluator.leaders() if again % 2 == 0 else []
        starts = _starts(evaluator, [], seeds, share) + [evaluator.guide(found.case) for found in known]
        race(evaluator, starts, (1 - _BULK) * share, by_ratio, lambda: evaluator.is_violated)
    if evaluator.is_violated:
        return
    if any(by_exponent(found.outcome)[1] for found in starts + drawn):
        race(
            evaluator,
            starts + drawn,
            min(budget / 3, _MOST_ON_PLATEAU),
            by_exponent,
            lambda: evaluator.is_violated,
        )
    if _sharpest_says_nothing(evaluator) and (restarts == 1 or _is_sharp(evaluator)):
        _where_it_bites(evaluator, starts, _INFORMATIVE * budget)
    if _is_sharp(evaluator) and not evaluator.is_violated:
        objectives = _terms_with_room(evaluator, starts + drawn)
        left = budget if objectives else budget / 3
        _leave_plateau(evaluator, starts + drawn, seeds, objectives, min(left, _MOST_ON_PLATEAU))


def _sharpest_says_nothing(evaluator: Evaluator) -> bool:
    return evaluator.best_ratio(informative=True) < 0.9 * evaluator.best_ratio()


def _is_sharp(evaluator: Evaluator, least: float = _SHARP) -> bool:
    return any(found.outcome.ratio > least for found in evaluator.best("exact")[:1])
