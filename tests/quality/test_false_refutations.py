"""True claims, written in ordinary ways, each of a kind that invites a false refutation."""

import math

import numpy as np
import pytest
import torch

import riskbounds as rb
from riskbounds import (
    GD,
    SGD,
    E,
    InvalidInput,
    Nesterov,
    Options,
    StepFunction,
    check,
    claim,
    distance,
    dot,
    norm,
)
from riskbounds.claims.evaluate import evaluate
from riskbounds.losses import Instance, RidgeLoss, box, quadratic, torch_loss
from riskbounds.search.evaluator import CONFIRM
from riskbounds.strategies import (
    convex_functions,
    convex_problems,
    distributions,
    points,
    reals,
    sample_sizes,
    scales,
    sequences,
    steps,
)
from riskbounds.trials.settings import Settings
from riskbounds.trials.trial import Trial

X, TINY = {"X": distributions(0, 1)}, {"x": scales(1e-20, 1)}
NOISY = Instance(quadratic(box([4]), [1, 3], [[[1]], [[1]]], [[1.5], [-0.5]]))


def unstable_from_a_literal(t):
    x = 1 / 3
    for _ in range(t):
        x = 4 * x - 1
    return abs(x) <= 1 / 3 + 0 * t


def unstable_from_a_constant(t):
    integral = 1 - 1 / math.e
    for k in range(1, int(t) + 1):
        integral = 1 - k * integral
    return abs(integral) <= 1 / (t + 1)


def result_of(function, scale=1.0, **draws):
    return check(claim("one", **draws)(function), Options(effort="quick", scale_bound=scale))


@pytest.mark.parametrize(
    ("function", "draws"),
    [
        (
            lambda X, s: s * E(X) <= rb.log(E(rb.exp(s * X))),
            {"X": distributions(-1, 1), "s": scales(0.01, 1e4)},
        ),
        (lambda x: x / (1 - 0.9999) <= 10000 * x, TINY),
        (lambda x: x / (1 - 0.999999999999) == 10**12 * x, TINY),
        (lambda x: (10 * x) ** 100 <= 1, {"x": reals(0, 0.1)}),
        (lambda x: 1 + 0 * x <= (np.exp(x.value) - 1) / x.value, TINY),
        (lambda x: x / (1 + x) <= math.log(1 + x.value), TINY),
        (lambda x: 1 / 2 - x * x / 24 <= (1 - math.cos(x.value)) / x.value**2, TINY),
        (lambda x: np.log(np.exp(x.value)) == x, {"x": reals(-800, 800)}),
        (lambda x: float(np.float32(x.value) * 3) == 3 * x, {"x": scales(0.1, 10)}),
        (
            lambda n: 1 / (2 * rb.sqrt(n + 1)) <= math.sqrt(int(n) + 1) - math.sqrt(int(n)),
            {"n": sample_sizes()},
        ),
        (lambda n: (n.value + 1) ** 0.75 - n.value**0.75 <= 0.75 * n**-0.25, {"n": sample_sizes()}),
        (lambda n: math.lgamma(int(n) + 1) - math.lgamma(int(n)) == rb.log(n), {"n": sample_sizes()}),
        (lambda a: abs(a[-1] - a[0]) <= np.abs(np.diff(a.value)).sum(), {"a": sequences(0, 1, 1, 8)}),
        (unstable_from_a_literal, {"t": steps(high=40)}),
        (unstable_from_a_constant, {"t": steps(high=40)}),
        (lambda n: rb.log(1 + 1 / n) == math.log(1 + 1 / int(n)), {"n": sample_sizes()}),
    ],
)
def test_rounding_refutes_nothing_and_a_real_gap_is_still_found(function, draws):
    assert result_of(function, **draws).verdict != "refuted"
    assert result_of(function, 0.9, **draws).verdict == "refuted"


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (lambda X: E(X) <= max(X), "use E, sup or inf"),
        (lambda X: sum(X) / len(X) <= 1, "use E, sup or inf"),
        (lambda X: X[0] <= 1, "use E, sup or inf"),
        (lambda X: np.mean(X) <= 1, "use E, sup or inf"),
        (lambda X: rb.maximum(X) <= 1, "use sup"),
        (lambda X: rb.sup(rb.sample_mean(X, 3)) <= 1, "use E or P"),
        (lambda X: np.array([X, X]).sum() <= 2, r"sequence\(\["),
        (lambda X: np.sin(X) <= 1, "numpy.sin does not apply"),
    ],
)
def test_what_would_do_nothing_is_refused_with_advice(function, advice):
    with pytest.raises(InvalidInput, match=advice):
        result_of(function, **X)


