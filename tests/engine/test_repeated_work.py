"""Work that the search would repeat is done once, and nothing is taken for a repeat that is not one."""

import gc
import weakref

import numpy as np
import pytest

from riskbounds import GD, SGD, Options, Problem, check, claim
from riskbounds.bench.verdict_claims import table
from riskbounds.claims.own_problem import on_problem
from riskbounds.claims.repeats import RecentOutcomes
from riskbounds.losses import Instance, RidgeLoss, TrainingSet, box, l1_ball, l2_ball, quadratic
from riskbounds.strategies import reals
from riskbounds.strategies.sharing import contents, shared_instance
from riskbounds.trials.settings import Settings


def bowl(domain=None, masses=(1, 1), slope=0.5):
    return quadratic(domain or l2_ball(2), masses, [np.eye(2)] * 2, [[slope, 0], [-slope, 0]])


def test_equal_losses_share_one_instance():
    assert shared_instance(bowl()) is shared_instance(bowl())


@pytest.mark.parametrize(
    "change", [{"domain": l1_ball(2)}, {"domain": l2_ball(2, 2)}, {"masses": (1, 2)}, {"slope": 0.5 + 2**-53}]
)
def test_losses_that_differ_anywhere_share_nothing(change):
    first, other = shared_instance(bowl()), bowl(**change)
    assert shared_instance(other) is not first


def test_a_large_loss_is_not_kept():
    loss = RidgeLoss(box([1] * 64), [1], ("square",) * 64, np.eye(64), np.zeros(64), np.ones((1, 64)))
    shared_instance(loss)
    kept = weakref.ref(loss)
    del loss
    assert kept() is None


def test_values_that_a_claim_can_tell_apart_have_different_contents():
    instance = Instance(bowl())
    values = [
        *(0, 0.0, -0.0, False, "0", None, (0,), [0], {0: 0}, {0: 1}, object(), object()),
        *(np.zeros(2), np.zeros((1, 2)), np.zeros(2, int), np.zeros(2000), np.ones(2000)),
        *(GD(0.5), SGD(0.5), GD(0.5, decay=1.0), TrainingSet((1, 2)), TrainingSet((2, 1))),
        *(instance, instance.declare(L1=2.0), Instance(bowl(slope=1))),
    ]
    assert len(set(map(contents, values))) == len(values)


def test_the_same_arguments_and_plan_are_evaluated_once():
    calls = []

    @claim("counted", x=reals(0, 1))
    def counted(x):
        calls.append(x.estimate)
        return x <= 1

    recent, plan = RecentOutcomes(), Settings()
    ratios = [recent.evaluate(counted, {"x": x}, plan, 1.0, None).ratio for x in (0.25, 0.5, 0.25)]
    assert (ratios, calls) == ([0.25, 0.5, 0.25], [0.25, 0.5])
    recent.evaluate(counted, {"x": 0.25}, plan.but(seed=1), 1.0, None)
    assert calls == [0.25, 0.5, 0.25]


def test_a_solved_sample_is_freed_without_the_garbage_collector():
    gc.disable()
    try:
        S = Problem(Instance(bowl())).samples(3)
        assert S.gap(S.minimum).high == 0 < S.gap([0.0, 0.5]).low.min()
        frequencies = weakref.ref(S.frequencies)
        del S
        assert frequencies() is None
    finally:
        gc.enable()


def test_a_large_table_gets_a_verdict_from_instances_that_differ_in_size(paper):
    result = check(on_problem(paper["theorem-3"], table(6000, 20)), Options(effort="quick"))
    assert (result.verdict, result.informative) == ("holds", 25)
    assert "too large for more" in result.reason
