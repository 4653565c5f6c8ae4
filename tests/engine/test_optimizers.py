"""Built-in and own optimizers, against torch.optim and against single runs."""

import itertools

import numpy as np
import pytest
import torch

from riskbounds import (
    GD,
    SGD,
    Adam,
    AMSGrad,
    E,
    HeavyBall,
    InvalidInput,
    Nesterov,
    Problem,
    RMSprop,
    StepFunction,
    TorchOptimizer,
    total,
)
from riskbounds.bench.problems import Setup
from riskbounds.losses import Instance, LinearModel, box, l2_ball, linear, logistic, quadratic, whole_space
from riskbounds.trials.settings import Settings
from riskbounds.trials.trial import Trial

POINTS = np.array([[1.0, -2.0], [0.5, 1.0], [-1.5, 0.25]])
COUNTS, START, STEPS = (2, 1, 1), [0.3, -0.2], 25


def problem(compiled=True):
    domain = l2_ball(2, 50)
    loss = (
        logistic(domain, [1, 1, 1], POINTS)
        if compiled
        else LinearModel("logistic", -POINTS, [0, 0, 0], domain, [1, 1, 1])
    )
    return Problem(Instance(loss))


def torch_path(kind, weights=None, **settings):
    w = torch.tensor(START, dtype=torch.float64, requires_grad=True)
    optimizer, path = kind([w], **settings), [np.array(START)]
    shares = torch.tensor(np.array(COUNTS if weights is None else weights, dtype=float))

    def closure():
        optimizer.zero_grad()
        risk = shares @ torch.log1p(torch.exp(-torch.tensor(POINTS) @ w)) / shares.sum()
        risk.backward()
        return risk

    for _ in range(STEPS):
        optimizer.step(closure)
        path.append(w.detach().numpy().copy())
    return np.array(path), optimizer.state[w]


PAIRS = [
    (GD(0.3, START), torch.optim.SGD, {"lr": 0.3}),
    (HeavyBall(0.3, START, momentum=0.8), torch.optim.SGD, {"lr": 0.3, "momentum": 0.8}),
    (RMSprop(0.05, START), torch.optim.RMSprop, {"lr": 0.05}),
    (Adam(0.1, START), torch.optim.Adam, {"lr": 0.1}),
    (AMSGrad(0.3, START, beta2=0.5), torch.optim.Adam, {"lr": 0.3, "betas": (0.9, 0.5), "amsgrad": True}),
]


@pytest.mark.parametrize("mode", ["compiled", "256-bit", "interpreted"])
@pytest.mark.parametrize(("ours", "kind", "settings"), PAIRS, ids=[type(pair[0]).__name__ for pair in PAIRS])
def test_built_in_rules_match_torch(ours, kind, settings, mode):
    with Trial(Settings(precise=mode == "256-bit")).active():
        path = ours.trajectory(problem(mode != "interpreted").training_set(*COUNTS), STEPS)
    apart = np.linalg.norm(path.center.reshape(-1, 2) - torch_path(kind, **settings)[0], axis=1)
    assert (apart[1:] <= np.ravel(path.radius)[1:]).all()
    assert np.max(path.radius) < 1e-8


def test_torchs_nesterov_parameter_is_our_look_ahead_point():
    x = (
        Nesterov(0.3, START, momentum=0.8)
        .trajectory(problem().training_set(*COUNTS), STEPS)
        .center.reshape(-1, 2)
    )
    reference, _ = torch_path(torch.optim.SGD, lr=0.3, momentum=0.8, nesterov=True)
    np.testing.assert_allclose(x[1:] + 0.8 * (x[1:] - x[:-1]), reference[1:], atol=1e-13)


