"""Kinds of false claim that a climb on the ratio alone does not find."""

import numpy as np
import pytest

from riskbounds import (
    GD,
    SGD,
    E,
    HeavyBall,
    Nesterov,
    Options,
    P,
    StepFunction,
    check,
    claim,
    distance,
    dot,
    exp,
    given,
    norm,
    sample_mean,
    sqrt,
)
from riskbounds.losses import Distribution, box, quadratic
from riskbounds.strategies import (
    convex_functions,
    convex_problems,
    distributions,
    lipschitz_functions,
    points,
    reals,
    replacements,
    sample_sizes,
    scales,
    smooth_functions,
    steps,
    training_sets,
)

FUNCTION = {"f": convex_functions(), "x": points}


def a_long_step_on_a_parabola(f, x, h, t):
    return f.gap(GD(h / f.L1, x).run(f, t)) <= f.L1 * distance(x, f.minimum) ** 2 / (4 * t * h + 2)


def the_last_subgradient_step(f, x, t):
    given((R := distance(x, f.minimum)) > 0)
    return f.gap(GD(R / f.L0 / sqrt(t), x).run(f, t)) <= 1.7 * f.L0 * R / sqrt(t)


def a_cliff_at_the_last_step(f, x, t):
    return norm(f.gradient(GD(1 / f.L1, x).run(f, t))) ** 2 <= 50 * f.L1 * f.gap(x) / t


def sign_step(w, loss, state, k, rate):
    return w - rate * np.abs(loss.gradient(w)).sum() * np.sign(loss.gradient(w))


def more_than_ten_dimensions(f, x):
    return f.gap(StepFunction(sign_step, x, rate=0.2 / f.L1).run(f, 1)) <= f.gap(x)


def a_tie_on_a_linear_piece(f, x, y):
    given(distance(x, y) > 0)
    return 0 < dot(f.gradient(x) - f.gradient(y), x - y)


def a_tie_after_a_step(f, x, h):
    given(norm(f.gradient(x)) > 0)
    return f.risk(GD(h / f.L1, x).run(f, 1)) < f.risk(x)


FALSE = {
    a_long_step_on_a_parabola: FUNCTION | {"h": reals(0.1, 1.8), "t": steps(3, 64)},
    the_last_subgradient_step: {"f": lipschitz_functions(), "x": points, "t": steps()},
    a_cliff_at_the_last_step: {"f": smooth_functions(), "x": points, "t": steps()},
    more_than_ten_dimensions: FUNCTION,
    a_tie_on_a_linear_piece: FUNCTION | {"y": points},
    a_tie_after_a_step: {"f": convex_functions(strongly=True), "x": points, "h": reals(0.1, 2)},
}


@pytest.mark.parametrize("function", FALSE, ids=lambda function: function.__name__)
def test_it_is_refuted_on_one_of_three_seeds(function):
    declared = claim("false", **FALSE[function])(function)
    assert any(check(declared, Options(seed=seed)).verdict == "refuted" for seed in range(3))


def a_wall_under_momentum(f, x, t):
    gradient = f.gradient(Nesterov(1 / f.L1, x).run(f, t))
    return norm(gradient) <= 4 * f.L1 * distance(x, f.minimum) / (t + 1) ** 1.5


def a_cycle_of_the_heavy_ball(f, x, t):
    last = HeavyBall(25 / (9 * f.L1), x, momentum=4 / 9).run(f, t)
    return distance(last, f.minimum) <= 100 * 0.98**t * distance(x, f.minimum)


def a_low_noise_floor(p, x, h, t):
    eta, start = h / p.L1, distance(x, p.minimum) ** 2
    last = distance(SGD(eta, x).run(p, t), p.minimum) ** 2
    return E(last) <= (1 - eta * p.mu) ** t * start + 0.3 * eta * p.L0**2 / p.mu


def stability_with_too_long_a_step(p, pair, x, h, t):
    first, second = (GD(h / p.L1, x).run(S, t) for S in pair)
    return distance(first, second) <= 2 * h * p.L0 * t / (p.L1 * pair[0].n)


def a_piece_for_each_step_with_data(p, x, t):
    return p.gap(GD(p.D / (2 * p.L0 * sqrt(t)), x).run(p, t)) <= 0.74 * p.L0 * p.D / sqrt(t)


def too_thin_a_tail(X, n, g):
    return P(sample_mean(X, n) - E(X) >= g) <= exp(-n * g**2 / (2 * E((X - E(X)) ** 2) + g / 3))


PROBLEM = {"p": convex_problems(), "x": points}
FALSE_AT_AN_END = {
    a_wall_under_momentum: FUNCTION | {"t": steps()},
    a_cycle_of_the_heavy_ball: FUNCTION | {"f": convex_functions(condition=25), "t": steps(high=1000)},
    a_low_noise_floor: PROBLEM
    | {"p": convex_problems(strongly_convex=True), "h": scales(0.001, 1), "t": steps(high=2000)},
    stability_with_too_long_a_step: PROBLEM | {"pair": replacements, "h": reals(0.1, 2.1), "t": steps()},
    a_piece_for_each_step_with_data: PROBLEM | {"t": steps(25, 30)},
    too_thin_a_tail: {"X": distributions(0, 1), "n": sample_sizes(), "g": scales(1e-4, 1)},
}


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(1, 5))]
)
@pytest.mark.parametrize("function", FALSE_AT_AN_END, ids=lambda function: function.__name__)
def test_a_plain_loss_at_the_end_of_a_range_refutes_it(function, seed):
    declared = claim("false", **FALSE_AT_AN_END[function])(function)
    assert check(declared, Options(seed=seed, effort="quick")).verdict == "refuted"


def test_a_claim_about_local_minima_sets_maxima_aside():
    @claim("near", p=convex_problems(strongly_convex=True, max_d=2), S=training_sets, x=points)
    def near(p, S, x):
        return S.risk(S.minimum_near(x, p.D / 4)) <= S.risk(x)

    assert check(near, Options(effort="quick")).verdict == "holds"


def test_a_true_strict_descent_is_no_tie():
    draws = FALSE[a_tie_after_a_step] | {"h": reals(0.1, 1.99)}
    assert check(claim("descent", **draws)(a_tie_after_a_step)).verdict == "holds"


def test_a_tail_is_resolved_with_a_moment_in_its_bound():
    example = {"X": Distribution(np.array([0.0, 1.0]), np.array([99.0, 1.0])), "n": 10_000, "d": 2.495}

    @claim("chernoff", examples=[example], X=distributions(0, 1), n=sample_sizes(), d=reals(0, 2.5))
    def chernoff(X, n, d):
        return P(sample_mean(X, n) >= (1 + d) * E(X)) <= exp(-d * d * n * E(X) / 3)

    assert check(chernoff, Options(effort="quick")).verdict == "refuted"


def test_an_example_that_decides_nothing_is_named():
    examples = [{"p": quadratic(box([1]), [1], [[[1]]]), "x": np.array([place])} for place in (0.5, 0.0)]

    @claim("positive", examples=examples, p=examples[0]["p"], x=points)
    def positive(p, x):
        given(norm(x) > 0)
        return p.gap(x) <= p.L1 * norm(x) ** 2

    (note,) = check(positive).notes
    assert note.startswith("example 2 was set aside")
