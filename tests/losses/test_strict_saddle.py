"""Assumption 4, checked by search on the population risk and not through the families' formulas."""

import numpy as np
import pytest

from riskbounds import strategies

STRATEGIES = {
    family: strategies.strict_saddle_problems(families=[family], max_d=4)
    for family in ("quadratic", "profile", "cosines", "spline", "rank one")
} | {"l1 ball": strategies.l1_ball_problems(max_d=4)}


@pytest.fixture(params=STRATEGIES)
def problems(request, instances):
    """Each with the largest lambda that it allows, for alphas up to the very limit."""
    drawn = instances(STRATEGIES[request.param], 18)
    shares = [0.3, 0.75, 0.9999] * 6
    return [
        type(problem)(problem.family, {"alpha": share * problem.largest_alpha})
        for problem, share in zip(drawn, shares, strict=True)
    ]


def population(problem, order, points):
    return problem.loss.derivative(order, problem.loss.probabilities, points)


def steepness(problem, points):
    return np.linalg.norm(population(problem, 1, points), axis=-1)


def stationary_points(problem, starts):
    """Newton's method with short steps, which is drawn to saddles as well as minima."""
    points, longest = starts, problem.domain.extent.min() / 8
    for _ in range(60):
        inverses = np.linalg.pinv(population(problem, 2, points), hermitian=True)
        steps = (inverses @ population(problem, 1, points)[..., None])[..., 0]
        shares = longest / np.maximum(np.linalg.norm(steps, axis=1, keepdims=True), longest)
        points = problem.domain.project(points - shares * steps)
    return points[steepness(problem, points) <= 1e-6 * problem.declared["alpha"]]


def test_the_gradient_exceeds_alpha_on_the_boundary(problems, climb, onto_boundary):
    for problem in problems:
        least = -climb(lambda w, p=problem: -steepness(p, w), problem.domain, onto_boundary(problem.domain))
        assert least > problem.declared["alpha"]


def test_the_curvature_is_at_least_lambda_wherever_the_gradient_is_small(problems, scatter, rng):
    for problem in problems:
        alpha, domain = problem.declared["alpha"], problem.domain
        flat = np.vstack([problem.minima.points, stationary_points(problem, scatter(domain, 24))])
        # The worst points are where the gradient just reaches alpha: bisect for those along many rays.
        inner = np.repeat(flat, 8, axis=0)
        headings = rng.normal(size=inner.shape) * (rng.random(inner.shape) < 0.6)
        outer = domain.project(inner + headings * domain.extent)
        for _ in range(30):
            middle = (inner + outer) / 2
            small = (steepness(problem, middle) <= alpha)[:, None]
            inner, outer = np.where(small, middle, inner), np.where(small, outer, middle)
        anywhere = scatter(domain, 1000)
        points = np.vstack([flat, inner, anywhere[steepness(problem, anywhere) <= alpha]])
        assert np.abs(np.linalg.eigvalsh(population(problem, 2, points))[:, 0]).min() >= problem.lam > 0


def test_the_listed_minima_are_distinct_interior_minima_lowest_first(problems):
    for problem in problems:
        points, radii, _ = problem.minima
        assert len(np.unique(np.round(points / problem.domain.radius, 4), axis=0)) == problem.K
        assert (problem.domain.depth(points) > radii).all()
        assert steepness(problem, points).max() <= 8 * problem.loss.noise[1]
        assert np.linalg.eigvalsh(population(problem, 2, points)).min() >= problem.lam
        assert (np.diff(population(problem, 0, points)) >= -2 * problem.loss.noise[0]).all()


def test_search_finds_no_minimum_that_is_not_listed(problems, scatter):
    reached = 0
    for problem in problems:
        found = stationary_points(problem, scatter(problem.domain, 64))
        for point in found:
            if np.linalg.eigvalsh(population(problem, 2, point))[0] > 0:
                assert (
                    np.linalg.norm(problem.minima.points - point, axis=1).min()
                    <= 1e-5 * problem.domain.radius
                )
                reached += 1
    assert reached >= len(problems)


def test_the_gradient_points_outwards_so_the_boundary_holds_no_minimum(problems, scatter, onto_boundary):
    for problem in problems:
        domain = problem.domain
        points = onto_boundary(domain)(scatter(domain, 300))
        downhill = -population(problem, 1, points)
        # At a constrained minimum, the point itself is the farthest of the domain in the downhill direction.
        assert (domain.support(downhill) > np.vecdot(downhill, points)).all()
