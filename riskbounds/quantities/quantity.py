"""A number as a claim sees it: an interval around an estimate, and the formula that produced it."""

import copy
import functools
import math
from collections.abc import Callable, Iterator
from numbers import Integral, Real
from typing import Any, NamedTuple, NoReturn, Self, TypeGuard, cast

import numpy as np

from riskbounds.numerics.arrays import EPS
from riskbounds.quantities.floats import (
    distrust_wrapped,
    note_plain_count,
    note_plain_input,
    plain_error,
    within_interval,
)
from riskbounds.quantities.intervals import Triple, combine
from riskbounds.quantities.joint_laws import aligned
from riskbounds.quantities.laws import (
    ATOMS,
    CERTAIN,
    RUNS,
    SETS,
    STEPS,
    Laws,
    joint,
    on_axis,
    step_index,
    with_law,
)
from riskbounds.quantities.nodes import (
    ALONG_STEPS,
    ALONG_Z,
    ATOMIC,
    COMPARISON,
    LOOP_DEPTH,
    PURE,
    Node,
    Symbol,
    Units,
)
from riskbounds.quantities.operations import COMPARISONS, Op
from riskbounds.quantities.printing import LONG, figure, formula
from riskbounds.quantities.ranges import both_ranges, certain_range, free_range
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.interruptions import NoProgram, Undecided
from riskbounds.trials.trial import current, is_tracing

_TIE = 1e-9
_ONE_NUMBER = 1e-6
NUMPY_FUNCTIONS: dict[Any, Callable[..., Any]] = {}
"""What NumPy's functions mean for formulas. `numpy_functions` fills it."""


@functools.cache
def _slots_of(kind: type) -> list[str]:
    return [name for base in kind.__mro__ for name in vars(base).get("__slots__", ())]


def _note_look(formula: Any, value: Any) -> None:
    """A traced formula stands for every instance only if the claim's own code saw nothing of this one's loss."""
    if is_tracing():
        # It is noted first, in case that code catches the error.
        current().findings.looked_at.append((formula, value))
        if not isinstance(formula, Quantity) or formula.is_measured:
            raise NoProgram(f"it branches on {formula}, or takes it as a plain number")


