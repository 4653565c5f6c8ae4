"""The true minimum lies within the certified radius, and the risk is within the certified excess."""

import cvxpy as cp
import gmpy2
import numpy as np
import pytest

from riskbounds import losses, strategies
from riskbounds.losses import SolverDisagreement, SolverFailure, minimize
from riskbounds.losses.projections import project_near
from riskbounds.losses.solvers import cvxpy_check, minima, tangent_minima
from riskbounds.losses.solvers.conic_programs import ConicProgram
from riskbounds.numerics.precision import high_precision, precise

ONE = np.ones((1, 1))
DOMAINS = [losses.l2_ball(3), losses.l1_ball(3), losses.box([1, 0.5, 0.25])]
each_domain = pytest.mark.parametrize("domain", DOMAINS, ids=lambda domain: domain.shape)


def assert_certifies(loss, mixture, found, exact, widest, row=0):
    point, radius, excess = (part[row] for part in found)
    with high_precision():
        assert np.linalg.norm((exact - precise(point)).astype(float)) <= radius <= widest
        values = loss.derivative(0, precise(mixture), np.array([precise(point), exact]))
        assert values[0] - values[1] <= excess + loss.noise[0]


def bowl(domain, target):
    return losses.quadratic(domain, [1], [np.eye(domain.d)], [-target])


@each_domain
@pytest.mark.parametrize("distance", [0.1, 1, 30, 1e6])
def test_a_round_bowl_is_least_at_the_projection_of_its_center(domain, distance, rng):
    for target in rng.normal(size=(10, 3)) * distance:
        loss = bowl(domain, target)
        with high_precision():
            exact = domain.project(precise(target))
        assert_certifies(loss, ONE[0], minimize(loss, ONE), exact, 1e-7)


@each_domain
@pytest.mark.parametrize("spread", [1e-9, 0.1, 3])
def test_a_large_batch_that_starts_from_the_minimum_of_its_mean(domain, spread, rng):
    targets = rng.normal(size=3) + spread * rng.normal(size=(4, 3))
    loss = losses.quadratic(domain, np.ones(4), [np.eye(3)] * 4, -targets)
    rows = rng.multinomial(16, [1 / 4] * 4, minima._MANY) / 16
    found = minimize(loss, rows)
    for row, mixture in enumerate(rows):
        with high_precision():
            exact = domain.project(precise(mixture) @ precise(targets))
        assert_certifies(loss, mixture, found, exact, 1e-7, row)


@each_domain
def test_a_minimum_that_only_just_touches_the_boundary(domain, scatter, onto_boundary):
    for target in onto_boundary(domain)(scatter(domain, 6)):
        for nudged in (target, target * (1 + 1e-12), target * (1 - 1e-12), target * (1 + 1e-7)):
            loss = bowl(domain, nudged)
            with high_precision():
                exact = domain.project(precise(nudged))
            assert_certifies(loss, ONE[0], minimize(loss, ONE), exact, 1e-9)


@each_domain
def test_a_linear_loss_is_least_at_an_extreme_point(domain):
    loss = losses.linear(domain, [1], [[2, -3, 6]])
    with high_precision():
        exact = {
            "l2 ball": precise(np.array([-2.0, 3, -6])) / 7,
            "l1 ball": precise(np.array([0.0, 0, -1])),
            "box": precise(np.array([-1, 0.5, -0.25])),
        }[domain.shape]
    assert_certifies(loss, ONE[0], minimize(loss, ONE), exact, 1e-8)


@pytest.mark.parametrize(
    ("loss", "ends"),
    [
        (losses.linear(losses.box([1, 1]), [1], [[1, 0]]), [[-1, 1], [-1, -1]]),
        (losses.linear(losses.l1_ball(2), [1], [[1, 1]]), [[-1, 0], [0, -1]]),
        (losses.linear(losses.l2_ball(2), [1], [[0, 0]]), [[1, 0], [-1, 0]]),
        (losses.quadratic(losses.l2_ball(2), [1], [np.diag([1, 0])]), [[0, 1], [0, -1]]),
        (
            losses.curvature_profile(losses.box([1]), [1], [-0.5, 0, 0.5, 1], [1, 0, 0, 1], [[0]]),
            [[0], [0.5]],
        ),
    ],
    ids=["face of a box", "edge of an l1 ball", "constant", "valley", "flat bottom"],
)
def test_the_radius_covers_every_minimum_when_there_are_many(loss, ends):
    found = minimize(loss, ONE)
    for end in np.array(ends, dtype=float):
        assert_certifies(loss, ONE[0], found, precise(end), loss.domain.diameter)
    assert found.excess[0] < 1e-10


