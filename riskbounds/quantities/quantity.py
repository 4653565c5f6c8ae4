"""A number as a claim sees it: an interval around an estimate, and the formula that produced it."""

import functools
import math
import operator
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from riskbounds.numerics.arrays import EPS
from riskbounds.quantities import intervals as ops
from riskbounds.quantities.formulas import certain_range, free_range, is_measured
from riskbounds.quantities.intervals import combine
from riskbounds.quantities.laws import Laws, joint, step_index
from riskbounds.quantities.nodes import PURE, Node, Symbol, Units
from riskbounds.quantities.printing import figure, formula
from riskbounds.support.errors import InvalidInput

_TIE = 1e-9


class Quantity(Node):
    """Supports arithmetic and inequalities."""

    __slots__ = ()
    args: tuple[Quantity, ...]

    def named(self, name: str) -> Self:
        """The same formula, printed as `name` and defined on a line of its own."""
        return (
            self if self.op is None else type(self)(self.triple, Symbol(name), self.laws, self.args, self.op)
        )

    def __add__(self, other: Number) -> Quantity:
        return apply(ops.ADD, self, other)

    def __radd__(self, other: float) -> Quantity:
        return apply(ops.ADD, other, self)

    def __sub__(self, other: Number) -> Quantity:
        return apply(ops.SUBTRACT, self, other)

    def __rsub__(self, other: float) -> Quantity:
        return apply(ops.SUBTRACT, other, self)

    def __getitem__(self, steps: slice | int) -> Quantity:
        """Some steps of a quantity that runs along a trajectory or a sequence."""
        index, label = step_index(steps, len(self), self)
        if type(self.value) is float:
            return self
        low, value, high = (part[index] for part in self.triple)
        known = self.symbol or Symbol("")
        certain, free = (certain_range(self), free_range(self)) if is_measured(self) else (None, None)
        symbol = Symbol(("{}" if self.op is None else "({})") + label, known.units, certain, free, known.risk)
        return Quantity((low, value, high), symbol, self.laws, (self,))

    def __iter__(self) -> Iterator[Quantity]:
        return (self[k] for k in range(len(self)))

    def __mul__(self, other: Number) -> Quantity:
        if hasattr(other, "_is_tensor"):
            return NotImplemented
        return apply(ops.MULTIPLY, self, other)

    def __rmul__(self, other: float) -> Quantity:
        return apply(ops.MULTIPLY, other, self)

    def __truediv__(self, other: Number) -> Quantity:
        return apply(ops.DIVIDE, self, other)

    def __rtruediv__(self, other: float) -> Quantity:
        return apply(ops.DIVIDE, other, self)

    def __pow__(self, other: Number) -> Quantity:
        return apply(ops.POWER, self, other)

    def __rpow__(self, other: float) -> Quantity:
        return apply(ops.POWER, other, self)

    def __neg__(self) -> Quantity:
        return apply(ops.MULTIPLY, -1, self)

    def __abs__(self) -> Quantity:
        return apply(ops.ABS, self)

    def __le__(self, other: Number) -> Event:
        return event(ops.AT_MOST, self, other)

    def __lt__(self, other: Number) -> Event:
        return event(ops.BELOW, self, other)

    def __ge__(self, other: Number) -> Event:
        return event(ops.AT_MOST, other, self)

    def __gt__(self, other: Number) -> Event:
        return event(ops.BELOW, other, self)

    def __eq__(self, other: Any) -> Event:  # type: ignore[override]
        return ((self <= other) & (self >= other)).named(f"({self} = {as_quantity(other)})")

    def __ne__(self, other: Any) -> Event:  # type: ignore[override]
        return ~(self == other)

    __hash__ = object.__hash__

    def __float__(self) -> float:
        # The functions of `math` would round without saying so, and the result would pass for exact.
        raise InvalidInput(
            f"{self} is a quantity: use sqrt, log and exp from riskbounds, not math; .value is its estimate"
        )

    def __index__(self) -> int:
        if not plain(self).is_integer():
            raise InvalidInput(f"{self} must be a whole number, not {self.value}")
        return int(self.value)

    def __bool__(self) -> bool:
        raise InvalidInput(f"{self} is a number and has no truth value; compare it with something")

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options or ufunc.__name__ not in _UFUNCS:
            raise InvalidInput(f"numpy.{ufunc.__name__} does not apply to the quantity {self}")
        return _UFUNCS[ufunc.__name__](
            *(as_quantity(x[()] if isinstance(x, np.ndarray) else x) for x in inputs)
        )

    def __str__(self) -> str:
        return formula(self)

    def __repr__(self) -> str:
        return f"<{self} = {figure(self.triple) if type(self.value) is float else 'many values'}>"


