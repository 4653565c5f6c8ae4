"""The points at which a claim queries its functions, and the set W that they lie in."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from riskbounds.algorithms.unrolling import TOO_LARGE
from riskbounds.trials.interruptions import NoProgram
from riskbounds.worst_case import rules
from riskbounds.worst_case.forms import Combination, Form, Unknowns
from riskbounds.worst_case.numbers import ONE, ZERO, is_number
from riskbounds.worst_case.rules import Bounds, Row, Rule

MAX_VECTORS = 48
"""The most unknown vectors in a program. A step takes one for each gradient, and one for each projection."""

_ADDS_UP = 1e-11


class Table:
    """The rows of one function, or of W, with the rules that hold between them."""

    def __init__(self, name: str, known: Sequence[Rule], bounds: Bounds) -> None:
        self.name, self.rules, self.bounds = name, known, bounds
        self.rows: list[Row] = []
        self.labels: list[str] = []
        self.minima: list[int] = []
        self.index: dict[Hashable, int] = {}
        self.tilt = Combination()
        """The rows are those of the function less <tilt, x - the first point>, which so drops out of the rules."""

    def row_at(self, identity: Hashable) -> Row:
        x, g, f = row = self.rows[self.index[identity]]
        return Row(x, g + self.tilt, f + self.tilt @ (x - self.rows[0].x)) if self.tilt.terms else row

    def pairs(self, rule: Rule) -> Iterator[tuple[int, int]]:
        for a in range(len(self.rows)):
            if rule.pairs == "single":
                yield a, a
            else:
                others = {"ordered": range(len(self.rows)), "unordered": range(a)}.get(
                    rule.pairs, self.minima
                )
                yield from ((a, b) for b in others if b != a)


class Fact(NamedTuple):
    """A rule of a table, between two of its rows. Without a table, `rule` names a fact of the claim's own."""

    table: str
    rule: str
    a: int = 0
    b: int = 0


class Geometry:
    """A free point is the first point plus an unknown vector, and likewise for gradients and values.

    So moving all points or tilting a function changes one unknown alone, which then drops out of a proof exactly.
    """

    def __init__(self, W: Bounds | None, starts_at_zero: bool) -> None:
        self.unknowns = Unknowns()
        self.tables: dict[str, Table] = {}
        self.W = W and self.table("W", [rules.NORMAL] + [rules.DIAMETER] * is_number(W.D), W)
        self.origin = Combination() if starts_at_zero else self.unknowns.vector()
        self.points: dict[Hashable, Combination] = {}
        self._labels: dict[Hashable, str] = {}
        self._unnamed = 0
        self._corners: set[int] = set()
        self.facts: dict[str, Form] = {}
        self.equalities: dict[str, Form] = {}
        """What is known to be >= 0, and to be 0, besides the rules of the tables."""

    def table(self, name: str, known: Sequence[Rule], bounds: Bounds) -> Table:
        if name not in self.tables:
            self.tables[name] = Table(name, known, bounds)
        return self.tables[name]

    def vector(self) -> Combination:
        if self.unknowns.vectors >= MAX_VECTORS:
            raise NoProgram(TOO_LARGE)
        return self.unknowns.vector()

    def _append(self, table: Table, row: Row, identity: Hashable) -> None:
        if identity not in self._labels:
            self._unnamed += 1
            self._labels[identity] = f"p{self._unnamed}"
        table.index[identity] = len(table.rows)
        table.rows.append(row)
        table.labels.append(self._labels[identity])

    def free_point(
        self, key: Hashable, label: str | None = None, at: Combination | None = None
    ) -> Combination:
        """A point of which nothing is known yet, but that it lies in W."""
        step = at - self.origin if at else self.vector() if self.points else Combination()
        self._corners.update(step.terms)
        point = self.points[key] = self.origin + step
        if label:
            self._labels[point.identity] = label
        return point

    def add_normal(self, point: Combination, normal: Combination, is_minimum: bool = False) -> None:
        assert self.W
        self.W.minima += [len(self.W.rows)] * is_minimum
        self._append(self.W, Row(point, normal, Form()), point.identity)

    def is_inside(self, point: Combination) -> bool:
        """Whether it is a convex combination of free points."""
        shares = (point - self.origin).terms
        return shares.keys() <= self._corners and all(
            share >= 0 for share in (*shares.values(), 1 - sum(shares.values(), ZERO))
        )

    def project(self, point: Combination) -> Combination:
        if not self.W or self.is_inside(point):
            return point
        if (key := point.identity) not in self.points:
            nearest = self.free_point(key)
            self.add_normal(nearest, point - nearest)
        return self.points[key]

    def query(self, table: Table, point: Combination, is_minimum: bool = False) -> Row:
        if (identity := point.identity) not in table.index:
            if self.W and not self.is_inside(point):
                raise NoProgram(
                    "it takes the loss at a point that need not lie in W, where no constant holds"
                )
            first = table.rows[0] if table.rows else Row(point, Combination(), Form())
            gradient = Combination() if is_minimum and not self.W else first.g + self.vector()
            table.minima += [len(table.rows)] * is_minimum
            self._append(table, Row(point, gradient, first.f + self.unknowns.number()), identity)
        return table.row_at(identity)

    def add_row(
        self, table: Table, point: Combination, gradient: Combination | None, is_special: bool
    ) -> Row:
        """At a new point, with a gradient that is given or unknown. A special point is a minimum of some sum."""
        first = table.rows[0] if table.rows else Row(point, Combination(), Form())
        stored = first.g + self.vector() if gradient is None else gradient - table.tilt
        if not table.rows and all(rule in rules.SURVIVE_A_TILT for rule in table.rules):
            table.tilt, stored = stored, Combination()
        table.minima += [len(table.rows)] * (is_special and rules.LEAST_VALUE not in table.rules)
        self._append(table, Row(point, stored, first.f + self.unknowns.number()), point.identity)
        return table.row_at(point.identity)

    def tidied(self, vector: Combination) -> Combination:
        """Irrational weights such as b and 1 - b add up to a tiny ball around 1, and are taken to add up to 1."""
        for axis in self.origin.terms.keys() & vector.terms.keys():
            share = vector.terms[axis]
            if not isinstance(share, type(ONE)) and share.rad() < _ADDS_UP:
                if share.contains(0):
                    del vector.terms[axis]
                elif share.contains(1):
                    vector.terms[axis] = ONE
        return vector
