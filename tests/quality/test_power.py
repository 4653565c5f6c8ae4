"""A green run means something only if a wrong bound, or a fault in the engine, would have turned it red."""

import pytest

from riskbounds import Options, check, verdicts
from riskbounds.algorithms import first_order, optimizer
from riskbounds.claims.loading import load_claims
from riskbounds.claims.locations import bundled_claims
from riskbounds.losses import Instance, projections
from riskbounds.model import samples
from riskbounds.worst_case.settling import Settled

SAMPLE = {"theorem-8", "lemma-1", "theorem-4-gap", "eq-140"}
# Their left sides are chances too small to be told from 0, so their bounds are tested in test_mutants.py.
TOO_RARE = {"theorem-5-i", "theorem-5-ii-repaired", "eq-23"}
HOLDING = [
    pytest.param(claim, id=claim.id, marks=[] if claim.id in SAMPLE else [pytest.mark.exhaustive])
    for claim in load_claims(bundled_claims()).values()
    if claim.expected == "holds" and claim.id not in TOO_RARE
]


@pytest.mark.parametrize("claim", HOLDING)
def test_a_bound_at_half_its_sharpness_is_refuted_under_another_seed(claim):
    sharpness = check(claim, Options(seed=1)).sharpness
    assert sharpness > 0
    assert check(claim, Options(seed=2, scale_bound=sharpness / 2)).verdict == "refuted"


def refuted(claim):
    return check(claim, Options(search_only=True)).verdict == "refuted"


def test_an_l1_that_is_too_small_is_caught(paper, monkeypatch):
    derived = Instance.derived
    monkeypatch.setattr(
        Instance, "derived", lambda self, name: derived(self, name) * (0.9 if name == "L1" else 1)
    )
    assert refuted(paper["eq-54-repaired"])


def test_a_neighbour_that_equals_the_training_set_is_caught(paper, monkeypatch):
    pair = samples._pair
    monkeypatch.setattr(
        samples, "_pair", lambda one, common, removed, _, *rest: pair(one, common, removed, removed, *rest)
    )
    assert refuted(paper["theorem-1"])


def test_a_wrong_projection_is_caught(paper, monkeypatch):
    kernel = first_order.descent_kernel

    def onto_the_l1_ball(*rule):
        def descend(points, terms, risks, picks, table, _shape, *others):
            kernel(*rule)(points, terms, risks, picks, table, projections.L1_BALL, *others)

        return descend

    monkeypatch.setattr(first_order, "descent_kernel", onto_the_l1_ball)
    # A proof would end the search, and it does not run the kernel.
    monkeypatch.setattr(verdicts, "settle", lambda *_: Settled())
    assert refuted(paper["eq-54-repaired"])


def test_one_step_too_few_is_caught(paper, monkeypatch):
    monkeypatch.setattr(optimizer, "step_count", lambda steps: int(steps) - 1)
    assert refuted(paper["theorem-8"])
