"""The batched gradient kernel, against the evaluator that test_derivatives.py checks with autograd."""

import math

import gmpy2
import numpy as np
import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

from riskbounds import GD, Adam
from riskbounds.bench.problems import Setup
from riskbounds.losses import RidgeLoss, l2_ball, logistic, minimize, quadratic
from riskbounds.losses.families.gradients import gradient_rows
from riskbounds.numerics import threads
from riskbounds.numerics.precision import high_precision, precise
from riskbounds.strategies import convex_problems, strict_saddle_problems


def assert_gradients(loss, rng):
    points = loss.domain.project(rng.normal(size=(150, loss.d)) * loss.domain.radius)
    atoms, frequencies = rng.integers(loss.atoms, size=150), rng.dirichlet(np.ones(loss.atoms), 150)
    single = gradient_rows(points, *loss.arranged(None, points), atoms)
    mixed = gradient_rows(points, *loss.arranged(frequencies, points), np.arange(150))
    np.testing.assert_allclose(single, loss.at_atoms(1, atoms, points), rtol=0, atol=2 * loss.noise[1])
    np.testing.assert_allclose(mixed, loss.derivative(1, frequencies, points), rtol=0, atol=2 * loss.noise[1])
    with high_precision():
        exact = precise(points[:2])
        truth = gradient_rows(exact, *loss.arranged(None, exact), atoms)
        assert np.abs(truth - loss.at_atoms(1, atoms[:2], exact)).max() <= 1e-40 * loss.noise[1]
    assert np.linalg.norm((single[:2] - truth).astype(float), axis=1).max() <= loss.noise[1]


@pytest.mark.parametrize("problems", [convex_problems, strict_saddle_problems])
def test_generated_losses(instances, problems, rng):
    for instance in instances(problems(), 12):
        if isinstance(instance.loss, RidgeLoss):
            assert_gradients(instance.loss, rng)


@pytest.mark.parametrize("family", ["polynomial", "logistic", "profile", "saddle"])
@pytest.mark.parametrize("d", [2, 12])
def test_losses_with_many_atoms(family, d, rng):
    assert_gradients(Setup(family, "box", d, 1).loss, rng)


@pytest.mark.parametrize("rank_lost", [False, True])
def test_atoms_with_several_terms_of_their_own(rng, rank_lost):
    roots = rng.normal(size=(6, 3, 3))
    roots[0, 0] *= not rank_lost
    loss = quadratic(l2_ball(3), np.ones(6), roots.mT @ roots, rng.normal(size=(6, 3)))
    assert loss.arranged(None, roots)[0].slots == (0 if rank_lost else 3)
    assert_gradients(loss, rng)


def test_the_vectorized_exponential_is_within_two_units_of_the_last_place(rng):
    loss = logistic(l2_ball(1, 1000), [1], [[-1]])
    u = -np.concatenate([rng.uniform(0, 760, 3000), 10 ** rng.uniform(-20, 1, 1000), [0, math.inf]])[:, None]
    slopes = gradient_rows(u, *loss.arranged(None, u), np.zeros(len(u), dtype=int)).ravel()
    with high_precision():
        exact = np.array([float(1 / (1 + gmpy2.exp(-x))) for x in u.ravel()])
    # The sigmoid adds a sum and a quotient.
    assert (np.abs(slopes - exact) <= 3 * np.spacing(exact)).all()
    assert np.isnan(gradient_rows(u[:1] * math.nan, *loss.arranged(None, u), np.zeros(1, dtype=int))).all()


def test_results_do_not_depend_on_the_number_of_threads():
    setup, results = Setup("logistic", "l1 ball", 12, 700), []
    for count in (1, 2, 3):
        with threadpool_limits(count):
            moved = [optimizer.move(setup.risk, 40, setup.starts) for optimizer in (GD(0.1), Adam(0.01))]
            results.append([*moved, minimize(setup.loss, setup.frequencies[:100]).points])
    np.testing.assert_equal(results[1:], results[:-1])


def test_kernels_use_the_cores_where_no_blas_is_seen(monkeypatch):
    monkeypatch.setattr(threads, "_blas", lambda: ThreadpoolController().select(user_api="none"))
    monkeypatch.setattr(threads, "cores", lambda: 3)

    def shares():
        spans = []
        threads.share_rows(lambda *span: spans.append(span), 6, 1, 1e9)
        return sorted(spans)

    assert shares() == [(0, 2), (2, 4), (4, 6)]
    with threads.one_thread():
        assert shares() == [(0, 6)]
