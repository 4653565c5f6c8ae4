"""No generated true claim is refuted, and nearly all are once their bound is 1% too small."""

import runpy
from pathlib import Path

import pytest

from riskbounds import Options, check
from riskbounds.search.climbing import push
from riskbounds.search.evaluator import Evaluator
from riskbounds.support.options import EFFORTS

GENERATOR = runpy.run_path(str(Path(__file__).with_name("true_claims.py")))
BATCH = 250


def is_refuted_when_broken(declared):
    """The search and the confirmation of `check`, which would go on to spend most of its time on shrinking."""
    effort, evaluator = EFFORTS["quick"], Evaluator(declared, Options(scale_bound=0.99))
    drawn = []
    for case in evaluator.space.generate(effort.generated // 5, seed=0):
        drawn.append(evaluator.check(case))
        if drawn[-1].outcome.ratio > 1 and evaluator.confirm(case).outcome.ratio > 1:
            return True
    push(evaluator, drawn, effort.evaluations)
    return any(evaluator.confirm(found.case).outcome.ratio > 1 for found in evaluator.best("simple"))


def assert_sound_and_powerful(claims):
    results = [check(declared, Options(effort="quick")) for declared in claims]
    assert [result.id for result in results if result.verdict == "refuted"] == []
    missed = [declared.id for declared in claims if not is_refuted_when_broken(declared)]
    holding = sum(result.verdict == "holds" for result in results)
    print(f"Of {len(claims)}, {holding} hold, and {len(missed)} are not refuted when broken: {missed}")
    assert len(missed) <= 0.05 * len(claims)


@pytest.mark.parametrize("half", [0, 1])
def test_a_sample_of_each_family(half):
    sizes = {family: 1 + weight // 60 for family, weight in GENERATOR["FAMILIES"].items()}
    claims = [
        GENERATOR["true_claim"](2 * i + half, family) for family, size in sizes.items() for i in range(size)
    ]
    assert_sound_and_powerful(claims)


@pytest.mark.exhaustive
@pytest.mark.parametrize("first", range(0, 10_000, BATCH))
def test_ten_thousand(first):
    assert_sound_and_powerful([GENERATOR["true_claim"](index) for index in range(first, first + BATCH)])


@pytest.mark.parametrize("family", GENERATOR["ARRAY_FAMILIES"])
@pytest.mark.parametrize("count", [2, pytest.param(BATCH, marks=pytest.mark.exhaustive)])
def test_matrices_and_finite_classes(family, count):
    family = GENERATOR["ARRAY_FAMILIES"][family]
    assert_sound_and_powerful([GENERATOR["true_claim"](index, family) for index in range(count)])


@pytest.mark.parametrize("index", [8146, 8658])
def test_a_small_input_lost_beside_a_large_one_refutes_nothing(index):
    assert_sound_and_powerful([GENERATOR["true_claim"](index)])
