"""Coordinates for a worst case's vectors: in few dimensions, with few digits, and strictly inside the facts."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy

from riskbounds.numerics.arrays import Array
from riskbounds.worst_case.forms import UNIT
from riskbounds.worst_case.solving import Numeric, Solution

_GRIDS = (1, 2, 4, 10, 20, *(10**digits for digits in range(2, 11)))
_FINEST_FOR_POINTS = 10**6
_MOST_VARIABLES = 80
_ALL_AT_ONCE = 80
_MET, _NEGLIGIBLE = -1e-12, 1e-9


class Placement(NamedTuple):
    vectors: Array
    """A row for each unknown vector."""
    numbers: Array


class Coordinates:
    def __init__(self, numeric: Numeric, helpers: list[int], ratio: float, solution: Solution) -> None:
        """`helpers` are unknown vectors that belong to no function. `ratio` and `solution` need only be about right."""
        self._numeric, self._layout, self._helpers = numeric, numeric.layout, [UNIT, *helpers]
        self._ratio, self._first = ratio, solution
        self.axes = np.setdiff1d(np.flatnonzero(numeric.used_axes), self._helpers)
        """The unknown vectors that matter to a function or a point."""
        self._has_scale = bool(numeric.used_axes[UNIT])
        excess = numeric.lhs - numeric.rhs
        self._rows = np.vstack([numeric.rows[numeric.says_something], excess / (np.linalg.norm(excess) or 1)])
        self._strict = np.append(numeric.in_table[numeric.says_something], True)

    def _worst(self, loss: float) -> Array:
        """Near the worst case: small, and strictly inside the facts, at a cost of about this share of the ratio."""
        numeric, small = self._numeric, self._layout.identity(self._numeric.used_axes)
        has_ratio = math.isfinite(self._ratio)
        lhs, rhs = (numeric.lhs, numeric.rhs) if has_ratio else (numeric.lhs - numeric.rhs, small)
        first = self._first if has_ratio else numeric.solve(lhs, rhs)
        if not 0 < first.value < math.inf:
            return small
        penalty = loss / 8 * first.value / max(first.size, 1 / np.linalg.norm(rhs))
        inside = (
            loss * first.value / (sum(map(abs, first.weights.values())) + first.value * np.linalg.norm(rhs))
        )
        only = np.flatnonzero(numeric.says_something) if len(self._rows) <= _ALL_AT_ONCE else None
        return numeric.solve(lhs - penalty * small, rhs, only, inside=inside).worst

    def _factored(self, worst: Array) -> Placement:
        """With the most important dimension first."""
        gram, axes = self._layout.matrices(worst), self.axes
        scale = max(gram[UNIT, UNIT], 1e-6 * np.trace(gram)) if self._has_scale else gram.diagonal().max()
        spectrum, directions = np.linalg.eigh(gram[np.ix_(axes, axes)] / scale)
        rank = max(int((spectrum > _NEGLIGIBLE * spectrum.max(initial=0.0)).sum()), 1)
        vectors = np.zeros((len(gram), rank))
        vectors[axes] = (directions * np.sqrt(np.abs(spectrum)))[:, ::-1][:, :rank] if len(axes) else 0
        vectors[self._helpers, 0] = gram[UNIT, self._helpers] / scale
        vectors[UNIT, 0] = 1
        return Placement(vectors, worst[self._layout.products :] / scale)

    def _slacks(self, vectors: Array, numbers: Array) -> Array:
        return self._rows @ np.append(self._layout.packed(vectors @ vectors.T), numbers)

    def _inside(self, vectors: Array, numbers: Array) -> Placement | None:
        """In this dimension, a point nearby that meets the facts and breaks the bound by as much as can be."""
        shape, count = vectors[1:].shape, vectors[1:].size
        matrices, most = self._layout.matrices(self._rows), 2 * (vectors**2).sum() + 1
        free = np.append(self._numeric.is_equality[self._numeric.says_something], False)
        signs = np.append(np.ones(len(free)), -np.ones(free.sum()))
        chosen = np.append(np.arange(len(free)), np.flatnonzero(free))

        def taken_apart(x: Array) -> Placement:
            return Placement(np.vstack([vectors[:1], x[:count].reshape(shape)]), x[count:-1])

        def slacks(x: Array) -> Array:
            return np.append(
                signs * (self._slacks(*taken_apart(x)) - x[-1] * self._strict)[chosen],
                most - x[:-1] @ x[:-1] / 2,
            )

        def slopes(x: Array) -> Array:
            by_vectors = 2 * (matrices @ taken_apart(x)[0])[:, 1:].reshape(len(matrices), -1)
            by_all = np.column_stack(
                [by_vectors, self._rows[:, self._layout.products :], -1.0 * self._strict]
            )
            return np.vstack([signs[:, None] * by_all[chosen], np.append(-x[:-1], 0)])

        most += numbers @ numbers
        start = np.concatenate([vectors[1:].ravel(), numbers, [min(self._slacks(vectors, numbers).min(), 0)]])
        downhill = -np.eye(len(start))[-1]
        found = scipy.optimize.minimize(
            lambda x: (-x[-1], downhill), start, jac=True, method="SLSQP",
            constraints={"type": "ineq", "fun": slacks, "jac": slopes}, options={"maxiter": 60, "ftol": 1e-11},
        ).x  # fmt: skip
        reached = self._slacks(*taken_apart(found))
        return taken_apart(found) if reached.min() > -1e-8 and reached[-1] > 1e-10 else None

    def _upright(self, vectors: Array, numbers: Array) -> Placement:
        """Turned so that the first vectors have few coordinates. If the scale is free, the first has length 1."""
        if not len(self.axes):
            return Placement(vectors, numbers)
        turn, triangle = np.linalg.qr(vectors[self.axes].T, mode="complete")
        turn[:, : len(triangle.T)] *= -np.copysign(1, triangle.diagonal())
        length = abs(triangle[0, 0])
        scale = 1 if self._has_scale or length < 1e-2 * np.abs(vectors[self.axes]).max() else length
        return Placement(vectors @ turn / scale, numbers / scale**2)

    def _best_numbers(self, vectors: Array, numbers: Array) -> Array | None:
        """Function values for these vectors that leave the most room, if any break the bound."""
        slopes = self._rows[:, self._layout.products :]
        asked = self._strict | slopes.any(axis=1)
        reach, room = 2 * np.abs(numbers).max(initial=0.0) + 1, self._slacks(vectors, 0 * numbers)
        found = scipy.optimize.linprog(
            np.append(1e-9 * np.sign(numbers), -1), np.column_stack([-slopes, self._strict])[asked], room[asked],
            bounds=[(-reach, reach) if used else (0, 0) for used in slopes.any(axis=0)] + [(-1e-9, 1)],
        )  # fmt: skip
        return found.x[:-1] if found.success else None

    def _tidy(self, vectors: Array, numbers: Array, room: float) -> Iterator[Placement]:
        """With few digits, and then with more."""
        for grid in (grid for grid in _GRIDS if grid <= _FINEST_FOR_POINTS):
            rounded = vectors.copy()
            rounded[self.axes] = np.round(vectors[self.axes] * grid) / grid
            if (values := self._best_numbers(rounded, numbers)) is None:
                continue
            for short in (np.round(values * finer) / finer for finer in _GRIDS):
                slacks = self._slacks(rounded, short)[self._strict]
                if slacks.min() >= room and slacks[-1] > -_MET:
                    yield Placement(rounded, short)
                    break
        yield Placement(vectors, numbers)

    def sharpest(self, loss: float) -> Placement:
        """Short of the worst case by about this share of its ratio."""
        return self._upright(*self._factored(self._worst(loss)))

    def violations(self, max_d: int, room: float = _MET) -> Iterator[Placement]:
        """In the fewest dimensions first. Each fact of a table is to be met with this much `room`."""
        vectors, numbers = self._factored(
            self._worst(min(self._ratio - 1, 1) / 4 if self._ratio > 1 else 0.25)
        )
        rank = vectors.shape[1]
        for d in range(1, min(rank, max_d) + 1):
            affordable = len(vectors) * d + len(numbers) <= _MOST_VARIABLES
            found = self._inside(vectors[:, :d], numbers) if affordable else None
            if found and room > 0 and self._slacks(*found)[self._strict].min() < room:
                found = None
            if found or d == rank:
                yield from self._tidy(*self._upright(*found or (vectors, numbers)), room)