@pytest.mark.parametrize(("flatness", "widest"), [(1e-3, 1e-9), (1e-6, 1e-6), (1e-9, 2), (1e-15, 2)])
def test_an_ill_conditioned_minimum(flatness, widest):
    # The offsets are exact, so both squares vanish at (1/4, -1/8).
    loss = losses.RidgeLoss(
        losses.l2_ball(2), [1], ("square",) * 2, [[1, 1], [1, -1]], [-1 / 8, -3 / 8], [[1, flatness]]
    )
    assert_certifies(loss, ONE[0], minimize(loss, ONE), precise(np.array([1 / 4, -1 / 8])), widest)


@pytest.mark.parametrize("flatness", [1e-6, 1e-7, 1e-8, 1e-9])
def test_a_flat_valley_that_runs_along_a_sphere(flatness):
    def valley(scale):
        hessian, slope = np.diag([1, scale, 0]), [0, -scale, -scale / 8]
        return losses.quadratic(losses.l2_ball(3), [1], [hessian], [slope])

    found, same = minimize(valley(flatness), ONE), cvxpy_check.conic_minimum(valley(1), ONE[0])
    assert found.excess[0] < 1e-12
    assert found.points[0] == pytest.approx(same, abs=1e-3)


def test_logistic_minima_are_resolved_one_sample_apart_at_large_n():
    loss, n = losses.logistic(losses.box([2]), [1, 1], [[1], [-1]]), 10**12
    rows = np.array([[k, n - k] for k in (7 * 10**11, 7 * 10**11 + 1)]) / n
    found = minimize(loss, rows)
    for row, mixture in enumerate(rows):
        with high_precision():
            exact = np.array([gmpy2.log(gmpy2.mpfr(mixture[0]) / mixture[1])])
        assert_certifies(loss, mixture, found, exact, 1e-12, row)


def test_separable_data_has_its_minimum_on_the_boundary():
    loss = losses.logistic(losses.l2_ball(2), [1], [[3, 4]])
    with high_precision():
        exact = precise(np.array([3.0, 4.0])) / 5
    assert_certifies(loss, ONE[0], minimize(loss, ONE), exact, 1e-6)


@each_domain
def test_the_domain_cut_to_a_ball(domain, rng, scatter):
    for center in scatter(domain, 20):
        target, reach = center + rng.normal(size=3), 10 ** rng.uniform(-3, 0)
        loss = bowl(domain, target)
        with high_precision():
            exact = precise(target)
            project_near(
                domain.code, domain.extent, precise(center), gmpy2.mpfr(reach), exact, precise(target)
            )
        assert_certifies(loss, ONE[0], minimize(loss, ONE, center, reach), exact, 1e-7)


def test_interior_minima_of_generated_losses_against_high_precision_newton(instances, rng):
    checked = 0
    for problem in instances(strategies.convex_problems(max_d=4, nondegenerate=True), 120):
        loss = problem.loss
        rows = rng.multinomial(10**9, loss.probabilities, 1) / 10**9
        found = minimize(loss, rows)
        if problem.domain.depth(found.points[0]) <= found.radii[0]:
            continue
        inverse = np.linalg.inv(loss.derivative(2, rows[0], found.points[0]))
        with high_precision():
            exact = precise(found.points[0])
            for _ in range(4):
                exact = exact - inverse @ loss.derivative(1, precise(rows[0]), exact)
        # At a corner of a maximum, only the values certify a minimum.
        widest = 1e-3 if isinstance(loss, losses.MaxTangents) else 1e-5
        assert_certifies(loss, rows[0], found, exact, widest * problem.domain.diameter)
        checked += 1
    assert checked >= 80


def test_cvxpy_agrees_on_generated_losses_at_small_n(instances, frequencies):
    for problem in instances(strategies.convex_problems(nondegenerate=False, max_d=5), 120):
        rows = frequencies(problem.loss, 2, 4)
        solver = tangent_minima if isinstance(problem.loss, losses.MaxTangents) else cvxpy_check
        solver.cross_check(problem.loss, rows, minimize(problem.loss, rows), 0)


