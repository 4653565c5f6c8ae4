"""The drawn instances on which a verdict of `holds` rests."""

import itertools
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from riskbounds.claims.evaluate import bulk
from riskbounds.claims.outcomes import Outcome, Status
from riskbounds.losses import Assumption, Instance
from riskbounds.search.cases import Case, problem_of, random_source
from riskbounds.search.drawing import drawn_cases
from riskbounds.search.emptiness import is_lost_in_rounding
from riskbounds.search.evaluator import CHECK, Evaluator, Found
from riskbounds.search.informative_sizes import aim
from riskbounds.search.objectives import bites
from riskbounds.support.options import Effort
from riskbounds.trials import costs

MIN_INFORMATIVE = 25
_ENOUGH_AIMED = 40
# The budget for extra draws, and how much each informative instance adds to it.
_EXTRA_DRAWS, _EARNED_DRAWS = 1500, 300
_DRAWS_OFF_THE_LINE = 500
_MOST_RETRIED = 8
"""Beyond this many failures, the solver is taken to be broken."""
_MANY_REPEATS = 200
_MOST_ROWS = 4096
_LARGE_PROBLEM_BUDGET = 16
_HEADROOM = 1.4
_LOOP_BUDGET = 4
_FEW_DRAWS, _GLANCE = 4, 44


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
    _retried: int = 0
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

    def add(self, evaluator: Evaluator, case: Case, extra: bool = False) -> Found:
        """An `extra` one is drawn for want of informative ones. It gets more samples if that is all it lacks."""
        found = evaluator.check(case, cross_check=not extra, narrow_loops=not self.has_enough)
        if found.outcome.status is Status.SOLVER_FAILED and not extra and self._retried < _MOST_RETRIED:
            self._retried += 1
            # Clarabel gives up on some badly scaled instances, whose minima are certified without it.
            found = evaluator.check(case, cross_check=False, narrow_loops=not self.has_enough)
        if extra and (rows := _rows_needed(found.outcome)):
            found = evaluator.check(case, cross_check=False, rows=rows)
        self.found.append(found)
        if "lam" in found.outcome.trial.findings.constants_used:
            # Any other problem would be set aside.
            evaluator.space.assumed.add(Assumption.NONDEGENERATE)
        if not found.outcome.informative or is_lost_in_rounding(found.outcome):
            return found
        if (fingerprint := _fingerprint(case)) in self._seen:
            self.repeats += 1
        else:
            self._seen.add(fingerprint)
            self.informative.append(found)
        return found

    def add_and_aim(self, evaluator: Evaluator, case: Case, extra: bool = False) -> None:
        outcome = self.add(evaluator, case, extra).outcome
        if not outcome.inequalities or outcome.informative or len(self.informative) >= _ENOUGH_AIMED:
            return
        changes = aim(case, outcome, evaluator.rng)
        if changes and (aimed := evaluator.space.vary(case, changes)):
            self.add(evaluator, aimed, extra)


def _rows_needed(outcome: Outcome) -> int | None:
    """For a sampled mean that is far below its bound. Its upper limit falls in proportion to the samples."""
    if outcome.exact or outcome.informative or not 0 < outcome.estimate < 0.5 or not bites(outcome):
        return None
    excess = max(float(np.max(np.divide(part.lhs.high, part.rhs.low))) for part in outcome.inequalities)
    rows = 1.2 * CHECK.rows * excess / (1 - outcome.estimate)
    return int(rows) if excess > 1 and rows <= _MOST_ROWS and not is_lost_in_rounding(outcome) else None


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


def _extra_draw(evaluator: Evaluator, drawn_instances: DrawnInstances, seeds: list[Case]) -> Case | None:
    """It leans towards the simple instances on which bounds bite, or has the form of one that was informative."""
    rng, off_grid = evaluator.rng, drawn_instances.repeats > _MANY_REPEATS
    models = [found.case for found in drawn_instances.informative if found.case.choices]
    if models and rng.random() < 0.5:
        model, source = rng.choice(models), random_source(rng, 0.2, off_grid)
        numbers = {key: span for key, (_, span) in model.choices.items() if span.kind != "option"}
        changes = {key: source("", span) for key, span in numbers.items() if rng.random() < 0.5}
        if changes and (case := evaluator.space.vary(model, changes, source)):
            return case
    return evaluator.space.redraw(rng.choice(seeds), random_source(rng, rng.choice((0.2, 0.5)), off_grid))


def _top_up(evaluator: Evaluator, drawn_instances: DrawnInstances, seeds: list[Case]) -> None:
    """Where few instances are informative, draw more."""
    start = evaluator.spent
    while seeds and not drawn_instances.has_enough and not (evaluator.best("simple") or evaluator.faults):
        if evaluator.spent - start >= _EXTRA_DRAWS + _EARNED_DRAWS * len(drawn_instances.informative):
            return
        if (case := _extra_draw(evaluator, drawn_instances, seeds)) is None:
            return
        drawn_instances.add_and_aim(evaluator, case, extra=True)


