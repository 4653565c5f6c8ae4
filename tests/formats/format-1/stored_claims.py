"""False claims whose witnesses hold every kind of value that format 1 stores

Each left side depends on all that its arguments hold, so a setting that is read wrongly changes the ratio.
"""

import numpy as np
import torch

from riskbounds import GD, SGD, Adam, AMSGrad, E, HeavyBall, Nesterov, RMSprop, claim, norm, total
from riskbounds.algorithms import ERM, Constant, CurvatureDescent, Erratic, PerturbedGD
from riskbounds.losses import (
    Distribution,
    Instance,
    Replacement,
    TrainingSet,
    box,
    curvature_profile,
    l1_ball,
    l2_ball,
    linear,
    linear_model,
    logistic,
    pseudo_huber,
    quadratic,
    ridge,
    torch_loss,
    whole_space,
)
from riskbounds.strategies import convex_problems, fixed, nondegenerate_problems, ridge_problems

ROWS, TARGETS, MASSES = np.array([[1, 0.5, 0], [-0.5, 1, 0.25]]), np.array([0.5, -1]), [0.25, 0.75]
START = np.array([0.25, -0.5, 0.125])
BOWLS = quadratic(l2_ball(3, 2), MASSES, [np.diag([1, 2, 3]), np.diag([2, 1, 0.5])], ROWS, [0.5, 1])
TINY = 2.0**-20


def log_cosh(w, z):
    return torch.log(torch.cosh(w @ z[:3] - z[3]))


def softplus(x):
    return torch.log1p(torch.exp(x))


PHI = ridge(softplus, convex=True, L1=1 / 4)


def size(*problems):
    points = [problem.point(START / 4096) for problem in problems]
    return sum(abs(p.risk(w)) + norm(p.gradient(w)) + p.L1 for p, w in zip(problems, points, strict=True))


@claim(
    "convex-losses",
    expect="refuted",
    a=linear(box([1, 2, 3]), MASSES, ROWS, TARGETS),
    b=Instance(BOWLS, {"L1": 4.0}),
    c=logistic(l1_ball(3, 2), MASSES, ROWS),
    d=pseudo_huber(whole_space(3), MASSES, ROWS, TARGETS),
    e=curvature_profile(l2_ball(3), MASSES, [-0.5, 0.5], [1, 3], ROWS),
)
def convex_losses(a, b, c, d, e):
    return size(a, b, c, d, e) + a.D + b.D + c.D <= TINY


@claim(
    "saddles",
    expect="refuted",
    a=nondegenerate_problems(families=["cosines"], min_d=3, max_d=3),
    b=nondegenerate_problems(families=["spline"], min_d=3, max_d=3),
    c=nondegenerate_problems(families=["rank one"], min_d=3, max_d=3),
)
def saddles(a, b, c):
    return size(a, b, c) <= TINY


@claim(
    "own-losses",
    expect="refuted",
    a=torch_loss(log_cosh, np.column_stack([ROWS, TARGETS]), l2_ball(3), convex=True, L0=1.25, L1=1.5),
    b=linear_model(ROWS, TARGETS, PHI, l2=0.5),
    c=linear_model(ROWS, TARGETS, "square", radius=2),
    d=ridge_problems(PHI, min_d=3, max_d=3),
)
def own_losses(a, b, c, d):
    return size(a, b, c, d) <= TINY


@claim(
    "optimizers",
    expect="refuted",
    problem=BOWLS,
    S=fixed(TrainingSet((2, 1))),
    optimizers=fixed(
        (
            GD(0.25, START, decay=0.5),
            SGD(0.25, START, order="cyclic"),
            HeavyBall(0.125, START, momentum=0.5),
            Nesterov(0.125, START, momentum=0.25),
            Adam(0.125, START, beta1=0.5, beta2=0.75, eps=0.01),
            AMSGrad(0.125, START, beta2=0.25, bias_correction=False),
            RMSprop(0.0625),
        )
    ),
)
def first_order(problem, S, optimizers):
    return sum(E(norm(optimizer.run(S, 3))) for optimizer in optimizers) <= TINY


@claim(
    "other-algorithms",
    expect="refuted",
    problem=BOWLS,
    S=fixed(TrainingSet((2, 1))),
    baselines=fixed((ERM(0.5), Constant(START), Erratic(START))),
    second_order=fixed(
        (CurvatureDescent(0.25, 0.125, 0.5, 0.75, 0.25, START), PerturbedGD(0.125, 0.25, 0.5, 0.25, START, 3))
    ),
)
def other_algorithms(problem, S, baselines, second_order):
    points = [one.run(S) for one in baselines] + [one.run(S).result for one in second_order]
    return sum(abs(problem.risk(w)) for w in points) <= TINY


@claim(
    "plain-values",
    expect="refuted",
    problem=BOWLS,
    pair=fixed(Replacement(TrainingSet((2, 1)), 0, 1)),
    removal=fixed(Replacement(TrainingSet((2, 1)), 0, None)),
    w=fixed(START),
    z=fixed(Distribution(np.array([1.0, 3.0]), np.array(MASSES))),
    numbers=fixed([0.5, 0.25]),
    settings=fixed({"word": "é", "on": True, "none": None, "limit": np.inf}),
)
def plain_values(problem, pair, removal, w, z, numbers, settings):
    assert settings == {"word": "é", "on": True, "none": None, "limit": np.inf}
    return sum(abs(S.risk(w)) for S in (*pair, *removal)) + E(z) + total(numbers) <= TINY


@claim("on-a-table", expect="refuted", problem=convex_problems(min_d=3, max_d=3))
def on_a_table(problem):
    return size(problem) <= TINY
