"""Evaluating cases at each level of care, and keeping those worth a second look."""

import contextlib
import hashlib
import math
import random
from collections import defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple

from riskbounds.claims.declaration import Claim
from riskbounds.claims.evaluate import evaluate
from riskbounds.claims.outcomes import Outcome, Status
from riskbounds.claims.repeats import RecentOutcomes
from riskbounds.search.cases import Case, Space
from riskbounds.search.coverage import Coverage
from riskbounds.search.objectives import bites, informative_ratio
from riskbounds.support import watchdog
from riskbounds.support.errors import InvalidInput
from riskbounds.support.options import Options
from riskbounds.trials import costs
from riskbounds.trials.settings import Settings

GUIDE = Settings(rows=32, error_chance=0.5, max_work=2e6, coarse=True)
"""Steers the search. Nothing that it finds counts until it is confirmed."""
CHECK = Settings(rows=96, error_chance=0.05, max_work=6e7, cross_check=True)
"""Decides whether a drawn instance is informative."""
SCREEN = Settings(rows=1024, error_chance=0.05, max_work=2e7)
"""Tells a suspect case from sampling noise, before a confirmation is spent on it."""
CONFIRM = Settings(
    rows=16384, error_chance=1e-12, max_work=3e8, narrow_loops=True, cross_check=True, audit=True
)
"""On fresh samples. A claim has at most 1,000 of these, so a run of 1,000 claims errs with a chance of 1e-6."""
MAX_CONFIRMATIONS = 1000

_LARGE_WORK = 2e6
_KEPT, _KEPT_INFORMATIVE = 24, 4
_REMEMBERED = 256
_CLEARLY = 1e-6
_MORE = 12


class Found(NamedTuple):
    case: Case
    outcome: Outcome


def kinds(informative: bool) -> list[str]:
    return ["informative " * informative + kind for kind in ("exact", "rough")]


def _needs_precision(outcome: Outcome) -> bool:
    """A violation that rests on no samples counts only once it is seen again in high precision."""
    return outcome.exact and (outcome.ratio > 1 or outcome.estimate > 1 + _CLEARLY)


def _lacks_samples(outcome: Outcome) -> bool:
    """Whether the estimates violate the claim by more than noise would, and by enough for more samples to show it."""
    excess = outcome.estimate - 1
    return (
        not outcome.exact
        and 0.5 < outcome.ratio <= 1
        and excess > 0.3 * (outcome.estimate - outcome.ratio) > 0
    )


def _keep(kept: list[tuple[Any, Found]], rank: Any, found: Found, count: int = _KEPT) -> None:
    """Keep the highest ranks, one of each."""
    if (len(kept) < count or rank > kept[-1][0]) and all(rank != other for other, _ in kept):
        kept.append((rank, found))
        kept.sort(key=lambda entry: entry[0], reverse=True)
        del kept[count:]


