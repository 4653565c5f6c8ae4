"""From a claim to its result."""

from typing import get_args

import numpy as np

from riskbounds.claims.declaration import Claim, Expectation
from riskbounds.claims.locations import source_name
from riskbounds.claims.outcomes import Status
from riskbounds.diagnostics import diagnose
from riskbounds.losses import Instance
from riskbounds.numerics.threads import one_thread
from riskbounds.results import witnesses
from riskbounds.results.aborted import within_time_limits
from riskbounds.results.claim_text import argument_meanings, source_code
from riskbounds.results.counterexample_text import hypotheses, statement
from riskbounds.results.plot_data import measured_points, scene
from riskbounds.results.records import Covered, Result, Verdict, witness_path
from riskbounds.search.cases import Case, problem_of
from riskbounds.search.climbing import push
from riskbounds.search.confirming import sharpest, smallest_violation
from riskbounds.search.edges import look_past_edges
from riskbounds.search.emptiness import why_untested
from riskbounds.search.evaluator import Evaluator, Found
from riskbounds.search.exploring import MIN_INFORMATIVE, DrawnInstances, explore, glance
from riskbounds.search.foreign_draws import require_own_draws
from riskbounds.search.objectives import informative_ratio
from riskbounds.strategies.arrays import draws_arrays
from riskbounds.strategies.classes import problem_class
from riskbounds.support.collector import collecting_less
from riskbounds.support.options import EFFORTS, Options
from riskbounds.worst_case.settling import Settled, settle

# The odd badly scaled instance has no certified minimum, and is left out. More than this is a fault.
_TOLERATED_FAILURES = 0.02
# A few instances may lie just where a true claim changes its form. More suggest a false one that cannot be confirmed.
_TOLERATED_TIES = 2
_MOST_NOTED, _NOTED_SHARE = 10, 0.25
_CONSTANTS = ("L0", "L1", "L2", "M", "D", "mu")


def _stored_witness(claim: Claim) -> tuple[list[Case], str]:
    """The witness that is kept beside the claim's file, or else a word on why it no longer applies."""
    name = witness_path(claim.id)
    if not ((claim.source.parent / name).exists() and claim.expected in get_args(Expectation)):
        return [], ""
    witness = witnesses.read(claim.source.parent / name, claim)
    if outside := witness.why_outside:
        return [], f"the stored witness {name} no longer applies: {outside}"
    return [Case(witness.arguments, drawn=False, stored_in=name, origin=witness.origin)], ""


def _open_examples(evaluator: Evaluator, examples: list[Case]) -> list[str]:
    """A user who gives a counterexample must not take `holds` for its rebuttal."""
    notes = []
    for number, case in enumerate(examples[:_MOST_NOTED], 1):
        outcome = evaluator.confirm(case).outcome
        if outcome.status is not Status.MEASURED:
            notes.append(f"example {number} was set aside: {outcome.reason}")
        elif not all(part.is_met for part in outcome.inequalities):
            notes.append(f"example {number} is undecided: its two sides cannot be told apart")
    return notes


def _left_out(drawn: DrawnInstances) -> list[str]:
    """The ranges that a verdict covers would otherwise hide that much of them could not be measured."""
    if (count := drawn.count(Status.UNDECIDED)) <= _NOTED_SHARE * len(drawn.found):
        return []
    return [
        f"{count} of {len(drawn.found)} instances were left out; on most, {drawn.commonest_reason(Status.UNDECIDED)}"
    ]


def _simpler(searched: Found | None, exact: Found | None) -> Found | None:
    """In as many dimensions, the search's counterexample is a formula, which is easier to check than a table."""
    dimensions = {
        id(found): problem.d for found in (searched, exact) if found and (problem := problem_of(found.case))
    }
    return exact if exact and (not searched or dimensions[id(exact)] < dimensions[id(searched)]) else searched


def _refuted(witness: Found) -> tuple[Verdict, str]:
    stored = f", stored in {witness.case.stored_in}" if witness.case.stored_in else ""
    return "refuted", f"a confirmed counterexample{stored}"


def _covered(evaluator: Evaluator, case: Case) -> Covered:
    space = evaluator.space
    classes = {
        name: problem_class(strategy, space.assumed)
        for name, value in case.arguments.items()
        if draws_arrays(strategy := space.strategy(name, case.arguments)) or isinstance(value, Instance)
    }
    return Covered(classes, evaluator.coverage.ranges)


