"""What a skilled user would write in place of a claim: its two sides in NumPy, and a search over their parameters.

Each function takes `SIZE` numbers from 0 to 1. It shares no code with the claim of its name in `verdict_claims.py`.
"""

import contextlib
import math
import time
from collections.abc import Callable
from typing import Any

import hypothesis
import numpy as np
import scipy
from hypothesis import strategies as st

from riskbounds.numerics.arrays import Array
from riskbounds.search.cases import hypothesis_settings

SIZE = 12
PATIENCE = 2.0
"""The seconds after which a search gives up."""
Sides = Callable[[Array], tuple[float, float]]


class _Function:
    """Of one variable, with a slope of 0 at 0, and a second derivative from `least` to 1 on each of five pieces."""

    def __init__(self, u: Array, least: float) -> None:
        knots = np.sort(np.sinh(8 * u[:4] - 4) / 16)
        self.lows, self.highs = np.append(-np.inf, knots), np.append(knots, np.inf)
        self.levels = least + (1 - least) * np.clip(1.5 * u[4:9] - 0.25, 0, 1)
        self.origin, self.start = self._clipped(0.0), 4 * u[9] - 2

    def _clipped(self, x: float) -> Array:
        return np.minimum(np.maximum(x, self.lows), self.highs)

    def slope(self, x: float) -> float:
        return float(self.levels @ (self._clipped(x) - self.origin))

    def value(self, x: float) -> float:
        inside = (clipped := self._clipped(x)) - self.origin
        return float(self.levels @ (inside * (x - clipped + inside / 2)))

    def path(self, steps: int, rate: float = 1.0, momentum: float = 0.0) -> list[float]:
        path = [self.start] * 2
        for _ in range(steps):
            path.append(path[-1] - rate * self.slope(path[-1]) + momentum * (path[-1] - path[-2]))
        return path[1:]


def _count(u: float, low: int, high: int) -> int:
    return round(low * (high / low) ** u)


def _gd_contraction(u: Array) -> tuple[float, float]:
    f, t = _Function(u, mu := 1000 ** -u[10]), _count(u[11], 1, 64)
    return abs(f.path(t)[-1]), ((1 - mu) / (1 + mu)) ** t * abs(f.start)


def _convex_curve(u: Array) -> tuple[float, float]:
    f = _Function(u, 0)
    gains = -np.diff([f.value(x) for x in f.path(_count(u[11], 2, 16), 2 * u[10])])
    k = np.argmax(gains[1:] / (gains[:-1] + 1e-9))
    return gains[k + 1], gains[k]


def _heavy_ball(u: Array) -> tuple[float, float]:
    f, t = _Function(u, mu := 1000 ** -u[10]), _count(u[11], 1, 64)
    rho = (1 - math.sqrt(mu)) / (1 + math.sqrt(mu))
    return abs(f.path(t, 4 / (1 + math.sqrt(mu)) ** 2, rho**2)[-1]), (1 + (1 + rho) * t) * rho**t * abs(
        f.start
    )


def _gd(u: Array, t: int) -> tuple[float, float]:
    f = _Function(u, 0)
    return f.value(f.path(t)[-1]), 0.95 * f.start**2 / (4 * t + 2)


def _least_gradient(u: Array) -> tuple[float, float]:
    f, t = _Function(u, -1), _count(u[11], 1, 4)
    path = f.path(t)
    # Beyond the run, the function can be made to level off as fast as its smoothness allows.
    lowest = min(f.value(x) - f.slope(x) ** 2 / 2 for x in path)
    return min(f.slope(x) ** 2 for x in path), 0.95 * 4 * (f.value(f.start) - lowest) / (3 * t + 2)


def _adam_lemma(u: Array) -> tuple[float, float]:
    k = np.arange(1, _count(u[11], 1, 256) + 1)
    g = np.resize(2 * u[:6] - 1, len(k)) * k ** -u[10]
    return np.abs(g) @ k**-0.5, 2 * math.sqrt(g @ g)


def _cantelli(u: Array) -> tuple[float, float]:
    chances, gap = (u[4:8] + 1e-9) / (u[4:8] + 1e-9).sum(), 0.1 + 0.8 * u[11]
    centered = u[:4] - chances @ u[:4]
    variance = chances @ centered**2
    return chances @ (centered >= gap), 0.95 * variance / (variance + gap**2)


def _hoeffding(u: Array) -> tuple[float, float]:
    """For a coin."""
    n, gap = _count(u[11], 1, 1000), u[10]
    return scipy.special.bdtrc(min(math.ceil(n * (u[0] + gap)) - 1, n), n, u[0]), math.exp(-2.5 * n * gap**2)


SIDES: dict[str, Sides] = {
    "gd-contraction": _gd_contraction,
    "convex-curve": _convex_curve,
    "heavy-ball": _heavy_ball,
    "short-gd": lambda u: _gd(u, _count(u[11], 4, 64)),
    "long-gd": lambda u: _gd(u, _count(u[11], 1000, 4000)),
    "least-gradient": _least_gradient,
    "adam-lemma": _adam_lemma,
    "cantelli": _cantelli,
    "hoeffding": _hoeffding,
}


class _Over(BaseException):
    """Not an Exception, which Hypothesis would stop to shrink."""


def _by_hypothesis(ratio: Callable[[Any], float], seed: int) -> None:
    @hypothesis.seed(seed)
    @hypothesis_settings(500, hypothesis.Phase.generate, hypothesis.Phase.target)
    # `target` moves a float by whole numbers, so it climbs far better on integers.
    @hypothesis.given(st.tuples(*[st.integers(0, 255)] * SIZE))
    def search(ticks: tuple[int, ...]) -> None:
        hypothesis.target(ratio(np.array(ticks) / 255))

    search()


def _by_evolution(ratio: Callable[[Any], float], seed: int) -> None:
    scipy.optimize.differential_evolution(lambda u: -ratio(u), [(0, 1)] * SIZE, rng=seed, polish=False)


SEARCHES = {"Hypothesis": _by_hypothesis, "differential evolution": _by_evolution}


def refutes(search: str, sides: Sides, seed: int) -> bool:
    """It stops at the first violation that looks larger than rounding, and neither shrinks nor confirms that."""
    deadline, found = time.perf_counter() + PATIENCE, False

    def ratio(u: Array) -> float:
        nonlocal found
        left, right = sides(u)
        if (found := bool(left > right + 1e-9)) or time.perf_counter() > deadline:
            raise _Over
        return float(left / (abs(right) + 1e-9))

    with contextlib.suppress(_Over):
        for restart in range(1000):
            SEARCHES[search](ratio, 1000 * seed + restart)
    return found
