"""Against brute force over ordered samples, indices and paths, written from the paper's definitions."""

import itertools

import numpy as np
import pytest

from riskbounds import (
    ERM,
    SGD,
    Problem,
    excess_over_empirical_minimum,
    excess_risk,
    generalization_gap,
    optimization_error,
    stability,
)
from riskbounds.losses import Instance, box, quadratic
from riskbounds.trials.settings import Settings
from riskbounds.trials.trial import Trial

CHANCES, CURVATURES, SLOPES = (
    np.array([0.5, 0.3, 0.2]),
    np.array([1.0, 0.25, 2.0]),
    np.array([0.9, -1.0, -0.2]),
)
LEVELS = np.array([0.0, 1.0, -0.5])
N, T, LR, START = 3, 3, 1.3, 0.25


def problem():
    return Problem(Instance(quadratic(box([1]), CHANCES, CURVATURES[:, None, None], SLOPES[:, None], LEVELS)))


def losses(w):
    return CURVATURES * w * w / 2 + SLOPES * w + LEVELS


def least(weights):
    return weights @ losses(np.clip(-(weights @ SLOPES) / (weights @ CURVATURES), -1, 1))


def losses_after_sgd(data):
    """A row of losses for each sequence of indices."""
    rows = []
    for path in itertools.product(data, repeat=T):
        w = START
        for z in path:
            w = np.clip(w - LR * (CURVATURES[z] * w + SLOPES[z]), -1, 1)
        rows.append(losses(w))
    return np.array(rows)


def brute_force():
    totals = dict.fromkeys(
        ["optimization", "gap", "excess", "over empirical", "stability", "abs inside"], 0.0
    )
    for data in itertools.product(range(3), repeat=N):
        chance, frequencies = CHANCES[list(data)].prod(), np.bincount(data, minlength=3) / N
        after = losses_after_sgd(data)
        mean = after.mean(axis=0)
        totals["optimization"] += chance * (frequencies @ mean - least(frequencies))
        totals["gap"] += chance * (CHANCES - frequencies) @ mean
        totals["excess"] += chance * (CHANCES @ mean - least(CHANCES))
        totals["over empirical"] += chance * (CHANCES @ mean - least(frequencies))
        for i, z in itertools.product(range(N), range(3)):
            change = after - losses_after_sgd((*data[:i], z, *data[i + 1 :]))
            totals["stability"] += chance * CHANCES[z] / N * np.abs(change.mean(axis=0)).max()
            totals["abs inside"] += chance * CHANCES[z] / N * np.abs(change).mean(axis=0).max()
    return totals


def estimates():
    p, sgd = problem(), SGD(LR, [START])
    S, S_prime = p.neighbours(N)
    w = sgd.run(S, T)
    return {
        "optimization": optimization_error(S, w),
        "gap": generalization_gap(p, S, w),
        "excess": excess_risk(p, w),
        "over empirical": excess_over_empirical_minimum(p, S, w),
        "stability": stability(p, w, sgd.run(S_prime, T)),
    }


@pytest.fixture(scope="module")
def truth():
    return brute_force()


def test_enumeration_is_exact(truth):
    assert truth["abs inside"] > 1.1 * truth["stability"], "the example must tell the two orders apart"
    for name, estimate in estimates().items():
        assert estimate.low <= truth[name] <= estimate.high < estimate.low + 1e-10, name


@pytest.mark.parametrize("seed", range(20))
def test_sampled_paths_give_intervals_that_cover(truth, seed):
    with Trial(Settings(seed=seed, rows=30)).active() as trial:
        for name, estimate in estimates().items():
            assert estimate.low <= truth[name] <= estimate.high, name
    assert trial.findings.confidence_intervals


@pytest.mark.parametrize("n", [100, 10**5, 10**9, 10**15])
def test_mean_estimation_has_its_closed_form_at_any_n(n):
    p = Problem(Instance(quadratic(box([2]), [1, 1], [[[1]], [[1]]], [[1], [-1]])))
    S = p.samples(n)
    gap, excess = generalization_gap(p, S, ERM().run(S)), excess_risk(p, ERM().run(S))
    assert gap.low <= 1 / n <= gap.high
    assert excess.low <= 1 / (2 * n) <= excess.high
    assert gap.value == pytest.approx(1 / n, rel=1e-5 if n <= 10**5 else 0.2)
