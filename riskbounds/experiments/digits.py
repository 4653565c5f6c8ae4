"""Multi-class logistic regression on scikit-learn's digits, without a constraint and on a ball."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special
from threadpoolctl import threadpool_limits

from riskbounds.algorithms import Adam, HeavyBall, RMSprop
from riskbounds.experiments.digits_record import DOMAINS, EPOCHS, RADIUS, SEEDS, Digits
from riskbounds.experiments.optimizers import BATCH, MOMENTUM, RATES
from riskbounds.losses.projections import L2_BALL, project_rows
from riskbounds.numerics.arrays import Array

_CLASSES = 10
_READINGS = 100
_METHODS = {
    "sgd": HeavyBall(RATES["sgd"], momentum=MOMENTUM),
    "rmsprop": RMSprop(RATES["rmsprop"]),
    "adam": Adam(RATES["adam"]),
}


class Split(NamedTuple):
    """A leading axis of seeds, then images by features, and images by classes."""

    features: Array
    labels: Array


def splits(seeds: int) -> tuple[Split, Split]:
    """70% and 30%. The pixels are scaled to [0, 1], and a constant feature carries the bias."""
    from sklearn.datasets import load_digits

    pixels, classes = load_digits(return_X_y=True)
    features, labels = np.column_stack([pixels / 16, np.ones(len(pixels))]), np.eye(_CLASSES)[classes]
    orders = np.array([np.random.default_rng(seed).permutation(len(pixels)) for seed in range(seeds)])
    train, test = np.split(orders, [int(0.7 * len(pixels))], axis=1)
    return Split(features[train], labels[train]), Split(features[test], labels[test])


def risk(w: Array, data: Split) -> Array:
    """w is classes by features, with leading axes that broadcast against the data's."""
    return -(special.log_softmax(w @ data.features.mT, axis=-2) * data.labels.mT).sum(axis=-2).mean(axis=-1)


def gradient(w: Array, data: Split) -> Array:
    errors = special.softmax(w @ data.features.mT, axis=-2) - data.labels.mT
    return errors @ data.features / data.labels.shape[-2]


def least_on_ball(data: Split) -> float:
    """A lower bound on one seed's least risk, from the dual of the constraint, and tight to about 1e-6."""
    w = np.zeros((_CLASSES, data.features.shape[-1]))

    def overshoot(log_penalty: float) -> float:
        def penalized(x: Array) -> tuple[Array, Array]:
            here, l2 = x.reshape(w.shape), np.exp(log_penalty)
            return risk(here, data) + l2 * (x @ x) / 2, gradient(here, data).ravel() + l2 * x

        options = {"ftol": 0, "gtol": 1e-9}
        w[:] = optimize.minimize(
            penalized, w.ravel(), jac=True, method="L-BFGS-B", options=options
        ).x.reshape(w.shape)
        return float(np.linalg.norm(w) - RADIUS)

    overshoot(optimize.brentq(overshoot, np.log(1e-4), 0.0, xtol=1e-4))
    slope = gradient(w, data)
    # By convexity the risk lies above its tangent, whose least value on the ball is known.
    return float(risk(w, data) - np.vdot(slope, w) - RADIUS * np.linalg.norm(slope))


def descend(name: str, train: Split, epochs: int, read: Callable[[int, Array], None]) -> None:
    """One optimizer on both domains and all seeds at once. `read` sees each epoch's last iterates."""
    method, (seeds, images, features) = _METHODS[name], train.features.shape
    w = np.zeros((len(DOMAINS), seeds, _CLASSES, features))
    state, radius = method.init(w), np.full(_CLASSES * features, RADIUS)
    starts, each = range(0, images, BATCH), np.arange(seeds)[:, None]
    shufflers = [np.random.default_rng([seed, 1]) for seed in range(seeds)]
    coefficients = method.each_step(epochs * len(starts))
    for epoch in range(epochs):
        orders = np.array([rng.permutation(images) for rng in shufflers])
        for start in starts:
            batch = Split(*(part[each, orders[:, start : start + BATCH]] for part in train))
            w, state = method.update(w, gradient(w, batch), state, next(coefficients))
            project_rows(w[list(DOMAINS).index("ball")].reshape(seeds, -1), L2_BALL, radius)
        read(epoch + 1, w)


def run_digits(epochs: int = EPOCHS, seeds: int = SEEDS, tick: Callable[[], Any] = lambda: None) -> Digits:
    """`tick` is called after each epoch of each optimizer."""
    train, test = splits(seeds)
    evenly, early = np.linspace(1, epochs, _READINGS // 2), np.geomspace(1, epochs, _READINGS // 2)
    readings = sorted(set(np.round([*evenly, *early]).astype(int).tolist()))
    curves: dict[str, Any] = {domain: {} for domain in DOMAINS}
    seen: list[Array] = []

    def read(epoch: int, w: Array) -> None:
        if epoch in readings:
            seen.append(np.stack([risk(w, train), risk(w, test)]))
        tick()

    with threadpool_limits(1):
        for name in _METHODS:
            seen.clear()
            descend(name, train, epochs, read)
            for domain, (trained, tested) in zip(DOMAINS, np.transpose(seen, (2, 1, 3, 0)), strict=True):
                curves[domain][name] = {
                    "train_loss": trained.round(6).tolist(),
                    "test_loss": tested.round(6).tolist(),
                }
        least = [least_on_ball(Split(*one)) for one in zip(*train, strict=True)]
    return Digits(readings, curves, np.round(least, 6).tolist())