@pytest.mark.parametrize("knots", [[-0.5, 0.25, 0.5], [0.25, 0.5, 0.75], [-0.75, -0.5, -0.25]])
def test_cvxpy_solves_a_profile_that_has_no_knot_at_zero(knots):
    loss = losses.curvature_profile(losses.box([2, 2]), [1], knots, [0.5, 1, 0.25], [[0.3, -0.35]])
    assert cvxpy_check.conic_minimum(loss, ONE[0]) == pytest.approx(minimize(loss, ONE).points[0], abs=1e-3)


def test_search_finds_nothing_below_the_excess_of_a_nonconvex_risk(instances, frequencies, climb):
    sharp = 0
    for problem in instances(strategies.nondegenerate_problems(max_d=3), 80):
        loss, domain, center = problem.loss, problem.domain, problem.minima.points[0]
        rows = frequencies(loss, 3, 1)
        for reach in (domain.radius / 16, domain.radius / 2):

            def into_ball(points, domain=domain, center=center, reach=reach):
                offsets = domain.project(points) - center
                return center + offsets * reach / np.maximum(np.linalg.norm(offsets, axis=1), reach)[:, None]

            (point,), (radius,), (excess,) = minimize(loss, rows, center, reach)
            least = -climb(lambda w, loss=loss, rows=rows: -loss.derivative(0, rows, w), domain, into_ball)
            assert loss.derivative(0, rows[0], point) - least <= excess + 2 * loss.noise[0]
            assert np.linalg.norm(point - center) <= reach + radius
            sharp += radius < 1e-6 * reach
    assert sharp >= 100


def test_a_start_on_a_saddle_does_not_stay_there():
    loss = losses.quadratic(losses.l2_ball(2), [1], [np.diag([1, -1])])
    found = minimize(loss, ONE, reach=0.5)
    assert np.abs(found.points[0]) == pytest.approx([0, 0.5])
    for end in (0.5, -0.5):
        assert_certifies(loss, ONE[0], found, precise(np.array([0, end])), 1.0)


def test_a_shallow_basin_is_not_certified_as_the_minimum():
    loss = losses.quadratic(losses.box([1]), [1], [[[-1]]], [[0.25]])
    for found in (minimize(loss, ONE), minima.refine(loss, ONE, 0.9)):
        assert_certifies(loss, ONE[0], found, precise(np.array([-1.0])), 2)


@pytest.mark.parametrize("mistake", [0.1, 1e-9], ids=["seen by cvxpy", "seen after refining"])
def test_cross_check_catches_a_planted_wrong_minimum(mistake):
    loss = bowl(losses.l2_ball(2), np.array([0.3, 0.2]))
    found = minimize(loss, ONE)
    cvxpy_check.cross_check(loss, ONE, found, 0)
    with pytest.raises(SolverDisagreement):
        cvxpy_check.cross_check(loss, ONE, found._replace(points=found.points + mistake), 0)


def test_a_conic_solver_that_stops_early_is_a_solver_failure(impatient_clarabel):
    # Clarabel gives a point even then.
    with pytest.raises(SolverFailure, match="MaxIterations"):
        cvxpy_check.conic_minimum(bowl(losses.l2_ball(2), np.ones(2)), ONE[0])


def test_a_compiled_program_agrees_with_cvxpy_for_each_value_of_its_parameters(rng):
    x, A, b = cp.Variable(3), cp.Parameter((4, 3), name="A"), cp.Parameter(4, name="b")
    weights = cp.Parameter(3, nonneg=True, name="weights")
    problem = cp.Problem(
        cp.Minimize(cp.sum(cp.logistic(A @ x + b)) + weights @ cp.square(x)), [cp.norm(x) <= 1]
    )
    program = ConicProgram(problem, x)
    for _ in range(3):
        A.value, b.value, weights.value = rng.normal(size=(4, 3)), rng.normal(size=4), rng.random(3)
        problem.solve(solver=cp.CLARABEL, warm_start=False)
        packed = program.packed({one.name(): one.value for one in (A, b, weights)})
        assert program.solve(packed) == pytest.approx(x.value, abs=1e-6)


@pytest.mark.parametrize("residual", [1e-3, np.nan])
def test_newton_that_does_not_converge_is_a_solver_failure(residual, monkeypatch):
    monkeypatch.setattr(minima, "minimize_rows", lambda *_: np.array([[0, 0, residual]]))
    with pytest.raises(SolverFailure, match="residual"):
        minimize(bowl(losses.l2_ball(2), np.ones(2)), ONE)
