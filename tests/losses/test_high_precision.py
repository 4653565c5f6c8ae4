"""A kernel that runs in high precision takes no step in float64."""

import numpy as np
import pytest
from hypothesis import given, seed, settings

from riskbounds.numerics.precision import high_precision, precise
from riskbounds.strategies import convex_problems, nondegenerate_problems


@pytest.mark.parametrize("problems", [convex_problems(max_d=3), nondegenerate_problems(max_d=2)])
@pytest.mark.parametrize("order", [0, 1, 2])
def test_an_atom_alone_agrees_with_its_mixture(problems, order):
    @seed(0)
    @settings(max_examples=40, deadline=None, database=None)
    @given(problems)
    def agrees(problem):
        loss = problem.loss
        with high_precision():
            point = precise(loss.domain.project(np.full((1, loss.d), loss.domain.radius / 7)))
            alone = loss.at_atoms(order, np.array([0]), point)
            mixture = loss.derivative(order, precise(np.eye(loss.atoms)[:1]), point)
            assert np.abs(alone - mixture).max() <= 1e-40 * loss.noise[order]

    agrees()
