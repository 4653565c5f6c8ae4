"""Interval arithmetic encloses the exact result for every choice of points in its arguments."""

import itertools
import math
import operator
import sys

import gmpy2
import numpy as np
import pytest

from riskbounds.quantities import intervals
from riskbounds.quantities.intervals import combine

INF, NAN, LARGEST = math.inf, math.nan, sys.float_info.max
EXACT = {
    "ADD": operator.add,
    "SUBTRACT": operator.sub,
    "MULTIPLY": operator.mul,
    "DIVIDE": lambda x, y: x / y if y else NAN,
    "POWER": lambda x, y: x**y if x or y >= 0 else NAN,
    "MINIMUM": min,
    "MAXIMUM": max,
    "AT_MOST": operator.le,
    "BELOW": operator.lt,
    "ABS": lambda x, _: abs(x),
    "SQRT": lambda x, _: gmpy2.sqrt(x),
    "LOG": lambda x, _: gmpy2.log(x),
    "EXP": lambda x, _: gmpy2.exp(x),
}
SIZES = [0.0, 5e-324, 1e-320, 1e-200, 0.1, 1 / 3, 1.0, 2.0, 3.0, 740.0, 1000.0, 2.0**53, 1e200, LARGEST]
AWKWARD = [sign * size for size in SIZES for sign in (1, -1)]


def point(x):
    return float(x), float(x), float(x)


def apply(name, a, b=(0.0, 0.0, 0.0)):
    return combine(getattr(intervals, name), a, b)


@pytest.fixture(scope="module")
def pairs():
    """Exact and wide arguments, with signed zeros and sizes that underflow or overflow."""
    rng = np.random.default_rng(0)

    def triple():
        numbers = np.where(rng.random(3) < 0.5, rng.choice(AWKWARD, 3), rng.normal(size=3) * 3).tolist()
        return point(numbers[0]) if rng.random() < 0.4 else tuple(sorted(numbers))

    exact = itertools.product(map(point, AWKWARD), repeat=2)
    return [*exact, *((triple(), triple()) for _ in range(1200))]


@pytest.mark.parametrize("name", EXACT)
def test_the_exact_result_is_enclosed(name, pairs):
    for a, b in pairs:
        low, _, high = apply(name, a, b)
        for x, y in itertools.product({*a, min(max(0.0, a[0]), a[2])}, set(b)):
            # A negative base has powers only for an exponent that is known to be whole.
            if name == "POWER" and x < 0 and (b[0] != b[2] or abs(y) > 2**53):
                continue
            with gmpy2.context(precision=256):
                exact = EXACT[name](gmpy2.mpfr(x), gmpy2.mpfr(y))
            assert exact != exact or low <= exact <= high, (a, b, x, y)


@pytest.mark.parametrize("name", EXACT)
def test_scalars_and_arrays_agree(name, pairs):
    a, b = np.array(pairs).transpose(1, 2, 0)
    one_by_one = [apply(name, *pair) for pair in pairs]
    np.testing.assert_array_equal(np.transpose(apply(name, tuple(a), tuple(b))), one_by_one)


def test_a_scalar_broadcasts_against_an_array():
    values = np.array([[1.0], [2.0]])
    assert apply("MULTIPLY", (values,) * 3, point(3))[2].tolist() == [[3], [6]]


@pytest.mark.parametrize("name", EXACT)
def test_exact_arguments_give_a_result_a_few_roundings_wide(name):
    low, value, high = apply(name, point(0.7), point(1.9))
    assert value == pytest.approx(float(EXACT[name](0.7, 1.9)), rel=1e-15)
    assert low <= value <= high <= low + 2e-15 * abs(value)


def test_whole_numbers_and_zero_stay_exact():
    assert apply("SUBTRACT", point(10**15), point(1)) == point(10**15 - 1)
    assert apply("MULTIPLY", point(-6), point(7)) == point(-42)
    assert apply("MULTIPLY", point(0), (0.1, 0.2, 0.3)) == point(0)
    assert apply("DIVIDE", point(0), (0.1, 0.2, 0.3)) == point(0)


def test_a_product_that_underflows_keeps_its_sign():
    assert apply("MULTIPLY", point(1e-200), point(1e-200))[0] == 0
    assert apply("MULTIPLY", point(-1e-200), point(1e-200))[2] == 0


@pytest.mark.parametrize("name", EXACT)
def test_nan_in_any_part_spreads_to_every_part(name):
    for place in range(6):
        parts = [NAN if i == place else 1.0 for i in range(6)]
        assert np.isnan(apply(name, tuple(parts[:3]), tuple(parts[3:]))).all()


@pytest.mark.parametrize("name", ["SQRT", "LOG", "POWER"])
def test_a_negative_argument_is_nan_unless_rounding_explains_it(name):
    assert np.isnan(apply(name, point(-1), point(0.5))).all()
    assert not np.isnan(apply(name, (-1e-17, -1e-18, 1e-17), point(0.5))).any()


@pytest.mark.parametrize(
    ("name", "a", "b", "low", "high"),
    [
        ("MULTIPLY", point(0), point(INF), 0, 0),
        ("MULTIPLY", (0.0, 1.0, 2.0), point(INF), 0, INF),
        ("ADD", point(INF), point(-5), INF, INF),
        ("SUBTRACT", point(INF), point(INF), -INF, INF),
        ("DIVIDE", point(1), point(0), INF, INF),
        ("DIVIDE", point(1), point(-0.0), INF, INF),
        ("DIVIDE", point(1), point(INF), 0, 0),
        ("DIVIDE", (1.0, 2.0, INF), (1.0, 2.0, INF), 0, INF),
        ("DIVIDE", point(1), (-1.0, 0.5, 1.0), -INF, INF),
        ("DIVIDE", point(1), (-1.0, -0.5, 0.0), -INF, -1),
        ("POWER", (-0.0, 0.5, 1.0), point(-1), 1, INF),
        ("MINIMUM", point(INF), point(2), 2, 2),
        ("LOG", (0.0, 0.5, 1.0), point(0), -INF, 0),
        ("EXP", (-INF, 0.0, INF), point(0), 0, INF),
    ],
)
def test_infinities(name, a, b, low, high):
    assert apply(name, a, b)[::2] == pytest.approx((low, high), rel=1e-14, abs=0)


def test_a_comparison_is_certain_only_when_the_intervals_are_apart():
    assert apply("AT_MOST", (0.0, 1.0, 2.0), (1.5, 3.0, 4.0)) == (0, 1, 1)
    assert apply("AT_MOST", point(1), point(1)) == (1, 1, 1)
    assert apply("BELOW", point(1), point(1)) == (0, 0, 0)
