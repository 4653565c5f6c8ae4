"""The end of a climb: linear programs on the continuous choices, which can slide along the edge of a hypothesis."""

import math

import numpy as np
import scipy

from riskbounds.claims.outcomes import Outcome, Status
from riskbounds.numerics.arrays import Array
from riskbounds.quantities.graph import parts_first
from riskbounds.quantities.operations import COMPARISONS, Op
from riskbounds.search.cases import Key
from riskbounds.search.climber import Climber
from riskbounds.search.evaluator import Found

_MOST_CHOICES = 12
_PROBE = 4e-3
_FIRST_STRIDE, _LONGEST_STRIDE, _SHORTEST_STRIDE = 0.04, 0.25, 1e-5
# The share of a hypothesis's margin that a step may use, which leaves some for what is not linear.
_USABLE, _OVERCORRECTION = 0.9, 1.2
_RETREATS = (1, 0.5, 0.15)
# A hypothesis whose sides differ 2,000-fold is as good as absent.
_FAR = 0.999


def _margins(outcome: Outcome) -> Array:
    """For each inequality among the hypotheses, a number that is 0 at its edge.

    It is the logarithm of the ratio of two positive sides, which is linear in the choices of scales.
    """
    events = parts_first(outcome.trial.findings.stated, lambda event: event.op is Op.MINIMUM)
    sides = ([side.estimate for side in event.args] for event in events if event.op in COMPARISONS)
    shares = [np.min(np.divide(large - small, abs(large) + abs(small))) for small, large in sides]
    return 2 * np.arctanh(np.clip(np.nan_to_num(np.array(shares), nan=1.0), -_FAR, _FAR))


def _tried(climber: Climber, start: Found, changes: dict[Key, float]) -> Found | None:
    case = climber.evaluator.space.vary(start.case, changes)
    return climber.evaluator.guide(case) if case else None


def _slopes(climber: Climber, key: Key, margins: Array) -> Array:
    """Of the logarithm of the score and of each margin, for a move across the whole range of one choice."""
    start, (tier, value) = climber.best, climber.score
    position, span = start.case.choices[key]
    # Sizes are rounded to three digits.
    probe = 2.5 * _PROBE if span.kind == "size" else _PROBE
    for share in (probe, -probe):
        target = position + share * (span.high - span.low)
        if span.low <= target <= span.high and (found := _tried(climber, start, {key: target})):
            score, after = climber.objective(found.outcome), _margins(found.outcome)
            if score[0] == tier and score[1] > 0 and len(after) == len(margins):
                return np.append(math.log(score[1] / value), after - margins) / share
    return np.zeros(1 + len(margins))


def _best_step(slopes: Array, room: Array, least: Array, most: Array) -> Array:
    free = np.where(slopes[0] > 0, most, least) * (slopes[0] != 0)
    if (-slopes[1:] @ free <= room).all():
        return free
    solved = scipy.optimize.linprog(-slopes[0], -slopes[1:], room, bounds=np.column_stack([least, most]))
    return solved.x if solved.success else 0 * free


def _stepped(
    climber: Climber, keys: list[Key], slopes: Array, margins: Array, reach: Array
) -> tuple[Array, float]:
    """Take the best step within reach, or part of it. Gives the step, and the share of it that was tried last."""
    start = climber.best
    here, low, high = np.array(
        [(start.case.choices[key][0], *start.case.choices[key][1][:2]) for key in keys]
    ).T
    width, room = high - low, _USABLE * np.maximum(margins, 0)
    bounds = np.maximum((low - here) / width, -reach), np.minimum((high - here) / width, reach)

    def tried(step: Array) -> Found | None:
        return _tried(climber, start, dict(zip(keys, (here + step * width).tolist(), strict=True)))

    step = _best_step(slopes, room, *bounds)
    for share in _RETREATS if step.any() else ():
        found = tried(share * step)
        if (
            found
            and found.outcome.status is Status.EXCLUDED
            and len(after := _margins(found.outcome)) == len(room)
        ):
            # The edge curves. Aim again, and allow for what the slopes did not foresee.
            surprise = np.minimum(after - margins - slopes[1:] @ (share * step), 0)
            found = tried(
                _best_step(slopes, room + _OVERCORRECTION * surprise, *(share * end for end in bounds))
            )
        if found and found.outcome.status is Status.MEASURED and climber.offer(found):
            return step, share
    return step, _RETREATS[-1]


def polish(climber: Climber, budget: float) -> None:
    """Each choice has its own stride, which grows while its direction stays and shrinks when that turns."""
    evaluator, choices = climber.evaluator, climber.best.case.choices
    limit = evaluator.spent + budget
    smooth = [key for key, (_, span) in choices.items() if span.kind in ("real", "size")]
    keys = sorted(smooth, key=lambda key: -climber.interest.get(key, 1.0))[:_MOST_CHOICES]
    strides, last = dict.fromkeys(keys, _FIRST_STRIDE), dict.fromkeys(keys, 0.0)
    while (
        keys
        and evaluator.spent < limit
        and climber.best.outcome.inequalities
        and 0 < climber.score[1] < math.inf
    ):
        start, margins = climber.best, _margins(climber.best.outcome)
        columns = {
            key: _slopes(climber, key, margins)
            for key in keys
            if key in start.case.choices and evaluator.spent < limit
        }
        if not (keys := [key for key, column in columns.items() if np.abs(column).max() > 1e-5]):
            return
        slopes, reach = np.array([columns[key] for key in keys]).T, np.array([strides[key] for key in keys])
        step, share = _stepped(climber, keys, slopes, margins, reach)
        if not step.any():
            return
        for key, change in zip(keys, step, strict=True):
            factor = share * (1.6 if change * last[key] >= 0 else 0.5)
            strides[key], last[key] = min(strides[key] * factor, _LONGEST_STRIDE), change
        if max(strides[key] for key in keys) < _SHORTEST_STRIDE:
            return
