"""Which hypotheses a claim needs: drop one at a time, and search again."""

from typing import Any, TypedDict

from riskbounds.claims.declaration import Claim
from riskbounds.losses import Assumption
from riskbounds.losses.instance import printed_name
from riskbounds.results.counterexample_text import narrate
from riskbounds.search.climbing import push
from riskbounds.search.confirming import smallest_violation
from riskbounds.search.evaluator import Evaluator, Found
from riskbounds.search.exploring import explore
from riskbounds.support.options import EFFORTS, Options


class Need(TypedDict):
    hypothesis: str
    needed: bool | None
    """False only says that no counterexample was found. None: the strategies never break the hypothesis."""
    counterexample: list[str]


def _without(claim: Claim, options: Options, dropped: Any) -> list[str]:
    effort, evaluator = EFFORTS[options.effort], Evaluator(claim, options, dropped)
    push(evaluator, explore(evaluator, [], effort).found, effort.evaluations)
    found = smallest_violation(evaluator)
    if found is None:
        return []
    wrong = [
        f"the bound takes {printed_name(name)} times {factor:g}"
        for name, factor in (found.case.misstated or {}).items()
        if factor != 1
    ]
    return wrong + narrate(claim, found.case.arguments, found.outcome)


def needed_hypotheses(claim: Claim, options: Options, drawn: list[Found]) -> list[Need]:
    stated = {
        site: events
        for found in drawn[::-1]
        for site, events in found.outcome.trial.findings.hypotheses.items()
    }
    broken = {found.outcome.unmet for found in drawn}
    needs = []
    for dropped in (*claim.assumes, *stated):
        testable = isinstance(dropped, Assumption) or dropped in broken
        counterexample = _without(claim, options, dropped) if testable else []
        name = (
            dropped.value
            if isinstance(dropped, Assumption)
            else " and ".join(dict.fromkeys(map(str, stated[dropped])))
        )
        needs.append(
            Need(
                hypothesis=name,
                needed=bool(counterexample) if testable else None,
                counterexample=counterexample,
            )
        )
    return needs
