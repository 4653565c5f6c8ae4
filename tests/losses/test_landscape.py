"""`local_minima` lists every interior local minimum, or says that it could not."""

import math

import numpy as np
import pytest
from scipy import ndimage, optimize

from riskbounds import losses, strategies
from riskbounds.losses import local_minima

ONE = np.ones((1, 1))


def assert_lists(landscape, row, expected, tolerance):
    count = landscape.counts[row]
    assert landscape.complete[row]
    assert count == len(expected)
    assert np.isnan(landscape.points[row, count:]).all()
    for point in expected:
        apart = np.linalg.norm(landscape.points[row, :count] - point, axis=1)
        assert (apart <= landscape.radii[row, :count] + tolerance).sum() == 1


@pytest.mark.parametrize("wells", [(3,), (2, 3), (2, 1, 2)], ids=str)
@pytest.mark.parametrize("n", [5, 10**4, 10**12])
def test_empirical_cosines_have_their_closed_form_minima(wells, n, rng, frequencies):
    gains, slopes = rng.uniform(-0.3, 0.3, (2, 3, len(wells)))
    gains, slopes = gains - gains.mean(axis=0), slopes - slopes.mean(axis=0)
    loss = losses.TiltedCosines(
        masses=[1, 1, 1],
        wells=wells,
        gain_noise=gains,
        slope_noise=slopes,
        coupling_noise=[0, 0, 0],
        tilt=0.2,
    ).loss
    lattice = 2 * math.pi * (np.array(list(np.ndindex(wells))) - (np.array(wells) - 1) / 2)
    rows = frequencies(loss, n, 6)[[0, 1, 2, 3, 4, 5, 2]]
    landscape = local_minima(loss, rows, 10**6)
    for row, mixture in enumerate(rows):
        a, b = 1 + mixture @ gains, mixture @ slopes
        shift = np.arctan2(b, a) - np.arcsin(0.2 / np.hypot(a, b)) * np.eye(len(wells))[0]
        assert_lists(landscape, row, lattice + shift, 1e-14)
    assert np.nanmax(landscape.radii) < 1e-10


@pytest.mark.parametrize("family", ["quadratic", "cosines", "spline", "rank one"])
def test_the_population_landscape_is_the_known_one(family, instances):
    complete = 0
    for problem in instances(strategies.strict_saddle_problems(families=[family], max_d=3), 20):
        landscape = local_minima(problem.loss, problem.loss.probabilities[None])
        if landscape.complete[0]:
            assert_lists(landscape, 0, problem.minima.points, problem.minima.radii.max())
            complete += 1
    assert complete >= 17


def grid_minima(loss, mixture, side):
    """Grid points lower than their neighbours, polished, and kept if they end as interior minima."""
    extent = loss.domain.extent
    grid = np.stack(np.meshgrid(*(np.linspace(-half, half, side) for half in extent), indexing="ij"), axis=-1)
    values, found = loss.derivative(0, mixture, grid), []
    for start in grid[values == ndimage.minimum_filter(values, 3, mode="nearest")]:
        solved = optimize.root(
            lambda w: loss.derivative(1, mixture, w), start, jac=lambda w: loss.derivative(2, mixture, w)
        )
        w = solved.x
        is_minimum = (
            np.abs(solved.fun).max() < 1e-8 and np.linalg.eigvalsh(loss.derivative(2, mixture, w))[0] > 0
        )
        if is_minimum and loss.domain.depth(w) > 0 and all(np.abs(w - other).max() > 1e-5 for other in found):
            found.append(w)
    return found


@pytest.mark.parametrize(("wells", "side"), [((4,), 2000), ((2, 2), 150), ((2, 1, 1), 40)], ids=str)
@pytest.mark.parametrize("kind", [losses.TiltedCosines, losses.PeriodicSpline])
def test_coupled_risks_agree_with_a_dense_grid(kind, wells, side, rng):
    gains, slopes = rng.normal(size=(2, 3, len(wells)))
    loss = kind(
        masses=[1, 1, 1],
        wells=wells,
        gain_noise=gains,
        slope_noise=slopes / 8,
        coupling_noise=[0.9, -0.7, 0.1],
    ).loss
    landscape = local_minima(loss, np.eye(3), 10**6)
    for row, atom in enumerate(np.eye(3)):
        assert_lists(landscape, row, grid_minima(loss, atom, side), 1e-6)
    assert landscape.counts.any()


def test_small_samples_have_spurious_minima():
    # The second atom's gain is -1, which turns the maxima between the three wells into minima.
    family = losses.PeriodicSpline(
        masses=[1, 1], wells=(3,), gain_noise=[[2], [-2]], slope_noise=[[0], [0]], coupling_noise=[0, 0]
    )
    landscape = local_minima(family.loss, np.array([[0.5, 0.5], [0, 1]]))
    assert_lists(landscape, 0, [[-4], [0], [4]], 0)
    assert_lists(landscape, 1, [[-2], [2]], 0)


def test_similar_risks_that_share_a_survey_keep_their_own_minima():
    # w^4/4 - w^2/2 + b w loses its second minimum at b = 2 / sqrt(27) = 0.3849.
    loss = losses.RidgeLoss(
        losses.box([2]), [1, 1], ("quartic", "square", "linear"), [[1]] * 3, [0] * 3, [[1, -1, 0], [1, -1, 1]]
    )
    tilts = np.array([0.39, 0.384, 0.386, 0.38])
    landscape = local_minima(loss, np.column_stack([1 - tilts, tilts]))
    for row, tilt in enumerate(tilts):
        roots = np.roots([1, 0, -1, tilt])
        assert_lists(landscape, row, [[w] for w in roots[roots.imag == 0].real if 3 * w * w > 1], 1e-12)


@pytest.mark.parametrize("domain", [losses.l2_ball(2), losses.l1_ball(2)], ids=str)
def test_a_minimum_in_the_bounding_box_but_outside_the_ball_is_not_listed(domain):
    assert_lists(local_minima(losses.quadratic(domain, [1], [np.eye(2)], [[0.8, 0.8]]), ONE), 0, [], 0)


@pytest.mark.parametrize(
    "loss",
    [
        losses.RidgeLoss(losses.box([1]), [1], ("quartic",), [[1]], [-0.3], [[1]]),
        losses.quadratic(losses.l2_ball(2), [1], [np.diag([1, 0])]),
        losses.linear(losses.box([1]), [1], [[0]]),
        losses.quadratic(losses.box([1]), [1], [[[1]]], [[-1]]),
    ],
    ids=["quartic", "valley", "constant", "stationary on the boundary"],
)
def test_a_degenerate_risk_is_not_complete(loss):
    assert not local_minima(loss, ONE).complete[0]


def test_running_out_of_cells_is_not_complete():
    zeros = np.zeros((1, 2))
    family = losses.TiltedCosines(
        masses=[1], wells=(3, 3), gain_noise=zeros, slope_noise=zeros, coupling_noise=[0]
    )
    assert local_minima(family.loss, ONE).complete[0]
    assert not local_minima(family.loss, ONE, max_cells=20).complete[0]