def _unrefuted(
    evaluator: Evaluator, drawn_instances: DrawnInstances, settled: Settled
) -> tuple[Verdict, str]:
    total, informative = len(drawn_instances.found), len(drawn_instances.informative)
    failed, undecided = drawn_instances.count(Status.SOLVER_FAILED), drawn_instances.count(Status.UNDECIDED)
    measured = [found.outcome for found in drawn_instances.found if found.outcome.status is Status.MEASURED]
    if evaluator.faults:
        return "inconclusive", evaluator.faults[0]
    if failed > _TOLERATED_FAILURES * (failed + len(measured)):
        return (
            "inconclusive",
            f"the solver failed on {failed} instances: {drawn_instances.commonest_reason(Status.SOLVER_FAILED)}",
        )
    if any(found.outcome.exact and not evaluator.dismissed(found.case) for found in evaluator.best("simple")):
        return "inconclusive", "a violation in float64 could not be confirmed"
    if drawn_instances.count(Status.TIED) > _TOLERATED_TIES:
        return "inconclusive", drawn_instances.commonest_reason(Status.TIED)
    if untested := why_untested(evaluator, [*drawn_instances.found, *filter(None, [settled.sharpest])]):
        return "vacuous", untested
    if settled.is_final:
        return "holds", "proved, so no search was needed"
    if informative >= MIN_INFORMATIVE:
        few = "; the problem is too large for more at this --effort" * drawn_instances.cut_short
        return "holds", f"no counterexample; {informative} of {total} instances are informative{few}"
    searched = [found.outcome for kind in ("exact", "rough") for found in evaluator.best(kind)]
    if not (searched or undecided or failed):
        return (
            "vacuous",
            f"no instance meets the hypotheses; most fail on: {drawn_instances.commonest_reason(Status.EXCLUDED)}",
        )
    if (
        measured
        and undecided <= len(measured)
        and not drawn_instances.cut_short
        and all(all(part.empty for part in one.inequalities) for one in measured + searched)
    ):
        return "vacuous", "on no instance does the bound beat the trivial one, or say more than 0 <= 0"
    reason = f"only {informative} of {total} instances are informative, and {MIN_INFORMATIVE} are needed"
    if drawn_instances.repeats > total / 2 or informative + drawn_instances.repeats == total:
        return "inconclusive", f"{reason}; the strategies draw too few distinct instances"
    if drawn_instances.cut_short:
        return "inconclusive", f"{reason}; the problem is too large for more at this --effort"
    if undecided > len(measured):
        return "inconclusive", f"{reason}; on most, {drawn_instances.commonest_reason(Status.UNDECIDED)}"
    if drawn_instances.count(Status.EXCLUDED) > len(measured):
        return (
            "inconclusive",
            f"{reason}; most fail the hypothesis {drawn_instances.commonest_reason(Status.EXCLUDED)}",
        )
    return "inconclusive", f"{reason}; on the others the bound is trivial or the intervals are too wide"


@within_time_limits
@collecting_less()
def check(claim: Claim, options: Options | None = None) -> Result:
    options = options or Options()
    effort, evaluator = EFFORTS[options.effort], Evaluator(claim, options)
    stored, note = ([], "") if options.search_only else _stored_witness(claim)
    examples = [Case(dict(one), drawn=False) for one in claim.examples if not options.search_only] + stored
    # The matrices are tiny, and other workers need the cores.
    # Infinite bounds are ordinary here, and NaN is looked for explicitly.
    with one_thread(), np.errstate(all="ignore"):
        settled = settle(claim, options)
        if settled.is_final:
            drawn_instances, edges = glance(evaluator, examples), []
        else:
            drawn_instances = explore(evaluator, examples, effort)
            require_own_draws(claim, drawn_instances.found)
            push(evaluator, drawn_instances.found, effort.evaluations)
            edges = settled.notes + look_past_edges(evaluator, effort.evaluations)
        witness = _simpler(smallest_violation(evaluator), settled.witness)
        extreme, informative = sharpest(
            evaluator, examples, [found for found in [settled.sharpest] if found], witness is not None
        )
        if extreme and extreme.outcome.ratio > 1:
            witness = witness or extreme
        if witness and not (extreme and extreme.outcome.ratio > witness.outcome.ratio):
            extreme = witness
        informative = extreme if witness else informative
        verdict, reason = _refuted(witness) if witness else _unrefuted(evaluator, drawn_instances, settled)
        edges += (
            _open_examples(evaluator, examples[: len(examples) - len(stored)]) if verdict == "holds" else []
        )
        edges += _left_out(drawn_instances)
        diagnostics = diagnose(claim, options, drawn_instances, extreme, witness is not None)
        diagnostics["worst_case"] = settled.diagnostics
        drawn = witness or extreme
        picture, points = drawn and scene(claim, drawn), measured_points(extreme, drawn_instances.found)

    shown = extreme or max(
        drawn_instances.found, key=lambda found: len(found.outcome.trial.findings.hypotheses)
    )
    problem = problem_of(shown.case)
    lines, stated = statement(claim, shown.outcome.inequalities), hypotheses(shown.outcome)
    return Result(
        id=claim.id,
        verdict=verdict,
        expected=claim.expected,
        reason=reason,
        notes=([note] if note else []) + edges * (verdict == "holds"),
        description=claim.description,
        instances=len(drawn_instances.found),
        generated=drawn_instances.generated,
        admissible=drawn_instances.count(Status.MEASURED),
        informative=len(drawn_instances.informative),
        searched=evaluator.guided,
        sharpness=extreme and extreme.outcome.ratio,
        informative_sharpness=informative and informative_ratio(informative.outcome),
        covered=_covered(evaluator, shown.case),
        witness=witness and witnesses.document(claim, witness, options.scale_bound),
        sharpest=extreme and witnesses.document(claim, extreme, options.scale_bound),
        statement=list(lines),
        hypotheses=[assumption.value for assumption in claim.assumes] + list(stated),
        fault=verdict == "inconclusive"
        and bool(evaluator.faults or drawn_instances.count(Status.SOLVER_FAILED)),
        constants={name: problem.provenance(name) for name in _CONSTANTS} if problem else {},
        informative_shapes=drawn_instances.shapes(),
        diagnostics=diagnostics,
        source=source_name(claim.source),
        latex={line: typeset for line, typeset in (stated | lines).items() if typeset},
        points=points,
        scene=picture,
        code=source_code(claim),
        proof=settled.proof(claim, options.scale_bound) if verdict == "holds" else None,
        arguments=argument_meanings(claim, shown),
    )
