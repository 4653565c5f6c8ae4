"""The arithmetic of exact values, which can show that the two sides of a strict inequality are equal.

Intervals cannot: rounding leaves them some width. Here a value is a rational, a vector of rationals, or an unknown.
Unknowns that come from the same operation on the same values are the same. Whatever else happens gives a new one.
"""

import math
import operator
from collections.abc import Callable, Hashable, Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from riskbounds.algorithms import GD
from riskbounds.claims.constant_floats import ConstantFloats
from riskbounds.claims.inequalities import Inequality
from riskbounds.losses.families.rationals import exact_derivative
from riskbounds.quantities.floats import meant
from riskbounds.quantities.graph import fold
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Quantity, as_quantity, plain
from riskbounds.quantities.tensors import Vector
from riskbounds.trials.findings import Findings

_ZERO, _ONE = Fraction(0), Fraction(1)
_RATIONAL: dict[Op, Callable[..., Fraction]] = {
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: operator.mul,
    Op.DIVIDE: operator.truediv,
    Op.MINIMUM: min,
    Op.MAXIMUM: max,
    Op.ABS: abs,
}
_KEEP_ZERO = (
    Op.ABS,
    Op.SQRT,
    Op.NORM,
    Op.COORDINATE,
    Op.SLICE,
    Op.TOTAL,
    Op.RUNNING_TOTAL,
    Op.MEAN,
    Op.SUP,
    Op.INF,
)
_PURE = (*_RATIONAL, Op.POWER, Op.SQRT, Op.LOG, Op.EXP, Op.NORM, Op.DOT)
_MAX_BITS = 4096
_MAX_POWER = 64
_MAX_STEPS = 4
_GIVEN = (Op.ARGUMENT, Op.UPPER_BOUND, Op.LOWER_BOUND)


def _point(vector: Vector) -> Hashable:
    """The zero vector is the number 0, so that the same rules apply to it."""
    return _vector(vector.center.ravel().tolist())


def _vector(coordinates: Iterable[Any]) -> Hashable:
    exact = tuple(map(Fraction, coordinates))
    return exact if any(exact) else _ZERO


def _coordinates(value: Any, d: int) -> Any:
    """Of a vector that is known exactly, and otherwise None."""
    return np.array(value) if type(value) is tuple else np.full(d, _ZERO) if value == _ZERO else None


def _derivative(risk: Any, order: int, at: Any) -> Hashable | None:
    point = _coordinates(at, risk.instance.d)
    if point is None or len(getattr(risk, "masses", ())) != 1:
        return None
    value: Any = exact_derivative(risk.instance.loss, order, risk.masses[0], point)
    return _vector(value) if type(value) is tuple else value


def _of_vectors(node: Any, parts: list[Any]) -> Hashable | None:
    """Sums, multiples and inner products of vectors that are known exactly."""
    if not isinstance(node.args[-1], Vector):
        return None
    if node.op is Op.DERIVATIVE:
        risk, order = node.detail
        return _derivative(risk, order, parts[0])
    first, last = (_coordinates(part, node.args[-1].center.shape[-1]) for part in (parts[0], parts[-1]))
    if node.op is Op.MULTIPLY and type(parts[0]) is Fraction and last is not None:
        return _vector(entry * parts[0] for entry in last)
    if first is None or last is None:
        return None
    if node.op in (Op.ADD, Op.SUBTRACT):
        return _vector(first + last if node.op is Op.ADD else first - last)
    if node.op is Op.NORM and len(first) == 1:
        return abs(first[0])
    return first @ last if node.op is Op.DOT else None


def _exact_minimum(risk: Any) -> Hashable | None:
    """A minimum on R^d that is known without any error. The gradient there is 0."""
    if risk.instance.domain.bounded or risk.instance.loss.atoms > 1:
        return None
    known = risk.instance.loss.known_minima(risk.frequencies)
    if not known or known.excess.any():
        return None
    return _vector(known.points[0].tolist())


def _given(node: Any) -> Hashable | None:
    if node.op is Op.MINIMIZER:
        return None if np.any(node.radius) else _exact_minimum(node.detail)
    if node.op is Op.ARGUMENT and isinstance(node, Vector):
        return _point(node)
    if not isinstance(node, Quantity) or type(node.estimate) is not float or not math.isfinite(node.estimate):
        return None
    if node.op in _GIVEN or (node.op in (Op.NUMBER, Op.CONSTANT) and node.low == node.high):
        return Fraction(node.estimate)
    return meant(node.estimate) if node.op is Op.NUMBER and node.estimate else None


def _is_finite(node: Any) -> bool:
    limits = (node.low, node.high) if isinstance(node, Quantity) else (node.center, node.radius)
    return all(np.isfinite(limit).all() for limit in limits)


