"""All workloads, and timing them side by side."""

import statistics
import time
from collections.abc import Iterable
from importlib import metadata
from importlib.util import find_spec

from riskbounds.bench import cifar, engine, minima, optimizers, verdicts, worst_cases
from riskbounds.bench.timings import OURS, Timings
from riskbounds.bench.workload import Call, Workload, best_seconds
from riskbounds.support import machine

_ROUNDS = 4
_LONG_ROUND = 5.0
"""In seconds. A workload that takes so long is timed once."""


def all_workloads(device: str = "cpu") -> list[Workload]:
    """Only the CIFAR step uses `device`."""
    return [
        *verdicts.workloads(),
        *optimizers.workloads(),
        *minima.workloads(),
        *worst_cases.workloads(),
        *cifar.workloads(device),
        *engine.workloads(),
    ]


def _least(calls: dict[str, Call]) -> dict[str, float]:
    """The sides take turns, so that a busy spell of the machine does not fall on one alone."""
    rounds = [{name: best_seconds(call) for name, call in calls.items()}]
    more = _ROUNDS - 1 if sum(rounds[0].values()) < _LONG_ROUND else 0
    rounds += [{name: best_seconds(call) for name, call in calls.items()} for _ in range(more)]
    return {name: min(times[name] for times in rounds) for name in calls}


def _over_seeds(calls: dict[str, Call], seeds: int) -> tuple[dict[str, float], dict[str, float]]:
    """Each side's median time, and the share of its calls that succeeded."""

    def timed(call: Call) -> tuple[bool, float]:
        started = time.perf_counter()
        return call(), time.perf_counter() - started

    rounds = [{name: timed(call) for name, call in calls.items()} for _ in range(seeds)]
    return (
        {name: statistics.median(one[name][1] for one in rounds) for name in calls},
        {name: sum(one[name][0] for one in rounds) / seeds for name in calls},
    )


def measure(workloads: Iterable[Workload]) -> Timings:
    peers = {name: metadata.version(name) for name in ("jax", "torch", "PEPit") if find_spec(name)}
    timings = Timings(machine.hardware(), machine.versions() | peers, {}, {})
    for workload in workloads:
        calls, results, first = {}, {}, {}
        for name in workload.installed():
            calls[name], results[name], first[name] = workload.first_call(name)
            workload.check(name, results[name], results[OURS])
        if workload.seeds:
            seconds, timings.found[workload.name] = _over_seeds(calls, workload.seeds)
        else:
            seconds = _least(calls)
        timings.seconds[workload.name] = {name: float(f"{value:.4g}") for name, value in seconds.items()}
        timings.first_call[workload.name] = {name: round(value, 3) for name, value in first.items()}
    return timings