def test_the_wrong_axis_is_refused_whatever_else_the_claim_has_computed():
    def least(p, w0):
        rb.given(rb.sup(norm(p.f.gradient(w0))) > 0)
        gap = p.gap(GD(1 / p.L1, w0).trajectory(p, 0))
        return rb.inf(gap) <= rb.mean(gap)

    with pytest.raises(InvalidInput, match='over="steps"'):
        result_of(least, p=NOISY, w0=points)


def test_numpy_computes_what_it_plainly_means():
    def function(a):
        clipped = np.where(a > 0.5, 0.5, a)
        return (
            np.clip(a, 0, 0.5) == clipped,
            np.cumsum(a)[-1] == np.dot(a, np.ones(len(a))),
            np.mean(a) <= np.max(a),
        )

    assert result_of(function, a=sequences(0.125, 1, max_length=8)).verdict == "holds"


def test_the_largest_expectation_is_over_z():
    p = rb.Problem(NOISY)
    assert rb.sup(abs(E(p.f.risk([1])))).value == pytest.approx(2)


def test_steps_along_the_gradient_at_one_z_do_not_pass_for_sgd():
    p = rb.Problem(NOISY)
    x = p.point([0])
    for _ in range(2):
        x = x - p.f.gradient(x) / 4
    with pytest.raises(InvalidInput, match="same z"):
        E(p.risk(x))


@pytest.mark.parametrize("rows", [4096, 8, 1])
@pytest.mark.parametrize("order", ["independent", "reshuffled"])
def test_a_run_from_a_random_start_draws_new_indices(order, rows):
    with Trial(Settings(rows=rows, error_chance=1e-3)).active():
        S = rb.Problem(NOISY).training_set(1, 3)
        w = [0.0]
        for _ in range(3):
            w = SGD(0.5, w, order=order).run(S, 1)
        variance, moved = E(norm(w) ** 2), E(norm(GD(0.5, w).run(S, 1)) ** 2)
    truth = 0.75 * (1 / 4 + 1 / 16 + 1 / 64)
    assert variance.low <= truth <= variance.high
    assert moved.low <= truth / 4 <= moved.high
    assert variance.value == pytest.approx(truth, rel=1e-12 if rows > 8 else 0.9)


def test_an_infinite_step_size_is_set_aside():
    def function(p, w0):
        return p.gap(GD(1 / p.mu, w0).run(p, 1)) <= p.L1 * p.D**2

    result = result_of(function, p=convex_problems(max_d=2), w0=points)
    assert 0 < result.admissible < result.instances
    assert not result.fault


def backtracking(w, loss, state, k, rate):
    g, value = loss.gradient(w), loss.value(w)
    for _ in range(30):
        u = loss.project(w - rate * g)
        if loss.value(u) <= value + g @ (u - w) + (u - w) @ (u - w) / (2 * rate):
            break
        rate /= 2
    return u


@pytest.mark.parametrize("t", [120, 240])
def test_a_line_search_that_stalls_on_rounding_refutes_nothing(t):
    def function(p, w0):
        x = StepFunction(backtracking, w0, rate=1.3 / p.L1).run(p, t)
        return distance(x, p.minimum) ** 2 <= (1 - p.mu / (2 * p.L1)) ** t * distance(w0, p.minimum) ** 2

    p = Instance(quadratic(box([1, 1]), [1], [np.diag([1, 0.9])], [[0.3, -0.1]], 5))
    for w0 in np.random.default_rng(0).uniform(-1, 1, (2, 2)):
        assert evaluate(claim("one", p=p, w0=points)(function), {"p": p, "w0": w0}, CONFIRM).ratio <= 1


def test_a_step_is_confirmed_in_high_precision_if_it_can_run_there():
    def function(step):
        def moves(f, x):
            return distance(StepFunction(step, x).run(f, 1), x) <= norm(f.gradient(x)) / 4

        return result_of(moves, f=convex_functions(max_d=1), x=points).witness["text"][-1]

    assert "256-bit" in function(lambda w, loss, state, k: w - loss.gradient(w) / 2)
    assert "in float64, far above" in function(lambda w, loss, state, k: w - np.tanh(loss.gradient(w)))


class SinglePrecision(torch.optim.SGD):
    def __init__(self, parameters, lr):
        super().__init__(parameters, lr=torch.tensor(lr, dtype=torch.float32), foreach=False)


def test_a_rate_in_float32_refutes_nothing():
    def function(f, x):
        after = rb.TorchOptimizer(SinglePrecision, x, lr=0.1 / f.L1).run(f, 1)
        return distance(after, x) == 0.1 / f.L1 * norm(f.gradient(x))

    assert result_of(function, f=convex_functions(), x=points).verdict == "holds"
    assert result_of(function, 0.99, f=convex_functions(), x=points).verdict == "refuted"


