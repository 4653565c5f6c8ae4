import contextlib

import numpy as np
import pytest
import torch

from riskbounds.bench.cifar import OneByOne
from riskbounds.experiments.cifar.batches import Resident, epoch_plan
from riskbounds.experiments.cifar.conformance import differences, require_agreement
from riskbounds.experiments.cifar.graphs import GraphedLearner
from riskbounds.experiments.cifar.learner import Learner
from riskbounds.experiments.cifar.recipe import Run
from riskbounds.experiments.cifar.resnet import resnet
from riskbounds.support.errors import Refusal

OPTIMIZERS = ["sgd", "rmsprop", "adam"]


@pytest.fixture(scope="module")
def data(store):
    return Resident(store.load("cifar10"), 42, torch.device("cpu"))


def small(optimizer):
    return Run("cifar10", 8, optimizer, batch=16)


class Recorded(GraphedLearner):
    """Stands in for a CUDA graph: capturing runs nothing, and a replay has the rate and tensors of the capture."""

    def turn(self):
        return contextlib.nullcontext()

    def _capture(self, eager):
        group, held = self.optimizer.param_groups[0], self._changing()
        rate = group["lr"]

        def replay():
            assert [one.data_ptr() for one in self._changing()] == [one.data_ptr() for one in held]
            wanted, group["lr"] = group["lr"], rate
            scores = eager()
            group["lr"] = wanted
            return scores

        return replay


@pytest.mark.parametrize(("depth", "count"), [(20, 269_722), (32, 464_154), (44, 658_586), (56, 853_018)])
def test_the_parameter_counts_are_the_published_ones(depth, count):
    assert sum(parameter.numel() for parameter in resnet(depth, 10, 0).parameters()) == count


def test_the_rate_drops_as_torchs_scheduler_has_it():
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=0.002)
    scheduler = torch.optim.lr_scheduler.MultiStepLR(optimizer, [60, 120, 160], 0.2)
    for epoch in range(200):
        assert Run("cifar10", 20, "rmsprop").rate(epoch) == pytest.approx(scheduler.get_last_lr()[0])
        optimizer.step()
        scheduler.step()
    assert Run("cifar10", 20, "sgd", epochs=1).rate(0) == 0.1


def test_an_epoch_visits_each_image_once_with_every_crop():
    index, top, left, flipped = epoch_plan(0, 3, 50_000).T.numpy()
    assert sorted(index) == list(range(50_000))
    assert len(set(zip(top, left, flipped, strict=True))) == 9 * 9 * 2
    assert not np.array_equal(index, epoch_plan(0, 4, 50_000)[:, 0])


def test_batched_augmentation_equals_one_image_at_a_time(data):
    plan = epoch_plan(5, 0, 42)
    expected = torch.utils.data.default_collate(list(OneByOne(data, plan)))
    assert all(map(torch.equal, data.batch(plan), expected, strict=True))


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_the_fast_step_matches_the_plain_one_across_a_drop_and_a_short_batch(data, optimizer):
    scores, lengths, directions = np.transpose(differences(Learner(small(optimizer), data, fast=True)))
    assert scores.max() < 1e-4
    assert lengths == pytest.approx(1, abs=1e-3)
    assert directions.max() < 5e-3


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_bf16_passes_the_check_and_keeps_its_state_in_fp32(data, optimizer):
    learner = Learner(small(optimizer), data, fast=True, bf16=True)
    require_agreement(learner)
    tensors = [
        *learner.model.parameters(),
        *(part for own in learner.optimizer.state.values() for part in own.values()),
    ]
    assert {tensor.dtype for tensor in tensors} == {torch.float32}


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_warming_up_and_capturing_leave_no_trace(data, optimizer):
    learners = [kind(small(optimizer), data, fast=True) for kind in (Learner, Recorded)]
    for learner in learners:
        for epoch, rate in enumerate((0.01, 0.01, 0.002)):
            learner.set_rate(rate)
            for plan in epoch_plan(0, epoch, 42).split(16):
                learner.step(plan)
            if epoch == 0:
                learner.restore(learner.state())
    torch.testing.assert_close(*((one.state(), one.totals) for one in learners), rtol=0, atol=0)


class FrozenRate(Recorded):
    set_rate = Learner.set_rate


class WarmUpKept(Recorded):
    def _warm_up(self, eager):
        eager()


class StaleBatch(Recorded):
    def step(self, plan):
        return super().step(self._graphs.get(len(plan), [plan])[0])


@pytest.mark.parametrize("faulty", [FrozenRate, WarmUpKept, StaleBatch])
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_the_start_up_check_catches_a_faulty_graph(data, faulty, optimizer):
    with pytest.raises(Refusal, match=r"differs from the plain step.*--plain"):
        require_agreement(faulty(small(optimizer), data, fast=True))
