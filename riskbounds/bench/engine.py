"""The workloads `own/...` and `scaling/...`: what a user's own loss costs, and how cost grows with size."""

import functools
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np

from riskbounds.algorithms import SGD
from riskbounds.bench.optimizers import STEPS
from riskbounds.bench.problems import Setup
from riskbounds.bench.timings import OURS
from riskbounds.bench.workload import Call, Workload
from riskbounds.losses import torch_loss
from riskbounds.model.estimates import stability
from riskbounds.model.problem import Problem
from riskbounds.numerics.arrays import Array
from riskbounds.trials.settings import Settings
from riskbounds.trials.trial import Trial

_RATE = 0.05


def _softplus(w: Any, z: Any) -> Any:
    return (z[:-1] @ w + z[-1]).exp().log1p()


def _torch_loss(d: int, batch: int) -> Workload:
    """The gradients of a batch of risks, by autograd on both sides."""
    setup = Setup("logistic", "l2 ball", d, batch, atoms_per_dimension=8)

    def ours() -> Call:
        from riskbounds.losses.custom.traced import CALLS_BEFORE_TRACING

        steepest = float(np.linalg.norm(setup.A, axis=1).max())
        loss = torch_loss(_softplus, np.column_stack([setup.A, setup.b]), setup.domain, L0=steepest)
        run = functools.partial(loss.derivative, 1, setup.frequencies, setup.starts)
        # These count as compilation.
        for _ in range(CALLS_BEFORE_TRACING):
            run()
        return run

    def theirs() -> Call:
        import torch

        A, b, frequencies = map(torch.from_numpy, (setup.A, setup.b, setup.frequencies))

        def run() -> Array:
            w = torch.from_numpy(setup.starts).requires_grad_()
            return torch.autograd.grad((frequencies * (w @ A.T + b).exp().log1p()).sum(), w)[0].numpy()

        return run

    return Workload(f"own/torch-loss-d{d}-batch{batch}", {OURS: ours, "batched torch": theirs})


def _stability(n: int = 1000, rows: int = 4096, steps: int = STEPS, times: int = 1) -> Call:
    """The stability of SGD with its error bounds, as a claim measures it."""
    instance = Setup("logistic", "l2 ball", 2, 1).risk.instance

    def run() -> None:
        for _ in range(times):
            with Trial(Settings(rows=rows)).active():
                problem = Problem(instance)
                stability(problem, *(SGD(_RATE).run(S, steps) for S in problem.neighbours(n)))

    return run


def _scaling(name: str, large: dict[str, int], small: str, times: int) -> Workload:
    sides = {OURS: functools.partial(_stability, **large), small: functools.partial(_stability, times=times)}
    return Workload(f"scaling/{name}", sides, tolerance=None)


def workloads() -> Iterator[Workload]:
    if find_spec("torch"):
        yield from (_torch_loss(d, batch) for d, batch in ((2, 32), (8, 4096), (32, 1024)))
    yield _scaling("n-1e15", {"n": 10**15}, "n = 1,000", 1)
    yield _scaling("batch-times-10", {"rows": 40_960}, "10 of the usual", 10)
    yield _scaling("steps-times-10", {"steps": 10 * STEPS}, "10 of the usual", 10)
