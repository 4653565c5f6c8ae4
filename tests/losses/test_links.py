"""What each link declares is true, and one that is not declared is never taken for another."""

import math

import cvxpy as cp
import numpy as np
import pytest

from riskbounds.losses import InvalidInput, RidgeLoss, box, minimize
from riskbounds.losses.families.link_kernels import link
from riskbounds.losses.families.links import LINKS, declare
from riskbounds.losses.families.profiles import NO_TABLE, profile_table
from riskbounds.losses.solvers import cvxpy_check

GRID = np.linspace(-5, 5, 101) + 0.013
TABLE = profile_table(np.array([-2, -0.5, 1]), np.array([0.2, 1, 0.1]))


def values(name, order, grid=GRID):
    return np.array([float(link(LINKS[name].kind, order, u, TABLE)) for u in grid])


@pytest.mark.parametrize("name", LINKS)
def test_the_declared_facts_hold(name):
    facts = LINKS[name]
    for order in range(3):
        slopes = (values(name, order, GRID + 1e-6) - values(name, order, GRID - 1e-6)) / 2e-6
        np.testing.assert_allclose(slopes, values(name, order + 1), atol=1e-6)
    assert not facts.convex or values(name, 2).min() >= 0
    assert not facts.lowest_at_zero or values(name, 0).min() >= values(name, 0, [0.0])
    assert not facts.bounded_curvature or np.abs(values(name, 2, GRID * 1e9)).max() < 1e3
    if facts.period:
        np.testing.assert_allclose(values(name, 0, GRID + facts.period), values(name, 0), atol=1e-12)
    if facts.conic:
        assert np.ptp(facts.conic(cp, cp.Constant(GRID)).value - values(name, 0)) < 1e-9


def test_an_unknown_link_is_no_other():
    assert math.isnan(link(len(LINKS), 0, 1.0, NO_TABLE))
    with pytest.raises(InvalidInput, match="unknown link 'hinge'"):
        RidgeLoss(box([1]), [1], ("hinge",), [[1]], [0], [[1]])


def test_a_link_must_say_where_it_turns():
    with pytest.raises(InvalidInput, match="turning points or its period"):
        declare("cube", "({})^3")(lambda order, u, table: u)


def test_a_link_with_no_form_for_cvxpy_is_not_checked_as_another(monkeypatch):
    loss, rows = RidgeLoss(box([1]), [1], ("logistic",), [[1]], [0], [[1]]), np.ones((1, 1))
    monkeypatch.delitem(cvxpy_check._FORMS, LINKS["logistic"].kind)
    monkeypatch.setattr(cvxpy_check, "conic_minimum", lambda *_: pytest.fail("cvxpy was asked"))
    cvxpy_check.cross_check(loss, rows, minimize(loss, rows), 0)
