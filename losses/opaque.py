"""Losses that are evaluated by array code, outside the compiled kernels: a user's function, or a large table."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.losses import functions
from riskbounds.losses.arithmetic import Array
from riskbounds.losses.attack import attack
from riskbounds.losses.base import Loss
from riskbounds.losses.constants import Constants
from riskbounds.losses.domains import Domain
from riskbounds.losses.errors import InvalidInput
from riskbounds.losses.validation import finite_array

MAX_ATOMS = 500_000
MAX_CELLS = 25_000_000
# How many numbers one batch of evaluations may produce.
_BATCH = 1 << 21
# Likewise for all pairs of points and atoms, where many functions never make an array of that size.
_PAIRS = 1 << 23
# With fewer than one atom in this many in use, it pays to evaluate only those.
_SPARSE = 8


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


class OpaqueLoss(Loss):
    """It runs in float64 only, and its rounding error is taken as a share of its constants."""

    rounding = 1e-12

    def _weigh_atoms(self) -> None:
        super()._weigh_atoms()
        if not self.domain.bounded:
            raise InvalidInput("a loss of your own needs a bounded domain, on which its constants hold")
        self.terms = self.atoms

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
        if points.ndim == 2 and frequencies.shape[:-1] == points.shape[:-1] and frequencies.size <= _BATCH:
            return self._mixtures(order, frequencies, points).reshape(len(points), *(self.d,) * order)
        shape = np.broadcast_shapes(frequencies.shape[:-1], points.shape[:-1])
        which = np.broadcast_to(
            np.arange(frequencies[..., 0].size).reshape(frequencies.shape[:-1]), shape
        ).ravel()
        table, rows = (
            frequencies.reshape(-1, self.atoms),
            np.broadcast_to(points, (*shape, self.d)).reshape(-1, self.d),
        )
        step = max(_BATCH // self.atoms, 1)
        repeated = len(table) != len(rows)
        parts = [
            self._mixtures(
                order, table[which[i : i + step] if repeated else slice(i, i + step)], rows[i : i + step]
            )
            for i in range(0, len(rows), step)
        ]
        return np.concatenate(parts).reshape(shape + (self.d,) * order)

    def least_curvature(self, frequencies: Array, centers: Any = 0.0, reach: Any = math.inf) -> Array:
        _, _, _, L2, mu = self.constants
        if math.isinf(L2):
            return np.full(len(frequencies), mu)
        least = np.linalg.eigvalsh(self.derivative(2, frequencies, np.zeros(self.d) + centers))[:, 0]
        return np.maximum(least - L2 * np.minimum(reach, self.domain.diameter) - self.noise[2], mu)


@dataclass(eq=False)
class TorchLoss(OpaqueLoss):
    """The registered torch function `function` of w and a row z of `data`. See `torch_loss`."""

    function: str
    data: Array
    domain: Domain
    masses: Array
    declared: dict[str, float]
    device: str = "cpu"

    def __post_init__(self) -> None:
        self._weigh_atoms()
        self.data = finite_array(self.data, "data", (self.atoms, *np.shape(self.data)[1:]))
        check_size(self.atoms, self.data[0].size)
        self.declared = checked_constants(self.declared, Constants._fields)
        if not self.declared.keys() & {"L0", "L1"}:
            raise InvalidInput("declare L0 or L1, the Lipschitz constant of the loss or of its gradient on W")
        # A call through torch.func costs as much as many passes over a small table.
        self.terms = 16 * self.atoms + 4096
        self.audit(None)

    def audit(self, points: Array | None) -> None:
        attack(self.at_atoms, self.domain, self.atoms, self.declared, points)

    @property
    def convex(self) -> bool:
        return "mu" in self.declared

    @property
    def trusted(self) -> tuple[str, ...]:
        return Constants._fields

    @cached_property
    def constants(self) -> Constants:
        everyone, origin, radius = np.arange(self.atoms), np.zeros(self.d), self.domain.radius
        L1 = self.declared.get("L1", math.inf)
        slope = float(np.linalg.norm(self.at_atoms(1, everyone, origin), axis=-1).max())
        L0 = self.declared.get("L0", slope + L1 * radius)
        M = self.declared.get("M", float(np.abs(self.at_atoms(0, everyone, origin)).max()) + L0 * radius)
        return Constants(M, L0, L1, self.declared.get("L2", math.inf), self.declared.get("mu", -L1))

    def at_atoms(self, order: int, atoms: Array, points: Array) -> Array:
        shape = np.broadcast_shapes(atoms.shape, points.shape[:-1])
        which, rows = np.broadcast_to(atoms, shape).ravel(), np.broadcast_to(points, (*shape, self.d))
        rows, step = rows.reshape(-1, self.d), max(_BATCH // (self.d**order + self.d + self.data[0].size), 1)
        parts = [
            functions.evaluate(
                self.function, order, self.device, rows[i : i + step], self.data[which[i : i + step]]
            )
            for i in range(0, len(rows), step)
        ]
        return np.concatenate(parts).reshape(shape + (self.d,) * order)

    def _mixtures(self, order: int, frequencies: Array, points: Array) -> Array:
        if order < 2 and np.count_nonzero(frequencies > 0) * _SPARSE >= frequencies.size:
            step = max(_PAIRS // (self.atoms * self.d), 1)
            found = np.concatenate(
                [
                    functions.mixtures(
                        self.function,
                        order,
                        self.device,
                        points[i : i + step],
                        self.data,
                        frequencies[i : i + step],
                    )
                    for i in range(0, len(points), step)
                ]
            )
            # Atom by atom, a NaN is traced to its cause, or turns out to be at an atom that is not in the set.
            if np.isfinite(found).all():
                return found
        total = np.zeros((len(points), self.d**order))
        rows, atoms = np.nonzero(frequencies)
        step = max(_BATCH // self.d**order, 1)
        for i in range(0, len(rows), step):
            row, atom = rows[i : i + step], atoms[i : i + step]
            values = (
                self.at_atoms(order, atom, points[row]).reshape(len(row), -1) * frequencies[row, atom, None]
            )
            starts = np.flatnonzero(np.diff(row, prepend=-1))
            total[row[starts]] += np.add.reduceat(values, starts)
        return total

    def describe(self) -> str:
        return f"f(w, z) = {self.function}(w, z), on {self.atoms:,} atoms z"


def torch_loss(
    function: Callable[..., Any],
    data: Any,
    domain: Domain,
    *,
    convex: bool = False,
    masses: Any = None,
    device: str = "cpu",
    **constants: float,
) -> TorchLoss:
    """The loss `function(w, z)`, for one point w and one row z of `data`, both float64 tensors.

    Declare L0 or L1, and any of L2, M and mu. Each, and convexity, is attacked here by a numerical search.
    """
    declared = ({"mu": 0.0} if convex else {}) | constants
    masses = np.ones(len(data)) if masses is None else masses
    return TorchLoss(functions.register(function), data, domain, masses, declared, device)
