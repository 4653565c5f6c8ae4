"""Turning what the search found into a confirmed counterexample and a confirmed sharpness."""

from collections.abc import Sequence

from riskbounds.claims.evaluate import bulk
from riskbounds.search.cases import Case
from riskbounds.search.evaluator import Evaluator, Found, kinds
from riskbounds.search.objectives import bites, informative_ratio
from riskbounds.search.shrinking import shrink
from riskbounds.trials import costs

_SHRINKING_BUDGET = 600
_ATTEMPTS = 4
_MAX_EXAMPLES = 100


def _shrunk(evaluator: Evaluator, found: Found) -> Case:
    """Shrink under the settings and random numbers that showed the violation, keeping it clearly visible."""
    limit, plan = (
        evaluator.spent + _SHRINKING_BUDGET,
        found.outcome.trial.settings.but(
            cross_check=False,
            audit=False,
            trusts_counts=True,
            max_work=found.outcome.trial.settings.max_work / bulk(found.case.arguments),
        ),
    )
    margin = min((1 + found.outcome.ratio) / 2, 1.05 if found.outcome.exact else 1.5)

    def violates(case: Case) -> bool:
        if evaluator.spent > limit:
            return False
        ratio, exact = evaluator.ratio(case, plan)
        return ratio >= margin and ratio > 1 and (exact or not found.outcome.exact)

    return shrink(evaluator.space, found.case, violates)


def _confirmed(evaluator: Evaluator, *cases: Case) -> Found | None:
    for case in dict.fromkeys(cases):
        found = evaluator.confirm(case)
        if found.outcome.ratio > 1:
            return found
    return None


def smallest_violation(evaluator: Evaluator) -> Found | None:
    severe = [
        found for kind in ("exact", "rough") for found in evaluator.best(kind)[:1] if found.outcome.ratio > 1
    ]
    violations = evaluator.best("simple")[:_ATTEMPTS] + severe
    if violations and violations[0].case.drawn and violations[0].outcome.exact:
        shrunk = [_shrunk(evaluator, found) for found in violations if found.outcome.exact]
        if confirmed := _confirmed(evaluator, min(shrunk, key=lambda case: case.complexity)):
            return confirmed
    for found in violations:
        if confirmed := _confirmed(evaluator, _shrunk(evaluator, found), found.case):
            return confirmed
    others = (found.case for found in evaluator.best("simple")[_ATTEMPTS:] if found.outcome.exact)
    if confirmed := _confirmed(evaluator, *others):
        return confirmed
    # Here only the estimates were the wrong way round. More samples, or more bits, may part the intervals.
    for found in evaluator.best("suspect")[:_ATTEMPTS]:
        if evaluator.screen(found.case).outcome.estimate > 1 and (
            confirmed := _confirmed(evaluator, found.case)
        ):
            return _confirmed(evaluator, _shrunk(evaluator, confirmed)) or confirmed
    return None


def _promise(found: Found) -> float:
    """About the most that a confirmation could show."""
    outcome = found.outcome
    if outcome.trial.findings.needs_more_bits:
        return outcome.estimate
    return outcome.ratio if outcome.exact else min(outcome.estimate, 4 * outcome.ratio or 1)


def _confirmed_leaders(
    evaluator: Evaluator, confirmed: list[Found], informative: bool, exact_only: bool
) -> Found | None:
    """The best of those that are `confirmed`, to which any that promise more are added."""

    def ratio(found: Found) -> float:
        return informative_ratio(found.outcome) if informative else found.outcome.ratio

    def best() -> Found | None:
        counted = (
            one for one in confirmed if one.outcome.inequalities and (not informative or bites(one.outcome))
        )
        return max(counted, key=ratio, default=None)

    for kind in kinds(informative)[: 1 if exact_only else None]:
        for found in evaluator.best(kind)[:_ATTEMPTS]:
            promise = ratio(found) if informative and found.outcome.exact else _promise(found)
            if (known := best()) and (
                bulk(found.case.arguments) > costs.LARGE or promise <= 1.02 * ratio(known)
            ):
                break
            if not any(found.case is one.case for one in confirmed):
                confirmed.append(evaluator.confirm(found.case))
    return best()


def sharpest(
    evaluator: Evaluator, examples: list[Case], known: Sequence[Found] = (), is_refuted: bool = False
) -> tuple[Found | None, Found | None]:
    """The case with the largest confirmed ratio, and the same among those where the bound beats the trivial one.

    Once a claim `is_refuted`, how badly it fails is not worth the many samples that a confirmation may take.
    """
    confirmed = [*map(evaluator.confirm, examples[:_MAX_EXAMPLES]), *known]
    _confirmed_leaders(evaluator, confirmed, False, is_refuted)
    informative = _confirmed_leaders(evaluator, confirmed, True, is_refuted)
    measured = (found for found in confirmed if found.outcome.inequalities)
    return max(measured, key=lambda found: found.outcome.ratio, default=None), informative
