"""The symbolic arithmetic: a traced formula as combinations of unknown points, gradients and values.

A node's value is one symbolic number or vector, or an array of them on the node's four axes.
"""

import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from flint import arb, fmpq

from riskbounds.model.problem import Problem
from riskbounds.model.risks import AtAtoms, EachAtom
from riskbounds.quantities.graph import parts_first
from riskbounds.quantities.laws import ATOMS, RUNS, SETS, STEPS
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import gathered
from riskbounds.quantities.sequences import joined
from riskbounds.quantities.tensors import Matrix, Vector
from riskbounds.trials.interruptions import NoProgram
from riskbounds.worst_case import numbers
from riskbounds.worst_case.algebra import Algebra, Value, simplified
from riskbounds.worst_case.classes import PartClass, SumClass
from riskbounds.worst_case.composites import Composites
from riskbounds.worst_case.forms import Combination, Form
from riskbounds.worst_case.numbers import ONE, ZERO, Exact, is_number
from riskbounds.worst_case.tables import Geometry, Table
from riskbounds.worst_case.tracing import Traced

Mixture = list[tuple[Exact, Table]]

_MAX_NODES = 20_000


def each(function: Callable[..., Any], *values: Any) -> Any:
    if any(type(value) is np.ndarray for value in values):
        return np.frompyfunc(function, len(values), 1)(*values)
    return function(*values)


def on_axes(value: Any) -> Any:
    return value if type(value) is np.ndarray else np.full((1, 1, 1, 1), value, dtype=object)


def _reduced(function: Callable[[list[Any]], Any], value: Any, axis: int, length: int) -> Any:
    values = np.moveaxis(on_axes(value), axis, -1)
    values = np.broadcast_to(values, (*values.shape[:-1], length))
    result = np.empty(values.shape[:-1], dtype=object)
    for index in np.ndindex(result.shape):
        result[index] = function(list(values[index]))
    return np.expand_dims(result, axis)


def _shown(node: Any) -> str:
    return text if len(text := str(node)) <= 60 else "a part of its formula"


def term_name(name: str, index: int) -> str:
    return f"{name}[{index}]"


def _is_zero_point(node: Any) -> bool:
    return node.op is Op.ARGUMENT and isinstance(node, Vector) and not node.center.any()


