"""What NumPy's functions do with quantities and vectors. One that is not listed is refused by name."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from riskbounds.quantities import linear_algebra
from riskbounds.quantities.elementary import exp, log, maximum, minimum, sqrt
from riskbounds.quantities.laws import ATOMS, STEPS
from riskbounds.quantities.quantity import NUMPY_FUNCTIONS, Event, Formula, Quantity, as_quantity
from riskbounds.quantities.reductions import inf, mean, running_total, sup, total
from riskbounds.quantities.sequences import sequence
from riskbounds.quantities.tensors import Matrix, Tensor, Vector, norm
from riskbounds.support.errors import InvalidInput


def _operand(value: Any, beside: Any) -> Any:
    """A plain array beside a quantity along the steps goes along them too."""
    if isinstance(value, np.ndarray | list) and isinstance(beside, Quantity) and beside.has_axis(STEPS):
        return sequence(value)
    if isinstance(value, np.ndarray | list) and isinstance(beside, Tensor):
        return linear_algebra.array(value)
    return value.item() if isinstance(value, np.generic) else value


def _binary(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def apply(one: Any, other: Any) -> Any:
        left, right = _operand(one, other), _operand(other, one)
        return function(*(side if isinstance(side, Formula) else as_quantity(side) for side in (left, right)))

    return apply


def _of_numbers(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """On a vector, NumPy would go over the coordinates, and ours along the steps."""

    def apply(values: Any, *others: Any) -> Any:
        if isinstance(values, Tensor) or others:
            raise InvalidInput(
                f"numpy.{name} is ambiguous on {values}; use mean, total, sup or inf along the steps, "
                "and .sum(), .max(), .min() or .coordinate(i) for coordinates"
            )
        return function(values)

    return apply


def _of_entries(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """On a matrix, NumPy would go over the entries, and ours over the eigenvalues."""

    def apply(values: Any) -> Any:
        if isinstance(values, Matrix):
            raise InvalidInput(
                f"NumPy's functions would go over the entries of {values}; "
                "for a function of its eigenvalues, use abs, **, or sqrt, log and exp from riskbounds"
            )
        return function(values)

    return apply


def _only_axis(values: Quantity) -> Any:
    if values.has_axis(STEPS) and values.has_axis(ATOMS):
        raise InvalidInput(f"{values} has both steps and z; use sup or inf, with over=")
    return "steps" if values.has_axis(STEPS) else "z"


def _dot(one: Any, other: Any) -> Any:
    if isinstance(one, Tensor) or isinstance(other, Tensor):
        return _binary(operator.matmul)(one, other)
    return total(_binary(operator.mul)(one, other))


def _norm(values: Any, *others: Any) -> Quantity:
    if others or not isinstance(values, Vector | Quantity):
        raise InvalidInput(
            f"for {values}, use norm from riskbounds: the Euclidean norm, or a matrix's spectral norm"
        )
    return norm(values) if isinstance(values, Vector) else sqrt(total(values**2))


def _where(condition: Any, one: Any, other: Any) -> Any:
    if isinstance(condition, bool | np.bool_):
        return one if condition else other
    if not isinstance(condition, Event):
        raise InvalidInput(f"numpy.where needs an inequality between quantities, not {condition!r}")
    return _binary(operator.mul)(condition, one) + _binary(operator.mul)(~condition, other)


def _clip(values: Any, low: Any = None, high: Any = None) -> Quantity:
    raised = values if low is None else maximum(values, low)
    return raised if high is None else minimum(raised, high)


_BINARY: dict[Any, Callable[[Any, Any], Any]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
    np.power: lambda x, p: _of_entries(lambda base: base**p)(x),
    np.minimum: minimum,
    np.maximum: maximum,
    np.less: operator.lt,
    np.less_equal: operator.le,
    np.greater: operator.gt,
    np.greater_equal: operator.ge,
    np.equal: operator.eq,
    np.not_equal: operator.ne,
}
_REDUCTIONS: dict[Any, Callable[[Any], Any]] = {
    np.mean: mean,
    np.sum: total,
    np.cumsum: running_total,
    np.diff: lambda values: values[1:] - values[:-1],
    **dict.fromkeys((np.max, np.amax), lambda values: sup(values, _only_axis(values))),
    **dict.fromkeys((np.min, np.amin), lambda values: inf(values, _only_axis(values))),
}
_OTHERS: dict[Any, Callable[..., Any]] = {
    np.sqrt: _of_entries(sqrt),
    np.log: _of_entries(log),
    np.exp: _of_entries(exp),
    np.log2: _of_entries(lambda x: log(x) / log(2)),
    np.log10: _of_entries(lambda x: log(x) / log(10)),
    np.log1p: lambda x: log(1 + x),
    np.expm1: lambda x: exp(x) - 1,
    np.square: lambda x: x * x if isinstance(x, Tensor) else as_quantity(x) ** 2,
    np.absolute: _of_entries(abs),
    np.negative: operator.neg,
    **dict.fromkeys((np.dot, np.inner, np.vdot, np.matmul), _dot),
    np.linalg.norm: _norm,
    np.linalg.inv: linear_algebra.inverse,
    np.linalg.solve: linear_algebra.solve,
    np.linalg.det: linear_algebra.det,
    np.linalg.eigvalsh: linear_algebra.eigenvalues,
    np.trace: linear_algebra.trace,
    np.outer: linear_algebra.outer,
    np.diag: linear_algebra.diagonal,
    np.sign: linear_algebra.sign,
    np.where: _where,
    np.clip: _clip,
    np.zeros_like: lambda x: 0 * x,
    np.copy: lambda x: x,
}


def teach_numpy() -> None:
    NUMPY_FUNCTIONS.update(_OTHERS)
    NUMPY_FUNCTIONS.update({ufunc: _binary(ours) for ufunc, ours in _BINARY.items()})
    NUMPY_FUNCTIONS.update(
        {theirs: _of_numbers(ours, theirs.__name__) for theirs, ours in _REDUCTIONS.items()}
    )
