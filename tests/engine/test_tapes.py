"""Recorded step functions, against the same functions run on NumPy vectors."""

import math

import numpy as np
import pytest

from riskbounds import StepFunction
from riskbounds.algorithms.tapes import record
from riskbounds.bench.problems import Setup
from riskbounds.losses.custom.fingerprints import fingerprint
from riskbounds.trials.settings import Settings
from riskbounds.trials.trial import Trial

RATE, HISTORY = 0.05, []


def adam(w, loss, state, k, beta=0.9):
    g = loss.gradient(w)
    state["m"] = beta * state.get("m", 0) + (1 - beta) * g
    state["v"] = np.maximum(state.get("v", 0), g**2)
    return w - RATE / math.sqrt(k + 1) * state["m"] / (state["v"] ** 0.5 + 1e-8)


def in_place(w, loss, state, k):
    if k == 0:
        state["velocity"] = np.zeros_like(w)
    velocity, before = state["velocity"], w.copy()
    velocity *= 0.5
    velocity -= np.float64(RATE) * loss.gradient(w)
    w += velocity
    return (w + before) / 2


def clipped(w, loss, _state, _k):
    g = loss.gradient(w)
    size = other = np.linalg.norm(g)
    size += 1
    return w - np.minimum(1, 0.1 / size) * g * (w @ w + other + np.abs(g).sum() ** 1.5) / len(w)


def extragradient(w, loss, state, _k):
    state["seen"] = [*state.get("seen", [])[-2:], w]
    ahead = loss.project(w - np.clip(loss.gradient(w), -0.3, 0.2))
    return sum(state["seen"]) / len(state["seen"]) + RATE * -np.sign(loss.gradient(ahead))


def normalized(w, loss, state, k, *, limit=0.1):
    g = loss.gradient(w) / max(k, 2)
    state["m"] = state.get("m", np.full(w.size, 0.01)) / 2 + g * min(1, limit / np.linalg.norm(g))
    return w - state["m"] / max(w @ w, 0.2)


def through_an_alias(w, loss, state, _k):
    total = state.setdefault("total", np.zeros(len(w)))
    total += loss.gradient(w)
    return w - state["total"]


@pytest.mark.parametrize("step", [adam, in_place, clipped, extragradient, normalized])
@pytest.mark.parametrize(
    ("family", "shape", "d"),
    [("logistic", "l2 ball", 1), ("polynomial", "l1 ball", 3), ("profile", "box", 11)],
)
def test_a_tape_takes_the_steps_of_its_function(step, family, shape, d):
    setup, optimizer = Setup(family, shape, d, 19), StepFunction(step)
    visits = setup.visits(9)

    def results():
        return optimizer.path(setup.risk, 9, setup.starts), optimizer.move(
            setup.risk, 9, setup.starts, visits
        )

    assert record(step, {}, 9, d)
    played = results()
    with Trial(Settings(precise=True)).active():
        for ours, plain in zip(played, results(), strict=True):
            np.testing.assert_allclose(ours, plain, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    "step",
    [
        lambda w, loss, *_: w if np.linalg.norm(w) > 1 else -w,
        lambda w, loss, *_: w / max(1, w),
        through_an_alias,
        lambda w, loss, *_: w / math.sqrt(w @ w),
        lambda w, loss, *_: w * loss.value(w),
        lambda w, loss, *_: w * np.arange(2),
        lambda w, loss, *_: np.asarray(w),
        lambda w, loss, *_: w[::-1],
        lambda w, loss, *_: w / np.linalg.norm(w, ord=1),
        lambda w, loss, *_: w / np.linalg.norm(w, 1),
        lambda w, loss, *_: w @ w,
        lambda w, loss, *_: w + np.random.default_rng().normal(),
        lambda w, loss, *_: w * len(HISTORY),
        lambda w, loss, *_: w * isinstance(w, np.ndarray),
    ],
)
def test_what_a_tape_cannot_hold_is_not_recorded(step):
    assert record(step, {}, 3, 2) is None


def test_a_changed_variable_is_recorded_again(monkeypatch):
    setup, scale = Setup("logistic", "box", 2, 3), 1.0

    def shrink(w):
        return w * scale * RATE

    optimizer = StepFunction(lambda w, *_: shrink(w))
    first = optimizer.move(setup.risk, 1, setup.starts)
    scale = 0.5
    np.testing.assert_allclose(optimizer.move(setup.risk, 1, setup.starts), first / 2)
    monkeypatch.setitem(globals(), "RATE", RATE / 2)
    np.testing.assert_allclose(optimizer.move(setup.risk, 1, setup.starts), first / 4)


def test_a_function_with_a_memory_of_its_own_has_no_fingerprint():
    count = 0

    def counting():
        nonlocal count
        count += 1

    assert fingerprint(adam) is not None
    assert fingerprint(counting) is fingerprint(lambda seen=HISTORY: seen) is fingerprint(np.ones(2)) is None


def test_an_infinite_step_is_named_although_a_box_would_clip_it():
    setup = Setup("logistic", "box", 2, 20)
    with np.errstate(all="ignore"), pytest.raises(FloatingPointError, match="at step 2"):
        StepFunction(lambda w, _loss, _state, k: w / (2 - k)).move(setup.risk, 5, setup.starts)
