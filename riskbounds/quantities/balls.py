"""The high-precision arithmetic: each number is one of Arb's balls, a midpoint of many bits and a radius.

A quantity is an array of balls on its four axes, and a vector or a matrix has further axes for its entries.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import gmpy2
import numpy as np
from flint import arb, ctx, fmpq

from riskbounds.numerics.arrays import EPS, Array
from riskbounds.quantities import divergences, matrix_balls
from riskbounds.quantities.floats import meant
from riskbounds.quantities.intervals import Triple
from riskbounds.quantities.laws import STEPS
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import gathered
from riskbounds.quantities.sequences import joined
from riskbounds.quantities.tensors import Matrix, Vector

_MAX_ENTRIES = 1 << 16
# Rotations are interpreted, and each sweep of them costs d times the number of entries.
_MAX_ROTATED = 1 << 13
_BY_ROTATIONS = (Op.SPECTRAL, Op.EIGENVALUES, Op.SPECTRAL_NORM)
_GIVEN = (Op.NUMBER, Op.ARGUMENT, Op.UPPER_BOUND, Op.LOWER_BOUND, Op.CONSTANT)


def _each(function: Callable[..., Any], arity: int = 1) -> Any:
    return np.frompyfunc(function, arity, 1)


def _between(low: float, high: float) -> arb:
    return arb(low).union(arb(high))


def _power(base: arb, exponent: arb) -> arb:
    if not (base.contains(0) and exponent > 0):
        return base**exponent
    # Arb gives up on a base that may be zero.
    top = arb(0) if base.is_zero() else base.abs_upper() ** exponent
    return top.union(-top if exponent.is_integer() else 0)


def _truth(surely: bool, surely_not: bool) -> arb:
    return arb(1) if surely else arb(0) if surely_not else _between(0, 1)


def _root(x: arb) -> arb:
    return x.nonnegative_part().sqrt()


def _lengths(vectors: Array) -> Array:
    return _each(_root)((vectors * vectors).sum(axis=-1))


def _diagonal(values: Array) -> Array:
    if values.ndim == 6:
        return np.diagonal(values, axis1=-2, axis2=-1)
    return np.where(np.eye(values.shape[-1], dtype=bool), values[..., None], _each(arb)([0]))


_ENTRYWISE: dict[Op, Any] = {
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: lambda a, b: a.reshape(a.shape + (1,) * (b.ndim - a.ndim)) * b,
    Op.DIVIDE: operator.truediv,
    Op.POWER: _each(_power, 2),
    Op.MINIMUM: _each(arb.min, 2),
    Op.MAXIMUM: _each(arb.max, 2),
    Op.AT_MOST: _each(lambda a, b: _truth(a <= b, a > b), 2),
    Op.BELOW: _each(lambda a, b: _truth(a < b, a >= b), 2),
    Op.ABS: np.abs,
    Op.SQRT: _each(_root),
    Op.LOG: _each(arb.log),
    Op.EXP: _each(arb.exp),
    Op.NORM: _lengths,
    Op.DOT: lambda a, b: (a * b).sum(axis=-1),
    Op.STACK: lambda *steps: joined(steps),
    Op.ARRAY: lambda *parts: np.stack(np.broadcast_arrays(*parts), axis=4),
    Op.OUTER: lambda u, v: u[..., None] * v[..., None, :],
    Op.TRANSPOSE: lambda matrices: matrices.mT,
    Op.DIAGONAL: _diagonal,
    Op.INVERSE: functools.partial(matrix_balls.for_each_matrix, matrix_balls.inverse),
    Op.DETERMINANT: functools.partial(matrix_balls.for_each_matrix, matrix_balls.determinant),
    Op.SPECTRAL_NORM: functools.partial(matrix_balls.for_each_matrix, matrix_balls.spectral_norm),
    Op.DIVERGENCE: _each(divergences.term_of_balls, 2),
    Op.DEFINED: lambda *parts: parts[-1],
}


def _to_midpoint(ball: arb) -> Any:
    mantissa, exponent = ball.mid().man_exp()
    return gmpy2.mul_2exp(gmpy2.mpfr(gmpy2.mpz(int(mantissa))), int(exponent))


def _from_midpoint(number: Any, radius: arb) -> arb:
    if not gmpy2.is_finite(number := gmpy2.mpfr(number)):
        return arb("nan")
    mantissa, exponent = number.as_mantissa_exp()
    return arb(arb((int(mantissa), int(exponent))), radius.abs_upper())


def _through_kernel(
    kernel: Callable[[Array], Array], points: Array, error: Callable[[Array, Array], Array]
) -> Array:
    """Run a kernel on the midpoints. `error` gets a bound on each point's length, and its radius."""
    with gmpy2.context(precision=ctx.prec):
        values = kernel(_each(_to_midpoint)(points))
        radii = error(_lengths(points), _lengths(_each(arb.rad)(points)))
        return _each(_from_midpoint, 2)(
            values, radii.reshape(radii.shape + (1,) * (values.ndim - radii.ndim))
        )


