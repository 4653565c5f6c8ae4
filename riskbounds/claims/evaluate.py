"""Evaluating a claim on one instance."""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from riskbounds.claims import own_code
from riskbounds.claims.arguments import claim_arguments
from riskbounds.claims.declaration import Claim
from riskbounds.claims.hypotheses import Site
from riskbounds.claims.inequalities import RESOLUTION, Inequality, inequalities_of
from riskbounds.claims.outcomes import Outcome, Status
from riskbounds.losses import Constants, Instance
from riskbounds.model import samples
from riskbounds.quantities.nodes import LOOP_DEPTH, nodes_made
from riskbounds.quantities.refining import refine
from riskbounds.support.errors import InvalidInput, SolverDisagreement, SolverFailure
from riskbounds.trials import costs
from riskbounds.trials.interruptions import Excluded, TooCostly, Undecided
from riskbounds.trials.settings import Settings
from riskbounds.trials.trial import Trial

_SET_ASIDE = (Excluded, Undecided, ArithmeticError, InvalidInput, SolverFailure)


def bulk(arguments: Mapping[str, Any]) -> float:
    return costs.bulk(value.loss for value in arguments.values() if isinstance(value, Instance))


class _Evaluation:
    def __init__(self, claim: Claim, arguments: Mapping[str, Any], scale: float, misstated: Any) -> None:
        self.claim, self.arguments, self.scale, self.misstated = claim, arguments, scale, misstated

    def _statement(self, arguments: Mapping[str, Any], trial: Trial) -> Any:
        first = nodes_made()
        try:
            return self.claim.function(**claim_arguments(self.claim, arguments, self.misstated))
        finally:
            trial.findings.nodes = nodes_made() - first
            trial.budget.record(costs.formula(trial.findings.nodes))

    def inequalities(self, trial: Trial) -> list[Inequality]:
        statement = self._statement(self.arguments, trial)
        if isinstance(trial.settings.dropped, Site) and not trial.findings.broke_dropped:
            raise Excluded("only an instance that breaks the dropped hypothesis can show that it is needed")
        found = inequalities_of(statement, self.scale)
        if _wants_more_bits(found, trial):
            _refine(found, trial)
            found = inequalities_of(statement, self.scale)
        if trial.findings.points and any(one.estimate > 1 for one in found):
            self._audit(trial)
        violated = any(one.ratio > 1 or one.estimate > 1 + RESOLUTION for one in found)
        if violated and (trial.findings.may_query_outside or trial.settings.audit):
            self._watch_boundary(trial)
        if trial.findings.own_code and any(one.ratio > 1 for one in found):
            self._allow_for_own_code(found, trial)
        return found

    def _audit(self, trial: Trial) -> None:
        for instance in (value for value in self.arguments.values() if isinstance(value, Instance)):
            if points := [rows for rows in trial.findings.points if rows.shape[1] == instance.d]:
                instance.loss.audit(np.vstack(points))

    def _watch_boundary(self, trial: Trial) -> None:
        """A violation does not count if a run left W, unless the constants hold out there too."""
        watched = _again(trial, watch_boundary=True, precise=False)
        self._excesses(self.arguments, trial, watched)
        trial.findings.remarks = watched.findings.remarks
        for instance in watched.findings.queried_outside.values():
            needed = sorted({"L1", *trial.findings.constants_used} & set(Constants._fields))
            if broken := [name for name in needed if not instance.holds_everywhere(name)]:
                raise Excluded(f"no run evaluates the loss outside W, where {broken[0]} need not hold")

    def _excesses(
        self, arguments: Mapping[str, Any], trial: Trial, again: Trial, under: Any = None
    ) -> list[Any]:
        """Evaluate `again`, at the cost of `trial`. An instance that is then set aside has no excesses."""
        try:
            with contextlib.suppress(*_SET_ASIDE), again.active(), under or contextlib.nullcontext():
                return [one.excess for one in inequalities_of(self._statement(arguments, again), self.scale)]
        finally:
            trial.budget.record(again.budget.spent + costs.EVALUATION)
        return []

    def _allow_for_own_code(self, found: list[Inequality], trial: Trial) -> None:
        rng, usual = np.random.default_rng(0), [one.excess for one in found]
        shapes = list(map(np.shape, usual))
        if trial.findings.refined_bits:
            # More bits have narrowed these intervals, and the other evaluations will have no more bits.
            usual = self._excesses(self.arguments, trial, _again(trial))
        for disturbance in own_code.disturbances(thorough=trial.settings.audit):
            arguments = disturbance.arguments(dict(self.arguments), rng)
            try:
                other = self._excesses(
                    arguments, trial, _again(trial, wary=disturbance.wary), disturbance.applied()
                )
            except own_code.LostDigits:
                other = [np.full(shape, -np.inf) for shape in shapes]
            if list(map(np.shape, other)) == list(map(np.shape, usual)) == shapes:
                for one, before, after in zip(found, usual, other, strict=True):
                    one.allow_for(own_code.MARGIN * np.fmax(np.abs(after - before), 0.0))
            if not any(one.ratio > 1 for one in found):
                return


