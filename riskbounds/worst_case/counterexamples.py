"""From a program's worst case to a function and points. They count only once the ordinary evaluation confirms them."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from riskbounds.losses import Errors, Instance, Interpolant, MeanOfTilted, Tilted, whole_space
from riskbounds.losses.domains import MAX_DIMENSION
from riskbounds.numerics.arrays import Array
from riskbounds.worst_case.classes import PartClass, SumClass
from riskbounds.worst_case.coordinates import Coordinates
from riskbounds.worst_case.layouts import as_floats
from riskbounds.worst_case.parts import errors_through, filled, part_through
from riskbounds.worst_case.programs import Programs
from riskbounds.worst_case.solving import Solver
from riskbounds.worst_case.stand_ins import StandIn
from riskbounds.worst_case.symbolic import term_name
from riskbounds.worst_case.worst_cases import WorstCase

_SOME_CURVATURE = 2.0**-30
_ROOM = 1e-6
# At a corner, a run takes the worst case's subgradient only if that is the gradient, which costs a little of the ratio.
_LOSS_AT_CORNERS, _LOSS = 2e-6, 1e-7


class Realizer:
    def __init__(self, worst: WorstCase, index: int) -> None:
        """For one of the worst case's programs."""
        programs = Programs(worst.programs.traced, worst.scalars, worst.programs.scale, with_minima=True)
        self._scalars, self._arguments, self._geometry = (
            worst.scalars,
            programs.traced.arguments,
            programs.symbolic.geometry,
        )
        self._symbolic = programs.symbolic
        numeric = Solver(self._geometry).numeric(programs.each[index])
        self._coordinates = Coordinates(
            numeric, programs.symbolic.algebra.helpers, worst.ratios[index], worst.solved[index][1]
        )
        kinds = [problem.kind for problem in self._arguments.problems.values()]
        self._min_d = max(kind.min_d for kind in kinds)
        self._max_d = min(kind.max_d or MAX_DIMENSION for kind in kinds)

    def _function(
        self, name: str, problem: StandIn, vectors: Array, numbers: Array, shift: Array
    ) -> Instance:
        kind, used = problem.kind, problem.used
        if isinstance(kind, PartClass) and kind.family is Errors:
            return errors_through(self._symbolic.composites.errors.get(name, {}), vectors, numbers)
        names = [term_name(name, i) for i in range(problem.n)] if isinstance(kind, SumClass) else [name]
        tables = [filled(self._geometry.tables.get(one), vectors, numbers, shift) for one in names]
        is_curved = kind.strongly or (self._symbolic.composites.needs_curvature and "L0" not in used)
        mu = used.get("mu", _SOME_CURVATURE * is_curved) if kind.convex else -used["L1"]
        if isinstance(kind, PartClass):
            return part_through(tables[0], kind, used, mu)
        L1 = used.get("L1") or max(least_smoothness(*table[:3], mu) for table in tables)
        lowest = kind.convex and (kind.lipschitz or "L0" in used or "L1" not in used)
        terms = [
            Tilted(Interpolant(whole_space(len(shift)), np.ones(1), *table[:3], mu, L1, lowest), table.tilt)
            for table in tables
        ]
        if isinstance(kind, SumClass):
            return Instance(MeanOfTilted(tuple(terms)))
        instance = Instance(terms[0] if terms[0].tilt.any() else terms[0].base)
        return (
            instance.declare(L0=max(used["L0"], instance.L0))
            if "L0" in used and math.isfinite(instance.L0)
            else instance
        )

    def _as_arguments(self, vectors: Array, numbers: Array) -> dict[str, Any]:
        vectors = np.pad(
            vectors * np.isin(np.arange(len(vectors)), self._coordinates.axes)[:, None],
            [(0, 0), (0, max(self._min_d - vectors.shape[1], 0))],
        )
        geometry, problems = self._geometry, self._arguments.problems

        def placed(point: Any) -> Array:
            return as_floats([point], len(vectors))[0] @ vectors

        may_move = bool(geometry.origin.terms) and not set(geometry.origin.terms) & set(
            self._coordinates.axes
        )
        tables = (geometry.tables.get(one) for name in problems for one in (name, term_name(name, 0)))
        firsts = (table.rows[0].x for table in tables if table and table.rows)
        shift = placed(next(firsts, geometry.origin)) * may_move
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
        is_smooth = all("L1" in problem.used for problem in self._arguments.problems.values())
        found = self._coordinates.sharpest(_LOSS if is_smooth else _LOSS_AT_CORNERS)
        return self._as_arguments(*found) if found.vectors.shape[1] <= self._max_d else None

    def violations(self) -> Iterator[dict[str, Any]]:
        found = self._coordinates.violations(self._max_d)
        if self._symbolic.is_composite:
            # The tidiest tables may have a tie in a linear minimization, or an operator with two values at a point.
            found = itertools.chain(
                itertools.islice(found, 1), self._coordinates.violations(self._max_d, _ROOM)
            )
        return itertools.starmap(self._as_arguments, found)


def least_smoothness(points: Array, gradients: Array, values: Array, mu: float) -> float:
    """A power of 2 that, as L1, lets a convex function pass through the table."""
    steps = points[:, None] - points
    changes = gradients[:, None] - gradients - mu * steps
    room = values[:, None] - values - np.vecdot(gradients + mu / 2 * steps, steps)
    needed = np.vecdot(changes, changes) / (2 * np.maximum(room, 1e-12))
    return float(2.0 ** math.ceil(math.log2(2 * max(needed.max(), mu, 0.25) + mu)))
