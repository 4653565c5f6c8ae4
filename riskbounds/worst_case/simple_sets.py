"""A worst case may have any convex set as its W, and a witness has a ball or a box.

So its program is solved again for narrower classes, each of whose solutions fits one of those.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from riskbounds.losses import Domain, box, l2_ball
from riskbounds.losses.domains import MAX_DIMENSION
from riskbounds.numerics.arrays import Array
from riskbounds.worst_case import rules
from riskbounds.worst_case.coordinates import Coordinates
from riskbounds.worst_case.forms import Form
from riskbounds.worst_case.layouts import as_floats
from riskbounds.worst_case.numbers import Exact
from riskbounds.worst_case.programs import Programs
from riskbounds.worst_case.rules import Row
from riskbounds.worst_case.solving import Facts, Numeric, Solver
from riskbounds.worst_case.tables import Table
from riskbounds.worst_case.worst_cases import ratio_of

_CANCELLED = 1e-11
_IDLE = (0.25, 0.01)
"""A normal that is shorter than such a share of the longest may be the solver's noise, and is tried as 0."""
_FITS = 1e-6


class Narrowed(NamedTuple):
    ratio: float
    coordinates: Coordinates
    substitution: Array
    """A row for each unknown vector, which gives it in terms of those that are left."""
    max_d: int = MAX_DIMENSION
    radius: float | None = None
    """Of the ball that is W, if the program has fixed it."""


class Fitted(NamedTuple):
    """The worst case's vectors become a witness's once they are measured from `center` and turned."""

    domain: Domain
    center: Array
    turn: Array


def _substitution(zeros: Array) -> Array:
    """Makes each row vanish, by solving it for its newest unknown vector."""
    substitution = np.eye(zeros.shape[1])
    for zero in zeros:
        row = zero @ substitution
        if len(present := np.flatnonzero(np.abs(row) > _CANCELLED)):
            substitution = substitution - np.outer(substitution[:, present[-1]], row / row[present[-1]])
    return substitution