class Formula(Node):
    """What numbers, vectors and matrices have in common."""

    __slots__ = ()

    @property
    def steps(self) -> int:
        raise NotImplementedError

    def __copy__(self) -> Self:
        other = object.__new__(type(self))
        for name in _slots_of(cast("type", type(self))):
            setattr(other, name, getattr(self, name))
        return other

    def named(self, name: str) -> Self:
        """The same formula, printed as `name` and defined on a line of its own."""
        other = copy.copy(self)
        other.label, other.printed_size = str(name), 1
        return other

    def has_axis(self, axis: int) -> bool:
        """Whether it runs along the steps, or over z."""
        raise NotImplementedError

    def _require_steps(self, what: str) -> None:
        if not self.has_axis(STEPS):
            advice = "use E, sup or inf to reduce over z" if self.has_axis(ATOMS) else self._without_steps()
            raise InvalidInput(f"{what} goes along the steps, and {self} has none; {advice}")

    def _without_steps(self) -> str:
        return "use E for an expectation, and trajectory(...) or sequence([...]) for steps"

    def extent(self, axis: int) -> int:
        """The length of one of the four axes of its arrays."""
        raise NotImplementedError

    def _gathered(self, template: str, laws: Laws, args: Any, op: Op, detail: Any, axes: int) -> Self:
        """Those of its entries that `detail`, an axis and indices along it, names."""
        raise NotImplementedError

    def spread(self, index: Any, laws: Laws) -> Self:
        """The same formula on other outcomes, for each of which `index` gives one of its own."""
        other = self._gathered("{}", laws, (self,), Op.SPREAD, (RUNS, index), self.axes)
        other.printed_size, other.depth = self.printed_size, self.depth
        return other

    def picked(self, index: Quantity, axis: int = STEPS) -> Self:
        """The entry at a random index, or along the steps those at several indices."""
        if axis == STEPS:
            self._require_steps("an index")
        of, index = aligned(self, index)
        chosen, bit = indices(index, self.extent(axis), self), ALONG_STEPS if axis == STEPS else ALONG_Z
        laws = joint(with_law(axis, None, of.laws), index.laws)
        template = "{}[{}]" if axis == STEPS else "{}(z_{})"
        return of._gathered(template, laws, (of, index), Op.PICK, (axis, chosen), of.axes & ~bit | index.axes)

    def replaced(self, index: Number, value: Any) -> Self:
        """A copy with `value` at the step `index`, which may be random. It is a list's `x[index] = value`."""
        self._require_steps("replaced")
        index = as_quantity(index)
        places = on_axis(STEPS, np.arange(self.steps))
        if (chosen := indices(index, self.steps, self)).shape[STEPS] > 1:
            raise InvalidInput(f"replaced needs one index, and {index} has {index.steps}")
        here = (chosen == places).astype(float)
        axes = index.axes | ALONG_STEPS
        at = Event(
            (here,) * 3, Symbol("[k = {}]", PURE, (0.0, 1.0)), index.laws, (index,), Op.MARK, axes=axes
        )
        return cast("Self", ~at * cast("Any", self) + at * value)

    def __getitem__(self, steps: slice | int | Quantity) -> Any:
        raise NotImplementedError

    def __setitem__(self, index: Any, value: Any) -> NoReturn:
        raise InvalidInput(f"{self} cannot be changed; write x = x.replaced(index, value)")

    def __len__(self) -> int:
        """The number of steps."""
        self._require_steps("len")
        return self.steps

    def __iter__(self) -> Iterator[Self]:
        self._require_steps("Python's for, sum, min or max")
        return (self[k] for k in range(self.steps))

    def _as_plain(self, estimate: Any, below: Any, above: Any) -> Any:
        """Without those of the four axes that it does not run along."""
        _note_look(self, estimate)
        note_plain_input(estimate)
        array = np.array(within_interval(estimate, below, above), ndmin=4)
        kept = (array.shape[SETS] > 1, array.shape[RUNS] > 1, self.has_axis(STEPS), self.has_axis(ATOMS))
        if kept[0] or kept[1]:
            current().findings.listed_outcomes = self
        array = array[tuple(slice(None) if keep else 0 for keep in kept)]
        return array if array.ndim else float(array)

    def _slicing(self, steps: Any) -> tuple[Any, str, int]:
        """The index of some steps, how to print it, and the axes that are left."""
        self._require_steps("an index")
        index, text = step_index(steps, self.steps, self)
        return (
            index,
            "{}" + text,
            self.axes | ALONG_STEPS if isinstance(steps, slice) else self.axes & ~ALONG_STEPS,
        )

    def _numpy(self, function: Any, arguments: Any, options: dict[str, Any]) -> Any:
        if function not in NUMPY_FUNCTIONS:
            raise InvalidInput(
                f"numpy.{function.__name__} does not apply to {self}, which has error bounds; "
                "write it with the operators and the functions of riskbounds"
            )
        if options:
            raise InvalidInput(f"on {self}, numpy.{function.__name__} takes no {', '.join(options)}")
        return NUMPY_FUNCTIONS[function](*arguments)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        numbers = (one[()] if isinstance(one, np.ndarray) else one for one in inputs)
        return self._numpy(ufunc if method == "__call__" else getattr(ufunc, method), numbers, options)

    def __array_function__(self, function: Any, _types: Any, arguments: Any, options: dict[str, Any]) -> Any:
        return self._numpy(function, arguments, options)

    def __array__(self, *_arguments: Any, **_options: Any) -> NoReturn:
        raise InvalidInput(
            f"a NumPy array cannot hold {self}, which has error bounds; use it as it is, "
            "and put several along the steps with sequence([...])"
        )

    def __str__(self) -> str:
        return formula(self)


