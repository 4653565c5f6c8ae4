"""Claims with prox, hardmax, suprema and bandits whose verdicts rest on a fine point."""

import pytest

from riskbounds import (
    E,
    Options,
    check,
    claim,
    distance,
    exp,
    hardmax,
    kl,
    log,
    norm,
    ones,
    random_index,
    sequence,
    softmax,
    sup_over_posteriors,
    total,
    unit_vector,
)
from riskbounds.claims.evaluate import evaluate
from riskbounds.search.evaluator import SCREEN
from riskbounds.strategies import closed_convex_functions, points, probability_vectors, scales, steps, vectors


def result(function, **draws):
    return check(claim(function.__name__, **draws)(function), Options(effort="quick", search_only=True))


def subgradients_along_the_steps(h, x, t):
    xs = [x]
    for _ in range(t):
        xs.append(h.prox(xs[-1], 1))
    return total(norm(h.gradient(sequence(xs)[1:])) ** 2) <= distance(x, h.minimum) ** 2


def a_copy_of_a_prox(h, x, t):
    return norm(h.gradient(x + (h.prox(x, 1) - x))) <= distance(x, h.minimum)


@pytest.mark.parametrize("function", [subgradients_along_the_steps, a_copy_of_a_prox])
def test_a_prox_keeps_its_subgradient(function):
    assert result(function, h=closed_convex_functions(), x=points, t=steps(2, 20)).verdict == "holds"


def saturated(v, b):
    return v.max() <= hardmax(1 - exp(-b * v)) @ v


def underflown(v, b):
    return v.max() <= hardmax(-softmax(-b * v)) @ v


@pytest.mark.parametrize("function", [saturated, underflown])
def test_a_tie_that_rounding_made_refutes_nothing(function):
    assert result(function, v=vectors(0, 1), b=scales(1, 4096)).verdict != "refuted"


def test_an_infinite_supremum_does_not_hold():
    def reverse_kl(p):
        return sup_over_posteriors(lambda Q: kl(p, Q), p) <= 1000

    assert result(reverse_kl, p=probability_vectors(min_d=2)).verdict != "holds"


def test_exp3_needs_the_number_of_arms():
    def without_it(K, T, eta):
        loss, estimates, paid = 1 - unit_vector(K, 0), 0 * ones(K), 0
        for _ in range(T):
            i = random_index(chances=(p := softmax(-eta * estimates)))
            paid += p @ loss
            estimates = estimates + unit_vector(K, i) * loss.coordinate(i) / p.coordinate(i)
        return E(paid) <= log(K) / eta + eta * T / 2

    outcome = evaluate(
        claim("exp3", K=steps(), T=steps(), eta=scales(1, 2))(without_it),
        {"K": 12, "T": 12, "eta": 0.8},
        SCREEN,
    )
    # A plain simulation gives a regret of 9.89, and the bound is 7.91.
    assert 1 < outcome.ratio < 1.25