def _vary_sizes(evaluator: Evaluator, drawn_instances: DrawnInstances, budget: float) -> None:
    """A large problem affords few instances. So each keeps all but the sizes of one on which the bound bites."""
    start, informative = evaluator.spent, drawn_instances.informative
    while len(informative) < MIN_INFORMATIVE and not (evaluator.best("simple") or evaluator.faults):
        models = informative or [found for found in drawn_instances.found if bites(found.outcome)]
        if not models or evaluator.spent - start >= budget * (1 + len(informative) / 2):
            return
        case, outcome = evaluator.rng.choice(models)
        # Few sets are sampled, so the left side's upper limit is high. The bound must stay above it.
        least = _HEADROOM * float(np.max(outcome.worst.lhs.high)) / outcome.worst.trivial
        if not (changes := aim(case, outcome, evaluator.rng, least)) or not (
            aimed := evaluator.space.vary(case, changes)
        ):
            return
        drawn_instances.add(evaluator, aimed)


def _dimension(case: Case) -> int:
    return problem.d if (problem := problem_of(case)) else 0


def _leave_the_line(evaluator: Evaluator, drawn_instances: DrawnInstances, seeds: list[Case]) -> None:
    """Terms in log d vanish at d = 1, where a bound therefore bites first. A verdict should not rest on that alone."""
    informative, rng, limit = (
        drawn_instances.informative,
        evaluator.rng,
        evaluator.spent + _DRAWS_OFF_THE_LINE,
    )
    higher = [case for case in seeds if _dimension(case) > 1]
    while higher and evaluator.spent < limit and {_dimension(found.case) for found in informative} == {1}:
        if evaluator.best("simple") or evaluator.faults:
            return
        model, source = rng.choice(informative).case, random_source(rng, 0.8)
        raised = {
            key: min(set(span.firsts) - {0}, default=span.clip(1))
            for key, (_, span) in model.choices.items()
            if key[1] == "d"
        }
        case = (
            evaluator.space.vary(model, raised, source)
            if raised and rng.random() < 0.8
            else evaluator.space.redraw(rng.choice(higher), source)
        )
        evaluator.spent += 1
        if case and _dimension(case) > 1:
            drawn_instances.add_and_aim(evaluator, case, extra=True)


def glance(evaluator: Evaluator, examples: list[Case]) -> DrawnInstances:
    """For a claim that is already settled: a few instances, to show what it says of ordinary ones."""
    drawn_instances, cases = (
        DrawnInstances(),
        evaluator.space.generate(_FEW_DRAWS, evaluator.rng.getrandbits(63)),
    )
    for example in examples:
        drawn_instances.add(evaluator, example)
    limit = evaluator.spent + _GLANCE
    for case in itertools.chain(cases, iter(lambda: _extra_draw(evaluator, drawn_instances, cases), None)):
        is_slow = drawn_instances.add(evaluator, case).outcome.trial.findings.refined_bits
        if is_slow and drawn_instances.informative:
            break
        if (
            evaluator.spent > limit
            or len(drawn_instances.informative) >= MIN_INFORMATIVE
            or evaluator.is_violated
        ):
            break
    drawn_instances.generated = min(len(cases), len(drawn_instances.found) - len(examples))
    return drawn_instances


def explore(evaluator: Evaluator, examples: list[Case], effort: Effort) -> DrawnInstances:
    drawn_instances = DrawnInstances()
    for example in examples:
        drawn_instances.add(evaluator, example)
    first, others = drawn_cases(evaluator.space, effort.generated, evaluator.rng)
    seeds, violated = [], False
    for case in itertools.chain(first, others):
        if not violated and drawn_instances.generated >= len(first) and evaluator.is_violated:
            violated = True
            if evaluator.confirm(evaluator.best("simple")[0].case).outcome.ratio > 1:
                # More instances could only show that the claim holds on those.
                return drawn_instances
        if drawn_instances.has_enough and evaluator.spent_on_loops > _LOOP_BUDGET * effort.evaluations:
            return drawn_instances
        if (
            bulk(case.arguments) > costs.LARGE
            and evaluator.spent > _LARGE_PROBLEM_BUDGET * effort.evaluations
        ):
            drawn_instances.cut_short = True
            _vary_sizes(evaluator, drawn_instances, _LARGE_PROBLEM_BUDGET * effort.evaluations)
            return drawn_instances
        drawn_instances.generated += 1
        drawn_instances.add_and_aim(evaluator, case)
        seeds += [case] * bool(case.choices)
    _top_up(evaluator, drawn_instances, seeds)
    _leave_the_line(evaluator, drawn_instances, seeds)
    return drawn_instances
