"""Checking claims on one problem of the user's, in place of the problems that they draw."""

from dataclasses import replace
from typing import Any

from riskbounds.claims.declaration import Claim
from riskbounds.losses import Assumption, Instance, linear_model
from riskbounds.losses.base import Loss
from riskbounds.losses.descriptions import describe
from riskbounds.strategies import fixed
from riskbounds.support.errors import InvalidInput
from riskbounds.support.options import Table

_REPORTED = (Assumption.SMOOTH, Assumption.NONDEGENERATE, Assumption.CONVEX)


def load(table: Table) -> Instance:
    settings: dict[str, Any] = {"radius": table.radius, "l2": table.l2, "standardize": table.standardize}
    features = table.features.split(",") if table.features else None
    return Instance(linear_model(table.data, table.target, table.loss, features=features, **settings))


def on_problem(claim: Claim, problem: Instance | Loss) -> Claim:
    """On one problem, a true claim may be vacuous and a false one may hold. Only a true one must not fail."""
    if "problem" not in claim.draws:
        raise InvalidInput(f"{claim.id} has no argument named problem, for your own to replace")
    instance = problem if isinstance(problem, Instance) else Instance(problem)
    return replace(
        claim,
        draws=claim.draws | {"problem": fixed(instance)},
        needs=claim.needs | {"problem": {}},
        expected="not refuted" if claim.expected == "holds" else "any",
        examples=(),
        studies=(),
    )


def assumptions_report(instance: Instance) -> list[str]:
    """The loss and its constants, then whether it meets each assumption, and if not why."""
    answers = (
        f"{assumption.value}: "
        + ("met" if instance.meets(assumption) else f"NOT met: {instance.why_not(assumption)}")
        for assumption in _REPORTED
    )
    return [*describe(instance), *answers]