Number = Quantity | float


class Event(Quantity):
    """1 where something happens and 0 elsewhere. `low` says where it surely does, `high` where it may."""

    __slots__ = ()
    is_event = True

    @property
    def settled(self) -> Any:
        """Where it is known whether it happens. Two sides that differ only by rounding go by their estimates."""
        if self.op not in (ops.AT_MOST, ops.BELOW):
            return self.low == self.high
        small, large = self.args
        return (self.low == self.high) | (
            small.high - small.low + large.high - large.low <= _TIE * abs(large.value)
        )

    def __bool__(self) -> bool:
        if type(self.value) is not float or not self.settled:
            raise InvalidInput(
                f"{self} has no single truth value; use given, minimum, maximum, sup or inf for if, min and max"
            )
        return self.value == 1

    def __and__(self, other: Event) -> Event:
        return event(ops.MINIMUM, self, other)

    def __or__(self, other: Event) -> Event:
        return event(ops.MAXIMUM, self, other)

    def __invert__(self) -> Event:
        return event(ops.SUBTRACT, 1, self)

    def on(self, condition: Event) -> Conditional:
        """Claim this inequality only where `condition` surely holds."""
        return Conditional(self, condition)


class Conditional(NamedTuple):
    inequality: Event
    condition: Event


def constant(value: float, name: str = "", units: Units | None = None, error: float = 0.0) -> Quantity:
    """A given number, with a relative error."""
    value = float(value)
    error = math.copysign(error, value)
    return Quantity((value * (1 - error), value, value * (1 + error)), Symbol(name, units) if name else None)


def plain(number: Number) -> float:
    """A quantity that is one number up to rounding, such as a setting, as a float."""
    if not isinstance(number, Quantity):
        return float(number)
    low, value, high = number.triple
    if type(value) is not float or high - low > _TIE * abs(value):
        raise InvalidInput(f"{number} must be one exact number")
    return value


def as_quantity(number: Any) -> Quantity:
    if isinstance(number, Quantity):
        return number
    if type(number) is int or isinstance(number, Real):
        return constant(float(number), error=0.0 if float(number).is_integer() else 2 * EPS)
    advice = (
        "use sequence(...)"
        if isinstance(number, list | np.ndarray)
        else "use norm, dot or .coordinate on a vector"
    )
    raise InvalidInput(f"expected a number, not a {type(number).__name__}; {advice}")


def measured(value: Any, error: Any, symbol: Symbol, laws: Laws) -> Quantity:
    """An estimate with an absolute error, cut to the symbol's certain range where that keeps the estimate."""
    assert symbol.certain is not None
    floor, ceiling = symbol.certain
    if value.size == 1 and not any(laws):
        value, error = value.item(), error if type(error) is float else error.item()
        return Quantity(
            (min(max(value - error, floor), value), value, max(min(value + error, ceiling), value)), symbol
        )
    low = np.minimum(np.maximum(value - error, floor), value)
    return Quantity((low, value, np.maximum(np.minimum(value + error, ceiling), value)), symbol, laws)


def apply(op: int, first: Any, second: Any = None) -> Quantity:
    a = as_quantity(first)
    if second is None:
        return Quantity(combine(op, a.triple, (0.0, 0.0, 0.0)), None, a.laws, (a,), op)
    b = as_quantity(second)
    laws = joint(a.laws, b.laws)
    try:
        return Quantity(combine(op, a.triple, b.triple), None, laws, (a, b), op)
    except ValueError as error:
        raise InvalidInput(f"{a} has {len(a)} steps, but {b} has {len(b)}; slice one of them") from error


def event(op: int, first: Any, second: Any) -> Event:
    result = apply(op, first, second)
    return Event(result.triple, None, result.laws, result.args, op)


def observed(name: str, surely: Any, possibly: Any, laws: Laws) -> Event:
    """An event that was decided by other means than an inequality."""
    low, high = np.asarray(surely, dtype=float), np.asarray(possibly, dtype=float)
    return Event((low, low, high), Symbol(name, PURE, (0.0, 1.0)), laws)


_UFUNCS: dict[str, Callable[..., Quantity]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": operator.pow,
    "absolute": operator.abs,
    "negative": operator.neg,
    "square": lambda x: x**2,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": operator.eq,
    "not_equal": operator.ne,
    **{
        name: functools.partial(apply, getattr(ops, name.upper()))
        for name in ("sqrt", "log", "exp", "minimum", "maximum")
    },
}
