"""From the worst case of a problem with data to a loss on a ball or a box, with its points and training sets."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from riskbounds.losses import Assumption, Domain, Instance, MaxTangents, Replacement, TrainingSet
from riskbounds.losses.domains import MAX_DIMENSION
from riskbounds.numerics.arrays import Array
from riskbounds.search.cases import Space
from riskbounds.strategies.choices import builder
from riskbounds.worst_case.coordinates import Placement
from riskbounds.worst_case.counterexamples import least_smoothness
from riskbounds.worst_case.layouts import as_floats
from riskbounds.worst_case.programs import Programs
from riskbounds.worst_case.simple_sets import Narrowed, SimpleSets
from riskbounds.worst_case.worst_cases import WorstCase

# The mass of an atom that a training set needs, and that must not change the population risk.
_RARE = 2.0**-64
# The room that this share of the ratio buys becomes curvature, by which minima are certified.
_LOSS = 2e-4
_LEAST_CURVATURE = 2.0**-26
_BEYOND_ROUNDING = 1e-6
_MOST_OF_EACH = 4

Rows = tuple[Array, Array, Array]


def _spare_curvature(tables: list[Rows], L1: float, L0: float, diameter: float) -> float:
    """A power of 2 that, as mu, uses up less than half of the room that the tables have."""
    steepest = max(float(np.linalg.norm(gradients, axis=1).max()) for _, gradients, _ in tables)
    unit = min((steepest or 1.0) / diameter, L1)
    spare = min(unit / 16, (L0 - steepest) / diameter)
    for points, gradients, values in tables:
        steps, changes = points[:, None] - points, gradients[:, None] - gradients
        room = values[:, None] - values - np.vecdot(gradients, steps) - np.vecdot(changes, changes) / (2 * L1)
        squares = np.vecdot(steps, steps)
        spare = min(spare, (room[squares > 0] / squares[squares > 0]).min(initial=math.inf))
    return 2.0 ** math.floor(math.log2(max(spare, _LEAST_CURVATURE * unit)))


def _with_atoms(value: Any, atoms: int) -> Any:
    """A stand-in training set has room for more atoms than it uses."""
    if isinstance(value, Replacement):
        return replace(value, original=_with_atoms(value.original, atoms))
    return TrainingSet((*value.counts, *[0] * atoms)[:atoms])


class DataRealizer:
    def __init__(self, worst: WorstCase, index: int) -> None:
        """For one of the worst case's programs."""
        claim, self._scalars, self._arguments = worst.claim, worst.scalars, worst.programs.traced.arguments
        ((self._name, self._problem),) = self._arguments.problems.items()
        call = builder(Space(claim).strategy(self._name, self._arguments.values))
        is_nondegenerate = Assumption.NONDEGENERATE in claim.assumes or bool(
            call and call.settings.get("nondegenerate")
        )
        programs = Programs(worst.programs.traced, worst.scalars, worst.programs.scale, is_nondegenerate)
        self._geometry, self._sets = programs.symbolic.geometry, SimpleSets(programs, index)
        self._tables, self._highest = self._sets.losses, worst.ratios[index]

    def _instance(self, tables: dict[str, Rows], domain: Domain) -> Instance:
        used, kind, rows = self._problem.used, self._problem.kind, list(tables.values())
        L1 = used.get("L1") or max(least_smoothness(*table, used.get("mu", 0.0)) for table in rows)
        mu = used.get("mu", 0.0)
        if not mu and (kind.strongly or any(table.minima for table in self._tables.values())):
            mu = _spare_curvature(rows, L1, used.get("L0", math.inf), 2 * domain.diameter)
        names = list(dict.fromkeys([*self._arguments.atoms, *tables]))
        masses = [_RARE if self._name in tables and name != self._name else 1.0 for name in names]
        rows = [tables.get(name, rows[0]) for name in names]
        owners = np.repeat(np.arange(len(names)), [len(values) for *_, values in rows])
        points, gradients, values = map(np.concatenate, zip(*rows, strict=True))
        instance = Instance(MaxTangents(domain, np.array(masses), owners, points, gradients, values, mu, L1))
        return instance.declare(
            **{name: max(used[name], instance.derived(name)) for name in ("L0", "D") if name in used}
        )

    def _as_arguments(self, narrowed: Narrowed, found: Placement) -> dict[str, Any] | None:
        axes = narrowed.coordinates.axes
        vectors = narrowed.substitution[:, axes] @ found.vectors[axes]
        vectors = np.pad(vectors, [(0, 0), (0, max(self._problem.kind.min_d - vectors.shape[1], 0))])
        if (fitted := self._sets.fitted(vectors, narrowed.radius)) is None:
            return None

        def placed(parts: list[Any], center: Any = 0.0) -> Array:
            return (as_floats(parts, len(vectors)) @ vectors - center) @ fitted.turn + 0.0

        tables = {
            name: (
                placed([row.x for row in table.rows], fitted.center),
                placed([row.g for row in table.rows]),
                as_floats([row.f for row in table.rows], len(found.numbers)) @ found.numbers,
            )
            for name, table in self._tables.items()
        }
        instance, arguments = self._instance(tables, fitted.domain), self._arguments
        made: dict[str, Any] = self._scalars.values | {self._name: instance}
        for name in arguments.points:
            point = self._geometry.points.get(name, self._geometry.origin)
            made[name] = fitted.domain.project(placed([point], fitted.center)[0])
        made |= {name: _with_atoms(arguments.values[name], instance.loss.atoms) for name in arguments.sets}
        return {name: made[name] for name in arguments.values}

    def _max_d(self, narrowed: Narrowed) -> int:
        return min(narrowed.max_d, self._problem.kind.max_d or MAX_DIMENSION)

    def sharpest(self) -> dict[str, Any] | None:
        """As near to the worst case as a ball or a box allows."""
        best, highest = None, -math.inf
        for narrowed in self._sets:
            if narrowed.ratio > highest + _LOSS:
                found = narrowed.coordinates.sharpest(_LOSS)
                fits = found.vectors.shape[1] <= self._max_d(narrowed)
                if fits and (arguments := self._as_arguments(narrowed, found)):
                    best, highest = arguments, narrowed.ratio
            if highest > self._highest * (1 - _LOSS):
                break
        return best

    def violations(self) -> Iterator[dict[str, Any]]:
        for narrowed in self._sets:
            # Where the right side can be negative, no ratio is above 1.
            if narrowed.ratio > 1 + _BEYOND_ROUNDING or self._highest <= 1:
                placements = narrowed.coordinates.violations(self._max_d(narrowed))
                made = (self._as_arguments(narrowed, found) for found in placements)
                yield from itertools.islice(filter(None, made), _MOST_OF_EACH)