@pytest.mark.parametrize("compiled", [True, False])
def test_the_trace_has_adams_state(compiled):
    state = Adam(0.1, START).trace(problem(compiled).training_set(*COUNTS), STEPS).state
    _, reference = torch_path(torch.optim.Adam, lr=0.1)
    np.testing.assert_allclose(state["m"][-1].center.ravel(), reference["exp_avg"], atol=1e-13)
    np.testing.assert_allclose(state["v"][-1].center.ravel(), reference["exp_avg_sq"], atol=1e-13)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (torch.optim.Adam, {"lr": 0.1}),
        (torch.optim.Adafactor, {"lr": 0.1}),
        (torch.optim.LBFGS, {"lr": 0.1, "max_iter": 2}),
    ],
    ids=["Adam, which stacks", "Adafactor, which does not", "LBFGS, which does not"],
)
def test_a_batch_of_torch_runs_equals_single_runs(kind, settings):
    S = Problem(Instance(logistic(l2_ball(2, 1e6), [1, 1, 1], POINTS))).samples(2)
    ours = TorchOptimizer(kind, START, **settings).trajectory(S, STEPS).center[:, 0, :4, 0]
    for row, counts in zip(ours, S.masses, strict=True):
        np.testing.assert_allclose(row, torch_path(kind, counts, **settings)[0][:4], atol=1e-9)


def test_muon_gets_a_matrix():
    S = problem().training_set(*COUNTS)
    w = TorchOptimizer(torch.optim.Muon, START, shape=(1, 2), lr=0.05).run(S, 5)
    assert S.risk(w).value < S.risk(START).value


class NoClosure(torch.optim.Optimizer):
    def __init__(self, params, lr):
        super().__init__(params, {"lr": lr})

    def step(self):
        (p,) = self.param_groups[0]["params"]
        self.state[p]["before"] = p.clone()
        p.data -= self.defaults["lr"] * p.grad


class KeywordClosure(NoClosure):
    def step(self, *, closure):
        closure()
        super().step()


class OtherArgument(NoClosure):
    def step(self, times=1):
        for _ in range(times):
            super().step()


@pytest.mark.parametrize("kind", [NoClosure, KeywordClosure, OtherArgument])
def test_a_torch_step_needs_no_closure_and_its_state_may_require_grad(kind):
    S = problem().samples(3)
    trace, plain = TorchOptimizer(kind, START, lr=0.3).trace(S, 4), GD(0.3, START).trajectory(S, 4)
    np.testing.assert_allclose(trace.w.center, plain.center, atol=1e-14)
    np.testing.assert_allclose(trace.state["before"].center, plain[:-1].center, atol=1e-14)


def test_a_step_that_mixes_rows_when_stacked_is_run_singly():
    calls = []

    def normalized(w, loss, _state, _k):
        calls.append(w.ndim)
        return w - 0.1 * loss.gradient(w) / np.linalg.norm(loss.gradient(w))

    path = StepFunction(normalized, START).trajectory(problem().samples(3), 4).center
    np.testing.assert_allclose(np.linalg.norm(np.diff(path, axis=2), axis=-1), 0.1)
    assert calls[-1] == 1


def test_a_step_that_stacks_is_run_as_one_batch():
    calls = []

    def plain(w, loss, _state, _k, lr):
        calls.append(w.ndim)
        return w - lr * loss.gradient(w)

    S = problem().samples(10)
    np.testing.assert_allclose(
        StepFunction(plain, START, lr=0.3).run(S, 4).center, GD(0.3, START).run(S, 4).center
    )
    assert len(calls) == 4 * 4 < len(S.masses)


def slopes(*values):
    return Problem(Instance(linear(box([100]), np.ones(len(values)), np.reshape(values, (-1, 1)))))


