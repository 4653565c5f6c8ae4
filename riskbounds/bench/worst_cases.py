"""The workloads `worst-case/...`. Each side goes from a method's code to its exact worst case, and proves nothing."""

import functools
import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from flint import ctx

from riskbounds.bench.timings import OURS
from riskbounds.bench.workload import Call, Workload
from riskbounds.claims.declaration import claim
from riskbounds.numerics.threads import one_thread
from riskbounds.quantities.tensors import distance
from riskbounds.strategies import convex_functions, lipschitz_functions, points
from riskbounds.worst_case.numbers import BITS
from riskbounds.worst_case.stand_ins import Scalars
from riskbounds.worst_case.worst_cases import WorstCase

PEERS = {"PEPit with SCS": "SCS", "PEPit with Clarabel": "CLARABEL"}
_STEPS = (3, 5, 10, 20, 40)
_CONDITION = 100


class _Method(NamedTuple):
    rate: Callable[[int], float]
    """For a run of that length."""
    momentum: Callable[[int], float]
    """At that step."""
    is_smooth: bool = True
    mu: float = 0.0

    def run(self, gradient: Callable[[Any], Any], x: Any, steps: int) -> Any:
        previous = x
        for k in range(steps):
            ahead = x + self.momentum(k) * (x - previous) if self.momentum(k) else x
            x, previous = ahead - self.rate(steps) * gradient(ahead), x
        return x


_METHODS = {
    "gd": _Method(lambda _: 1, lambda _: 0),
    "nesterov": _Method(lambda _: 1, lambda k: k / (k + 3)),
    "strongly-convex-gd": _Method(lambda _: 1.5, lambda _: 0, mu=1 / _CONDITION),
    "subgradient": _Method(lambda steps: 1 / math.sqrt(steps + 1), lambda _: 0, is_smooth=False),
}


def _ours(method: _Method, steps: int) -> Call:
    def gap(f: Any, x0: Any) -> Any:
        R = distance(x0, f.minimum)
        curvature = f.L1 if method.is_smooth else f.L0 / R
        return f.gap(method.run(lambda x: f.gradient(x) / curvature, x0, steps)) <= curvature * R**2

    functions = (
        convex_functions(condition=_CONDITION if method.mu else None)
        if method.is_smooth
        else lipschitz_functions()
    )
    stated = claim("worst-case", f=functions, x0=points)(gap)

    def run() -> float:
        # As in `check`.
        with ctx.workprec(BITS), one_thread():
            return WorstCase(stated, Scalars({}, {"f": {"L1": 1.0, "L0": 1.0, "mu": method.mu}})).ratio

    return run


def _pepit(solver: str, method: _Method, steps: int) -> Call:
    from PEPit import PEP, functions

    def run() -> float:
        problem = PEP()
        if not method.is_smooth:
            f = problem.declare_function(functions.ConvexLipschitzFunction, M=1)
        elif method.mu:
            f = problem.declare_function(functions.SmoothStronglyConvexFunction, L=1, mu=method.mu)
        else:
            f = problem.declare_function(functions.SmoothConvexFunction, L=1)
        best, start = f.stationary_point(), problem.set_initial_point()
        problem.set_initial_condition((start - best) ** 2 <= 1)
        problem.set_performance_metric(f(method.run(f.gradient, start, steps)) - f(best))
        with warnings.catch_warnings(action="ignore"):
            return problem.solve(verbose=0, solver=solver)

    return run


def workloads() -> Iterator[Workload]:
    sides = {OURS: _ours} | {name: functools.partial(_pepit, solver) for name, solver in PEERS.items()}
    for name, method in _METHODS.items():
        for steps in _STEPS:
            calls = {side: functools.partial(make, method, steps) for side, make in sides.items()}
            # SCS stops at about four digits.
            yield Workload(f"worst-case/{name}-t{steps}", calls, tolerance=1e-3)
