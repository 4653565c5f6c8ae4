"""Programs in floats, and their solution. Nothing that is found here counts until it has been checked."""

import functools
import itertools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from riskbounds.numerics.arrays import Array
from riskbounds.worst_case import interior_point
from riskbounds.worst_case.forms import UNIT, Combination, Form
from riskbounds.worst_case.layouts import Layout, as_floats, layout_of
from riskbounds.worst_case.numbers import ONE
from riskbounds.worst_case.programs import Program
from riskbounds.worst_case.rules import Bounds, Row, Rule
from riskbounds.worst_case.tables import Fact, Geometry, Table

_NEGLIGIBLE = 1e-13
_VIOLATED, _STALLED = 1e-8, 1e-8
_ROUNDS, _FEW = 8, 32


@functools.lru_cache(maxsize=256)
def _pattern(rule: Rule, bounds: Bounds) -> tuple[Array, float]:
    """The rule's matrix on the unit vector, a.x - b.x, a.g and b.g, and its coefficient of a.f - b.f."""
    step, first, second = (Combination({axis: ONE}) for axis in (1, 2, 3))
    layout = layout_of(4, 1)
    row = layout.row(
        rule.slack(Row(step, first, Form({(0,): ONE})), Row(Combination(), second, Form()), bounds)
    )
    return layout.matrices(row), row[-1]


class Facts(NamedTuple):
    names: list[Fact]
    rows: Array
    likely: Array
    """Whether each is among the few that usually suffice: between neighbours, or with a minimum."""


def _of_table(table: Table, layout: Layout) -> list[Facts]:
    points, gradients = (as_floats([row[part] for row in table.rows], layout.vectors) for part in (0, 1))
    values, special = (
        as_floats([row.f for row in table.rows], layout.numbers),
        np.zeros(len(points), dtype=bool),
    )
    special[table.minima] = True
    found = []
    for rule in table.rules:
        if pairs := list(table.pairs(rule)):
            (a, b), (pattern, slope) = np.array(pairs).T, _pattern(rule, table.bounds)
            vectors = np.zeros((len(a), 4, layout.vectors))
            vectors[:, 0, UNIT], vectors[:, 1], vectors[:, 2], vectors[:, 3] = (
                1,
                points[a] - points[b],
                gradients[a],
                gradients[b],
            )
            rows = np.hstack(
                [layout.packed(vectors.mT @ (pattern @ vectors)), slope * (values[a] - values[b])]
            )
            names = [Fact(table.name, rule.name, *pair) for pair in pairs]
            found.append(Facts(names, rows, (abs(a - b) <= 1) | special[a] | special[b]))
    return found


@dataclass
class Solution:
    value: float
    """The least factor for which lhs <= factor * rhs follows. Infinite if none does."""
    weights: dict[int, float]
    """By the index of the fact."""
    worst: Array
    """The inner products and numbers of a worst case, at which rhs is 1."""
    live: Array
    """The unknown vectors that the facts keep bounded. A proof must cancel the others exactly."""
    size: float
    """The sum of their squared lengths in that worst case."""


class Solver:
    """For the programs of one claim at one choice of scalars, which share their tables."""

    def __init__(self, geometry: Geometry, *more: Table) -> None:
        self.layout = layout_of(geometry.unknowns.vectors, geometry.unknowns.numbers)
        self._shared = [
            facts for table in (*geometry.tables.values(), *more) for facts in _of_table(table, self.layout)
        ]

    def numeric(self, program: Program) -> Numeric:
        own = program.own_facts | program.equalities
        rows = np.reshape([*map(self.layout.row, own.values())], (len(own), len(self.layout.identity())))
        parts = [*self._shared, Facts([Fact("", name) for name in own], rows, np.ones(len(own), dtype=bool))]
        facts = Facts(
            [name for part in parts for name in part.names],
            *map(np.concatenate, list(zip(*parts, strict=True))[1:]),
        )
        return Numeric(program, self.layout, facts)