class Symbolic:
    def __init__(self, traced: Traced, roots: Iterable[Any], with_minima: bool = False) -> None:
        """`with_minima` gives each function a row at its minimum, even if the claim does not speak of it."""
        self._arguments, self._values = traced.arguments, dict[int, Any]()
        self._names = {id(problem): name for name, problem in traced.arguments.problems.items()}
        self._points = {traced.arguments.values[name].tobytes(): name for name in traced.arguments.points}
        given = (traced.received[name] for name in traced.arguments.sets)
        self._sets = {id(S.masses) for one in given for S in (one if isinstance(one, tuple) else (one,))}
        self._over_z: list[Any] = []
        self.evaluated: list[Any] = []

        nodes, first = parts_first(roots), next(iter(traced.arguments.problems.values()))
        if len(nodes) > _MAX_NODES:
            raise NoProgram("its formula is too long")
        self.geometry = Geometry(
            first.kind.bounds(first.used) if first.kind.bounded else None, any(map(_is_zero_point, nodes))
        )
        self.algebra = Algebra(self.geometry.unknowns)
        self.composites = Composites(self.geometry, self.algebra, self._mixture)
        self.is_composite = any(node.op in (Op.QUERY, Op.ZERO) for node in nodes) or any(
            isinstance(one.kind, PartClass) for one in traced.arguments.problems.values()
        )
        sums = [name for name, one in traced.arguments.problems.items() if isinstance(one.kind, SumClass)]
        if sums and (self.is_composite or len(traced.arguments.problems) > 1):
            raise NoProgram("it has a finite sum together with a prox or another function")
        self._terms = [traced.received[name].n.triple for name in sums]
        if any(node.op in (Op.QUERY, Op.ZERO) and node.detail.is_solved for node in nodes):
            self.composites.reserve_origin()
        # The order matters: all else is measured from the first point, and from the gradient at a minimum.
        starts = (node for node in nodes if node.op is Op.ARGUMENT and isinstance(node, Vector))
        for node in sorted(starts, key=_is_zero_point, reverse=True):
            self.value(node)
        for node in (node for node in nodes if node.op is Op.MINIMIZER):
            self.value(node)
        for node in (node for node in nodes if node.op is Op.ZERO):
            self.value(node)
        for name in traced.arguments.problems if with_minima and not self.is_composite else ():
            self._minimum(traced.received[name], ZERO, "w*")

    def value(self, root: Any) -> Any:
        values = self._values
        for node in parts_first([root], lambda node: id(node) not in values and node.op is not Op.OPAQUE):
            if id(node) not in values:
                if isinstance(node, Matrix) or node.op not in _RULES or (node.laws[SETS]):
                    kind = "averages over random training sets" if node.laws[SETS] else f"uses {_shown(node)}"
                    raise NoProgram(f"it {kind}")
                values[id(node)] = _RULES[node.op](self, node, *(values[id(part)] for part in node.args))
                self.evaluated.append(node)
        return values[id(root)]

    def require_one_z(self, claimed: Iterable[Any]) -> None:
        """One unknown function stands for the worst z. Two suprema need not be reached at the same z."""
        reductions = {id(node.triple): type(node.estimate) is float for node in self._over_z}
        if reductions and (
            list(reductions.values()) != [True] or any(node.has_axis(ATOMS) for node in claimed)
        ):
            raise NoProgram("it has more than one largest or least value over z")

    def _table(self, problem: Any, name: str) -> Table:
        return self.geometry.table(name, problem.kind.rules(problem.used), problem.kind.bounds(problem.used))

    def _atom(self, risk: Any, atom: int) -> Table:
        if isinstance(risk, Problem) and isinstance(getattr(risk.instance, "kind", None), SumClass):
            return self._table(risk.instance, term_name(self._names[id(risk.instance)], atom))
        if id(risk.masses) not in self._sets:
            raise NoProgram(
                "it has a mean over the population or a training set that is not one of its arguments"
            )
        return self._table(risk.instance, self._arguments.atoms[atom])

    def _mixture(self, risk: Any) -> Mixture:
        if id(risk.instance) not in self._names:
            raise NoProgram("it makes a problem of its own")
        name = self._names[id(risk.instance)]
        if isinstance(risk.instance.kind, SumClass):
            if not isinstance(risk, Problem):
                raise NoProgram("it has a training set or a data point z of a finite sum")
            return [(fmpq(1, risk.instance.n), self._atom(risk, i)) for i in range(risk.instance.n)]
        if isinstance(risk, Problem) or not risk.instance.kind.bounded:
            return [(ONE, self._table(risk.instance, name))]
        if isinstance(risk, EachAtom):
            return [(ONE, self._table(risk.instance, f"{name} at z"))]
        counts = risk.masses[0].tolist()
        return [
            (fmpq(count, sum(counts)), self._atom(risk, atom)) for atom, count in enumerate(counts) if count
        ]

    def _number(self, node: Any) -> Any:
        if node.detail is not None and not any(node.triple is n for n in self._terms):
            raise NoProgram(f"it uses {node}")
        if node.op is Op.CONSTANT:
            return each(
                lambda low, high: arb(low).union(arb(high)) if low < high else numbers.as_written(low),
                node.low,
                node.high,
            )
        return each(numbers.as_computed, *node.triple)

    def _bound(self, node: Any) -> Exact:
        problem, name = node.detail
        if id(problem) not in self._names:
            raise NoProgram("it makes a problem of its own")
        return getattr(problem.kind.bounds(problem.used), name)

    def _argument(self, node: Any) -> Any:
        if not isinstance(node, Vector):
            return each(numbers.as_written, node.estimate)
        name = "0" if _is_zero_point(node) else self._points.get(node.center.tobytes())
        if name is None:
            raise NoProgram("it uses a point with given coordinates")
        if name not in self.geometry.points:
            point = self.geometry.free_point(name, name)
            if self.geometry.W:
                self.geometry.add_normal(point, Combination())
        return self.geometry.points[name]

    def _minimum(self, risk: Any, l2: Value, label: str) -> Combination:
        mixture, geometry = self._mixture(risk), self.geometry
        if not (is_number(l2) and (l2 == 0 or (l2 > 0 and geometry.W))):
            raise NoProgram(f"it uses {label}")
        if len(mixture) > 1 and not (geometry.W or risk.instance.kind.interpolating):
            return self.composites.stationary(mixture, label)
        key = (*((weight, table.name) for weight, table in mixture), Form({(): l2}).identity)
        if key not in geometry.points:
            normal = (point := geometry.free_point(key, label)) * -l2
            for weight, table in mixture:
                normal.add(-weight, geometry.query(table, point, is_minimum=True).g)
            if geometry.W:
                geometry.add_normal(point, normal, is_minimum=True)
            # A strongly convex loss cannot be extended at will with a bounded slope, so other points tell more.
            for name in self._arguments.atoms if {"mu", "L0"} <= risk.instance.asked else ():
                geometry.query(self._table(risk.instance, name), point, is_minimum=True)
        return geometry.points[key]

    def _derivative(self, node: Any, points: Any) -> Any:
        risk, order = node.detail

        def at(point: Combination, mixture: Mixture) -> Any:
            total: Any = Combination() if order else Form()
            for weight, table in mixture:
                row = self.geometry.query(table, point)
                total.add(weight, row.g if order else row.f)
            return total

        if isinstance(risk, AtAtoms):
            return each(lambda point, atom: at(point, [(ONE, self._atom(risk.S, atom))]), points, risk.atoms)
        return each(functools.partial(at, mixture=self._mixture(risk)), points)

    def _add(self, one: Any, other: Any, factor: Exact = ONE) -> Any:
        if isinstance(one, Combination):
            return self.geometry.tidied(Combination(one.terms.copy()).add(factor, other))
        return self.algebra.add(one, other, factor)

    def _multiply(self, node: Any, one: Any, other: Any) -> Any:
        if isinstance(other, Combination):
            return other * self.algebra.pinned(one, node.args[0])
        return self.algebra.multiply(one, other, node.args)

    def _total(self, values: list[Any], factor: Exact = ONE) -> Any:
        total = functools.reduce(self._add, values)
        if isinstance(total, Combination):
            return self.geometry.tidied(total * factor)
        return self.algebra.add(ZERO, total, factor)

    def _running_total(self, node: Any, values: Any) -> Any:
        return np.frompyfunc(self._add, 2, 1).accumulate(values, axis=STEPS)

    def _extreme(self, node: Any, values: Any) -> Any:
        if node.detail == [ATOMS]:
            self._over_z.append(node)
            return values
        side = 1 if node.op is Op.SUP else -1
        return _reduced(
            lambda options: self.algebra.extreme(side, options, node), values, STEPS, node.args[0].steps
        )

    def _expectation(self, node: Any, values: Any) -> Any:
        of = node.args[0]
        if ATOMS in node.detail and of.laws[ATOMS]:
            raise NoProgram("it has a mean over the data point z")
        if not (law := RUNS in node.detail and of.laws[RUNS]):
            return values
        # Each point of a stand-in set occurs once, and a tracing makes no other draws than uniform ones.
        assert np.ptp(law.weights) < 1e-12
        runs = law.weights.size
        return _reduced(functools.partial(self._total, factor=fmpq(1, runs)), values, RUNS, runs)

    def _partial_mean(self, node: Any, values: Any) -> Any:
        count = node.detail.places.shape[1]
        total = functools.partial(self._total, factor=fmpq(1, count))
        return _reduced(total, values[:, node.detail.places], 2, count)[:, :, 0]