def _rounding() -> arb:
    """A rounding error at the present precision, as a share of float64's."""
    return arb(2) ** (53 - ctx.prec)


def _derivative(node: Any, points: Array) -> Array:
    risk, order = node.detail
    loss, lipschitz = risk.instance.loss, risk.instance.derived(f"L{order}")

    def error(length: Array, radius: Array) -> Array:
        # As in float64: no loss on R^d grows faster than a quadratic.
        growth = length / loss.domain.radius + 1
        slope = lipschitz if math.isfinite(lipschitz) else growth * (loss.noise[1] / loss.rounding)
        return growth * growth * (_rounding() * loss.noise[order]) + (radius + loss.blur) * slope

    return _through_kernel(functools.partial(risk.evaluate, order), points, error)


def _projection(node: Any, points: Array) -> Array:
    share = _rounding() * (8 * (node.detail.d + 16) * EPS)
    return _through_kernel(node.detail.project, points, lambda length, radius: radius + length * share)


def _query(node: Any, *parts: Array) -> Array:
    with gmpy2.context(precision=ctx.prec):
        radii = (_each(arb.rad)(part) for part in parts)
        bounds = (_each(arb.abs_upper)(_lengths(radius) if radius.ndim > 4 else radius) for radius in radii)
        middles = [map(_each(_to_midpoint), pair) for pair in zip(parts, bounds, strict=True)]
        values, errors = node.detail.run(*map(tuple, middles))
        errors = _each(_from_midpoint, 2)(errors, arb(0))
        return _each(_from_midpoint, 2)(values, errors.reshape(errors.shape + (1,) * (values.ndim - 4)))


def _expectation(node: Any, values: Array) -> Array:
    for axis, (before, after) in reversed(list(enumerate(zip(node.args[0].laws, node.laws, strict=True)))):
        if before is not after:
            weights = _each(lambda weight, law=before: arb(weight, weight * law.rounding))(before.weights)
            values = _ENTRYWISE[Op.MULTIPLY](weights, values).sum(axis=axis, keepdims=True)
    return values


def _partial_mean(node: Any, values: Array) -> Array:
    places, weights, rounding = node.detail
    chances = _each(lambda weight: arb(weight, weight * rounding))(weights)
    return _ENTRYWISE[Op.MULTIPLY](chances, values[:, places]).sum(axis=2)


def _of_each_entry(node: Any, *parts: Array) -> Array:
    return _ENTRYWISE[node.detail](*(part if part.ndim == 5 else part[..., None] for part in parts))


def _product(_node: Any, first: Array, second: Array) -> Array:
    if first.ndim == 5:
        first, second = second.mT, first
    return first @ second if second.ndim == 6 else (first @ second[..., None])[..., 0]


def _of_each_eigenvalue(node: Any, matrices: Array, power: Any = 0.5) -> Array:
    settings = node.detail, _ENTRYWISE[node.detail], arb(np.ravel(power)[0])
    return matrix_balls.for_each_matrix(matrix_balls.function_of, matrices, *settings)


def _across(node: Any, vectors: Array) -> Array:
    return vectors.sum(axis=-1) if node.detail is Op.ADD else _ENTRYWISE[node.detail].reduce(vectors, axis=-1)


_WITH_DETAIL: dict[Op, Callable[..., Array]] = {
    Op.ENTRYWISE: _of_each_entry,
    Op.ACROSS: _across,
    Op.PRODUCT: _product,
    Op.SPECTRAL: _of_each_eigenvalue,
    Op.EIGENVALUES: lambda node, matrices: matrix_balls.for_each_matrix(matrix_balls.eigenvalues, matrices)[
        ..., node.detail
    ],
    Op.COORDINATE: lambda node, vector: vector[..., node.detail],
    Op.SLICE: lambda node, values: values[node.detail],
    Op.RUNNING_TOTAL: lambda _, values: np.cumsum(values, axis=STEPS),
    Op.TOTAL: lambda _, values: values.sum(axis=STEPS, keepdims=True),
    Op.MEAN: lambda _, values: values.sum(axis=STEPS, keepdims=True) / values.shape[STEPS],
    Op.SUP: lambda node, values: _ENTRYWISE[Op.MAXIMUM].reduce(values, axis=node.detail[0], keepdims=True),
    Op.INF: lambda node, values: _ENTRYWISE[Op.MINIMUM].reduce(values, axis=node.detail[0], keepdims=True),
    Op.EXPECTATION: _expectation,
    Op.PARTIAL_MEAN: _partial_mean,
    Op.PICK: lambda node, values, _: gathered(values, *node.detail),
    Op.SPREAD: lambda node, values: gathered(values, *node.detail),
    Op.DERIVATIVE: _derivative,
    Op.GAP: lambda node, here, best: here - best + _each(_between, 2)(0.0, node.detail),
    Op.PROJECTION: _projection,
    Op.QUERY: _query,
}