class Numeric:
    def __init__(self, program: Program, layout: Layout, facts: Facts) -> None:
        self.program, self.layout, self.names, self.likely = program, layout, facts.names, facts.likely
        self.work = 0.0
        self.lhs, self.rhs = layout.row(program.lhs), layout.row(program.rhs)
        sizes = np.sqrt(np.vecdot(facts.rows, facts.rows))
        self.says_something = sizes > _NEGLIGIBLE
        self.sizes = np.where(self.says_something, sizes, np.inf)
        self.rows = facts.rows / self.sizes[:, None]
        """The facts, each of length 1."""
        self.rows[np.abs(self.rows) < _NEGLIGIBLE] = 0
        self.is_equality = np.arange(len(sizes)) >= len(sizes) - len(program.equalities)
        self.in_table = np.arange(len(sizes)) < len(sizes) - len(program.equalities) - len(program.own_facts)

    @functools.cached_property
    def used_axes(self) -> Array:
        entries = (self.rows.any(axis=0) | (self.lhs != 0) | (self.rhs != 0)).astype(float)
        return self.layout.matrices(entries).any(axis=0)

    def _reduced(self, rows: Array, lhs: Array, rhs: Array, usable: Array) -> tuple[Array, Array, Array]:
        """Without the facts whose weights must be 0, and the vectors that nothing bounds: they would stall the solver.

        Gives the facts that are left, the vectors that are left, and the entries that must cancel exactly.
        """
        layout, up, down = self.layout, rows > 0, rows < 0
        up[self.is_equality] = down[self.is_equality] = rows[self.is_equality] != 0
        idle, helps = (lhs == 0) & (rhs == 0), (rhs > 0) | (lhs < 0)
        while True:
            rises, falls = up[usable].any(axis=0), down[usable].any(axis=0)
            live = (helps | falls)[layout.diagonal]
            exact = np.append(
                ~(live[layout.rows] & live[layout.columns]), np.ones(layout.numbers, dtype=bool)
            )
            stuck = usable & rows[:, exact & idle & (rises != falls)].any(axis=1)
            if not stuck.any():
                return usable, live, exact
            usable = usable & ~stuck

    def largest_excess(self) -> Solution:
        """Of lhs over rhs, on instances of a bounded size. It needs no side to be positive."""
        excess = self.lhs - self.rhs
        return self.solve(
            excess / (np.abs(excess).max(initial=0.0) or 1), self.layout.identity(self.used_axes)
        )

    @property
    def is_empty(self) -> bool:
        """Whether the facts contradict each other, so that they can be met only with a unit vector of length 0."""
        if not self.used_axes[UNIT]:
            return False
        return (
            self.solve(self.layout.identity([UNIT]), self.layout.identity(self.used_axes)).value < _VIOLATED
        )

    def solve(
        self, lhs: Array, rhs: Array, only: Any = None, margin: float = 0.0, inside: float = 0.0
    ) -> Solution:
        """The worst ratio of lhs to rhs. Facts that turn out to be violated are added, unless `only` lists all.

        `margin` is added to the matrix that a proof must make semidefinite. `inside` is the share of rhs by which a
        worst case must meet the facts of the tables.
        """
        rows = self.rows - inside * np.outer(self.in_table, rhs) if inside else self.rows
        usable = self.says_something if only is None else np.isin(np.arange(len(rows)), list(only))
        usable, live, exact = self._reduced(rows, lhs, rhs, usable)
        chosen, target = (
            usable & self.likely if only is None else usable,
            lhs + margin * self.layout.identity(live),
        )
        last: Solution | None = None
        for round_ in itertools.count(1):
            indices = np.flatnonzero(chosen)
            value, weights, worst = _least_factor(
                rows[indices], self.is_equality[indices], target, rhs, exact, int(live.sum())
            )
            self.work += _work(len(indices), int(live.sum()))
            if last and value >= last.value - _STALLED * abs(last.value) and not inside:
                # The new facts changed the worst case but not its ratio, so the shorter proof will do.
                return last
            last = Solution(
                value,
                dict(zip(indices.tolist(), weights.tolist(), strict=True)),
                worst,
                live,
                float(self.layout.identity(live) @ worst),
            )
            slacks = np.where(left := usable & ~chosen, rows @ worst, np.inf) / np.abs(worst).max(
                initial=1e-300
            )
            violated = int((slacks < -(inside / 4 or _VIOLATED)).sum())
            if (
                not left.any()
                or round_ == _ROUNDS
                or value == -math.inf
                or (math.isfinite(value) and not violated)
            ):
                break
            # Those that are nearly violated would be next.
            wanted = min(
                violated + violated // 3 + 1 if violated else len(rows),
                max(2 * len(indices), _FEW),
                left.sum(),
            )
            chosen[np.argsort(slacks)[:wanted]] = True
        assert last
        return last


def _work(facts: int, size: int) -> float:
    """In evaluations of a small instance, as the search counts its budget."""
    return 3 + facts * (facts + 2 * size) * (facts + size * size / 2) / 2.5e5


def _least_factor(
    facts: Array, free: Array, lhs: Array, rhs: Array, exact: Array, size: int
) -> tuple[float, Array, Array]:
    """Minimize c, where c rhs - lhs - weights @ facts is 0 in the `exact` entries, and semidefinite in the others.

    Gives c, the weights and a worst case.
    """
    left, right = (float(np.hypot.reduce(np.abs(side))) or 1.0 for side in (lhs, rhs))
    columns, target, worst = np.vstack([-rhs / right, facts]), -lhs / left, np.zeros(len(lhs))
    zero = exact & (columns.any(axis=0) | (lhs != 0))
    basis, spectrum, directions = np.linalg.svd(columns[:, zero])
    rank = int((spectrum > _NEGLIGIBLE).sum())
    inverse, moves = basis[:, :rank] / spectrum[:rank] @ directions[:rank], basis[:, rank:].T
    start = inverse @ target[zero]
    worst[zero] = start @ columns[:, zero] - target[zero]
    if np.abs(worst).max() > 1e-10:
        return math.inf, start[1:], worst

    # A last variable between -1 and 1, which does nothing, keeps the program from being empty.
    cone = np.hstack(
        [np.zeros((len(columns), 2)), -np.eye(len(columns))[:, 1:][:, ~free], columns[:, ~exact]]
    )
    signs, bounds = 2 + int((~free).sum()), -start @ cone
    bounds[:2], bounds[signs:] = 1, bounds[signs:] + target[~exact]
    varied = np.vstack([moves @ cone, np.append([1, -1], np.zeros(len(bounds) - 2))])
    value, x, dual = interior_point.minimize(np.append(moves[:, 0], 0), varied, bounds, signs, size, start[0])
    worst[~exact] = dual[signs:]
    worst[zero] = -(cone @ dual + np.eye(1, len(columns))[0] * (value < math.inf)) @ inverse
    return value * left / right, (start + x[:-1] @ moves)[1:] * left, worst / right
