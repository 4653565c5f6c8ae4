"""The drawn instances on which a verdict of `holds` rests."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from riskbounds.claims.evaluate import bulk
from riskbounds.claims.outcomes import Status
from riskbounds.losses import Instance
from riskbounds.search.cases import Case, problem_of, random_source
from riskbounds.search.evaluator import Evaluator, Found
from riskbounds.search.informative_sizes import aim
from riskbounds.support.options import Effort
from riskbounds.trials import costs

MIN_INFORMATIVE = 25
_ENOUGH_AIMED = 60
_EXTRA_DRAWS = 3000
_MANY_REPEATS = 200
_LARGE_PROBLEM_BUDGET = 16
_LOOP_BUDGET = 4


@dataclass
class DrawnInstances:
    """Distinct instances only. Those that the climb derives from one another are not among them."""

    found: list[Found] = field(default_factory=list)
    informative: list[Found] = field(default_factory=list)
    generated: int = 0
    repeats: int = 0
    """Informative instances that had been drawn before. Many mean that the grid of choices is used up."""
    cut_short: bool = False
    """Whether the problem was too large for all instances to be evaluated."""
    _seen: set[object] = field(default_factory=set)

    @property
    def has_enough(self) -> bool:
        return len(self.informative) >= MIN_INFORMATIVE + 5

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

    def add(self, evaluator: Evaluator, case: Case, cross_check: bool = True) -> Found:
        found = evaluator.check(case, cross_check, narrow_loops=not self.has_enough)
        self.found.append(found)
        if found.outcome.informative and (fingerprint := _fingerprint(case)) in self._seen:
            self.repeats += 1
        elif found.outcome.informative:
            self._seen.add(fingerprint)
            self.informative.append(found)
        return found

    def add_and_aim(self, evaluator: Evaluator, case: Case, cross_check: bool = True) -> None:
        outcome = self.add(evaluator, case, cross_check).outcome
        if not outcome.inequalities or outcome.informative or len(self.informative) >= _ENOUGH_AIMED:
            return
        changes = aim(case, outcome, evaluator.rng)
        if changes and (aimed := evaluator.space.vary(case, changes)):
            self.add(evaluator, aimed, cross_check)


def _fingerprint(case: Case) -> object:
    """Different choices can give the same instance, which must count once."""
    return tuple(
        (value.loss.constants, *value.declared.items(), value.d, value.D)
        if isinstance(value, Instance)
        else value.tobytes()
        if isinstance(value, np.ndarray)
        else repr(value)
        for value in case.arguments.values()
    )


def _top_up(evaluator: Evaluator, drawn_instances: DrawnInstances, seeds: list[Case]) -> None:
    """Where few instances are informative, draw more, leaning towards the simple ones on which bounds bite."""
    start = evaluator.spent
    while seeds and not drawn_instances.has_enough and not (evaluator.best("simple") or evaluator.faults):
        if evaluator.spent - start >= (_EXTRA_DRAWS if drawn_instances.informative else _EXTRA_DRAWS / 2):
            return
        source = random_source(
            evaluator.rng, evaluator.rng.choice((0.2, 0.5)), off_grid=drawn_instances.repeats > _MANY_REPEATS
        )
        if (extra := evaluator.space.redraw(evaluator.rng.choice(seeds), source)) is None:
            return
        drawn_instances.add_and_aim(evaluator, extra, cross_check=False)


def explore(evaluator: Evaluator, examples: list[Case], effort: Effort) -> DrawnInstances:
    drawn_instances = DrawnInstances()
    for example in examples:
        drawn_instances.add(evaluator, example)
    cases = evaluator.space.generate(effort.generated, evaluator.rng.getrandbits(63))
    for case in cases:
        if drawn_instances.has_enough and evaluator.spent_on_loops > _LOOP_BUDGET * effort.evaluations:
            return drawn_instances
        if (
            bulk(case.arguments) > costs.LARGE
            and evaluator.spent > _LARGE_PROBLEM_BUDGET * effort.evaluations
        ):
            drawn_instances.cut_short = True
            return drawn_instances
        drawn_instances.generated += 1
        drawn_instances.add_and_aim(evaluator, case)
    _top_up(evaluator, drawn_instances, [case for case in cases if case.choices])
    return drawn_instances
