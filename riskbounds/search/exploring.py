"""The drawn instances on which a verdict of `holds` rests."""

from collections import Counter
from dataclasses import dataclass, field

from riskbounds.judging import LARGE, Status, bulk
from riskbounds.losses import Instance
from riskbounds.options import Effort
from riskbounds.search.aiming import aim
from riskbounds.search.cases import Case, problem_of, random_source
from riskbounds.search.probing import Found, Prober

MIN_INFORMATIVE = 25
_ENOUGH_AIMED = 60
_EXTRA_DRAWS = 3000
_MANY_REPEATS = 200
_LARGE_PROBLEM_BUDGET = 16


@dataclass
class Census:
    """Distinct instances only. Those that the climb derives from one another are not among them."""

    found: list[Found] = field(default_factory=list)
    informative: list[Found] = field(default_factory=list)
    generated: int = 0
    repeats: int = 0
    """Informative instances that had been drawn before. Many mean that the grid of choices is used up."""
    cut_short: bool = False
    """Whether the problem was too large for all instances to be evaluated."""
    _seen: set[object] = field(default_factory=set)

    def count(self, status: Status) -> int:
        return sum(found.outcome.status is status for found in self.found)

    def commonest_reason(self, status: Status) -> str:
        reasons = Counter(found.outcome.reason for found in self.found if found.outcome.status is status)
        return reasons.most_common(1)[0][0]

    def shapes(self) -> list[dict[str, int]]:
        """The informative instances, by dimension and number of population minima."""
        problems = filter(None, (problem_of(found.case) for found in self.informative))
        shapes = Counter((problem.d, problem.K) for problem in problems)
        return [{"d": d, "K": K, "count": count} for (d, K), count in sorted(shapes.items())]

    def add(self, prober: Prober, case: Case, cross_check: bool = True) -> Found:
        found = prober.check(case, cross_check)
        self.found.append(found)
        if found.outcome.informative and (fingerprint := _fingerprint(case)) in self._seen:
            self.repeats += 1
        elif found.outcome.informative:
            self._seen.add(fingerprint)
            self.informative.append(found)
        return found

    def add_and_aim(self, prober: Prober, case: Case, cross_check: bool = True) -> None:
        outcome = self.add(prober, case, cross_check).outcome
        if not outcome.parts or outcome.informative or len(self.informative) >= _ENOUGH_AIMED:
            return
        changes = aim(case, outcome.worst, prober.rng)
        if changes and (aimed := prober.space.vary(case, changes)):
            self.add(prober, aimed, cross_check)


def _fingerprint(case: Case) -> object:
    """Different choices can give the same instance, which must count once."""
    return tuple(
        (value.loss.constants, *value.declared.items(), value.d, value.D)
        if isinstance(value, Instance)
        else repr(value)
        for value in case.arguments.values()
    )


def _top_up(prober: Prober, census: Census, seeds: list[Case]) -> None:
    """Where few instances are informative, draw more, leaning towards the simple ones on which bounds bite."""
    start = prober.spent
    while (
        seeds
        and len(census.informative) < MIN_INFORMATIVE + 5
        and not (prober.best("simple") or prober.faults)
    ):
        if prober.spent - start >= (_EXTRA_DRAWS if census.informative else _EXTRA_DRAWS / 2):
            return
        source = random_source(
            prober.rng, prober.rng.choice((0.2, 0.5)), off_grid=census.repeats > _MANY_REPEATS
        )
        if (extra := prober.space.redraw(prober.rng.choice(seeds), source)) is None:
            return
        census.add_and_aim(prober, extra, cross_check=False)


def explore(prober: Prober, examples: list[Case], effort: Effort) -> Census:
    census = Census()
    for example in examples:
        census.add(prober, example)
    cases = prober.space.generate(effort.generated, prober.rng.getrandbits(63))
    for case in cases:
        if bulk(case.arguments) > LARGE and prober.spent > _LARGE_PROBLEM_BUDGET * effort.evaluations:
            census.cut_short = True
            return census
        census.generated += 1
        census.add_and_aim(prober, case)
    _top_up(prober, census, [case for case in cases if case.choices])
    return census
