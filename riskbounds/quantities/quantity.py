"""A number as a claim sees it: an interval around an estimate, and the formula that produced it."""

import functools
import math
import operator
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from riskbounds.losses import InvalidInput
from riskbounds.losses.arithmetic import EPS
from riskbounds.quantities import intervals as ops
from riskbounds.quantities.intervals import Triple, combine
from riskbounds.quantities.laws import CERTAIN, STEPS, Laws, joint

Units = tuple[float, float]
"""The powers of a and b by which a quantity scales under f -> a f and w -> b w."""
Span = tuple[float, float]

_TIE = 1e-9

PURE: Units = (0, 0)
LOSS: Units = (1, 0)
LENGTH: Units = (0, 1)
GRADIENT: Units = (1, -1)
CURVATURE: Units = (1, -2)


class Symbol(NamedTuple):
    """A named quantity. In the name, {} stands for the formula that it summarizes."""

    name: str
    units: Units | None = None
    certain: Span | None = None
    """For a measured quantity, a range that holds for every outcome. None for a given one."""
    free: Span | None = None
    """What the assumptions give for free, if that differs: the trivial bound."""
    risk: tuple[object, float] | None = None
    """For a value of a risk: which risk, and how far apart two of its values can be."""


class Quantity:
    """Supports arithmetic and inequalities. The true value lies between `low` and `high`."""

    __slots__ = ("args", "laws", "op", "symbol", "triple")

    def __init__(
        self,
        triple: Triple,
        symbol: Symbol | None = None,
        laws: Laws = CERTAIN,
        args: tuple["Quantity", ...] = (),
        op: int | None = None,
    ) -> None:
        if type(triple[1]) is not float and triple[1].size == 1 and not any(laws):
            triple, laws = (triple[0].item(), triple[1].item(), triple[2].item()), CERTAIN
        self.triple, self.symbol, self.laws, self.args, self.op = triple, symbol, laws, args, op

    low = property(lambda self: self.triple[0])
    value = property(lambda self: self.triple[1])
    high = property(lambda self: self.triple[2])

    def named(self, name: str) -> Self:
        """The same formula, printed as `name` and defined on a line of its own."""
        return (
            self if self.op is None else type(self)(self.triple, Symbol(name), self.laws, self.args, self.op)
        )

    def __add__(self, other: "Number") -> "Quantity":
        return apply(ops.ADD, self, other)

    def __radd__(self, other: float) -> "Quantity":
        return apply(ops.ADD, other, self)

    def __sub__(self, other: "Number") -> "Quantity":
        return apply(ops.SUBTRACT, self, other)

    def __rsub__(self, other: float) -> "Quantity":
        return apply(ops.SUBTRACT, other, self)

    def __getitem__(self, steps: slice | int) -> "Quantity":
        """Some steps of a quantity that runs along a trajectory or a sequence."""
        from riskbounds.quantities.sequences import some_steps

        return some_steps(self, steps)

    def __iter__(self) -> Iterator["Quantity"]:
        return (self[k] for k in range(len(self)))

    def __len__(self) -> int:
        """The number of steps."""
        return 1 if type(self.value) is float else int(self.value.shape[STEPS])

    def __mul__(self, other: "Number") -> "Quantity":
        if hasattr(other, "_is_tensor"):
            return NotImplemented
        return apply(ops.MULTIPLY, self, other)

    def __rmul__(self, other: float) -> "Quantity":
        return apply(ops.MULTIPLY, other, self)

    def __truediv__(self, other: "Number") -> "Quantity":
        return apply(ops.DIVIDE, self, other)

    def __rtruediv__(self, other: float) -> "Quantity":
        return apply(ops.DIVIDE, other, self)

    def __pow__(self, other: "Number") -> "Quantity":
        return apply(ops.POWER, self, other)

    def __rpow__(self, other: float) -> "Quantity":
        return apply(ops.POWER, other, self)

    def __neg__(self) -> "Quantity":
        return apply(ops.MULTIPLY, -1, self)

    def __abs__(self) -> "Quantity":
        return apply(ops.ABS, self)

    def __le__(self, other: "Number") -> "Event":
        return event(ops.AT_MOST, self, other)

    def __lt__(self, other: "Number") -> "Event":
        return event(ops.BELOW, self, other)

    def __ge__(self, other: "Number") -> "Event":
        return event(ops.AT_MOST, other, self)

    def __gt__(self, other: "Number") -> "Event":
        return event(ops.BELOW, other, self)

    def __eq__(self, other: Any) -> "Event":  # type: ignore[override]
        return ((self <= other) & (self >= other)).named(f"({self} = {as_quantity(other)})")

    def __ne__(self, other: Any) -> "Event":  # type: ignore[override]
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
        from riskbounds.quantities.printing import formula

        return formula(self)

    def __repr__(self) -> str:
        from riskbounds.quantities.printing import figure

        return f"<{self} = {figure(self.triple) if type(self.value) is float else 'many values'}>"


Number = Quantity | float


class Event(Quantity):
    """1 where something happens and 0 elsewhere. `low` says where it surely does, `high` where it may."""

    __slots__ = ()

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

    def __and__(self, other: "Event") -> "Event":
        return event(ops.MINIMUM, self, other)

    def __or__(self, other: "Event") -> "Event":
        return event(ops.MAXIMUM, self, other)

    def __invert__(self) -> "Event":
        return event(ops.SUBTRACT, 1, self)

    def on(self, condition: "Event") -> "Conditional":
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
