"""Schedules, written for one step or for an array of them."""

import math

import numpy as np
import pytest

from riskbounds import GD, Adam, HeavyBall, InvalidInput, Problem, sqrt
from riskbounds.losses import Instance, box, quadratic

F = Problem(Instance(quadratic(box([8]), [1], [[[2]]])))
K = np.arange(200)


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        (lambda k: 1 if k < 3 else 0.5, np.where(K < 3, 1, 0.5)),
        (lambda k: 1 / math.sqrt(k + 1), (K + 1) ** -0.5),
        (lambda k: min(1, 5 / (k + 1)), np.minimum(1, 5 / (K + 1))),
        (lambda k: 2**-k, 0.5**K),
        (lambda k: 1 / 3**k, 3.0**-K),
        (lambda k: (k < 2) + (k < 5), (K < 2) * 1.0 + (K < 5)),
        (lambda k: np.mean(k), K),
        (lambda k: 1 / (F.L1 * sqrt(k + 1)), (K + 1) ** -0.5 / 2),
        (lambda k: 1 / F.L1, np.full(200, 0.5)),
        (lambda k: np.where(k > 0, 1 / k, 1), 1 / np.maximum(K, 1)),
        (lambda k: k.astype(float), K),
        (lambda k: np.cumsum(k), np.cumsum(K)),
    ],
)
def test_a_schedule_means_what_it_says(schedule, expected):
    steps = GD(1.0, schedule=schedule).each_step(200)
    np.testing.assert_allclose([c.eta for c in steps], expected, rtol=1e-12)


@pytest.mark.parametrize(("kind", "name"), [(GD, "schedule"), (HeavyBall, "momentum"), (Adam, "beta1")])
def test_any_scheduled_setting_may_branch_and_give_a_quantity(kind, name):
    branching = kind(0.1, [1.0], **{name: lambda k: 1 / F.L1 if k < 3 else 0.25})
    on_arrays = kind(0.1, [1.0], **{name: lambda k: np.where(k < 3, 0.5, 0.25)})
    assert branching.run(F, 9).center.item() == pytest.approx(on_arrays.run(F, 9).center.item(), rel=1e-11)


def test_a_schedule_that_takes_arrays_is_not_called_for_each_step():
    calls = []
    GD(0.1, schedule=lambda k: calls.append(k) or 1 / (k + 1)).run(F, 5000)
    assert len(calls) < 50


@pytest.mark.parametrize(
    ("schedule", "cause"),
    [
        (lambda k: 1 / k, "schedule failed at step 0: division by zero"),
        (lambda k: math.inf if k == 2 else 1, "schedule at step 2 must be one finite number"),
        (lambda k: 10**k, "schedule at step 309 must be one finite number"),
        (lambda k: None, "schedule at step 0 must be one finite number"),
        (lambda k: [1, 2], "schedule at step 0 must be one finite number"),
    ],
)
def test_a_bad_schedule_is_named(schedule, cause):
    with pytest.raises(InvalidInput, match=cause):
        GD(0.1, schedule=schedule).run(F, 400)
