"""The workloads `optimizer/...`. All sides give plain last iterates, from the same starts and visiting orders."""

import functools
import itertools
import math
from collections.abc import Iterator

import numpy as np

from riskbounds.algorithms import GD, Adam
from riskbounds.algorithms.second_order import seek
from riskbounds.algorithms.stationary_kernel import Settings
from riskbounds.bench import peers
from riskbounds.bench.problems import Family, Setup
from riskbounds.bench.timings import OURS
from riskbounds.bench.workload import Call, Workload
from riskbounds.losses.domains import SHAPES, Shape
from riskbounds.numerics.arrays import Array

_FAMILIES: tuple[Family, ...] = ("polynomial", "logistic", "profile")
_BATCHES = {2: (32, 4096), 8: (32, 4096), 32: (32, 1024), 128: (32, 512)}
_SEEKING_BATCHES = {2: (32, 4096), 8: (32, 1024), 32: (32, 256), 128: (16, 128)}
STEPS = 200


def _name(method: str, family: Family, shape: Shape, d: int, batch: int) -> str:
    return f"optimizer/{method}-{family}-{shape.removesuffix(' ball')}-d{d}-batch{batch}"


def first_order(method: str, family: Family, shape: Shape, d: int, batch: int) -> Workload:
    rate = {"gd": 0.05, "sgd": 0.02 / d, "adam": 0.002 / math.sqrt(d)}[method]

    @functools.cache
    def prepared() -> tuple[Setup, Array | None]:
        setup = Setup(family, shape, d, batch)
        return setup, setup.visits(STEPS) if method == "sgd" else None

    def ours() -> Call:
        (setup, visits), optimizer = prepared(), Adam(rate) if method == "adam" else GD(rate)
        return functools.partial(optimizer.move, setup.risk, STEPS, setup.starts, visits)

    def theirs(peer: str) -> Call:
        return peers.first_order(peer, prepared()[0], method, rate, STEPS, prepared()[1])

    others = {peer: functools.partial(theirs, peer) for peer in peers.PEERS}
    return Workload(_name(method, family, shape, d, batch), {OURS: ours, **others})


def algorithm_1(d: int, batch: int) -> Workload:
    """Half of the runs start on the sphere, and half beside the saddle at 0."""
    settings = Settings(0.02, 0.01, 0.2, 0.3 / math.sqrt(d), 0.05, np.zeros((0, d)))

    @functools.cache
    def prepared() -> Setup:
        setup = Setup("saddle", "l1 ball", d, batch, radius=3.0)
        setup.starts = setup.domain.project(2 * setup.starts / setup.domain.gauge(setup.starts)[:, None])
        setup.starts[::2] *= 1e-4
        return setup

    def ours() -> Call:
        risk, starts = prepared().risk, prepared().starts

        def run() -> Array:
            seek(risk, points := starts.copy(), settings, 100_000)
            return points

        return run

    def theirs(peer: str) -> Call:
        return peers.algorithm_1(peer, prepared(), settings)

    others = {peer: functools.partial(theirs, peer) for peer in peers.PEERS}
    return Workload(_name("algorithm1", "polynomial", "l1 ball", d, batch), {OURS: ours, **others})


def workloads() -> Iterator[Workload]:
    """Losses and domains rotate, so that each method and each size meets all three of both."""
    sizes = [(d, batch) for d, batches in _BATCHES.items() for batch in batches]
    for (i, method), (j, (d, batch)) in itertools.product(enumerate(("gd", "sgd", "adam")), enumerate(sizes)):
        yield first_order(method, _FAMILIES[(i + j) % 3], SHAPES[(2 * i + j + j // 3) % 3], d, batch)
    for d, batches in _SEEKING_BATCHES.items():
        yield from (algorithm_1(d, batch) for batch in batches)
