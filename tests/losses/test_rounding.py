"""`loss.noise` must cover the rounding of float64, or a tight bound would look false."""

import numpy as np
import pytest

from riskbounds import losses, strategies
from riskbounds.numerics.precision import high_precision, precise


def assert_within_noise(loss, points):
    for order in range(3):
        for mixture in (loss.probabilities, np.eye(loss.atoms)[-1]):
            with high_precision():
                exact = loss.derivative(order, precise(mixture), precise(points))
                errors = (exact - loss.derivative(order, mixture, points)).astype(float)
            assert np.linalg.norm(errors.reshape(len(points), -1), axis=1).max() <= loss.noise[order]


@pytest.mark.parametrize(
    "strategy",
    [strategies.convex_problems(nondegenerate=False, max_d=5), strategies.strict_saddle_problems(max_d=4)],
    ids=["convex", "saddles"],
)
def test_noise_covers_generated_losses(strategy, instances, scatter):
    for problem in instances(strategy, 100):
        assert_within_noise(problem.loss, scatter(problem.domain, 3))


@pytest.mark.parametrize(
    ("knots", "levels"),
    [
        ([-1000.1, 0.1, 700.3], [0.3, 1, 0.7]),
        ([-4, -2, -(2**-8), 0, 2**-8], [0.7, 0, 0, 1 / 16, 0]),
        ([-1e6, 0.3], [0.9, 1e-9]),
        ([1e5, 2e5], [0.1, 0.7]),
        ([-1e-17, 1], [0.1, 0.7]),
    ],
)
def test_noise_covers_a_profile_that_is_large_away_from_the_domain(knots, levels, scatter):
    loss = losses.curvature_profile(losses.box([1]), [1], knots, levels, [[0]])
    assert_within_noise(loss, scatter(loss.domain, 20))


def test_noise_covers_a_steep_logistic_loss(scatter):
    loss = losses.logistic(losses.l2_ball(2), [1, 1], [[3000.1, -2999.7], [0.1, 0.2]])
    assert_within_noise(loss, np.vstack([scatter(loss.domain, 10), [0.7, 0.7001]]))


def test_noise_is_a_small_multiple_of_the_unit_roundoff():
    loss = losses.quadratic(losses.l2_ball(2), [1], [np.eye(2)])
    assert 0 < min(loss.noise) <= max(loss.noise) < 1e-13