class Evaluator:
    def __init__(self, claim: Claim, options: Options, dropped: Any = None) -> None:
        self.claim, self.scale, self.space = claim, options.scale_bound, Space(claim, dropped)
        digest = hashlib.sha256(f"{options.seed} {claim.id}".encode()).digest()
        self.rng = random.Random(digest)
        # The search compares cases on common random numbers.
        self._guide = GUIDE.but(seed=self.rng.getrandbits(63), dropped=dropped)
        self.spent, self.guided, self.confirmations = 0.0, 0, 0
        self.spent_on_loops = 0.0
        self._outcomes = RecentOutcomes()
        self.faults: list[str] = []
        self._recent: dict[Hashable, Found] = {}
        self._exact_ratios: dict[Hashable, tuple[float, float]] = {}
        self.coverage = Coverage[Found]()
        self._lists: dict[str, list[tuple[Any, Found]]] = defaultdict(list)

    def best(self, kind: str) -> list[Found]:
        """The highest "exact" or "rough" ratios, the most "suspect" cases, or the most "simple" violations.

        "informative exact" and "informative rough" count a ratio only where the bound beats the trivial one.
        """
        return [found for _, found in self._lists[kind]]

    def leaders(self, informative: bool = False) -> list[Found]:
        """The best exact case and the best rough one."""
        return [found for kind in kinds(informative) for found in self.best(kind)[:1]]

    def best_ratio(self, informative: bool = False) -> float:
        outcomes = (found.outcome for found in self.leaders(informative))
        return max((informative_ratio(one) if informative else one.ratio for one in outcomes), default=0.0)

    @property
    def is_violated(self) -> bool:
        """Whether a violation that rests on no samples has been seen."""
        return any(found.outcome.exact for _, found in self._lists["simple"][:1])

    def evaluate(self, case: Case, plan: Settings) -> Found:
        watchdog.next_step()
        run = self._outcomes.evaluate if plan is self._guide else evaluate
        outcome = run(self.claim, case.arguments, plan, self.scale, case.misstated)
        self.spent += (
            1
            + outcome.trial.budget.spent * (costs.PRECISE_SLOWDOWN if plan.precise else 1) / costs.EVALUATION
        )
        self.spent_on_loops += costs.formula(outcome.trial.findings.nodes) / costs.EVALUATION
        if outcome.status is Status.BROKEN:
            self.faults.append(outcome.reason)
        return Found(case, outcome)

    def _noted(self, found: Found) -> Found:
        outcome = found.outcome
        if outcome.trial.budget.spent > _LARGE_WORK or outcome.trial.findings.nodes > costs.USUAL_NODES:
            outcome.forget_parts()
        if outcome.status is not Status.MEASURED:
            return found
        kind = "exact" if outcome.exact else "rough"
        _keep(self._lists[kind], outcome.score, found)
        self.coverage.add(found.case, outcome.ratio, found)
        biting = self._lists[f"informative {kind}"]
        if (len(biting) < _KEPT_INFORMATIVE or outcome.ratio > biting[-1][0]) and bites(outcome):
            _keep(biting, informative_ratio(outcome), found, _KEPT_INFORMATIVE)
        if outcome.ratio > 1:
            complexity = found.case.complexity if found.case.drawn else (-math.inf, 0.0)
            _keep(self._lists["simple"], (outcome.exact, -complexity[0], -complexity[1]), found)
        elif outcome.estimate > 1 + _CLEARLY:
            _keep(self._lists["suspect"], outcome.worst.suspicion, found)
        return found

    def _fresh(self, plan: Settings, **changes: Any) -> Settings:
        return plan.but(seed=self.rng.getrandbits(63), dropped=self.space.dropped, **changes)

    def guide(self, case: Case) -> Found:
        """A case that was seen lately is not evaluated again. It costs as much, so that a small space is soon left."""
        if (key := case.identity) in self._recent:
            self.spent += 1
            return self._recent[key]
        self.guided += 1
        found = self._noted(self.evaluate(case, self._guide))
        if key is not None:
            self._recent[key] = found
            if len(self._recent) > _REMEMBERED:
                del self._recent[next(iter(self._recent))]
        return found

    def ratio(self, case: Case, plan: Settings) -> tuple[float, bool]:
        """The ratio, and whether it is exact. An exact one is remembered, as shrinking meets a case many times."""
        if known := self._exact_ratios.get(key := case.identity):
            self.spent += known[1]
            return known[0], True
        before, outcome = self.spent, self.evaluate(case, plan).outcome
        if key is not None and outcome.exact and outcome.status in (Status.MEASURED, Status.EXCLUDED):
            self._exact_ratios[key] = outcome.ratio, self.spent - before
        return outcome.ratio, outcome.exact

    def check(self, case: Case, narrow_loops: bool = True, **changes: Any) -> Found:
        plan = self._fresh(CHECK, narrow_loops=narrow_loops, **changes)
        return self._noted(self.evaluate(case, plan))

    def screen(self, case: Case) -> Found:
        return self.evaluate(case, self._fresh(SCREEN))

    def dismissed(self, case: Case) -> bool:
        """Whether a confirmation shows that what looked like a violation lies within the errors."""
        outcome = self.confirm(case).outcome
        if outcome.trial.findings.loose_supremum and outcome.estimate > 1 + _CLEARLY:
            return False
        return outcome.status is not Status.UNDECIDED and outcome.ratio <= 1

    def confirm(self, case: Case, seed: int | None = None) -> Found:
        self.confirmations += 1
        assert self.confirmations <= MAX_CONFIRMATIONS
        plan = self._fresh(CONFIRM) if seed is None else CONFIRM.but(seed=seed)
        found = self.evaluate(case, plan)
        if _lacks_samples(found.outcome):
            self.confirmations += 1
            # A trajectory of that many runs may be refused.
            with contextlib.suppress(InvalidInput):
                more = self.evaluate(case, plan.but(rows=_MORE * plan.rows, max_work=_MORE * plan.max_work))
                return more if more.outcome.inequalities else found
        return self.evaluate(case, plan.but(precise=True)) if _needs_precision(found.outcome) else found
