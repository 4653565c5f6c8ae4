"""Projections, against cvxpy and against the inequality that characterizes them."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskbounds.losses import box, l1_ball, l2_ball
from riskbounds.losses.projections import project_near
from riskbounds.numerics.precision import high_precision, precise

DOMAINS = {"l2": l2_ball(3, 2.0), "l1": l1_ball(3, 2.0), "box": box([2.0, 1.0, 0.25])}


def nearest_by_cvxpy(name, point, center, reach):
    x = cp.Variable(3)
    inside = cp.norm(x / DOMAINS[name].extent, {"l2": 2, "l1": 1, "box": "inf"}[name]) <= 1
    cp.Problem(cp.Minimize(cp.sum_squares(x - point)), [inside, cp.norm(x - center) <= reach]).solve(
        cp.CLARABEL
    )
    return x.value


@pytest.mark.parametrize("name", DOMAINS)
def test_projection_agrees_with_cvxpy(name, rng):
    for point in rng.normal(size=(8, 3)) * 2:
        expected = nearest_by_cvxpy(name, point, np.zeros(3), 10)
        assert DOMAINS[name].project(point) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("make", [l2_ball, l1_ball, lambda d, radius: box(radius / np.arange(1, d + 1))])
@settings(derandomize=True, deadline=None, database=None)
@given(entries=st.lists(st.floats(-1e18, 1e18), min_size=1, max_size=8), radius=st.floats(1e-3, 1e3))
def test_no_point_of_the_domain_lies_beyond_the_projection(make, entries, radius):
    domain, point = make(len(entries), radius), np.array(entries)
    nearest = domain.project(point)
    normal = point - nearest
    assert domain.gauge(nearest) <= 1 + 1e-14
    assert domain.support(normal) - normal @ nearest <= 1e-13 * radius * (radius + np.abs(point).max())


@pytest.mark.parametrize("domain", [l2_ball(2), l1_ball(2), box([1, 1])], ids=lambda domain: domain.shape)
@pytest.mark.parametrize("far", [1e17, 1e200])
def test_a_distant_point_keeps_its_direction(domain, far):
    assert domain.project(np.array([far, 0])) == pytest.approx([1, 0], abs=1e-15)


def test_the_l1_projection_resolves_small_gaps_between_huge_entries():
    assert l1_ball(2, 64).project(np.array([1e17, -1e17 - 16])).tolist() == [24, -40]


@pytest.mark.parametrize("domain", DOMAINS.values(), ids=DOMAINS)
def test_interior_points_stay_and_the_input_is_not_changed(domain):
    points = np.array([[0.1, -0.2, 0.05], [9, 9, 9]])
    assert domain.project(points)[0].tolist() == [0.1, -0.2, 0.05]
    assert points[1].tolist() == [9, 9, 9]


@pytest.mark.parametrize("domain", DOMAINS.values(), ids=DOMAINS)
def test_nan_is_not_projected_to_a_number(domain):
    assert np.isnan(domain.project(np.where(np.eye(3), np.nan, 5.0))).any(axis=1).all()


@pytest.mark.parametrize("domain", DOMAINS.values(), ids=DOMAINS)
def test_the_same_code_projects_in_high_precision(domain):
    point = np.array([3.1, -2.3, 0.1])
    with high_precision():
        nearest = domain.project(precise(point))
        normal = precise(point) - nearest
        if domain.shape == "l2 ball":
            assert abs(nearest @ nearest - 4) < 1e-70
        else:
            assert abs(domain.support(normal) - normal @ nearest) < 1e-70
    assert nearest.astype(float) == pytest.approx(domain.project(point), abs=1e-15)


@pytest.mark.parametrize("name", DOMAINS)
def test_projection_onto_the_domain_cut_to_a_ball(name, rng, scatter):
    domain, both_active = DOMAINS[name], 0
    for center in scatter(domain, 24):
        point, reach = center + rng.normal(size=3) * 2, rng.uniform(0.1, 1.5)
        with high_precision():
            nearest = precise(point)
            project_near(domain.code, domain.extent, center, reach, nearest, precise(point))
        nearest = nearest.astype(float)
        assert nearest == pytest.approx(nearest_by_cvxpy(name, point, center, reach), abs=1e-3)
        gauge, share = domain.gauge(nearest), np.linalg.norm(nearest - center) / reach
        assert max(gauge, share) <= 1 + 1e-14
        both_active += min(gauge, share) > 1 - 1e-12
    assert both_active
