"""Input that makes no sense gets a one-line error that names the cause."""

import math

import numpy as np
import pytest

from riskbounds import losses
from riskbounds.losses import Instance, InvalidInput, Replacement, TrainingSet, box, l1_ball, l2_ball
from riskbounds.losses.drawn.counts import sample_size

NAN, LINE = math.nan, box([1])


def huber():
    return Instance(losses.pseudo_huber(LINE, [1], [[1]], [0]))


def rank_one(**changes):
    valid = {"masses": [1], "domain": l2_ball(2), "spectrum": [0.25, -1], "basis": np.eye(2)}
    return losses.RankOne(**valid | {"matrix_noise": [[0, 0]], "slope_noise": [[0, 0]]} | changes)


def cosines(**changes):
    valid = {"masses": [1], "wells": (2,), "gain_noise": [[0]], "slope_noise": [[0]], "coupling_noise": [0]}
    return Instance(losses.TiltedCosines(**valid | changes))


def assert_refused(attempt, cause):
    with pytest.raises(InvalidInput, match=cause) as caught:
        attempt()
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("n", [0, -1, 2.5, 10**15 + 1, NAN, math.inf, "ten", None])
def test_sample_sizes(n):
    assert_refused(lambda: sample_size(n), f"n must be .* not {n}")


def test_the_extreme_sample_sizes_are_accepted():
    assert (sample_size(1), sample_size(1e15)) == (1, 10**15)


@pytest.mark.parametrize("value", [0, -1, NAN, math.inf])
@pytest.mark.parametrize(("name", "label"), [("lam", "lambda"), ("alpha", "alpha"), ("L1", "L1")])
def test_constants_must_be_positive(name, label, value):
    assert_refused(lambda: huber().declare(**{name: value}), f"{label} must be positive")


@pytest.mark.parametrize("name", ["M", "L0", "L1", "L2", "D", "lam", "mu"])
def test_a_constant_may_be_weakened_but_not_strengthened(name):
    problem, weaker = huber(), 1 - 1e-9 if name in ("lam", "mu") else 1 + 1e-9
    value = problem.derived(name)
    assert problem.declare(**{name: value * weaker}).constant(name) == value * weaker
    assert problem.constant(name) == value
    assert_refused(lambda: problem.declare(**{name: value / weaker}), f"{name}.* is too")


CASES = [
    ("n must be", lambda: TrainingSet((0, 0))),
    ("n must be", lambda: TrainingSet((10**15, 1))),
    ("counts must be", lambda: TrainingSet((2, -1))),
    ("counts must be", lambda: TrainingSet((1, NAN))),
    ("counts must be", lambda: TrainingSet((1, math.inf))),
    ("cannot replace z2", lambda: Replacement(TrainingSet((1, 0)), 1, 0)),
    ("cannot replace z1 by z3", lambda: Replacement(TrainingSet((1, 0)), 0, 2)),
    ("d must be", lambda: l2_ball(0)),
    ("d must be", lambda: l1_ball(-1)),
    ("d must be", lambda: l2_ball(1.5)),
    ("d must be", lambda: box(np.ones(257))),
    ("extent must be positive", lambda: l2_ball(2, 0)),
    ("extent must be finite", lambda: box([1, NAN])),
    ("extent must have shape", lambda: box([[1]])),
    ("one radius", lambda: losses.Domain("l2 ball", [1, 2])),
    ("shape must be one of", lambda: losses.Domain("simplex", [1])),
    ("mass must be positive", lambda: losses.linear(LINE, [1, 0], [[1], [1]])),
    ("masses must be finite", lambda: losses.linear(LINE, [NAN], [[1]])),
    ("slopes must have shape", lambda: losses.linear(LINE, [1], [[1, 2]])),
    ("slopes must be an array", lambda: losses.linear(LINE, [1, 1], [[1], [1, 2]])),
    ("constants must have shape", lambda: losses.linear(LINE, [1, 1], [[1], [1]], [1, 2, 3])),
    ("constants must be finite", lambda: losses.quadratic(LINE, [1], [[[1]]], constants=NAN)),
    ("hessians must be finite", lambda: losses.quadratic(LINE, [1], [[[NAN]]])),
    ("hessians must have shape", lambda: losses.quadratic(LINE, [1], [[1]])),
    ("symmetric", lambda: losses.quadratic(l2_ball(2), [1], [[[1, 1], [0, 1]]])),
    ("points must have shape", lambda: losses.logistic(LINE, [1, 1], [[1]])),
    ("features must be finite", lambda: losses.pseudo_huber(LINE, [1], [[NAN]], [0])),
    ("increasing knots", lambda: losses.curvature_profile(LINE, [1], [1, 0], [1, 1], [[0]])),
    ("not negative", lambda: losses.curvature_profile(LINE, [1], [0, 1], [1, -1], [[0]])),
    ("levels must have shape", lambda: losses.curvature_profile(LINE, [1], [0, 1], [1], [[0]])),
    ("unknown link 'relu'", lambda: losses.RidgeLoss(LINE, [1], ("relu",), [[1]], [0], [[1]])),
    ("overflows", lambda: losses.RidgeLoss(LINE, [1], ("quartic",), [[1e100]], [0], [[1]]).constants),
    ("cannot declare 'L3'", lambda: huber().declare(L3=1)),
    ("L2 = 0 is too small", lambda: huber().declare(L2=0)),
    ("alpha = 1 is too large", lambda: cosines().declare(alpha=1)),
    ("lambda = 0.9 is too large", lambda: cosines().declare(lam=0.9).declare(alpha=0.8)),
    ("tilt", lambda: cosines(tilt=1)),
    ("tilt", lambda: cosines(tilt=NAN)),
    ("wells", lambda: cosines(wells=(0,))),
    ("height", lambda: cosines(height=0)),
    ("gain_noise must have shape", lambda: cosines(gain_noise=[[0, 0]])),
    ("mu must be positive", lambda: rank_one(spectrum=[0, -1])),
    ("at most -mu", lambda: rank_one(spectrum=[0.25, -0.1])),
    ("orthonormal", lambda: rank_one(basis=np.ones((2, 2)))),
    ("must contain the ball", lambda: rank_one(domain=l2_ball(2, 0.5))),
]


@pytest.mark.parametrize(("cause", "attempt"), CASES, ids=[cause for cause, _ in CASES])
def test_malformed_input(cause, attempt):
    assert_refused(attempt, cause)