@pytest.mark.parametrize("rows", [4096, 24], ids=["enumerated", "sampled"])
@pytest.mark.parametrize("order", ["cyclic", "reshuffled", "shuffled once"])
def test_every_epoch_visits_every_point_once(order, rows):
    with Trial(Settings(rows=rows)).active():
        seen = (
            SGD(0.01, order=order)
            .trace(slopes(1, 2, 3).training_set(2, 2, 1), 10)
            .gradients.center.reshape(-1, 2, 5)
        )
    assert (np.sort(seen) == [1, 1, 2, 2, 3]).all()
    assert (seen[:, 0] == seen[:, 1]).all() == (order != "reshuffled")
    assert (len(np.unique(seen[:, 0], axis=0)) == 1) == (order == "cyclic")


def test_the_expectation_over_shuffles_is_exact():
    last = SGD(1.0, decay=1, order="reshuffled").run(slopes(1, 2, 4).training_set(1, 1, 1), 3).coordinate(0)
    truth = np.mean([(a + b / 2 + c / 3) ** 2 for a, b, c in itertools.permutations((1, 2, 4))])
    assert E(last**2).low <= truth <= E(last**2).high < truth + 1e-9


def test_adams_regret_on_the_example_of_reddi_kale_and_kumar():
    S = Problem(Instance(linear(box([1]), [1, 1], [[4], [-1]]))).training_set(1, 2)
    run = Adam(0.5, [1.0], 0.5, order="cyclic", beta1=0, beta2=1 / 17, eps=0).trace(S, 66)
    w, v, incurred = 1.0, 0.0, 0.0
    for t, g in enumerate([4, -1, -1] * 22, 1):
        incurred, v = incurred + g * w, v / 17 + 16 / 17 * g * g
        w = np.clip(w - 0.5 / t**0.5 * g / (v / (1 - 17.0**-t)) ** 0.5, -1, 1)
    assert total(run.losses).value == pytest.approx(incurred)
    assert run.regret.low <= incurred + 44 <= run.regret.high < run.regret.low + 1e-6


def test_on_all_of_space_nothing_is_projected_and_divergence_is_named():
    f = Problem(Instance(quadratic(whole_space(1), [1], [[[1]]])))
    assert GD(3, [1]).run(f, 10).center.item() == 1024
    assert f.risk(GD(3, [1]).run(f, 10)).low <= 2**19 <= f.risk(GD(3, [1]).run(f, 10)).high
    with pytest.raises(FloatingPointError, match="GD diverged"):
        GD(3, [1]).run(f, 2000)


@pytest.mark.parametrize(
    ("step", "error", "cause"),
    [
        (lambda w, *_: w[:1], InvalidInput, r"shaped like w, \(2,\), not the shape \(1,\)"),
        (lambda *_: None, InvalidInput, "not NoneType"),
        (lambda w, *_: w * np.nan, FloatingPointError, "returned NaN, at step 0"),
    ],
)
def test_a_bad_step_is_named(step, error, cause):
    with pytest.raises(error, match=cause):
        StepFunction(step).run(problem().training_set(*COUNTS), 3)


def test_an_infinite_step_is_named_although_a_box_would_clip_it():
    setup = Setup("logistic", "box", 2, 20)
    with np.errstate(all="ignore"), pytest.raises(FloatingPointError, match="at step 2"):
        StepFunction(lambda w, _loss, _state, k: w / (2 - k)).move(setup.risk, 5, setup.starts)


def test_a_step_that_draws_noise_from_torch_is_refused():
    setup = Setup("logistic", "box", 2, 1)
    with Trial(Settings(cross_check=True)).active(), pytest.raises(InvalidInput, match="deterministic"):
        StepFunction(lambda w, *_: w + torch.rand(1).item() / 100).run(setup.risk, 3)


@pytest.mark.parametrize("name", ["w", "z", "state"])
def test_the_state_may_have_any_name(name):
    def step(w, _loss, state, _k):
        state[name] = w + 1
        return w

    trace = StepFunction(step).trace(Setup("logistic", "box", 2, 1).risk, 3)
    assert trace.state.keys() == {name}
    assert (trace.state[name].center == 1).all()
    assert (trace.w.center == 0).all()