def _of_numbers(function: Callable[..., Any]) -> Callable[..., Any]:
    def checked(_: Symbolic, node: Any, *parts: Any) -> Any:
        if not all(map(is_number, parts)):
            raise NoProgram(f"{_shown(node)} is not linear in values and inner products")
        return function(node, *parts)

    return _entrywise(checked)


def _entrywise(rule: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, node, *parts: each(functools.partial(rule, self, node), *parts)


def _compared(node: Any, small: Exact, large: Exact) -> Exact:
    if (order := numbers.sign(large - small)) is None:
        raise NoProgram(f"it is not known whether {_shown(node)}")
    return fmpq(int(order > 0 or (order == 0 and node.op is Op.AT_MOST)))


def _power(self: Symbolic, node: Any, base: Value, exponent: Value) -> Value:
    if not is_number(exponent):
        raise NoProgram(f"{_shown(node)} is not linear in values and inner products")
    return self.algebra.power(base, exponent, node)


def _along_steps(mean: bool) -> Callable[..., Any]:
    def rule(self: Symbolic, node: Any, values: Any) -> Any:
        steps = node.args[0].steps
        return _reduced(
            functools.partial(self._total, factor=fmpq(1, steps if mean else 1)), values, STEPS, steps
        )

    return rule


_DIFFERENCE = _entrywise(lambda self, _, one, other: self._add(one, other, -ONE))
_RULES: dict[Op, Callable[..., Any]] = {
    Op.NUMBER: Symbolic._number,
    Op.CONSTANT: Symbolic._number,
    Op.UPPER_BOUND: Symbolic._bound,
    Op.LOWER_BOUND: Symbolic._bound,
    Op.ARGUMENT: Symbolic._argument,
    Op.ADD: _entrywise(lambda self, _, one, other: self._add(one, other)),
    Op.SUBTRACT: _DIFFERENCE,
    Op.GAP: _DIFFERENCE,
    Op.MULTIPLY: _entrywise(Symbolic._multiply),
    Op.DIVIDE: _entrywise(lambda self, node, one, other: self.algebra.divide(one, other, node.args[1])),
    Op.POWER: _entrywise(_power),
    Op.SQRT: _entrywise(lambda self, node, value: self.algebra.root(value, node)),
    Op.ABS: _entrywise(lambda self, node, value: self.algebra.absolute(value, node)),
    Op.MAXIMUM: _entrywise(lambda self, node, *both: self.algebra.extreme(1, both, node)),
    Op.MINIMUM: _entrywise(lambda self, node, *both: self.algebra.extreme(-1, both, node)),
    Op.LOG: _of_numbers(lambda _, number: ZERO if number == 1 else numbers.settled(arb(number).log())),
    Op.EXP: _of_numbers(lambda _, number: ONE if number == 0 else numbers.settled(arb(number).exp())),
    Op.AT_MOST: _of_numbers(_compared),
    Op.BELOW: _of_numbers(_compared),
    Op.NORM: _entrywise(lambda self, node, vector: self.algebra.root(simplified(vector @ vector), node)),
    Op.DOT: _entrywise(lambda _, __, one, other: simplified(operator.matmul(one, other))),
    Op.SLICE: lambda _, node, values: on_axes(values)[node.detail],
    Op.STACK: lambda _, __, *steps: joined(list(map(on_axes, steps))),
    Op.RUNNING_TOTAL: Symbolic._running_total,
    Op.TOTAL: _along_steps(mean=False),
    Op.MEAN: _along_steps(mean=True),
    Op.SUP: Symbolic._extreme,
    Op.INF: Symbolic._extreme,
    Op.EXPECTATION: Symbolic._expectation,
    Op.PARTIAL_MEAN: Symbolic._partial_mean,
    Op.DRAW: lambda _, node: each(numbers.as_written, node.estimate),
    Op.MARK: lambda _, node, __: each(numbers.as_written, node.estimate),
    Op.PICK: lambda _, node, values, __: gathered(on_axes(values), *node.detail),
    Op.SPREAD: lambda _, node, values: gathered(on_axes(values), *node.detail),
    Op.DERIVATIVE: Symbolic._derivative,
    Op.PROJECTION: _entrywise(lambda self, _, point: self.geometry.project(point)),
    Op.QUERY: _entrywise(lambda self, *parts: self.composites.query(*parts)),
    Op.ZERO: lambda self, *parts: self.composites.zero(*parts),
    Op.MINIMIZER: lambda self, node: self._minimum(node.detail, ZERO, str(node)),
    Op.PENALIZED_MINIMIZER: lambda self, node, l2: self._minimum(node.detail, l2, str(node)),
}
