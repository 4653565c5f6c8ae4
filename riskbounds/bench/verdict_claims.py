"""Claims as users write them, for the workloads `verdict/...`. The false ones have twins in `verdict_peers.py`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from riskbounds.algorithms import GD, HeavyBall, StepFunction, TorchOptimizer
from riskbounds.claims.declaration import Claim, claim
from riskbounds.losses import Loss, l2_ball, linear_model, torch_loss
from riskbounds.model.means import sample_mean
from riskbounds.quantities.elementary import exp, sqrt
from riskbounds.quantities.expectations import E, P
from riskbounds.quantities.reductions import inf, total
from riskbounds.quantities.sequences import count_up
from riskbounds.quantities.tensors import distance, norm
from riskbounds.strategies import (
    convex_functions,
    convex_problems,
    distributions,
    points,
    reals,
    sample_sizes,
    sequences,
    smooth_functions,
    steps,
    training_sets,
)

FALSE: dict[str, Callable[[], Claim]] = {}
"""Each is declared only when it is wanted, as pytest would check every claim that a test file imports."""


def _false(**draws: Any) -> Callable[..., Any]:
    def declare(function: Callable[..., Any]) -> Callable[..., Any]:
        name = function.__name__.strip("_").replace("_", "-")
        FALSE[name] = lambda: claim(name, expect="refuted", **draws)(function)
        return function

    return declare


@_false(f=convex_functions(strongly=True), x=points, t=steps(high=64))
def _gd_contraction(f: Any, x: Any, t: Any) -> Any:
    rate = (f.L1 - f.mu) / (f.L1 + f.mu)
    return distance(GD(1 / f.L1, x).run(f, t), f.minimum) <= rate**t * distance(x, f.minimum)


@_false(f=convex_functions(), x=points, h=reals(0, 2), t=steps(2, 16))
def _convex_curve(f: Any, x: Any, h: Any, t: Any) -> Any:
    values = f.risk(GD(h / f.L1, x).trajectory(f, t))
    gains = values[:-1] - values[1:]
    return gains[1:] <= gains[:-1]


@_false(f=convex_functions(strongly=True), x=points, t=steps(high=64))
def _heavy_ball(f: Any, x: Any, t: Any) -> Any:
    rho = (sqrt(f.L1) - sqrt(f.mu)) / (sqrt(f.L1) + sqrt(f.mu))
    end = HeavyBall(4 / (sqrt(f.L1) + sqrt(f.mu)) ** 2, x, momentum=rho**2).run(f, t)
    return distance(end, f.minimum) <= (1 + (1 + rho) * t) * rho**t * distance(x, f.minimum)


@_false(f=convex_functions(), x=points, t=steps(4, 64))
def _short_gd(f: Any, x: Any, t: Any) -> Any:
    """The tight bound of Drori and Teboulle, made 5% too small."""
    return f.gap(GD(1 / f.L1, x).run(f, t)) <= 0.95 * f.L1 * distance(x, f.minimum) ** 2 / (4 * t + 2)


@_false(f=convex_functions(), x=points, t=steps(1000, 4000))
def _long_gd(f: Any, x: Any, t: Any) -> Any:
    return _short_gd(f, x, t)


@_false(f=smooth_functions(), x=points, t=steps(1, 4))
def _least_gradient(f: Any, x: Any, t: Any) -> Any:
    """The tight bound of Abbaszadehpeivasti, de Klerk and Zamani, made 5% too small."""
    squares = norm(f.gradient(GD(1 / f.L1, x).trajectory(f, t))) ** 2
    return inf(squares, over="steps") <= 0.95 * 4 * f.L1 * f.gap(x) / (3 * t + 2)


@_false(g=sequences(-1, 1))
def _adam_lemma(g: Any) -> Any:
    return total(abs(g) / sqrt(count_up(1, len(g)))) <= 2 * sqrt(total(g**2))


@_false(X=distributions(0, 1), gap=reals(0.1, 0.9))
def _cantelli(X: Any, gap: Any) -> Any:
    """Made 5% too small."""
    variance = E((X - E(X)) ** 2)
    return P(X - E(X) >= gap) <= 0.95 * variance / (variance + gap**2)


@_false(X=distributions(0, 1), n=sample_sizes(1, 1000), gap=reals(0, 1))
def _hoeffding(X: Any, n: Any, gap: Any) -> Any:
    """With 2.5 for the 2 in the exponent."""
    return P(sample_mean(X, n) - E(X) >= gap) <= exp(-2.5 * n * gap**2)


def _descends(run: Callable[[Any, Any, Any], Any], problem: Any, longest: int) -> Claim:
    """The rate of GD, for some way to write it."""

    def rate(f: Any, x: Any, t: Any) -> Any:
        return f.gap(run(f, x, t)) <= f.L1 * distance(x, f.minimum) ** 2 / (2 * t)

    return claim("rate", f=problem, x=points, t=steps(high=longest))(rate)


def _loop(f: Any, x: Any, t: Any) -> Any:
    for _ in range(t):
        x = f.project(x - f.gradient(x) / f.L1)
    return x


def _step_function(f: Any, x: Any, t: Any) -> Any:
    return StepFunction(lambda w, loss, _state, _k, lr: w - lr * loss.gradient(w), x, lr=1 / f.L1).run(f, t)


def _torch_optimizer(f: Any, x: Any, t: Any) -> Any:
    import torch

    return TorchOptimizer(torch.optim.SGD, x, lr=1 / f.L1).run(f, t)


def _on_training_sets(loss: Loss) -> Claim:
    def rate(problem: Any, S: Any, x: Any, t: Any) -> Any:
        return S.gap(GD(1 / problem.L1, x).run(S, t)) <= problem.L1 * problem.D**2 / (4 * t)

    return claim("rate", problem=loss, S=training_sets, x=points, t=steps(high=16))(rate)


def _log_cosh() -> Loss:
    rows = [[1, 0, 0.5], [0, 1, -2], [0.6, 0.8, 1]]
    return torch_loss(lambda w, z: (w @ z[:2] - z[2]).cosh().log(), rows, l2_ball(2), convex=True, L0=1, L1=1)


def table(rows: int, columns: int) -> Loss:
    """Logistic regression on random data."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(rows, columns)) / np.sqrt(columns)
    return linear_model(
        features, features.sum(axis=1) / 4 > rng.logistic(size=rows), "logistic", radius=2, l2=0.1
    )


def _hessian(f: Any, x: Any, y: Any) -> Any:
    return norm(f.hessian(x) - f.hessian(y)) <= f.L2 * distance(x, y)


TRUE: dict[str, Callable[[], Claim]] = {
    "loop-t8": lambda: _descends(_loop, convex_problems(max_d=8), 8),
    "loop-t256": lambda: _descends(_loop, convex_problems(max_d=8), 256),
    "step-function": lambda: _descends(_step_function, convex_problems(max_d=8), 16),
    "torch-optimizer": lambda: _descends(_torch_optimizer, convex_problems(max_d=8), 16),
    "torch-loss": lambda: _on_training_sets(_log_cosh()),
    "table-500x10": lambda: _on_training_sets(table(500, 10)),
    "matrices": lambda: claim("hessian", f=convex_problems(), x=points, y=points)(_hessian),
}
