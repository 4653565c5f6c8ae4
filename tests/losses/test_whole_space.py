"""On R^d, no result rests on the ball in which points are drawn."""

import math

import numpy as np
import pytest

from riskbounds import Problem
from riskbounds.losses import (
    Assumption,
    Instance,
    InvalidInput,
    SolverFailure,
    curvature_profile,
    linear,
    local_minima,
    logistic,
    minimize,
    pseudo_huber,
    quadratic,
    whole_space,
)
from riskbounds.numerics.precision import high_precision, precise
from riskbounds.trials.settings import Settings
from riskbounds.trials.trial import Trial

ONE = np.ones((1, 1))


def parabola(lowest, scale=1.0):
    return quadratic(whole_space(1, scale), [1], [[[1]]], [[-lowest]])


@pytest.mark.parametrize("lowest", [0.5, 1, 5, -3e6])
@pytest.mark.parametrize("scale", [0.01, 1, 100])
def test_the_minimum_is_found_wherever_it_is(lowest, scale):
    for points, radii, _ in (
        minimize(parabola(lowest, scale), ONE),
        Instance(parabola(lowest, scale)).minima,
    ):
        assert abs(points[0, 0] - lowest) <= radii[0] < 1e-9 * max(abs(lowest), scale)


def test_a_batch_with_minima_near_and_far():
    loss = pseudo_huber(whole_space(1), [1, 1], [[1], [1]], [0.25, 40])
    found = minimize(loss, np.eye(2))
    assert (np.abs(found.points[:, 0] - [0.25, 40]) <= found.radii).all()


def test_a_minimum_near_a_point_keeps_to_that_ball_alone():
    assert minimize(parabola(5), ONE, center=2.0, reach=1.5).points[0, 0] == pytest.approx(3.5)


@pytest.mark.parametrize(
    "loss",
    [
        linear(whole_space(1), [1], [[1]]),
        logistic(whole_space(1), [1], [[1]]),
        quadratic(whole_space(1), [1], [[[-1]]]),
    ],
)
def test_a_risk_without_a_minimum_gets_no_certificate(loss):
    with pytest.raises(SolverFailure):
        minimize(loss, ONE)


def test_curvature_counts_outside_the_ball():
    flat_outside = curvature_profile(whole_space(1), [1], [2, 3], [1, 0], [[0]])
    assert flat_outside.least_curvature(ONE) <= 0
    assert flat_outside.least_curvature(ONE, 2.25, 0.25) == pytest.approx(0.5)
    assert Instance(flat_outside).largest_alpha == 0


def test_rounding_errors_count_outside_the_ball():
    flat_inside = curvature_profile(whole_space(1), [1], [2, 3], [0, 1], [[0]])
    with Trial(Settings()).active():
        risk = Problem(Instance(flat_inside)).risk([7.1])
    with high_precision():
        assert risk.low < flat_inside.derivative(0, precise(ONE[0]), precise(np.array([7.1]))) < risk.high
    assert flat_inside.noise[1] > 0


def test_there_is_no_boundary():
    instance = Instance(parabola(5))
    assert instance.meets(Assumption.NONDEGENERATE)
    assert instance.lam == pytest.approx(1)
    assert instance.domain.depth(np.array([5.0])) == instance.domain.l1_diameter == math.inf


def test_a_list_of_all_local_minima_is_refused():
    with pytest.raises(InvalidInput, match="bounded domains"):
        local_minima(parabola(5), ONE)