class Quantity(Formula):
    """A number inside a claim. The true value lies between `low` and `high`, and `value` is the estimate.

    It has `+ - * / **` and `abs`, and comparing it gives an `Event`. It may stand for many numbers at once: one for
    each training set, random run, step or data point z. Indexing, `len` and `for` go along the steps.

    >>> third = sqrt(2) ** 2 / 6
    >>> third.low < 1 / 3 < third.high
    True
    """

    __slots__ = ("is_measured", "ranges", "triple")

    def __init__(
        self,
        triple: Triple,
        symbol: Symbol | None = None,
        laws: Laws = CERTAIN,
        args: tuple[Any, ...] = (),
        op: Op = Op.OPAQUE,
        detail: Any = None,
        axes: int | None = None,
    ) -> None:
        if type(triple[1]) is not float and triple[1].size == 1 and not any(laws):
            triple, laws = (triple[0].item(), triple[1].item(), triple[2].item()), CERTAIN
        Node.__init__(self, op, args, symbol, laws, detail, axes)
        self.triple = triple
        self.ranges: list[Triple | None] | None = None
        self.is_measured: bool = (
            symbol.certain is not None
            if symbol
            else bool(args) and (args[0].is_measured or args[-1].is_measured)
        )
        """Whether it depends on a loss or on something random, and not on given numbers alone."""

    low = property(lambda self: self.triple[0], doc="A lower limit of the true value.")
    estimate = property(lambda self: self.triple[1], doc="As `value`, for the library's own use.")
    high = property(lambda self: self.triple[2], doc="An upper limit of the true value.")

    @property
    def value(self) -> Any:
        """The estimate for your own code: a float, or an array with an entry for each step, z or random outcome."""
        low, estimate, high = self.triple
        return self._as_plain(estimate, estimate - low, high - estimate)

    def extent(self, axis: int) -> int:
        return 1 if type(self.triple[1]) is float else int(self.triple[1].shape[axis])

    @property
    def steps(self) -> int:
        return self.extent(STEPS)

    def has_axis(self, axis: int) -> bool:
        return bool(self.axes & (ALONG_STEPS if axis == STEPS else ALONG_Z)) or self.extent(axis) > 1

    def _gathered(self, template: str, laws: Laws, args: Any, op: Op, detail: Any, axes: int) -> Any:
        low, value, high = (gathered(side, *detail) for side in self.triple)
        known, spans = self.symbol or Symbol(""), (certain_range(self), free_range(self))
        symbol = Symbol(template, known.units, *spans, known.risk, needs=ATOMIC)
        return (Event if self.is_event else Quantity)(
            (low, value, high), symbol, laws, args, op, detail, axes
        )

    def __getitem__(self, steps: slice | int | Quantity) -> Quantity:
        """Some steps of a quantity that runs along a trajectory or a sequence."""
        if is_many(steps):
            return self.picked(steps)
        index, template, axes = self._slicing(steps)
        low, value, high = (
            self.triple if type(self.estimate) is float else (side[index] for side in self.triple)
        )
        known = self.symbol or Symbol("")
        symbol = Symbol(template, known.units, *both_ranges(self), known.risk, needs=ATOMIC)
        return type(self)((low, value, high), symbol, self.laws, (self,), Op.SLICE, index, axes)

    def _beside_tensor(self, other: Any) -> bool:
        return type(other) is not Quantity and isinstance(other, Formula) and not isinstance(other, Quantity)

    def __add__(self, other: Number) -> Quantity:
        return NotImplemented if self._beside_tensor(other) else apply(Op.ADD, self, other)

    def __radd__(self, other: float) -> Quantity:
        return apply(Op.ADD, other, self)

    def __sub__(self, other: Number) -> Quantity:
        return NotImplemented if self._beside_tensor(other) else apply(Op.SUBTRACT, self, other)

    def __rsub__(self, other: float) -> Quantity:
        return apply(Op.SUBTRACT, other, self)

    def __mul__(self, other: Number) -> Quantity:
        is_theirs = self._beside_tensor(other) or hasattr(type(other), "as_sum")
        return NotImplemented if is_theirs else apply(Op.MULTIPLY, self, other)

    def __rmul__(self, other: Any) -> Quantity:
        # So that `[x] * n` repeats a list.
        return NotImplemented if isinstance(other, list | tuple) else apply(Op.MULTIPLY, other, self)

    def __truediv__(self, other: Number) -> Quantity:
        return NotImplemented if self._beside_tensor(other) else apply(Op.DIVIDE, self, other)

    def __rtruediv__(self, other: float) -> Quantity:
        return apply(Op.DIVIDE, other, self)

    def __pow__(self, other: Number) -> Quantity:
        return NotImplemented if self._beside_tensor(other) else apply(Op.POWER, self, other)

    def __rpow__(self, other: float) -> Quantity:
        return apply(Op.POWER, other, self)

    def __neg__(self) -> Quantity:
        return apply(Op.MULTIPLY, -1, self)

    def __pos__(self) -> Self:
        return self

    def __abs__(self) -> Quantity:
        return apply(Op.ABS, self)

    def __le__(self, other: Number) -> Event:
        return NotImplemented if self._beside_tensor(other) else apply(Op.AT_MOST, self, other, Event)

    def __lt__(self, other: Number) -> Event:
        return NotImplemented if self._beside_tensor(other) else apply(Op.BELOW, self, other, Event)

    def __ge__(self, other: Number) -> Event:
        return NotImplemented if self._beside_tensor(other) else apply(Op.AT_MOST, other, self, Event)

    def __gt__(self, other: Number) -> Event:
        return NotImplemented if self._beside_tensor(other) else apply(Op.BELOW, other, self, Event)

    def __eq__(self, other: Any) -> Equality:  # type: ignore[override]
        other = as_quantity(other)
        return apply(Op.MINIMUM, self <= other, other <= self, Equality)

    def __ne__(self, other: Any) -> Event:  # type: ignore[override]
        return ~(self == other)

    def __hash__(self) -> int:
        return hash(self.estimate) if type(self.estimate) is float else id(self)

    def __float__(self) -> float:
        # The functions of `math` would round without saying so.
        raise InvalidInput(
            f"{self} is a quantity: use sqrt, log and exp from riskbounds, not math; .value is its estimate"
        )

    def __index__(self) -> int:
        if self.laws[RUNS]:
            raise InvalidInput(
                f"{self} is random, so Python cannot use it as a whole number; "
                "to index a list with it, first make that a sequence([...])"
            )
        note_plain_count(count := whole(self))
        return count

    def __floor__(self) -> int:
        nearest = round(plain(self))
        note_plain_count(nearest)
        return nearest if self >= nearest else nearest - 1

    def __ceil__(self) -> int:
        return -math.floor(-self)

    def __floordiv__(self, other: Number) -> Any:
        if is_many(self) or is_many(other):
            return _floors(self, as_quantity(other))
        if self.low == self.high and isinstance(other, int) and plain(self).is_integer():
            return int(self) // other
        return math.floor(self / other)

    def __rfloordiv__(self, other: float) -> int:
        return math.floor(other / self)

    def __mod__(self, other: Number) -> Quantity:
        return self - as_quantity(other) * (self // other)

    def __rmod__(self, other: float) -> Quantity:
        return other - self * (other // self)

    def __bool__(self) -> bool:
        raise InvalidInput(f"{self} is a number and has no truth value; compare it with something")

    def __repr__(self) -> str:
        return f"<{self} = {figure(self.triple) if type(self.estimate) is float else 'many values'}>"


Number = Quantity | float


class Event(Quantity):
    """The result of a comparison: 1 where it is true and 0 elsewhere.

    `low` says where it surely is true, and `high` where it may be. Combine events with `&`, `|` and `~`.
    """

    __slots__ = ()
    is_event = True

    @property
    def settled(self) -> Any:
        """Where it is known whether it happens, or its two sides are a tie: equal up to rounding."""
        return ~np.isnan(self.with_ties_equal)

    @property
    def with_ties_equal(self) -> Any:
        """1 or 0, where the two sides of a tie count as equal. NaN where the intervals leave more doubt than that."""
        low, _, high = self.triple
        if type(low) is float and low == high:
            return low
        guess: Any = math.nan
        if self.op in COMPARISONS:
            small, large = self.args
            narrow = small.high - small.low + large.high - large.low <= _TIE * abs(large.estimate)
            guess = np.where(narrow, float(self.op is Op.AT_MOST), math.nan)
        elif not self.symbol and self.printed_size < LONG:
            parts = [(part.with_ties_equal if part.is_event else part.estimate,) * 3 for part in self.args]
            guess = combine(self.op, *parts)[1]
        return np.where(low == high, low, guess)

    def __bool__(self) -> bool:
        if type(self.estimate) is not float:
            raise InvalidInput(
                f"{self} has no single truth value; use given, minimum, maximum, sup or inf for if, min and max"
            )
        if is_tracing():
            _note_look(self, decision := self.with_ties_equal == 1)
            return bool(decision)
        if self.low == self.high:
            return self.low == 1
        trial = current()
        if self.settled:
            trial.findings.ties.append(self)
            return bool(self.with_ties_equal) != (len(trial.findings.ties) - 1 in trial.settings.flipped_ties)
        if self.depth < LOOP_DEPTH:
            raise Undecided(f"it is not known whether {self}")
        trial.findings.guesses.append(self)
        return self.estimate == 1

    def __and__(self, other: Event) -> Event:
        return apply(Op.MINIMUM, self, other, Event)

    def __or__(self, other: Event) -> Event:
        return apply(Op.MAXIMUM, self, other, Event)

    def __invert__(self) -> Event:
        return apply(Op.SUBTRACT, 1, self, Event)

    def on(self, condition: Event) -> Conditional:
        """Claim this inequality only at those steps, training sets or z where `condition` surely holds."""
        if not isinstance(condition, Event):
            raise InvalidInput(
                f"on(...) needs an event, such as an inequality between quantities, not {condition!r}"
            )
        if not (self.laws[RUNS] or condition.laws[RUNS]) or not (self.is_equality or self.op in COMPARISONS):
            return Conditional(self, condition)
        small, large, condition = aligned(*(self.args[0] if self.is_equality else self).args, condition)
        joint(joint(small.laws, large.laws), condition.laws)
        return Conditional(
            small == large if self.is_equality else apply(self.op, small, large, Event), condition
        )


class Equality(Event):
    """a == b. Its parts are a <= b and b <= a."""

    __slots__ = ()
    is_equality = True


class Conditional(NamedTuple):
    inequality: Event
    condition: Event


def constant(
    value: float,
    name: str,
    units: Units | None = None,
    error: float = 0.0,
    op: Op = Op.CONSTANT,
    detail: Any = None,
) -> Quantity:
    """A named number, with a relative error."""
    value = float(value)
    error = math.copysign(error, value)
    return Quantity(
        (value * (1 - error), value, value * (1 + error)), Symbol(name, units), op=op, detail=detail
    )


def plain(number: Number) -> float:
    """A quantity that is one number up to rounding, such as a setting, as a float."""
    if not isinstance(number, Quantity):
        return float(number)
    low, value, high = number.triple
    _note_look(number, value)
    if type(value) is not float or high - low > _ONE_NUMBER * abs(value):
        raise InvalidInput(f"{number} must be one exact number")
    return value


def whole(number: Number) -> int:
    if not plain(number).is_integer():
        raise InvalidInput(f"{number} must be a whole number, not {plain(number)}")
    return int(plain(number))


def _floors(one: Quantity, other: Quantity) -> Quantity:
    """`one // other`, for each outcome or step."""
    ratio = one / other
    (a0, a, a1), (b0, b, b1) = (part.triple for part in ratio.args)
    is_exact = (a0 == a1) & (b0 == b1) & (a % 1 == 0) & (b % 1 == 0) & (b != 0)
    low, value, high = (np.where(is_exact, np.floor_divide(a, b), np.floor(side)) for side in ratio.triple)
    least, most = np.floor(certain_range(ratio)).tolist()
    return Quantity((low, value, high), Symbol("floor({})", PURE, (least, most)), ratio.laws, (ratio,))


def is_many(index: Any) -> TypeGuard[Quantity]:
    return isinstance(index, Quantity) and type(index.estimate) is not float


def indices(index: Quantity, count: int, into: object) -> Any:
    """Whole numbers on the four axes, from 0 up to below `count`."""
    if index.op is Op.DRAW and index.is_measured and not is_tracing():
        least, most = certain_range(index)
        if 0 <= least and most < count:
            return index.estimate.astype(np.int64)
    low, value, high = (np.array(side, ndmin=4) for side in index.triple)
    if (value != np.round(value)).any() or (high - low > _ONE_NUMBER).any():
        kind = InvalidInput if (high - low <= _ONE_NUMBER).all() else Undecided
        raise kind(f"the index {index} must be a whole number")
    if value.min() < 0 or value.max() >= count:
        reached = value.min() if value.min() < 0 else value.max()
        raise InvalidInput(f"{into} has the indices 0 to {count - 1}, but {index} can be {reached:g}")
    if is_tracing():
        current().findings.looked_at.append((index, value))
    return value.astype(np.int64)


def gathered(values: Any, axis: int, index: Any) -> Any:
    """`values` has the four axes and maybe more, or is one value for all."""
    values = np.array(values, ndmin=4, copy=None)
    if index.size == index.shape[axis]:
        return values.take(index.ravel(), axis, mode="clip")
    if math.prod(values.shape[:4]) == values.shape[axis]:
        return values.reshape(-1, *values.shape[4:]).take(index, axis=0, mode="clip")
    index = index.reshape(index.shape + (1,) * (values.ndim - 4))
    return np.take_along_axis(values, np.minimum(index, values.shape[axis] - 1), axis)


_SMALL_INTEGERS = {i: Quantity((float(i),) * 3, op=Op.NUMBER) for i in range(-1, 257)}


def as_quantity(number: Any) -> Quantity:
    if type(number) is int and number in _SMALL_INTEGERS:
        return _SMALL_INTEGERS[number]
    if isinstance(number, Quantity):
        return number
    if type(number) not in (int, float) and not isinstance(number, Real | np.bool_):
        vector = "use norm, dot, .sum(), .max() or .coordinate on a vector"
        advice = "use sequence(...)" if isinstance(number, list | tuple | np.ndarray) else vector
        raise InvalidInput(f"expected a number, not a {type(number).__name__}; {advice}")
    try:
        value = float(number)
    except OverflowError:
        raise Undecided("a number in the claim is too large for a float") from None
    if type(number) is not float and isinstance(number, int | Integral | np.bool_):
        error = 0.0 if value == int(number) else EPS * abs(value)
        if isinstance(number, np.integer):
            distrust_wrapped(number)
    else:
        error = plain_error(value)
    return Quantity((value - error, value, value + error), op=Op.NUMBER)


def measured(
    value: Any,
    error: Any,
    symbol: Symbol,
    laws: Laws,
    args: tuple[Node, ...] = (),
    op: Op = Op.OPAQUE,
    detail: Any = None,
    axes: int | None = None,
) -> Quantity:
    """An estimate with an absolute error, cut to the symbol's certain range where that keeps the estimate.

    Where an overflow leaves a limit NaN, the end of that range takes its place.
    """
    assert symbol.certain is not None
    floor, ceiling = symbol.certain
    if value.size == 1 and not any(laws):
        value, error = value.item(), error if type(error) is float else error.item()
        triple = min(value, max(floor, value - error)), value, max(value, min(ceiling, value + error))
    else:
        low = np.minimum(np.fmax(value - error, floor), value)
        triple = low, value, np.maximum(np.fmin(value + error, ceiling), value)
    return Quantity(triple, symbol, laws, args, op, detail, axes)


def apply[Kind: Quantity](op: Op, first: Any, second: Any = None, kind: type[Kind] = Quantity) -> Kind:  # type: ignore[assignment]
    a = first if type(first) is Quantity else as_quantity(first)
    if op >= Op.ABS:
        return kind(combine(op, a.triple, (0.0, 0.0, 0.0)), None, a.laws, (a,), op)
    b = second if type(second) is Quantity else as_quantity(second)
    if b.laws is not CERTAIN and a.laws is not CERTAIN and a.laws != b.laws:
        a, b = aligned(a, b)
    laws = a.laws if b.laws is CERTAIN else joint(a.laws, b.laws)
    try:
        return kind(combine(op, a.triple, b.triple), None, laws, (a, b), op)
    except ValueError as error:
        raise InvalidInput(f"{a} has {a.steps} steps, but {b} has {b.steps}; slice one of them") from error


def observed(
    template: str,
    surely: Any,
    possibly: Any,
    laws: Laws,
    args: tuple[Node, ...] = (),
    axes: int | None = None,
) -> Event:
    """An event that was decided by other means than an inequality."""
    low, high = np.asarray(surely, dtype=float), np.asarray(possibly, dtype=float)
    return Event(
        (low, low, high), Symbol(template, PURE, (0.0, 1.0), binds=COMPARISON), laws, args, axes=axes
    )
