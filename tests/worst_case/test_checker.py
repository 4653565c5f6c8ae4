"""The checker against eigenvalues, and the interior-point method against cvxpy."""

import math

import cvxpy as cp
import numpy as np
import pytest
from flint import arb, fmpq

from riskbounds.worst_case.checker import Step, proves
from riskbounds.worst_case.forms import Form
from riskbounds.worst_case.interior_point import minimize
from riskbounds.worst_case.layouts import layout_of


def quadratic(matrix):
    size = range(len(matrix))
    return Form(
        {(i, j): fmpq(int(matrix[i][j]) * (1 + (i < j))) for i in size for j in size[i:] if matrix[i][j]}
    )


@pytest.mark.parametrize("seed", range(40))
def test_a_sum_of_squares_is_accepted_even_if_singular_and_nothing_less_is(seed):
    rng = np.random.default_rng(seed)
    factor = rng.integers(-3, 4, (5, rng.integers(1, 6)))
    matrix = factor @ factor.T
    assert proves(quadratic(matrix), [])
    nudge = rng.integers(-1, 2, (5, 5))
    nudged = 1000 * matrix + nudge + nudge.T
    assert proves(quadratic(nudged), []) == (np.linalg.eigvalsh(nudged)[0] > -1e-10)


def test_weights_must_have_the_right_sign_and_cancel_every_value():
    value = Form({(0,): fmpq(1)})
    assert proves(value, [Step(fmpq(1), value)])
    assert not proves(value, [Step(1 - fmpq(1, 10**30), value)])
    assert not proves(value * -1, [Step(fmpq(-1), value)])
    assert proves(value * -1, [Step(fmpq(-1), value, is_equality=True)])


def test_a_ball_counts_at_its_worst():
    def cross(coefficient):
        return Form({(1, 1): fmpq(1), (2, 2): fmpq(1), (1, 2): coefficient})

    assert proves(cross(fmpq(2)), [])
    assert not proves(cross(arb(2, 1e-30)), [])
    assert proves(cross(arb(1.999, 1e-6)), [])


def test_an_irrational_coefficient_is_cancelled_at_its_true_cost():
    near, fact = fmpq(14142135623, 10**10), Form({(0,): fmpq(1), (1, 1): fmpq(1)})

    def goal(square):
        return Form({(0,): arb(2).sqrt(), (1, 1): square})

    assert not proves(goal(near), [Step(near, fact)])
    assert proves(goal(near + fmpq(1, 10**9)), [Step(near, fact)])


@pytest.mark.parametrize("seed", range(10))
def test_the_solver_agrees_with_cvxpy(seed):
    rng, layout = np.random.default_rng(seed), layout_of(5, 0)
    columns, cost = rng.normal(size=(4, 8 + layout.products)), rng.normal(size=4)
    target = np.append(rng.uniform(0.5, 2, 8), layout.identity())
    x = cp.Variable(4)
    matrix = np.eye(5) - sum(x[i] * one for i, one in enumerate(layout.matrices(columns[:, 8:])))
    reference = cp.Problem(cp.Minimize(cost @ x), [x @ columns[:, :8] <= target[:8], matrix >> 0]).solve(
        cp.CLARABEL
    )
    assert minimize(cost, columns, target, 8, 5).value == pytest.approx(reference, rel=1e-6)


def test_the_solver_tells_an_empty_program_from_one_with_no_least_value():
    assert minimize(np.ones(1), np.array([[1.0, -1]]), -np.ones(2), 1, 1).value == math.inf
    assert minimize(np.ones(1), np.array([[1.0, 1]]), np.ones(2), 1, 1).value == -math.inf
