"""The first instances of a search. Hypothesis draws some, and the search goes on in the same way by itself.

Hypothesis's engine takes longer over an instance than most claims take to evaluate it.
"""

import random
from collections.abc import Iterator

from riskbounds.search.cases import Case, Space, random_source

_BY_HYPOTHESIS = 0.1
# As in Hypothesis's own draws, most cases differ from the one before in a single choice.
_FRESH = 0.4
_PLAINNESS = (0.0, 0.0, 0.3)
_ATTEMPTS = 4


def _following(space: Space, first: list[Case], count: int, rng: random.Random) -> Iterator[Case]:
    last, seen = first[-1], {case.identity for case in first}
    for _ in range(_ATTEMPTS * count):
        source = random_source(rng, rng.choice(_PLAINNESS))
        if rng.random() < _FRESH or not last.choices:
            case = space.redraw(rng.choice(first), source)
        else:
            key, (_, span) = rng.choice(list(last.choices.items()))
            case = space.vary(last, {key: source("", span)}, source)
        if case and (identity := case.identity) not in seen:
            seen.add(identity)
            yield (last := case)
            if not (count := count - 1):
                return


def drawn_cases(space: Space, count: int, rng: random.Random) -> tuple[list[Case], Iterator[Case]]:
    """Up to `count` cases: those that Hypothesis drew, and the others, which are made only as they are asked for."""
    seed, share = rng.getrandbits(63), round(_BY_HYPOTHESIS * count)
    first = space.generate(share, seed)
    if any(case.ordinary for case in first):
        return space.generate(count, seed), iter(())
    # If Hypothesis stopped early, there are no others.
    return first, _following(space, first, (count - share) * (len(first) == share), rng)
