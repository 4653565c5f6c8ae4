"""From a program's worst case to a function and points. They count only once the ordinary evaluation confirms them."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import optimize

from riskbounds.losses import Instance, Interpolant, whole_space
from riskbounds.losses.domains import MAX_DIMENSION
from riskbounds.numerics.arrays import Array
from riskbounds.worst_case.forms import UNIT
from riskbounds.worst_case.layouts import as_floats
from riskbounds.worst_case.programs import Programs
from riskbounds.worst_case.solving import Solver
from riskbounds.worst_case.stand_ins import StandIn
from riskbounds.worst_case.worst_cases import WorstCase

_GRIDS = (1, 2, 4, 10, 20, *(10**digits for digits in range(2, 11)))
_FINEST_FOR_POINTS = 10**6
_MOST_VARIABLES = 80
_ALL_AT_ONCE = 80
_MET = -1e-12
_SOME_CURVATURE = 2.0**-30


class Realizer:
    """A worst case is a matrix `vectors`, with a row for each unknown vector, and a list of `numbers`."""

    def __init__(self, worst: WorstCase, index: int) -> None:
        self._scalars, self._ratio = worst.scalars, worst.ratios[index]
        self._first = worst.solved[index][1]
        programs = Programs(worst.programs.traced, worst.scalars, worst.programs.scale, with_minima=True)
        self._arguments, self._geometry = programs.traced.arguments, programs.symbolic.geometry
        self._numeric = numeric = Solver(self._geometry).numeric(programs.each[index])
        self._layout, self._helpers = numeric.layout, [UNIT, *programs.symbolic.algebra.helpers]
        self._axes = np.setdiff1d(np.flatnonzero(numeric.used_axes), self._helpers)
        kinds = [problem.kind for problem in self._arguments.problems.values()]
        self._min_d, self._max_d = (
            max(kind.min_d for kind in kinds),
            min(kind.max_d or MAX_DIMENSION for kind in kinds),
        )
        self._has_corners = not all("L1" in problem.used for problem in self._arguments.problems.values())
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

    def _factored(self, worst: Array, negligible: float) -> tuple[Array, Array]:
        """With the most important dimension first."""
        gram, axes = self._layout.matrices(worst), self._axes
        scale = max(gram[UNIT, UNIT], 1e-6 * np.trace(gram)) if self._has_scale else gram.diagonal().max()
        spectrum, directions = np.linalg.eigh(gram[np.ix_(axes, axes)] / scale)
        rank = max(int((spectrum > negligible * spectrum.max(initial=0.0)).sum()), 1)
        vectors = np.zeros((len(gram), rank))
        vectors[axes] = (directions * np.sqrt(np.abs(spectrum)))[:, ::-1][:, :rank] if len(axes) else 0
        vectors[self._helpers, 0] = gram[UNIT, self._helpers] / scale
        vectors[UNIT, 0] = 1
        return vectors, worst[self._layout.products :] / scale

    def _slacks(self, vectors: Array, numbers: Array) -> Array:
        return self._rows @ np.append(self._layout.packed(vectors @ vectors.T), numbers)

    def _inside(self, vectors: Array, numbers: Array) -> tuple[Array, Array] | None:
        """In this dimension, a point nearby that meets the facts and breaks the bound by as much as can be."""
        shape, count = vectors[1:].shape, vectors[1:].size
        matrices, most = self._layout.matrices(self._rows), 2 * (vectors**2).sum() + 1
        free = np.append(self._numeric.is_equality[self._numeric.says_something], False)
        signs = np.append(np.ones(len(free)), -np.ones(free.sum()))
        chosen = np.append(np.arange(len(free)), np.flatnonzero(free))

        def taken_apart(x: Array) -> tuple[Array, Array]:
            return np.vstack([vectors[:1], x[:count].reshape(shape)]), x[count:-1]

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
        found = optimize.minimize(
            lambda x: (-x[-1], downhill), start, jac=True, method="SLSQP",
            constraints={"type": "ineq", "fun": slacks, "jac": slopes}, options={"maxiter": 60, "ftol": 1e-11},
        ).x  # fmt: skip
        reached = self._slacks(*taken_apart(found))
        return taken_apart(found) if reached.min() > -1e-8 and reached[-1] > 1e-10 else None

    def _upright(self, vectors: Array, numbers: Array) -> tuple[Array, Array]:
        """Turned so that the first vectors have few coordinates. If the scale is free, the first has length 1."""
        if not len(self._axes):
            return vectors, numbers
        turn, triangle = np.linalg.qr(vectors[self._axes].T, mode="complete")
        turn[:, : len(triangle.T)] *= -np.copysign(1, triangle.diagonal())
        length = abs(triangle[0, 0])
        scale = 1 if self._has_scale or length < 1e-2 * np.abs(vectors[self._axes]).max() else length
        return vectors @ turn / scale, numbers / scale**2

    def _best_numbers(self, vectors: Array, numbers: Array) -> Array | None:
        """Function values for these vectors that leave the most room, if any break the bound."""
        slopes = self._rows[:, self._layout.products :]
        asked = self._strict | slopes.any(axis=1)
        reach, room = 2 * np.abs(numbers).max(initial=0.0) + 1, self._slacks(vectors, 0 * numbers)
        found = optimize.linprog(
            np.append(1e-9 * np.sign(numbers), -1), np.column_stack([-slopes, self._strict])[asked], room[asked],
            bounds=[(-reach, reach) if used else (0, 0) for used in slopes.any(axis=0)] + [(-1e-9, 1)],
        )  # fmt: skip
        return found.x[:-1] if found.success else None

    def _tidy(self, vectors: Array, numbers: Array) -> Iterator[tuple[Array, Array]]:
        """With few digits, and then with more."""
        for grid in (grid for grid in _GRIDS if grid <= _FINEST_FOR_POINTS):
            rounded = vectors.copy()
            rounded[self._axes] = np.round(vectors[self._axes] * grid) / grid
            if (values := self._best_numbers(rounded, numbers)) is None:
                continue
            for short in (np.round(values * finer) / finer for finer in _GRIDS):
                slacks = self._slacks(rounded, short)[self._strict]
                if slacks.min() >= _MET and slacks[-1] > -_MET:
                    yield rounded, short
                    break
        yield vectors, numbers

    def _function(
        self, name: str, problem: StandIn, vectors: Array, numbers: Array, shift: Array
    ) -> Instance:
        table, kind, used = self._geometry.tables[name], problem.kind, problem.used
        points, gradients = (
            as_floats([row[part] for row in table.rows], len(vectors)) @ vectors for part in (0, 1)
        )
        values = as_floats([row.f for row in table.rows], len(numbers)) @ numbers
        mu = used.get("mu", _SOME_CURVATURE * kind.strongly) if kind.convex else -used["L1"]
        L1 = used.get("L1") or _least_smoothness(points, gradients, values, mu)
        lowest = kind.convex and (kind.lipschitz or "L0" in used or "L1" not in used)
        loss = Interpolant(
            whole_space(len(shift)), np.ones(1), points - shift, gradients, values, mu, L1, lowest
        )
        instance = Instance(loss)
        return (
            instance.declare(L0=max(used["L0"], instance.L0))
            if "L0" in used and math.isfinite(instance.L0)
            else instance
        )

    def _as_arguments(self, vectors: Array, numbers: Array) -> dict[str, Any]:
        vectors = np.pad(
            vectors * np.isin(np.arange(len(vectors)), self._axes)[:, None],
            [(0, 0), (0, max(self._min_d - vectors.shape[1], 0))],
        )
        geometry, problems = self._geometry, self._arguments.problems

        def placed(point: Any) -> Array:
            return as_floats([point], len(vectors))[0] @ vectors

        may_move = bool(geometry.origin.terms) and not set(geometry.origin.terms) & set(self._axes)
        shift = placed(geometry.tables[next(iter(problems))].rows[0].x) * may_move
        functions = {
            name: self._function(name, one, vectors, numbers, shift) for name, one in problems.items()
        }
        points = {
            name: placed(geometry.points.get(name, geometry.origin)) - shift + 0.0
            for name in self._arguments.points
        }
        return {name: (self._scalars.values | functions | points)[name] for name in self._arguments.values}

    def sharpest(self) -> dict[str, Any] | None:
        """As near to the worst case as can be, if that fits the dimensions that the claim allows."""
        vectors, numbers = self._factored(self._worst(2e-6 if self._has_corners else 1e-7), 1e-9)
        return (
            self._as_arguments(*self._upright(vectors, numbers)) if vectors.shape[1] <= self._max_d else None
        )

    def violations(self) -> Iterator[dict[str, Any]]:
        """In the fewest dimensions first."""
        vectors, numbers = self._factored(
            self._worst(min(self._ratio - 1, 1) / 4 if self._ratio > 1 else 0.25), 1e-9
        )
        rank = vectors.shape[1]
        for d in range(1, min(rank, self._max_d) + 1):
            affordable = len(vectors) * d + len(numbers) <= _MOST_VARIABLES
            found = self._inside(vectors[:, :d], numbers) if affordable else None
            if found or d == rank:
                yield from (
                    self._as_arguments(*one)
                    for one in self._tidy(*self._upright(*found or (vectors, numbers)))
                )


def _least_smoothness(points: Array, gradients: Array, values: Array, mu: float) -> float:
    """A power of 2 that, as L1, lets a convex function pass through the table."""
    steps = points[:, None] - points
    changes = gradients[:, None] - gradients - mu * steps
    room = values[:, None] - values - np.vecdot(gradients + mu / 2 * steps, steps)
    needed = np.vecdot(changes, changes) / (2 * np.maximum(room, 1e-12))
    return float(2.0 ** math.ceil(math.log2(2 * max(needed.max(), mu, 0.25) + mu)))