class SimpleSets:
    """It changes the tables of `programs`, which are then of no use for a proof."""

    def __init__(self, programs: Programs, index: int) -> None:
        self._geometry, self._program = geometry, _ = programs.symbolic.geometry, programs.each[index]
        self._helpers, (problem,) = (
            programs.symbolic.algebra.helpers,
            programs.traced.arguments.problems.values(),
        )
        assert geometry.W
        self._rows, self._bounds = geometry.W.rows, geometry.W.bounds
        self.losses = {name: table for name, table in geometry.tables.items() if table is not geometry.W}
        for table in self.losses.values():
            # The loss of a witness has its curvatures beyond W too.
            table.rules = replace(problem.kind, bounded=False).rules(problem.used)
        self._has_diameter, self._is_centered = "D" in problem.used, not geometry.origin.terms
        # The larger W is, the steeper a strongly convex loss gets on it.
        self._gets_steeper = {"mu", "L0"} <= problem.used.keys()
        self._is_tight = self._has_diameter or self._gets_steeper
        self._center = geometry.origin
        if self._is_tight and not self._is_centered:
            self._center += geometry.unknowns.vector()
        size = geometry.unknowns.vectors
        self._points, self._normals = (as_floats([row[part] for row in self._rows], size) for part in (0, 1))

    def _narrowed(self, zeros: Array, *more: Table) -> Narrowed:
        """The program in which these vectors are 0, and which has the facts of more tables."""
        numeric, substitution = Solver(self._geometry, *more).numeric(self._program), _substitution(zeros)
        layout = numeric.layout

        def substituted(rows: Array) -> Array:
            products = layout.packed(substitution.T @ layout.matrices(rows) @ substitution)
            changed = np.concatenate([products, rows[..., layout.products :]], axis=-1)
            return changed * (np.abs(changed) > _CANCELLED * np.abs(rows).max(axis=-1, keepdims=True))

        narrowed = Numeric(
            self._program, layout, Facts(numeric.names, substituted(numeric.rows), numeric.likely)
        )
        narrowed.lhs, narrowed.rhs = substituted(numeric.lhs), substituted(numeric.rhs)
        # Two points on one face of W leave no room in its facts, and they need none.
        narrowed.in_table &= np.array([name.table != "W" for name in numeric.names], dtype=bool)
        ratio = ratio_of(narrowed, solution := narrowed.solve(narrowed.lhs, narrowed.rhs))
        return Narrowed(ratio, Coordinates(narrowed, self._helpers, ratio, solution), substitution)

    def _within_ball(self, radius: Exact) -> Narrowed:
        def no_longer(name: str, length: Exact, vectors: list[Row]) -> Table:
            table = Table(name, [rules.LIPSCHITZ], self._bounds._replace(L0=length))
            table.rows += vectors
            return table

        more = [no_longer("ball", radius, [Row(x, x - self._center, Form()) for x, *_ in self._rows])]
        if self._gets_steeper:
            mu, rows = self._bounds.mu, (row for table in self.losses.values() for row in table.rows)
            slopes = [row._replace(g=row.g - (row.x - self._center) * mu) for row in rows]
            more.append(no_longer("slopes at the centre", self._bounds.L0 - mu * radius, slopes))
        return self._narrowed(self._normals, *more)._replace(radius=float(radius))

    def __iter__(self) -> Iterator[Narrowed]:
        """No projection acts; or all act along one direction; or W is an interval."""
        if self._has_diameter:
            yield self._within_ball(self._bounds.D / 2)
        elif self._gets_steeper:
            yield from (self._within_ball(self._bounds.L0 / self._bounds.mu / part) for part in (2, 8))
        else:
            yield self._narrowed(self._normals)
        anywhere = self._narrowed(self._normals[:0])
        if not self._is_tight:
            axes = anywhere.coordinates.axes
            normals = self._normals[:, axes] @ anywhere.coordinates.sharpest(_FITS).vectors[axes]
            longest = np.vecdot(normals, normals).argmax()
            shares = normals @ normals[longest] / (normals[longest] @ normals[longest] or 1)
            for kept in dict.fromkeys(tuple(shares * (np.abs(shares) > idle)) for idle in _IDLE):
                yield self._narrowed(self._normals - np.outer(kept, self._normals[longest]))
        yield anywhere._replace(max_d=1)

    def _box(self, points: Array, normals: Array, size: float) -> Fitted:
        """Its first axis is along the longest normal."""
        d, longest = points.shape[1], normals[np.vecdot(normals, normals).argmax()]
        turn = np.linalg.qr(np.column_stack([longest, np.eye(d)]))[0] if d > 1 else np.eye(1)
        points, normals, margin = points @ turn, normals @ turn, size * (not self._is_tight)
        low = points.min(axis=0) - margin * (normals.min(axis=0) > -_FITS * size)
        high = points.max(axis=0) + margin * (normals.max(axis=0) < _FITS * size)
        middle = (low + high) / 2 * (not self._is_centered)
        half_widths = np.maximum(np.maximum(high - middle, middle - low), _FITS * size)
        return Fitted(box(half_widths), turn @ middle, turn)

    def fitted(self, vectors: Array, radius: float | None) -> Fitted | None:
        """A W that has the worst case's points, and their normals. None if these vectors allow none."""
        points, normals, d = self._points @ vectors, self._normals @ vectors, vectors.shape[1]
        size = float(np.ptp(points, axis=0).max()) or 1.0
        if radius is None and (self._is_tight or np.abs(normals).max() > _FITS * size):
            found = self._box(points, normals, size)
        else:
            center = as_floats([self._center], len(vectors))[0] @ vectors
            far = float(np.linalg.norm(points - center, axis=1).max()) or 1.0
            found = Fitted(l2_ball(d, radius or 2.0 ** round(math.log2(far) + 1)), center, np.eye(d))
        inside = (points - found.center) @ found.turn
        miss = found.domain.project(inside + normals @ found.turn) - inside
        return found if np.abs(miss).max() <= _FITS * size else None
