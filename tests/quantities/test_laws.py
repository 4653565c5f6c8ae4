"""Enumerated training sets carry their multinomial probabilities, up to the stated rounding and tail."""

import math
from fractions import Fraction

import gmpy2
import numpy as np
import pytest
from scipy import stats

from riskbounds.losses import InvalidInput
from riskbounds.quantities.laws import RUNS, SETS, Law, along, enumerate_counts, joint


def multinomial(counts, chances):
    ways = math.factorial(sum(counts)) // math.prod(map(math.factorial, counts))
    return ways * math.prod(chance**count for chance, count in zip(chances, counts, strict=True))


@pytest.mark.parametrize("masses", [(1,), (1, 1), (5, 1, 2), (2**14, 1), (3, 1, 4, 1)], ids=str)
@pytest.mark.parametrize("n", [1, 2, 9, 30])
def test_small_samples_against_exact_fractions(n, masses):
    chances = [Fraction(mass, sum(masses)) for mass in masses]
    counts, law, thinned = enumerate_counts(n, tuple(map(float, chances)), 10**4)
    exact = [multinomial(row, chances) for row in counts.tolist()]
    assert not thinned
    assert (counts.sum(axis=1) == n).all()
    assert len(np.unique(counts, axis=0)) == len(counts)
    listed = sum(exact)
    assert 1 - listed <= law.tail
    for weight, chance in zip(law.weights.tolist(), exact, strict=True):
        assert abs(Fraction(weight) * listed / chance - 1) <= law.rounding


def test_a_complete_list_has_no_tail():
    counts, law, _ = enumerate_counts(4, (0.5, 0.25, 0.25), 15)
    assert (len(counts), law.tail) == (15, 0)


@pytest.mark.parametrize(("n", "chance"), [(1000, 0.5), (10**6, 0.25), (10**9, 2**-14), (10**15, 2**-45)])
def test_large_samples_of_two_atoms(n, chance):
    counts, law, _ = enumerate_counts(n, (chance, 1 - chance), 10**4)
    hits, binomial = counts[:, 0], stats.binom(n, chance)
    assert (np.diff(np.sort(hits)) == 1).all()
    assert binomial.cdf(hits.min() - 1) + binomial.sf(hits.max()) <= law.tail <= 1e-12
    np.testing.assert_allclose(law.weights, binomial.pmf(hits), rtol=1e-8)
    # SciPy is less accurate than the stated rounding, so check that in high precision.
    with gmpy2.context(precision=256):
        p = gmpy2.mpfr(chance)
        for row in np.linspace(0, len(hits) - 1, 9).astype(int):
            k = int(hits[row])
            ways = gmpy2.lngamma(n + 1) - gmpy2.lngamma(k + 1) - gmpy2.lngamma(n - k + 1)
            exact = gmpy2.exp(ways + k * gmpy2.log(p) + (n - k) * gmpy2.log1p(-p))
            assert abs(law.weights[row] / exact - 1) <= law.rounding + law.tail


def test_large_samples_of_three_atoms():
    chances = (0.25, 0.625, 0.125)
    counts, law, _ = enumerate_counts(500, chances, 10**5)
    exact = stats.multinomial(500, chances).pmf(counts)
    np.testing.assert_allclose(law.weights, exact, rtol=1e-9)
    assert exact.sum() == pytest.approx(1, abs=1e-11)


def test_too_many_training_sets_are_not_listed():
    assert enumerate_counts(4, (0.5, 0.25, 0.25), 14) is None
    assert enumerate_counts(10**15, (0.5, 0.5), 10**4, coarsest=64) is None


def test_a_thinned_list_says_so_and_keeps_the_moments_and_both_parities():
    counts, law, thinned = enumerate_counts(10**6, (0.5, 0.5), 200, coarsest=100)
    assert thinned
    assert len(counts) <= 200
    assert law.weights @ (counts[:, 0] - 500_000) ** 2 == pytest.approx(250_000, rel=1e-9)
    assert law.weights @ (counts[:, 0] % 2) == pytest.approx(0.5)


def test_laws_join_across_axes_but_not_across_separate_draws():
    sets, runs = Law(), Law()
    assert joint(along(SETS, sets), along(RUNS, runs)) == (sets, runs, None, None)
    with pytest.raises(InvalidInput, match="separately drawn"):
        joint(along(SETS, sets), along(SETS, Law()))
