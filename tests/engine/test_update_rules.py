"""One update rule in every arithmetic, and the subclasses that users write."""

import subprocess
import sys
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pytest

from riskbounds import (
    GD,
    SGD,
    Adam,
    FirstOrderOptimizer,
    HeavyBall,
    InvalidInput,
    Nesterov,
    Problem,
    StepFunction,
    distance,
)
from riskbounds.losses import Instance, l2_ball, logistic
from riskbounds.trials.settings import Settings
from riskbounds.trials.trial import Trial

POINTS, START = np.array([[1.0, -2.0], [0.5, 1.0], [-1.5, 0.25]]), [0.3, -0.2]
PROBLEM = Problem(Instance(logistic(l2_ball(2, 50), [1, 1, 1], POINTS)))
BATCH = PROBLEM.samples(4)


def assert_same_runs(one, other):
    np.testing.assert_allclose(one.trajectory(BATCH, 6).center, other.trajectory(BATCH, 6).center, atol=1e-12)


@pytest.mark.parametrize("kind", [GD, HeavyBall, Nesterov])
def test_a_rule_in_a_plain_loop_on_vectors_agrees_with_run(kind):
    method, w = kind(1 / PROBLEM.L1, START, 0.5), PROBLEM.point(START)
    state = method.init(w)
    for c in method.each_step(5):
        w, state = method.update(w, BATCH.gradient(method.look_ahead(w, state, c)), state, c)
    apart = distance(w, method.run(BATCH, 5))
    assert not apart.low.any()
    assert apart.value.max() < 1e-12
    assert apart.high.max() < 1e-3


def test_only_gradient_descent_is_a_gd():
    assert [kind for kind in (SGD, HeavyBall, Nesterov, Adam) if issubclass(kind, GD)] == [SGD]


class Normalized(GD):
    def update(self, w, g, state, c):
        return w - c.eta * g / np.linalg.norm(g), state


@dataclass
class Decorated(GD):
    power: float = 1.0

    def update(self, w, g, state, c):
        return w - c.eta * g / np.linalg.norm(g) ** self.power, state


class Undecorated(FirstOrderOptimizer):
    power: float

    def update(self, w, g, state, c):
        return w - c.eta * g / np.linalg.norm(g) ** self.power, state


class ThroughSuper(HeavyBall):
    momentum = 0.0

    def update(self, w, g, state, c):
        return super().update(w, g / np.linalg.norm(g), state, c)


@dataclass
class Handwritten(Normalized):
    def __init__(self, half, start):
        super().__init__(2 * half, start)


class Heir(Handwritten):
    pass


@pytest.mark.parametrize(
    "method",
    [
        Normalized(0.1, START),
        Decorated(0.1, START),
        Undecorated(0.1, START, power=PROBLEM.L1 / PROBLEM.L1),
        ThroughSuper(0.1, START),
        Heir(0.05, START),
    ],
    ids=lambda method: type(method).__name__,
)
def test_a_subclass_runs_its_own_rule_on_each_run_of_a_batch(method):
    def normalized(w, loss, *_):
        return w - 0.1 * loss.gradient(w) / np.linalg.norm(loss.gradient(w))

    assert_same_runs(method, StepFunction(normalized, START))


class Ahead(GD):
    def look_ahead(self, w, state, c):
        return w / (c.k + 1)


class Pushed(HeavyBall):
    def init(self, w):
        return super().init(w - np.linalg.norm(w))


def test_an_own_look_ahead_or_first_state_is_used():
    def pushed(w, loss, state, _k):
        previous, state["previous"] = state.get("previous", w - np.linalg.norm(w)), w
        return w + 0.9 * (w - previous) - 0.1 * loss.gradient(w)

    ahead = StepFunction(lambda w, loss, _state, k: w - 0.1 * loss.gradient(w / (k + 1)), START)
    assert_same_runs(Ahead(0.1, START), ahead)
    assert_same_runs(Pushed(0.1, START), StepFunction(pushed, START))


@pytest.mark.parametrize(("kind", "proven"), [(GD, True), (Normalized, False), (Ahead, False)])
def test_the_proof_of_gds_error_is_not_inherited_by_another_rule(kind, proven):
    with Trial(Settings()).active() as trial:
        kind(0.1, START).run(BATCH, 3)
    assert trial.findings.estimated != proven


