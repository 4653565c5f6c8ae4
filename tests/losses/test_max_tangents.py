"""Losses with data that are given by tables: their constants by sampling, and their minima against cvxpy."""

import numpy as np
import pytest

from riskbounds.losses import InvalidInput, MaxTangents, SolverDisagreement, box, l1_ball, l2_ball, minimize
from riskbounds.losses.solvers.global_minima import global_minima
from riskbounds.losses.solvers.tangent_minima import conic_minimum, cross_check
from riskbounds.numerics.precision import high_precision, precise

SEEDS = range(18)


def drawn(seed):
    rng = np.random.default_rng(seed)
    d, atoms = int(rng.choice([1, 2, 5])), int(rng.integers(1, 4))
    domain = (l2_ball(d, 2), l1_ball(d), box(rng.uniform(0.3, 1, d)))[seed % 3]
    rows = atoms * int(rng.integers(1, 6))
    table = rng.normal(size=(rows, d)) / 4, rng.normal(size=(rows, d)), rng.normal(size=rows) / 4
    curvatures = rng.choice([0, 2.0**-16, 0.3]), rng.choice([1, 30, 2.0**16])
    return MaxTangents(domain, np.ones(atoms), np.arange(rows) % atoms, *table, *curvatures), rng


def test_the_documented_example_is_hubers_function_and_a_line():
    loss = MaxTangents(box([2]), [1, 1], [0, 0, 1], [[-1], [1], [0]], [[-1], [1], [1]], [0.5, 0.5, 0], 0, 1)
    w = np.linspace(-2, 2, 17)
    huber = np.where(abs(w) < 1, w * w / 2, abs(w) - 0.5)
    assert loss.at_atoms(0, np.array([[0], [1]]), w[:, None]) == pytest.approx(np.array([huber, w]))
    assert loss.derivative(1, np.array([0.25, 0.75]), w[:, None])[:, 0] == pytest.approx(
        w.clip(-1, 1) / 4 + 0.75
    )
    assert "has this table" in loss.describe()


@pytest.mark.parametrize("seed", SEEDS)
def test_constants_hold_between_sampled_points(seed):
    loss, rng = drawn(seed)
    M, L0, L1, L2, mu = loss.constants
    x = loss.domain.project(rng.normal(size=(400, 1, loss.d)))
    y = loss.domain.project(x + rng.normal(size=x.shape) * 10 ** rng.uniform(-4, 0, (400, 1, 1)))
    atoms = np.arange(loss.atoms)
    fx, fy, gx = loss.at_atoms(0, atoms, x), loss.at_atoms(0, atoms, y), loss.at_atoms(1, atoms, x)
    above_tangent, squares = fy - fx - np.vecdot(gx, y - x), np.vecdot(y - x, y - x) / 2
    assert np.abs(fx).max() <= M and np.linalg.norm(gx, axis=-1).max() <= L0 * (1 + 1e-12) and L2 < np.inf
    assert (mu * squares - 1e-9 <= above_tangent).all() and (above_tangent <= L1 * squares + 1e-9).all()


@pytest.mark.parametrize("seed", SEEDS[:6])
def test_float64_is_within_its_noise(seed):
    loss, rng = drawn(seed)
    points = loss.domain.project(rng.normal(size=(10, loss.d)))
    for order in (0, 1):
        with high_precision():
            exact = loss.derivative(order, precise(loss.probabilities), precise(points)).astype(float)
        assert np.abs(loss.derivative(order, loss.probabilities, points) - exact).max() <= loss.noise[order]


@pytest.mark.parametrize("seed", SEEDS)
def test_minima_agree_with_cvxpy(seed):
    loss, rng = drawn(seed)
    frequencies = rng.dirichlet(np.ones(loss.atoms), 2)
    found = minimize(loss, frequencies)
    assert found.excess.max() < 1e-9 and (not loss.mu or found.radii.max() < 1e-3)
    for row, risk in enumerate(frequencies):
        theirs, ours = (loss.derivative(0, risk, w) for w in (conic_minimum(loss, risk), found.points[row]))
        assert -found.excess[row] <= theirs - ours <= 1e-6


@pytest.mark.parametrize("slope", [0.25, 3])
def test_a_radius_covers_a_minimum_in_closed_form(slope):
    loss = MaxTangents(l2_ball(2), [1], [0], [[0, 0]], [[0.6 * slope, 0.8 * slope]], [0], mu=0.125, L1=1)
    (point,), (radius,), _ = global_minima(loss, np.ones((1, 1)), l2=0.375)
    assert np.linalg.norm(point + min(2 * slope, 1) * np.array([0.6, 0.8])) <= radius < 1e-11


def test_the_cross_check_catches_a_wrong_minimum():
    loss = MaxTangents(box([1]), [1], [0, 0], [[-1], [1]], [[-1], [1]], [0.5, 0.5], mu=0.5, L1=2)
    cross_check(loss, ones := np.ones((1, 1)), found := minimize(loss, ones), 0)
    with pytest.raises(SolverDisagreement):
        cross_check(loss, ones, found._replace(points=found.points + 0.01), 0)


@pytest.mark.parametrize(("owners", "mu", "cause"), [([0, 0], 0, "owners"), ([0, 1], 1, "mu < L1")])
def test_bad_input_is_named(owners, mu, cause):
    with pytest.raises(InvalidInput, match=cause):
        MaxTangents(box([1]), [1, 1], owners, [[0], [0]], [[1], [1]], [0, 0], mu, 1)
