"""The chance that a limit misses, summed exactly over every possible sample."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from riskbounds.quantities.confidence import lower_limit, lower_proportion

LAWS = {
    "coin": ((0, 1), (0.5, 0.5)),
    "rare large value": ((0, 1000), (0.999, 0.001)),
    "uncommon large value": ((1, 50), (0.95, 0.05)),
    "rare floor": ((0, 1), (0.02, 0.98)),
    "uncommon floor": ((0, 1), (0.1, 0.9)),
    "three points": ((0, 1, 3), (0.3, 0.5, 0.2)),
    "rare at both ends": ((0, 1, 1e4), (0.05, 0.949, 0.001)),
}


def all_samples(n, values, chances):
    """Each sample up to order, with its probability."""
    heads = [head for head in itertools.product(range(n + 1), repeat=len(values) - 1) if sum(head) <= n]
    counts = np.array([(*head, n - sum(head)) for head in heads])
    samples = np.array([np.repeat(values, row) for row in counts], dtype=float)
    return samples, stats.multinomial(n, chances).pmf(counts)


@pytest.mark.parametrize(("values", "chances"), LAWS.values(), ids=LAWS)
@pytest.mark.parametrize("n", [1, 8, 30, 96])
def test_the_limit_for_a_mean_misses_no_more_than_allowed(values, chances, n):
    samples, weights = all_samples(n, values, chances)
    for floor, chance in itertools.product((0.0, -7.0), (0.5, 0.05, 1e-6)):
        missed = lower_limit(samples + floor, floor, chance) > np.dot(values, chances) + floor
        assert weights[missed].sum() <= chance


@pytest.mark.parametrize("n", [10, 100, 400])
@pytest.mark.parametrize("chance", [0.3, 0.01, 1e-12])
def test_the_worst_coin_for_each_limit(n, chance):
    # The chance of a miss peaks when the true mean is just below the limit of some sample.
    samples = np.tril(np.ones((n + 1, n)), -1)

    def worst(limits):
        missed = limits >= limits[limits > 0, None]
        return (
            (stats.binom.pmf(np.arange(n + 1), n, limits[limits > 0, None]) * missed)
            .sum(axis=1)
            .max(initial=0)
        )

    assert worst(lower_limit(samples, 0.0, chance)) <= chance
    # Clopper and Pearson's limit spends all of the allowed chance.
    assert worst(lower_proportion(samples, chance)) == pytest.approx(chance, rel=1e-6)


def test_proportions_at_the_extremes():
    assert lower_proportion(np.zeros(50), 0.01) == 0
    assert lower_proportion(np.ones(50), 0.01) == pytest.approx(0.01 ** (1 / 50))


@pytest.mark.parametrize(("n", "chance"), [(96, 0.05), (1024, 1e-6), (16384, 1e-12)])
def test_the_limit_is_within_twice_the_normal_approximation(n, chance):
    draws = np.resize([0.0, 1.0], n)
    assert 0 < 0.5 - lower_limit(draws, 0.0, chance) <= 2.2 * stats.norm.isf(chance) * 0.5 / math.sqrt(n)


def test_without_variance_the_limit_closes_in_as_one_over_n():
    assert 1 - 20 / 10**4 < lower_limit(np.ones(10**4), 0.0, 1e-6) < 1


@pytest.mark.parametrize("unit", [1e-170, 1e-8, 1e170])
def test_the_limit_does_not_depend_on_the_unit(unit):
    draws = (np.arange(200) < np.array([[1], [40], [200]])).astype(float)
    assert lower_limit(draws * unit, 0.0, 0.05) / unit == pytest.approx(lower_limit(draws, 0.0, 0.05))


def test_nothing_is_known_without_a_floor_or_with_every_draw_on_it():
    assert lower_limit(np.ones((2, 100)), -math.inf, 0.05).tolist() == [-math.inf] * 2
    assert lower_limit(np.full(100, 3.0), 3.0, 0.05) == 3
