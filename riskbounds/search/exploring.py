"""The drawn instances on which a verdict of `holds` rests."""

from collections import Counter
from dataclasses import dataclass, field

from riskbounds.judging import Status
from riskbounds.losses import Instance
from riskbounds.search.aiming import aim
from riskbounds.search.cases import Case, random_source
from riskbounds.search.probing import Found, Prober

MIN_INFORMATIVE = 25
_ENOUGH_AIMED = 60
_EXTRA_DRAWS = 3000


def problem_of(case: Case) -> Instance | None:
    return next((value for value in case.arguments.values() if isinstance(value, Instance)), None)


@dataclass
class Census:
    """Distinct instances only. Those that the climb derives from one another are not among them."""

    found: list[Found] = field(default_factory=list)
    informative: list[Found] = field(default_factory=list)
    generated: int = 0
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
        # Different choices can give the same instance, and then they give the same numbers.
        fingerprint = (
            (
                tuple(repr(value) for value in case.arguments.values() if not isinstance(value, Instance)),
                (problem := problem_of(case))
                and (problem.loss.constants, *problem.declared.items(), problem.d, problem.D),
            )
            if found.outcome.informative
            else None
        )
        if fingerprint and fingerprint not in self._seen:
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


def explore(prober: Prober, examples: list[Case], count: int) -> Census:
    census = Census()
    for example in examples:
        census.add(prober, example)
    cases = prober.space.generate(count, prober.rng.getrandbits(63))
    census.generated = len(cases)
    for case in cases:
        census.add_and_aim(prober, case)

    # Where few instances are informative, draw more, leaning towards the simple ones on which bounds bite.
    seeds, limit = [case for case in cases if case.choices], prober.spent + _EXTRA_DRAWS
    while (
        seeds
        and len(census.informative) < MIN_INFORMATIVE + 5
        and prober.spent < limit
        and not prober.best("simple")
    ):
        if prober.faults or (not census.informative and prober.spent > limit - _EXTRA_DRAWS / 2):
            break
        extra = prober.space.redraw(
            prober.rng.choice(seeds), random_source(prober.rng, prober.rng.choice((0.2, 0.5)))
        )
        if extra is None:
            break
        census.add_and_aim(prober, extra, cross_check=False)
    return census
