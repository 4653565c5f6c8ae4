"""Checking claims on one problem of the user's, in place of the problems that they draw."""

from dataclasses import replace
from typing import Any

from hypothesis.strategies import SearchStrategy

from riskbounds.claims.declaration import Claim, as_instance
from riskbounds.losses import Assumption, Instance, linear_model
from riskbounds.losses.base import Loss
from riskbounds.losses.descriptions import describe
from riskbounds.strategies import fixed
from riskbounds.strategies.choices import simplest_value
from riskbounds.support.errors import InvalidInput
from riskbounds.support.options import Table

_REPORTED = (Assumption.SMOOTH, Assumption.NONDEGENERATE, Assumption.CONVEX)


def load(table: Table) -> Instance:
    settings: dict[str, Any] = {"radius": table.radius, "l2": table.l2, "standardize": table.standardize}
    features = table.features.split(",") if table.features else None
    return Instance(linear_model(table.data, table.target, table.loss, features=features, **settings))


def _problem_argument(claim: Claim) -> str:
    """The first argument that is a loss, whatever it is called."""
    simplest: dict[str, Any] = {}
    for name, draw in claim.draws.items():
        needed = claim.inputs(name, simplest)
        strategy = (
            draw
            if isinstance(draw, SearchStrategy)
            else draw(**{key: simplest[one] for key, one in needed.items()})
        )
        simplest[name] = as_instance(simplest_value(strategy))
        if isinstance(simplest[name], Instance):
            return name
    raise InvalidInput(f"{claim.id} draws no problem, for your own to replace")


def on_problem(claim: Claim, problem: Instance | Loss) -> Claim:
    """On one problem, a true claim may be vacuous and a false one may hold. Only a true one must not fail."""
    name = _problem_argument(claim)
    instance = problem if isinstance(problem, Instance) else Instance(problem)
    return replace(
        claim,
        draws=claim.draws | {name: fixed(instance)},
        needs=claim.needs | {name: {}},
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