def _again(trial: Trial, **changes: Any) -> Trial:
    """One with the same random numbers."""
    return Trial(trial.settings.but(cross_check=False, audit=False, **changes))


def _wants_more_bits(found: list[Inequality], trial: Trial) -> bool:
    """A loop's intervals can double at each step. The search goes by its estimates until one looks violated."""
    findings, settings = trial.findings, trial.settings
    suspect = [one for one in found if one.estimate > 1 + RESOLUTION and one.ratio <= 1]
    loops = [one for one in found if findings.certain and one.event.depth >= LOOP_DEPTH and one.is_wide]
    if not (loops or findings.guesses):
        return bool(suspect) and settings.precise
    findings.needs_more_bits = True
    violated = any(one.ratio > 1 for one in found)
    return settings.narrow_loops or bool(suspect) or (violated and bool(findings.guesses))


def _refine(found: list[Inequality], trial: Trial) -> None:
    findings = trial.findings
    guessed = [event.estimate for event in findings.guesses]
    sides = [side for one in found for side in one.event.args]
    refine([*sides, *(one.condition for one in found if one.condition is not None), *findings.guesses])
    findings.needs_more_bits = False
    for event, guess in zip(findings.guesses, guessed, strict=True):
        if not np.all((event.low == guess) & (event.high == guess)):
            raise Undecided(f"it is not known whether {event}")


def evaluate(
    claim: Claim, arguments: Mapping[str, Any], plan: Settings, scale: float = 1.0, misstated: Any = None
) -> Outcome:
    """Evaluate under the settings of `plan`, with fewer rows if the work would otherwise be too much."""
    allowed = max(min(plan.max_work * bulk(arguments), costs.MAX_TRIAL), plan.max_work)
    trial = Trial(plan.but(max_work=allowed) if allowed != plan.max_work else plan)
    try:
        with trial.active():
            found = _Evaluation(claim, arguments, scale, misstated).inequalities(trial)
            return Outcome(Status.MEASURED, trial, found)
    except Excluded as unmet:
        return Outcome(Status.EXCLUDED, trial, reason=str(unmet), closeness=unmet.closeness, unmet=unmet.site)
    except TooCostly as costly:
        fewer = int(plan.rows / costly.excess / 2.5)
        if plan.rows > samples.MIN_ROWS and fewer >= samples.MIN_ROWS // 4:
            return evaluate(claim, arguments, plan.but(rows=max(fewer, samples.MIN_ROWS)), scale, misstated)
        # On a large problem or in a long loop, even the work before a refusal takes long enough to count.
        if bulk(arguments) <= costs.LARGE:
            trial.budget.spent = costs.formula(trial.findings.nodes)
        return Outcome(Status.UNDECIDED, trial, reason=str(costly))
    except Undecided as undecided:
        return Outcome(Status.UNDECIDED, trial, reason=str(undecided))
    except SolverFailure as failure:
        return Outcome(Status.SOLVER_FAILED, trial, reason=str(failure))
    except (SolverDisagreement, FloatingPointError) as fault:
        return Outcome(Status.BROKEN, trial, reason=str(fault))