def test_own_step_sizes_reach_the_run_its_error_bound_and_the_total():
    class Spike(GD):
        def step_size(self, k):
            return 40 * self.lr if k == 2 else super().step_size(k)

    lr = 1 / PROBLEM.L1
    spike, scheduled = Spike(lr, START), GD(lr, START, schedule=lambda k: 1 + 39 * (k == 2))
    assert_same_runs(spike, scheduled)
    np.testing.assert_allclose(spike.run(BATCH, 6).radius, scheduled.run(BATCH, 6).radius)
    assert spike.total_rate(6).value == pytest.approx(45 * lr.value)


class Slow:
    momentum = 0.5


@pytest.mark.parametrize("decorate", [lambda kind: kind, dataclass, dataclass(kw_only=True, slots=True)])
def test_a_subclass_may_change_a_default(decorate):
    @decorate
    class Bare(HeavyBall):
        lr, start, momentum = 0.1, START, 0.5

    @decorate
    class Annotated(HeavyBall):
        momentum: float = 0.5
        notes: list = field(default_factory=list)

    @decorate
    class Mixed(Slow, HeavyBall):
        pass

    class Grandchild(Bare):
        pass

    for method in (Bare(), Bare(0.1), Annotated(0.1, START), Mixed(0.1, START), Grandchild()):
        assert_same_runs(method, HeavyBall(0.1, START, momentum=0.5))
    assert (Bare(momentum=0.9).momentum, HeavyBall(1).momentum, Annotated(1).notes) == (0.9, 0.9, [])


def test_a_default_that_a_handwritten_constructor_would_ignore_is_refused():
    with pytest.raises(InvalidInput, match="pass decay to super"):

        class Ignored(Handwritten):
            decay = 0.5


class Memory(NamedTuple):
    a: Any
    b: Any
    c: Any
    d: Any
    count: int


class Delayed(FirstOrderOptimizer):
    def init(self, w):
        return Memory(*[0 * w] * 4, 0)

    def update(self, w, g, state, c):
        return w - c.eta * state.d, Memory(g, *state[:3], state.count + 1)


def test_the_trace_has_each_vector_of_a_state_of_any_size():
    trace = Delayed(0.1, START, order="independent").trace(BATCH, 5)
    assert trace.state.keys() == set("abcd")
    np.testing.assert_allclose(trace.state["d"][3:].center, trace.gradients[:2].center, atol=1e-14)


def test_an_own_rule_keeps_within_a_ball():
    class Plain(FirstOrderOptimizer):
        def update(self, w, g, state, c):
            return w - c.eta * g, state

    within = PROBLEM.point(START), 0.2
    assert_same_runs(Plain(1, START, within=within), GD(1, START, within=within))


@pytest.mark.parametrize(
    ("rule", "error", "cause"),
    [
        (lambda w: w, InvalidInput, "Bad.update must return a pair"),
        (lambda w: (w[:1], None), InvalidInput, "Bad.update must return an array of numbers shaped like w"),
        (lambda w: (w + np.inf, None), FloatingPointError, "Bad.update diverged or returned NaN, at step 0"),
    ],
)
def test_a_bad_rule_is_named(rule, error, cause):
    class Bad(GD):
        def update(self, w, *_):
            return rule(w)

    with pytest.raises(error, match=cause):
        Bad(0.1).run(BATCH, 3)


def test_another_process_finds_the_kernel_on_disk():
    Nesterov(0.1).run(BATCH, 1)
    program = """
from numba.core.event import install_recorder
from riskbounds import Nesterov, Problem
from riskbounds.losses import Instance, l2_ball, logistic
S = Problem(Instance(logistic(l2_ball(2, 50), [1, 1], [[1, 2], [2, 1]]))).samples(4)
with install_recorder("numba:compile") as compilations:
    Nesterov(0.1).run(S, 1)
print([event.data["dispatcher"] for _, event in compilations.buffer])
"""
    run = subprocess.run([sys.executable, "-P", "-c", program], capture_output=True, text=True, check=True)
    assert run.stdout == "[]\n"
