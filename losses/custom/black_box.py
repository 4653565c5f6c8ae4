"""Losses that are evaluated by array code, outside the compiled kernels: a user's function, or a large table."""

import math
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.losses.base import Loss
from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import InvalidInput

MAX_ATOMS = 500_000
MAX_CELLS = 25_000_000
BATCH = 1 << 21
"""How many numbers one batch of evaluations may produce."""


def in_parts(compute: Callable[[slice], Array], rows: int, most: int) -> Array:
    """All rows of a result, at most that many at a time."""
    step = max(most, 1)
    parts = [compute(slice(first, first + step)) for first in range(0, rows, step)]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def check_size(rows: int, columns: int) -> None:
    if rows > MAX_ATOMS or rows * columns > MAX_CELLS:
        raise InvalidInput(
            f"the data may have {MAX_ATOMS:,} rows and {MAX_CELLS:,} cells, not {rows:,} rows of {columns:,} columns"
        )


def checked_constants(declared: dict[str, float], allowed: tuple[str, ...]) -> dict[str, float]:
    for name, value in declared.items():
        if name not in allowed:
            raise InvalidInput(f"cannot declare {name!r}; try {', '.join(allowed)}")
        if not 0 <= value < math.inf:
            raise InvalidInput(f"{name} must be finite and not negative, not {value}")
    return {name: float(value) for name, value in declared.items()}


class BlackBoxLoss(Loss):
    """It runs in float64 only, and its rounding error is taken as a share of its constants."""

    rounding = 1e-12

    def _weigh_atoms(self) -> None:
        super()._weigh_atoms()
        if not self.domain.bounded:
            raise InvalidInput("a loss of your own needs a bounded domain, on which its constants hold")

    @cached_property
    def noise(self) -> tuple[float, ...]:
        M, L0, L1, _, _ = self.constants
        bend = L1 if math.isfinite(L1) else 0.0
        sizes = (M + L0 * self.domain.radius, L0 + bend * self.domain.radius, bend)
        return tuple(self.rounding * size for size in sizes)

    @abstractmethod
    def _mixtures(self, order: int, frequencies: Array, points: Array) -> Array:
        """A result for each row of both."""

    @abstractmethod
    def describe(self) -> str: ...

    def derivative(self, order: int, frequencies: Array, points: Array) -> Array:
        pairs = np.broadcast(frequencies[..., 0], points[..., 0])
        table, rows = frequencies.reshape(-1, self.atoms), np.empty((*pairs.shape, self.d))
        rows[...] = points

        def some(part: slice) -> Array:
            which: Any = part
            if len(table) < pairs.size:
                which = np.broadcast_to(
                    np.arange(len(table)).reshape(frequencies.shape[:-1]), pairs.shape
                ).flat[part]
            return self._mixtures(order, table[which], rows.reshape(-1, self.d)[part])

        return in_parts(some, pairs.size, BATCH // self.atoms).reshape(pairs.shape + (self.d,) * order)

    def least_curvature(self, frequencies: Array, centers: Any = 0.0, reach: Any = math.inf) -> Array:
        _, _, _, L2, mu = self.constants
        if math.isinf(L2):
            return np.full(len(frequencies), mu)
        least = np.linalg.eigvalsh(self.derivative(2, frequencies, np.zeros(self.d) + centers))[:, 0]
        return np.maximum(least - L2 * np.minimum(reach, self.domain.diameter) - self.noise[2], mu)


def penalty(l2: float, order: int, points: Array) -> Array:
    """The value, gradient or Hessian of l2 |w|^2 / 2."""
    return l2 * (np.vecdot(points, points) / 2, points, np.eye(points.shape[-1]))[order]
