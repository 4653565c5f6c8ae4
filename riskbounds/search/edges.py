"""A ratio that is still rising at the end of a range: look beyond a default one, and tell of any other."""

import contextlib
from dataclasses import replace

from riskbounds.losses.drawn.counts import MAX_SAMPLE_SIZE
from riskbounds.search import moves
from riskbounds.search.cases import Case, Key, corner_source
from riskbounds.search.climber import Climber
from riskbounds.search.coverage import band, extents
from riskbounds.search.evaluator import Evaluator, Found
from riskbounds.search.polishing import polish
from riskbounds.strategies.choices import MAX_REACH, size_at, size_position

_WIDENING = 4
_RISE = 1.02
# Shares of the search's budget: for each widening, and for all.
_EACH, _ALL = 0.05, 0.4


def _at_end(evaluator: Evaluator, case: Case, key: Key) -> Case | None:
    return evaluator.space.vary(case, moves.keeping_time(case, {key: case.choices[key][1].high}))


def _widened(evaluator: Evaluator, case: Case, key: Key) -> Case | None:
    """The same case within wider ranges, if that of this choice is a default one."""
    if case.reach >= MAX_REACH:
        return None
    wider = evaluator.space.vary(replace(case, reach=case.reach * _WIDENING), {key: case.choices[key][0]})
    return (
        wider
        if wider and key in wider.choices and wider.choices[key][1].high > case.choices[key][1].high
        else None
    )


def _highest(evaluator: Evaluator, key: Key) -> Found:
    return max(evaluator.coverage.peaks[key].values(), key=lambda peak: peak[0])[1]


def _peaks_at_end(evaluator: Evaluator, key: Key) -> bool:
    """Whether the largest sizes that were allowed gave a clearly higher ratio than all smaller ones."""
    peaks, best = evaluator.coverage.peaks[key], _highest(evaluator, key)
    if not (end := _at_end(evaluator, best.case, key)) or key not in extents(end):
        return False
    last = band(extents(end)[key][1])
    below = [ratio for level, (ratio, _) in peaks.items() if level < last - (last > 3)]
    return bool(below) and best.outcome.ratio > _RISE * max(below)


def _rises_at_end(evaluator: Evaluator, found: Found, key: Key) -> Found | None:
    """The instance at the end of the range, if it does better there than at a quarter of that size."""
    span = found.case.choices[key][1]
    positions = (span.high, size_position(size_at(span.high) / _WIDENING))
    end, before = (
        evaluator.space.vary(found.case, moves.keeping_time(found.case, {key: position}))
        for position in positions
    )
    if not (end and before):
        return None
    there = evaluator.guide(end)
    return there if there.outcome.ratio > _RISE * evaluator.guide(before).outcome.ratio > 0 else None


def _beyond(evaluator: Evaluator, start: Found, key: Key, budget: float) -> Found | None:
    """The best that a short climb finds in the next wider range, with each scale tried as a power of the size."""
    if not (wider := _widened(evaluator, start.case, key)):
        return None
    limit, (_, span) = evaluator.spent + budget, wider.choices[key]
    tries = [moves.keeping_time(wider, {key: span.high})]
    if span.kind == "size":
        scales = [
            scale for scale in wider.scales if wider.choices[scale][0] != wider.choices[scale][1].simplest
        ]
        tries += [
            moves.resized(wider, key, span.high, {one: power})
            for power in (-1, 1, -0.5, -2)
            for one in scales
        ]
    climber = Climber(evaluator, Found(wider, start.outcome))
    for changes in tries:
        if evaluator.spent < limit and (case := evaluator.space.vary(wider, changes)):
            climber.offer(evaluator.guide(case))
    if climber.best.case is not wider or span.kind != "size":
        climber.climb(budget / 2)
        polish(climber, budget / 4)
    return climber.best


def _follow(evaluator: Evaluator, found: Found, key: Key, budget: float) -> None:
    limit, faults = evaluator.spent + _ALL * budget, len(evaluator.faults)
    try:
        while evaluator.spent < limit and key in found.case.choices and not evaluator.is_violated:
            further = _beyond(evaluator, found, key, _EACH * budget)
            if not further or further.outcome.ratio <= _RISE * found.outcome.ratio:
                break
            found = further
    except Exception:
        # The claim's code need not run at sizes that its author never saw. What was covered says how far it did.
        pass
    del evaluator.faults[faults:]


def _far_out(evaluator: Evaluator, key: Key, budget: float) -> None:
    """Plain instances at the end of a much wider range. On a plateau, no rise would lead there."""
    best, rng = _highest(evaluator, key), evaluator.rng
    limit, faults = evaluator.spent + budget, len(evaluator.faults)
    # As in `_follow`.
    with contextlib.suppress(Exception):
        while evaluator.spent < limit and not evaluator.is_violated:
            evaluator.spent += 0.5
            case = evaluator.space.redraw(best.case, corner_source(rng), _WIDENING**2)
            if case and key in case.choices and (case := _at_end(evaluator, case, key)):
                evaluator.guide(case)
    del evaluator.faults[faults:]


def look_past_edges(evaluator: Evaluator, budget: float) -> list[str]:
    """Gives a note for each range at whose end the ratio is still rising, after any widening."""
    notes = []
    for key in [key for key, peaks in evaluator.coverage.peaks.items() if peaks]:
        if evaluator.is_violated:
            return []
        best, peaks = _highest(evaluator, key), evaluator.coverage.peaks[key]
        if _widened(evaluator, best.case, key):
            start = best if _peaks_at_end(evaluator, key) else None
            if not start and key in best.case.sizes:
                start = _rises_at_end(evaluator, best, key) or _rises_at_end(
                    evaluator, peaks[max(peaks)][1], key
                )
            if start:
                _follow(evaluator, start, key, budget)
            _far_out(evaluator, key, _EACH * budget)
        if _peaks_at_end(evaluator, key):
            name, _ = extents(_highest(evaluator, key).case)[key]
            largest = evaluator.coverage.ranges.get(name, extents(_highest(evaluator, key).case)[key])[1]
            if largest < MAX_SAMPLE_SIZE:
                notes.append(
                    f"the ratio is still rising at {name} = {largest:,}, the largest that was searched"
                )
    return notes
