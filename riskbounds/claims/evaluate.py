"""Evaluating a claim on one instance."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from riskbounds.claims.arguments import claim_arguments
from riskbounds.claims.declaration import Claim
from riskbounds.claims.exact_ties import fail_exact_ties
from riskbounds.claims.hypotheses import Site
from riskbounds.claims.inequalities import RESOLUTION, Inequality, inequalities_of
from riskbounds.claims.outcomes import Outcome, Status
from riskbounds.claims.rare_events import narrow_rare_chances
from riskbounds.claims.second_looks import SecondLooks
from riskbounds.losses import Instance, MaxTangents
from riskbounds.quantities.laws import MIN_ROWS
from riskbounds.quantities.nodes import LOOP_DEPTH, nodes_made
from riskbounds.quantities.refining import refine
from riskbounds.support.errors import NeedsRidges, SolverDisagreement, SolverFailure
from riskbounds.trials import costs
from riskbounds.trials.interruptions import Excluded, HingesOnTie, TooCostly, Undecided
from riskbounds.trials.settings import Settings
from riskbounds.trials.trial import Trial

_NEGLIGIBLE = 1e-12


def bulk(arguments: Mapping[str, Any]) -> float:
    return costs.bulk(value.loss for value in arguments.values() if isinstance(value, Instance))


def _measure(
    claim: Claim, scale: float, misstated: Any, arguments: Mapping[str, Any], trial: Trial
) -> list[Inequality]:
    first, findings = nodes_made(), trial.findings

    def stated() -> Any:
        return claim.function(**claim_arguments(claim, arguments, misstated))

    try:
        statement = stated()
    finally:
        findings.nodes = nodes_made() - first + costs.NODES_PER_ARRAY_OPERATION * findings.array_operations
        trial.budget.record(costs.formula(findings.nodes + costs.NODES_PER_PASS * findings.passes))
    if isinstance(trial.settings.dropped, Site) and not findings.broke_dropped:
        raise Excluded("only an instance that breaks the dropped hypothesis can show that it is needed")
    found = inequalities_of(statement, scale)
    if narrow_rare_chances(found, lambda: inequalities_of(stated(), scale), trial):
        found = inequalities_of(statement, scale)
    if not _wants_more_bits(found, trial):
        return found
    _refine(found, trial)
    return inequalities_of(statement, scale)


def _wants_more_bits(found: list[Inequality], trial: Trial) -> bool:
    """A loop's intervals can double at each step. The search goes by its estimates until one looks violated."""
    findings, settings = trial.findings, trial.settings
    suspect = [one for one in found if one.estimate > 1 + RESOLUTION and one.ratio <= 1]
    loops = [one for one in found if findings.certain and one.event.depth >= LOOP_DEPTH and one.is_wide]
    if not (loops or findings.guesses):
        return (bool(suspect) and settings.precise) or (
            settings.always_narrow and any(one.is_wide for one in found)
        )
    findings.needs_more_bits = True
    violated = any(one.ratio > 1 for one in found)
    # A prox is slow in high precision, so a search does without it where that could change nothing.
    is_clear = findings.passes and not (settings.audit or findings.guesses) and all(map(_is_clear, found))
    return (settings.narrow_loops and not is_clear) or bool(suspect) or (violated and bool(findings.guesses))


def _is_clear(one: Inequality) -> bool:
    """Whether it surely holds, and its left side is surely positive or else seems to have reached 0."""
    return one.estimate < _NEGLIGIBLE or (one.is_met and bool(np.all(one.lhs.low > 0)))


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
            measure = functools.partial(_measure, claim, scale, misstated)
            found = measure(arguments, trial)
            SecondLooks(claim.function, measure, arguments, trial, found).take()
            fail_exact_ties(found, trial.findings, claim.function)
            return Outcome(Status.MEASURED, trial, found)
    except Excluded as unmet:
        return Outcome(
            Status.EXCLUDED, trial, cause=unmet.args[0], closeness=unmet.closeness, unmet=unmet.site
        )
    except TooCostly as costly:
        fewer = int(plan.rows / costly.excess / 2.5)
        if plan.rows > MIN_ROWS and fewer >= MIN_ROWS // 4:
            return evaluate(claim, arguments, plan.but(rows=max(fewer, MIN_ROWS)), scale, misstated)
        # On a large problem or in a long loop, even the work before a refusal takes long enough to count.
        if bulk(arguments) <= costs.LARGE:
            trial.budget.spent = costs.formula(trial.findings.nodes)
        return Outcome(Status.UNDECIDED, trial, cause=str(costly))
    except Undecided as undecided:
        status = Status.TIED if isinstance(undecided, HingesOnTie) else Status.UNDECIDED
        return Outcome(status, trial, cause=str(undecided))
    except NeedsRidges:
        # The library's strategies draw these among others, so the claim is not at fault.
        if any(isinstance(one, Instance) and isinstance(one.loss, MaxTangents) for one in arguments.values()):
            return Outcome(
                Status.UNDECIDED, trial, cause="local minima and saddles of a MaxTangents are not known"
            )
        raise
    except SolverFailure as failure:
        return Outcome(Status.SOLVER_FAILED, trial, cause=str(failure))
    except (SolverDisagreement, FloatingPointError) as fault:
        return Outcome(Status.BROKEN, trial, cause=str(fault))
