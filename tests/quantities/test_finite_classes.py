"""Suprema over posteriors, information and complexity, against cvxpy, grids and lists of all samples."""

import itertools
import re

import cvxpy as cp
import numpy as np
import pytest
from scipy.special import rel_entr, softmax
from scipy.stats import binom

import riskbounds as rb
from riskbounds import E, InvalidInput, array, kl, sample_mean, sup_over_posteriors
from riskbounds.losses import Entries
from riskbounds.model.drawn_entries import drawn_tensor
from riskbounds.trials.settings import Settings
from riskbounds.trials.trial import Trial

TABLE, CHANCES = np.array([[0, 1, 0.5], [1, 0.25, 0.5], [0.75, 0, 0]]), np.array([0.5, 0.375, 0.125])
PRIOR = np.array([0.125, 0.25, 0.625])


@pytest.fixture(autouse=True)
def confirmation():
    with Trial(Settings(audit=True)).active():
        yield


@pytest.fixture
def loss():
    return drawn_tensor(Entries(TABLE, "z", CHANCES), "loss")


def samples(n):
    """Each ordered sample with its chance."""
    return [(list(S), CHANCES[list(S)].prod()) for S in itertools.product(range(len(TABLE)), repeat=n)]


def test_rademacher_complexity_goes_with_the_sample_of_the_means(loss):
    def complexity(S):
        return np.mean([(signs @ TABLE[S]).max() / 4 for signs in itertools.product((1, -1), repeat=4)])

    found = E(rb.rademacher_complexity(loss, 4) * sample_mean(loss, 4).coordinate(0))
    assert found.value == pytest.approx(sum(p * complexity(S) * TABLE[S, 0].mean() for S, p in samples(4)))


def test_sampled_signs_enclose_the_complexity():
    n = 40
    found = rb.rademacher_complexity(drawn_tensor(Entries([[0, 1]] * n, "steps"), "a"))
    exact = binom.pmf(k := np.arange(n + 1), n, 0.5) @ np.maximum(2 * k - n, 0) / n
    assert 0.9 * exact < found.low < exact < found.high < 1.1 * exact


def test_mutual_information_is_that_of_the_joint_law(loss):
    joint = np.array([p * softmax(-3 * TABLE[S].mean(axis=0)) for S, p in samples(3)])
    expected = rel_entr(joint, np.outer(joint.sum(axis=1), joint.sum(axis=0))).sum()
    assert rb.mutual_information(rb.softmax(-3 * sample_mean(loss, 3))).value == pytest.approx(expected)


def test_hardmax_shares_a_tie_and_does_not_guess_beyond_rounding():
    assert rb.hardmax(array([0.1, 0.3, 0]) + array([0.2, 0, 0])).value.tolist() == [0.5, 0.5, 0]
    unknown = rb.hardmax(array(rb.sequence([0.3, 0.31], error=0.1))).coordinate(0)
    assert (unknown.low, unknown.high) == (0, 1)


def test_a_concave_supremum_agrees_with_cvxpy():
    prior, Q = array(PRIOR), cp.Variable(3, nonneg=True)
    objective = cp.sqrt(TABLE[0] @ Q) - cp.quad_form(Q, TABLE.T @ TABLE) - cp.sum(cp.rel_entr(PRIOR, Q)) / 8
    expected = cp.Problem(cp.Maximize(objective), [cp.sum(Q) == 1]).solve(cp.CLARABEL)
    table = array(TABLE)
    found = sup_over_posteriors(
        lambda Q: rb.sqrt(Q @ TABLE[0]) - rb.norm(table @ Q) ** 2 - kl(prior, Q) / 8, prior
    )
    assert found.low == pytest.approx(expected, abs=1e-6)
    assert expected - 1e-7 < found.high < expected + 0.05


def test_each_sample_has_its_own_supremum_of_the_pac_bayes_kl_bound(loss):
    n, prior = 4, array(PRIOR)
    shares = np.linspace(0, 1, 101)
    grid = np.array([[a, (1 - a) * b, (1 - a) * (1 - b)] for a in shares for b in shares])
    true, empirical = E(loss), sample_mean(loss, n)
    found = sup_over_posteriors(lambda Q: kl(Q @ empirical, Q @ true) - kl(Q, prior) / n, prior)
    p, q = grid @ empirical.center.reshape(-1, 3).T, (grid @ (CHANCES @ TABLE))[:, None]
    values = (
        rel_entr(p, q)
        + rel_entr(np.maximum(1 - p, 0), 1 - q)
        - rel_entr(grid, PRIOR).sum(axis=1)[:, None] / n
    )
    assert np.all(values.max(axis=0) - 1e-9 <= found.low.ravel())
    assert found.low.ravel() == pytest.approx(values.max(axis=0), abs=2e-3)


def test_a_supremum_goes_over_draws_and_steps():
    prior, gains = array(PRIOR), array(TABLE[0]) * rb.random_sign() + array(TABLE[1]) * rb.random_sign()
    k = rb.count_up(1, 2)
    found = E(sup_over_posteriors(lambda Q: k * (Q @ gains) - kl(Q, prior), prior))
    assert found.value == pytest.approx(E(rb.log(prior @ rb.exp(k * gains))).value)


def test_a_peak_that_the_ascent_misses_is_still_below_the_upper_limit():
    found = sup_over_posteriors(
        lambda Q: rb.maximum(0, 1 - 1000 * abs(Q.coordinate(0) - 0.3)), array([0.5, 0.5])
    )
    assert found.low <= 0
    assert 1 <= found.high < 1.01


def test_for_all_posteriors_is_an_event():
    prior, gains = array([0.5, 0.5]), array([1, 2]).named("g")
    assert rb.for_all_posteriors(lambda Q: Q @ gains <= 2.001, prior).low == 1
    assert (event := rb.for_all_posteriors(lambda Q: Q @ gains <= 1.999, prior)).high == 0
    assert str(event) == "for all Q: <Q, g> <= 1.999"


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda loss: kl(array([1, 2]), array([0.5, 0.5])), "add up to 1"),
        (lambda loss: kl(array([-1, 2]), array([0.5, 0.5])), "negative entry"),
        (lambda loss: kl(2, 0.5), "from 0 to 1"),
        (lambda loss: kl(array(PRIOR), 0.5), "two vectors or two numbers"),
        (lambda loss: rb.rademacher_complexity(loss), "z alone, and n"),
        (lambda loss: sup_over_posteriors(lambda Q: E(Q @ loss), array(PRIOR)), "Q @ E(loss)"),
        (lambda loss: rb.for_all_posteriors(lambda Q: Q @ E(loss), array(PRIOR)), "one inequality"),
    ],
)
def test_a_mistake_is_named(loss, mistake, cause):
    with pytest.raises(InvalidInput, match=re.escape(cause)):
        mistake(loss)