@pytest.mark.parametrize("delta", [1e3, 1e5])
def test_the_rounding_of_a_torch_loss_is_measured(delta):
    def pseudo_huber(w, z):
        return delta**2 * (torch.sqrt(1 + ((w[0] - z[0]) / delta) ** 2) - 1)

    def function(p, u, v):
        return p.risk(v) <= p.risk(u) + dot(p.gradient(u), v - u) + p.L1 / 2 * distance(u, v) ** 2

    loss = torch_loss(pseudo_huber, [[0.5], [-0.25]], box([1]), convex=True, L1=1)
    assert result_of(function, p=loss, u=points, v=points).verdict != "refuted"
    assert "measured rounding" in result_of(function, 0.99, p=loss, u=points, v=points).witness["text"][-1]


def test_a_look_ahead_outside_the_domain_refutes_nothing():
    # Flat on W = [-1, 1] but for a slope, and steep beyond.
    wall = RidgeLoss(
        box([1]), [1], ("profile", "linear"), [[1], [-1]], [0, 0], [[1, 1]], [1, 1.01], [0.5, 500]
    )

    def function(p, w0, t):
        return p.gap(Nesterov(1 / p.L1, w0).run(p, t)) <= 2 * p.L1 * p.D**2 / (t + 1) ** 2

    def by_hand(w, loss, state, k, rate):
        ahead = w + k / (k + 3) * (w - state.get("before", w))
        state["before"] = w
        return ahead - rate * loss.gradient(ahead)

    def as_a_step(p, w0, t):
        return p.gap(StepFunction(by_hand, w0, rate=0.5 / p.L1).run(p, t)) <= 4 * p.L1 * p.D**2 / (t + 1) ** 2

    for one in (function, as_a_step):
        assert result_of(one, p=wall, w0=points, t=steps(high=12)).verdict != "refuted"


def test_a_counterexample_says_that_the_boundary_took_part(paper):
    text = " ".join(check(paper["eq-56"], Options(effort="quick")).witness["text"])
    assert "projected back onto W" in text
    assert "The minimum of R_S lies on the boundary" in text


def count_until_one(t):
    s, k = 0, 0
    while s < 1:
        s, k = s + 1 / t, k + 1
    return k <= t


def guarded_step(f, x, c):
    eta = c / f.L1
    after = x - eta * f.gradient(x) if eta * f.L1 <= c else x
    return eta / 2 * norm(f.gradient(x)) ** 2 <= f.risk(x) - f.risk(after)


def lost_in_the_hypothesis(x):
    rb.given(1 + x <= 1)
    return x <= 0


@pytest.mark.parametrize(
    ("function", "draws", "verdict"),
    [
        (count_until_one, {"t": steps(high=100)}, "holds"),
        (guarded_step, {"f": convex_functions(max_d=1), "x": points, "c": reals(0.1, 1)}, "holds"),
        (
            lambda a: 1 <= sum(1 for v in a if v >= rb.mean(a)) + 0 * a[0],
            {"a": sequences(0.1, 1, 1, 12)},
            "holds",
        ),
        (lambda a: len({*a, *a}) * a[0] <= len(a) * a[0], {"a": sequences(0.1, 1, 1, 4)}, "holds"),
        (lambda x: min(x / 3 * 3, x) <= x / 2, {"x": scales(0.1, 10)}, "refuted"),
        (lambda x: (2 if x / 3 * 3 <= x else 1) * x <= x, {"x": scales(0.1, 10)}, "inconclusive"),
        (lambda t: t // 2 + t % 2 == math.ceil(t / 2) + 0 * t, {"t": steps()}, "holds"),
        (lambda t: 2 ** (t - 1) <= np.prod(np.arange(1, int(t) + 1)), {"t": steps(high=100)}, "holds"),
        (lambda t: math.ceil(0.07 * int(t)) <= 0.07 * t + 0.99, {"t": steps(high=1000)}, "holds"),
        (lambda x: x * 1e-18 <= x * math.log(1 + 1e-17), {"x": scales(0.1, 10)}, "inconclusive"),
        (lost_in_the_hypothesis, TINY, "inconclusive"),
    ],
)
def test_ties_and_whole_numbers(function, draws, verdict):
    assert result_of(function, **draws).verdict == verdict


@pytest.mark.parametrize("outside", [False, True])
def test_a_float32_constant_in_a_torch_loss_refutes_nothing(outside):
    tenth = torch.tensor(0.1)
    loss = torch_loss(lambda w, z: (tenth if outside else torch.tensor(0.1)) * w @ w, [[0]], box([1]), L1=1)
    assert result_of(lambda p, w: p.risk(w) == w @ w / 10, p=loss, w=points).verdict != "refuted"
