"""The symbolic arithmetic of sums: each prox, argmin, minimum or zero is a new point, with rows that balance there."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from riskbounds.model import queries
from riskbounds.trials.interruptions import NoProgram
from riskbounds.worst_case import rules
from riskbounds.worst_case.algebra import Algebra, Value, square_of
from riskbounds.worst_case.forms import Combination, Form
from riskbounds.worst_case.numbers import ONE, ZERO, Exact, reciprocal, sign
from riskbounds.worst_case.tables import Geometry, Table

Terms = list[tuple[Exact, Table]]


def _is_set(table: Table) -> bool:
    return rules.SET_NORMAL in table.rules


class Composites:
    def __init__(self, geometry: Geometry, algebra: Algebra, mixture: Callable[[Any], Terms]) -> None:
        self._geometry, self._algebra, self._mixture = geometry, algebra, mixture
        self._searched: list[tuple[set[Hashable], Combination]] = []
        self.needs_curvature = False
        """Whether a counterexample needs some, for its steps to be certified."""
        self._reserved: Combination | None = None
        self.errors: dict[str, dict[int, tuple[Combination, Form]]] = {}
        """For each source of errors and each number, the vector and the square of its limit."""

    def reserve_origin(self) -> None:
        """For the first minimum or step. A start that is only projected can lie anywhere, and so must not be it."""
        if self._geometry.origin.terms:
            self._reserved = self._geometry.free_point("the origin")

    def _new_point(self, key: Hashable, label: str | None) -> Combination:
        point, self._reserved = self._reserved, None
        return self._geometry.free_point(key, label, point)

    def _terms(self, node: Any, weights: Sequence[Value]) -> Terms:
        count = len(node.detail.terms)
        exact = map(self._algebra.pinned, weights[-count:], node.args[-count:], strict=True)
        mixtures = zip(exact, map(self._mixture, node.detail.terms), strict=True)
        return [(weight * share, table) for weight, mixture in mixtures for share, table in mixture]

    def _table(self, node: Any) -> Table:
        return self._mixture(node.detail.terms[0])[0][1]

    def _balanced(
        self,
        key: Hashable,
        terms: Terms,
        rest: Callable[[Combination], Combination],
        label: str | None = None,
    ) -> Combination:
        """A point x at which the weighted subgradients, plus rest(x), add up to 0."""
        geometry = self._geometry
        key = key, Form({(table.name,): weight for weight, table in terms}).identity
        if key not in geometry.points:
            left = rest(point := self._new_point(key, label))
            *others, (weight, last) = sorted(terms, key=lambda term: _is_set(term[1]))
            is_feasibility = label is not None and all(_is_set(table) for _, table in terms)
            for share, table in others:
                if _is_set(table):
                    normal = Combination() if is_feasibility else geometry.vector()
                    left.add(share, geometry.add_row(table, point, normal, label is not None).g)
                else:
                    left.add(share, geometry.add_row(table, point, None, label is not None).g)
            geometry.add_row(last, point, geometry.tidied(left * -reciprocal(weight)), label is not None)
        return geometry.points[key]

    def zero(self, node: Any, *weights: Value) -> Combination:
        return self.stationary(self._terms(node, weights), str(node))

    def stationary(self, terms: Terms, label: str) -> Combination:
        return self._balanced("zero", terms, lambda _: Combination(), label)

    def _lies_in(self, table: Table, point: Combination) -> bool:
        """Whether it is a convex combination of the set's points. Each is the origin, or that plus one unknown."""
        origin = self._geometry.origin
        corners = {next(iter((row.x - origin).terms), None) for row in table.rows}
        shares = (point - origin).terms
        return (
            shares.keys() <= corners
            and all(share >= 0 for share in shares.values())
            and sign(ONE - sum(shares.values(), ZERO)) in ((0, 1) if None in corners else (0,))
        )

    def _value(self, node: Any, point: Combination) -> Any:
        table = self._table(node)
        if not _is_set(table):
            row = self._geometry.query(table, point)
            return row.g if node.detail.order else row.f
        if not self._lies_in(table, point):
            raise NoProgram(f"it takes the value of {table.name} at a point that need not lie in that set")
        return ZERO

    def _prox(self, node: Any, near: Combination, step: Value, *weights: Value) -> Combination:
        terms, pull = self._terms(node, weights), reciprocal(self._algebra.pinned(step, node.args[1]))
        if len(terms) == 1 and _is_set(terms[0][1]):
            if self._lies_in(terms[0][1], near):
                return near
            pull = ONE
        return self._balanced((near.identity, Form({(): pull}).identity), terms, lambda x: (x - near) * pull)

    def _argmin(self, node: Any, linear: Combination, *weights: Value) -> Combination:
        terms = self._terms(node, weights)
        self.needs_curvature |= not all(_is_set(table) for _, table in terms)
        return self._balanced(linear.identity, terms, lambda _: linear * ONE)

    def _line_search(self, node: Any, *parts: Any) -> Combination:
        """All that is kept of it is that the new gradient is orthogonal to the directions and to steps along them."""
        geometry, (start, *directions) = self._geometry, parts[: node.detail.varying]
        point, gradient = (
            geometry.free_point((id(node), *(one.identity for one in (start, *directions)))),
            Combination(),
        )
        for weight, table in self._terms(node, parts):
            gradient.add(weight, geometry.query(table, point).g)
        self.needs_curvature = True
        span = {direction.identity for direction in directions}
        self._searched.append((span, point - start))
        for direction in (*(step for within, step in self._searched if within <= span), *directions):
            name = f"a line search ends where the slope is 0 ({len(geometry.equalities) + 1})"
            geometry.equalities[name] = gradient @ direction
        return point

    def _error(self, node: Any, limit: Value) -> Combination:
        made = self.errors.setdefault(self._table(node).name, {})
        if isinstance(limit, Form) or node.detail.number in made:
            raise NoProgram(f"the limit of {node} is not one number or one multiple of a norm")
        error, square = made[node.detail.number] = self._geometry.vector(), square_of(limit)
        self._geometry.facts[f"an error is within its limit ({len(self._geometry.facts) + 1})"] = (
            square - error @ error
        )
        return error

    def query(self, node: Any, *parts: Any) -> Any:
        by_kind: dict[type, Any] = {
            queries.Value: self._value,
            queries.Prox: self._prox,
            queries.Argmin: self._argmin,
            queries.LineSearch: self._line_search,
            queries.Error: self._error,
        }
        if type(node.detail) not in by_kind:
            raise NoProgram(f"it uses {node}")
        return by_kind[type(node.detail)](node, *parts)