def _rational(op: Op, parts: list[Fraction]) -> Fraction | None:
    if any(part.numerator.bit_length() + part.denominator.bit_length() > _MAX_BITS for part in parts):
        return None
    if op in _RATIONAL:
        return _RATIONAL[op](*parts) if op is not Op.DIVIDE or parts[1] else None
    if op is Op.POWER and parts[1].denominator == 1 and 0 < parts[1] <= _MAX_POWER:
        return parts[0] ** parts[1].numerator
    return {(Op.EXP, _ZERO): _ONE, (Op.LOG, _ONE): _ZERO, (Op.SQRT, _ONE): _ONE}.get((op, parts[0]))


def _simplified(node: Any, parts: list[Any]) -> Hashable | None:
    """By rules such as x - x = 0, for finite parts."""
    op, first, last = node.op, parts[0], parts[-1]
    if all(type(part) is Fraction for part in parts) and (value := _rational(op, parts)) is not None:
        return value
    if (op in (Op.MULTIPLY, Op.DOT) and _ZERO in parts) or (op is Op.SUBTRACT and first == last):
        return _ZERO
    if (op in (Op.ADD, Op.SUBTRACT) and last == _ZERO) or (op in (Op.MULTIPLY, Op.DIVIDE) and last == _ONE):
        return first
    if (op is Op.ADD and first == _ZERO) or (op is Op.MULTIPLY and first == _ONE):
        return last
    if op is Op.DIVIDE and first == _ZERO and np.all(node.args[1].low * node.args[1].high > 0):
        return _ZERO
    is_gradient = op is Op.DERIVATIVE and node.detail[1] == 1 and hasattr(node.detail[0], "frequencies")
    if is_gradient and first == _exact_minimum(node.detail[0]):
        return _ZERO
    if (from_vectors := _of_vectors(node, parts)) is not None:
        return from_vectors
    if op is Op.GAP and first == last and not np.any(node.detail):
        return _ZERO
    if op is Op.SLICE and type(first) in (Fraction, tuple):
        return first
    return _ZERO if first == _ZERO and (op in _KEEP_ZERO or op is Op.EXPECTATION) else None


class _ExactArithmetic:
    """A rule for `graph.fold`."""

    def __init__(self) -> None:
        self._unknowns: dict[Hashable, object] = {}

    def _unknown(self, *key: Hashable) -> object:
        return self._unknowns.setdefault(key, object())

    def _run(self, node: Any) -> Hashable | None:
        """A run that stays where it starts: it takes no step, or finds no gradient. Or a few steps of GD."""
        optimizer, risk, start, steps = node.detail
        first = _given(start)
        built_in = getattr(optimizer, "_has_built_in_rule", False) and optimizer.within is None
        rests = not steps or (built_in and first == _exact_minimum(risk))
        if rests and (node.center == start.center).all():
            return first
        is_usual = (
            type(optimizer) is GD
            and optimizer.order == "full"
            and not (optimizer.schedule or optimizer.within)
        )
        if not is_usual or risk.instance.domain.bounded or steps > _MAX_STEPS or node.steps > 1:
            return None
        rate = self._exactly(as_quantity(optimizer.lr))
        for _ in range(steps):
            here, gradient = (
                _coordinates(one, risk.instance.d) for one in (first, _derivative(risk, 1, first))
            )
            if gradient is None or type(rate) is not Fraction or plain(optimizer.decay):
                return None
            first = _vector(here - rate * gradient)
        return first

    def _exactly(self, quantity: Quantity) -> Hashable:
        return fold([quantity], self)[id(quantity)]

    def __call__(self, node: Any, parts: list[Any]) -> Hashable:
        if node.op is Op.RUN:
            value = self._run(node)
        elif not parts:
            value = _given(node)
        else:
            value = _simplified(node, parts) if all(map(_is_finite, node.args)) else None
        if value is not None:
            return value
        if node.op is Op.DERIVATIVE:
            return self._unknown(node.op, id(node.detail[0]), node.detail[1], *parts)
        if parts and (node.op in _PURE or node.op is Op.GAP):
            return self._unknown(node.op, *parts)
        # A named copy shares its numbers with the original.
        return self._unknown(id(node.triple if isinstance(node, Quantity) else node.center))


def _surely_equal(one: Quantity, other: Quantity) -> bool:
    """Whether the two are the same finite number, without any rounding."""
    if not (np.all(one.estimate == other.estimate) and _is_finite(one) and _is_finite(other)):
        return False
    values = fold([one, other], _ExactArithmetic())
    return bool(values[id(one)] == values[id(other)])


def fail_exact_ties(found: list[Inequality], findings: Findings, function: Callable[..., Any]) -> None:
    """Mark each strict inequality whose sides are equal, unless rounding had a say in how the claim came to it."""
    strict = [one for one in found if one.event.op is Op.BELOW and one.ratio <= 1]
    if not strict or findings.plain_inputs or findings.computed_floats or findings.ties or findings.guesses:
        return
    for one in strict:
        is_tie = _surely_equal(one.lhs, one.rhs) and all(map(_surely_met, findings.tied_hypotheses))
        if is_tie and not findings.untyped_floats and not ConstantFloats(function).may_have_cancelled:
            one.fail_by_equality()


def _surely_met(hypothesis: Quantity) -> bool:
    return hypothesis.op is Op.AT_MOST and _surely_equal(*hypothesis.args)
