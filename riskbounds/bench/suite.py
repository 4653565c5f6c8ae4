"""All workloads, and timing them side by side."""

from collections.abc import Iterable
from importlib import metadata
from importlib.util import find_spec

from riskbounds.bench import cifar, engine, minima, optimizers, worst_cases
from riskbounds.bench.timings import OURS, Timings
from riskbounds.bench.workload import Workload, best_seconds
from riskbounds.support import machine

_ROUNDS = 4
_LONG_ROUND = 5.0
"""In seconds. A workload that takes so long is timed once."""


def all_workloads(device: str = "cpu") -> list[Workload]:
    """Only the CIFAR step uses `device`."""
    return [
        *optimizers.workloads(),
        *minima.workloads(),
        *worst_cases.workloads(),
        *cifar.workloads(device),
        *engine.workloads(),
    ]


def measure(workloads: Iterable[Workload]) -> Timings:
    peers = {name: metadata.version(name) for name in ("jax", "torch", "PEPit") if find_spec(name)}
    timings = Timings(machine.hardware(), machine.versions() | peers, {}, {})
    for workload in workloads:
        calls, results, first = {}, {}, {}
        for name in workload.installed():
            calls[name], results[name], first[name] = workload.first_call(name)
            workload.check(name, results[name], results[OURS])
        # The sides take turns, so that a busy spell of the machine does not fall on one alone.
        rounds = [{name: best_seconds(call) for name, call in calls.items()}]
        more = _ROUNDS - 1 if sum(rounds[0].values()) < _LONG_ROUND else 0
        rounds += [{name: best_seconds(call) for name, call in calls.items()} for _ in range(more)]
        timings.seconds[workload.name] = {
            name: float(f"{min(times[name] for times in rounds):.4g}") for name in calls
        }
        timings.first_call[workload.name] = {name: round(value, 3) for name, value in first.items()}
    return timings