def entries(node: Any) -> int:
    return int(node.center.size if isinstance(node, Vector | Matrix) else np.size(node.estimate))


def is_recomputed(node: Any) -> bool:
    """Any other node keeps the interval that it has in float64."""
    if not (node.op in _ENTRYWISE or node.op in _WITH_DETAIL):
        return False
    if any(entries(part) > _MAX_ENTRIES for part in node.args):
        return False
    if node.op is Op.DERIVATIVE:
        return node.detail[0].runs_in_high_precision and not isinstance(node, Matrix)
    if node.op in _BY_ROTATIONS:
        return entries(matrix := node.args[0]) * matrix.center.shape[-1] <= _MAX_ROTATED
    if node.op is Op.EXPECTATION:
        return all(law is None or (law.weights is not None and not law.tail) for law in node.args[0].laws)
    return True


def _on_four_axes(values: Any) -> Array:
    return np.array(values, dtype=object, ndmin=4)


def _enclosure(node: Any) -> Array:
    if isinstance(node, Vector | Matrix):
        if node.limits:
            return _each(_between, 2)(*node.limits)
        radii = node.radii.reshape(node.radii.shape + (1,) * (node.center.ndim - 4))
        return _each(arb, 2)(node.center, radii)
    return _on_four_axes(_each(_between, 2)(node.low, node.high))


def _pinned(node: Any, reach: float) -> Array:
    """A given number at one point of its interval, so that a loop has no width to amplify."""
    if isinstance(node, Vector):
        return _each(arb)(node.center) * (1 - arb(reach) * 2 * EPS * (np.max(node.radius) > 0))
    if node.op is Op.NUMBER and not node.symbol and node.high - node.low <= 8 * EPS * abs(node.estimate):
        fraction = meant(node.estimate) if math.isfinite(node.estimate) else None
        if fraction is not None:
            return _on_four_axes(arb(fmpq(fraction.numerator, fraction.denominator)))
    half = _each(lambda low, high: arb(high - low if high != low else 0) / 2, 2)(node.low, node.high)
    return _on_four_axes(_each(arb)(node.estimate) + half * (-reach if node.op is Op.LOWER_BOUND else reach))


class BallArithmetic:
    """A rule for `graph.fold`, at Arb's present precision.

    With `side` 1, each constant of a problem is moved to where it is surely valid, and with -1 as far the other way.
    Other given numbers move too, each by its own share, so that the two results show how much their rounding matters.
    """

    def __init__(self, side: int) -> None:
        self._side, self._moved = side, dict[Any, float]()

    def __call__(self, node: Any, parts: list[Array]) -> Array:
        if node.op in _GIVEN:
            # A named copy of a number must move with the original.
            key = id(node.center if isinstance(node, Vector) else node.triple)
            share = self._moved.setdefault(key, 1 + len(self._moved) * 0.618 % 1)
            return _pinned(node, self._side * share)
        if not parts or (
            node.op in (Op.DERIVATIVE, Op.PROJECTION, Op.QUERY, *_BY_ROTATIONS)
            and not all(_each(arb.is_finite)(part).all() for part in parts)
        ):
            return _enclosure(node)
        result = _ENTRYWISE[node.op](*parts) if node.op in _ENTRYWISE else _WITH_DETAIL[node.op](node, *parts)
        if all(map(arb.is_finite, result.flat)):
            return result
        return np.where(_each(arb.is_finite)(result).astype(bool), result, _enclosure(node))


def _limit(ball: arb, side: int) -> float:
    if not ball.is_finite():
        return side * math.inf
    end = ball.upper() if side > 0 else ball.lower()
    return float(end) if end == float(end) else math.nextafter(float(end), side * math.inf)


def as_triple(balls: Array) -> Triple:
    """Floats that enclose the balls, and their midpoints."""
    low, high = (_each(_limit, 2)(balls, side).astype(float) for side in (-1, 1))
    return low, _each(float)(balls).astype(float), high
