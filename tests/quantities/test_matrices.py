"""What a claim can do with vectors and matrices, apart from the error bounds that `test_soundness.py` checks."""

import math
import re

import numpy as np
import pytest
import scipy.linalg

import riskbounds as rb
from riskbounds import E, InvalidInput, array, claim, exp, identity, inverse, norm, outer, sqrt
from riskbounds.claims.evaluate import evaluate
from riskbounds.claims.outcomes import Status
from riskbounds.diagnostics.units import unit_mismatches
from riskbounds.losses import Entries, Instance, box, quadratic
from riskbounds.model.drawn_entries import drawn_tensor
from riskbounds.quantities.latex import latex
from riskbounds.search.evaluator import CONFIRM
from riskbounds.strategies import fixed, points

A, G = array([[2, 1], [1, 2]]).named("A"), array([[1, 2], [0, 1]]).named("G")
WIDE, v = array([[1, 2, 3], [4, 5, 6]]).named("W"), array([1, 2]).named("v")


def confirmed(function, **values):
    declared = claim("one", **{name: fixed(value) for name, value in values.items()})(function)
    return evaluate(declared, values, CONFIRM.but(precise=True))


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: A * A, "use A @ B"),
        (lambda: A + 1, "identity(d)"),
        (lambda: WIDE @ WIDE, "W is 2 by 3 and W is 2 by 3"),
        (lambda: A + WIDE, "A is 2 by 2, but W is 2 by 3"),
        (lambda: v * array([1]), "2 coordinates"),
        (lambda: sqrt(G), "G must be symmetric"),
        (lambda: A <= G, "must be symmetric"),
        (lambda: rb.sigma_min(G), "G must be symmetric"),
        (lambda: inverse(WIDE), "must be square"),
        (lambda: np.exp(A), "eigenvalues"),
        (lambda: norm(v, 0.5), "no norm of the kind"),
        (lambda: identity(1000), "from 1 to 256"),
        (lambda: array([[1, 2], [3]]), "same length"),
        (lambda: sum(v), ".sum()"),
    ],
)
def test_a_mistake_is_named(mistake, cause):
    with pytest.raises(InvalidInput, match=re.escape(cause)):
        mistake()


@pytest.mark.parametrize(
    ("formula", "text", "typeset"),
    [
        (lambda: sqrt(A) <= A**2, "sqrt(A) <= A^2", r"\sqrt{A} \preceq A^{2}"),
        (lambda: v @ inverse(A) @ v, "v^T A^-1 v", r"v^{\top} A^{-1} v"),
        (
            lambda: norm(v, A) + norm(v, math.inf),
            "|v|_A + |v|_inf",
            r"\vert v\vert _{A} + \vert v\vert _{\infty}",
        ),
        (lambda: v / (1 + v) >= 0, "0 <= v / (1 + v)", r"0 \le \frac{v}{1 + v}"),
        (lambda: G.T @ G == outer(v), "G^T G = v v^T", r"G^{\top} G = v v^{\top}"),
    ],
)
def test_printing(formula, text, typeset):
    assert (str(formula()), latex(formula())) == (text, typeset)


def test_numpy_arrays_and_functions_mix_with_matrices():
    plain = np.array([[2.0, 1], [1, 2]])
    assert (np.linalg.solve(A + np.eye(2), A @ np.array([1, 2])) * np.array([2, 3])).value == pytest.approx(
        np.linalg.solve(plain + np.eye(2), plain @ [1, 2]) * [2, 3]
    )


def test_functions_go_over_samples_draws_steps_and_z_at_once():
    values = np.array([[[1.0, 2], [2, 0]], [[0, -1], [-1, 3]]])
    X = drawn_tensor(Entries(values, "z", [3, 1]), "X")
    mixed = rb.count_up(1, 2) * (rb.random_sign() * rb.sample_mean(X, 1) + X / 2)
    outcomes = [
        (p * q / 32, s * one + other / 2)
        for s in (1, -1)
        for one, p in zip(values, (3, 1), strict=True)
        for other, q in zip(values, (3, 1), strict=True)
    ]
    expected = [sum(chance * scipy.linalg.expm(k * matrix) for chance, matrix in outcomes) for k in (1, 2)]
    assert E(exp(mixed)).value == pytest.approx(np.array(expected))


def test_a_tiny_weight_keeps_its_digits():
    weights = exp(-100 * array([0, 5]))
    entry = rb.log(weights / weights.sum()).coordinate(1)
    assert entry.low <= -500 <= entry.high < entry.low + 1e-9


def test_more_bits_decide_what_float64_cannot_on_an_ill_conditioned_matrix():
    hilbert = Entries(np.round(scipy.linalg.hilbert(11) * math.lcm(*range(1, 22))))

    assert rb.trace(inverse(H := drawn_tensor(hilbert, "H")) @ H).low < 10
    assert confirmed(lambda H: rb.trace(inverse(H) @ H) <= 10.9, H=hilbert).ratio > 1
    assert confirmed(lambda H: rb.trace(inverse(H) @ H) <= 11, H=hilbert).ratio <= 1


@pytest.mark.parametrize(("corner", "status"), [(1.0, Status.MEASURED), (1 - 2.0**-52, Status.EXCLUDED)])
def test_a_counterexample_must_meet_a_semidefinite_hypothesis_exactly(corner, status):
    def false_claim(S):
        rb.given(S >= 0)
        return S <= 1

    assert confirmed(false_claim, S=Entries([[1, 1], [1, corner]])).status is status


def test_an_instance_with_a_singular_matrix_is_left_out():
    outcome = confirmed(lambda S: norm(inverse(S)) <= 1, S=Entries([[1, 1], [1, 1]]))
    assert (outcome.status, outcome.reason) == (Status.UNDECIDED, "S is singular")


def test_units_go_through_matrices():
    problem = Instance(quadratic(box([1, 1]), [1], [[[2, 0], [0, 1]]]))

    def mismatches(power):
        def decrement(p, w):
            return p.gradient(w) @ p.hessian(w) ** power @ p.gradient(w) <= 2 * p.gap(w)

        declared = claim("decrement", p=problem, w=points)(decrement)
        return unit_mismatches(evaluate(declared, {"p": problem, "w": np.array([0.5, 0.5])}, CONFIRM))

    assert mismatches(-1) == []
    assert mismatches(-0.5)
