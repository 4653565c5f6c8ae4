"""A job that several implementations do, and how it is timed."""

import time
import timeit
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from riskbounds.bench.timings import OURS

Call = Callable[[], Any]
_LIBRARIES = {"JAX": "jax", "torch.compile": "torch", "batched torch": "torch", "DataLoader loop": "torch"}
_LIBRARIES |= dict.fromkeys(("PEPit with SCS", "PEPit with Clarabel"), "PEPit")
_SECONDS, _LEAST_CALLS = 0.2, 1


@dataclass
class Workload:
    name: str
    implementations: Mapping[str, Callable[[], Call]]
    """Each sets up, and gives the call to time. Ours is the first."""
    tolerance: float | None = 1e-9
    """How far any entry of a result may be from ours. None where two sizes of our own are compared."""
    seeds: int = 0
    """If positive, each call takes a new seed and says whether it succeeded. The median of so many calls counts."""

    def installed(self) -> list[str]:
        return [name for name in self.implementations if find_spec(_LIBRARIES.get(name, "numpy"))]

    def first_call(self, implementation: str) -> tuple[Call, Any, float]:
        """The call, its result, and the seconds that setting up and compiling took with it."""
        started = time.perf_counter()
        call = self.implementations[implementation]()
        return call, call(), time.perf_counter() - started

    def check(self, implementation: str, result: Any, ours: Any) -> None:
        if self.tolerance is not None:
            message = f"on {self.name}, {implementation} and {OURS} disagree"
            np.testing.assert_allclose(
                result, ours, rtol=0, atol=self.tolerance, equal_nan=False, err_msg=message
            )


def best_seconds(call: Call) -> float:
    """The least of several times, since other work on the machine only ever adds to one."""
    times: list[float] = []
    deadline = time.perf_counter() + _SECONDS
    while len(times) < _LEAST_CALLS or time.perf_counter() < deadline:
        times.append(timeit.timeit(call, number=1))
    return min(times)
