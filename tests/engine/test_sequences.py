"""Claims with no optimizer or no loss."""

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy.stats import binom

from riskbounds import (
    E,
    InvalidInput,
    Options,
    P,
    check,
    claim,
    count_up,
    dot,
    exp,
    norm,
    running_total,
    sample_mean,
    sequence,
    total,
)
from riskbounds.losses import Distribution
from riskbounds.model.means import random_number
from riskbounds.strategies import distributions, sample_sizes, scales, searchable, sequences

QUICK = Options(effort="quick")


def test_sums_and_slices_enclose_the_exact_values():
    x = sequence([0.1, 0.2, 0.3, 0.4])
    assert total(x * count_up(1, 4)).low < 3 < total(x * count_up(1, 4)).high
    np.testing.assert_allclose(running_total(x).value.ravel(), [0.1, 0.3, 0.6, 1])
    assert [entry.value for entry in x[1:]] == [0.2, 0.3, 0.4]
    with pytest.raises(InvalidInput, match=r"has 4 steps, but .* has 3"):
        x + x[1:]


def test_a_sample_mean_has_its_binomial_law():
    X = random_number(Distribution([0, 1], [0.7, 0.3]), "X")
    tail = P(sample_mean(X, 100) >= 0.395)
    assert tail.low <= binom.sf(39, 100, 0.3) <= tail.high < tail.low + 1e-10
    variance = sample_mean(X**2, 100) - sample_mean(X, 100) ** 2
    assert E(variance).value == pytest.approx(0.21 * 0.99)


@pytest.mark.parametrize(("constant", "verdict"), [(2, "holds"), (4, "refuted")])
def test_hoeffding(constant, verdict):
    @claim(
        "hoeffding",
        X=distributions(0, 1),
        n=sample_sizes(high=10**4),
        gap=lambda n: scales(1 / 8, 2, unit=n**-0.5),
    )
    def declared(X, n, gap):
        return P(sample_mean(X, n) - E(X) >= gap) <= exp(-constant * n * gap**2)

    assert check(declared).verdict == verdict


@pytest.mark.parametrize(
    "draw", [sequences(-1, 1), st.lists(st.floats(-1, 1), min_size=1, max_size=9)], ids=["ours", "ordinary"]
)
def test_cauchy_schwarz_holds_and_is_sharp(draw):
    result = check(claim("cs", x=draw)(lambda x: total(x) ** 2 <= len(x) * total(x**2)), QUICK)
    assert result.verdict == "holds"
    assert result.sharpness > 0.999


def test_a_lemma_on_points():
    vectors = searchable(lambda choose: choose.array("", np.ones(3)))
    result = check(
        claim("young", u=vectors(), v=vectors())(
            lambda u, v: norm(u + 2 * v) ** 2 <= norm(u) ** 2 + 4 * dot(v, v)
        ),
        QUICK,
    )
    assert result.verdict == "refuted"
