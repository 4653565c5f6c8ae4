"""The inequalities that a claim returns, and what their intervals allow one to say."""

import copy
import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.quantities.intervals import combine
from riskbounds.quantities.operations import COMPARISONS, Op
from riskbounds.quantities.quantity import Conditional, Event, Quantity
from riskbounds.quantities.ranges import free_range
from riskbounds.support.errors import InvalidInput

# Sides this close, relative to the bound, are equal up to rounding.
RESOLUTION = 1e-6
LARGEST_RATIO = 1e300


def _ratio(small: Any, large: Any) -> Any:
    """small / large where both are positive, and in any case above 1 just where small > large."""
    if type(small) is float and type(large) is float and small >= 0 and 0 < large < math.inf:
        return min(small / large, LARGEST_RATIO)
    small, large = np.asarray(small), np.asarray(large)
    with np.errstate(all="ignore"):
        signed = np.where(small < 0, large / small, np.where(small > large, np.inf, 0.0))
        return np.fmin(np.fmax(np.where(large > 0, small / large, signed), 0.0), LARGEST_RATIO)


def _largest(values: Any) -> float:
    """Most claims compare two single numbers, for which NumPy is slow."""
    return values if type(values) is float else float(values.max())


def _instead(returned: Any) -> str:
    if returned is None:
        return "but returned nothing; write `return lhs <= rhs`, not `assert`"
    if isinstance(returned, bool | np.bool_):
        return "but returned a plain bool, which has no error bounds; keep the sides as quantities"
    if isinstance(returned, Event):
        return "but returned a combination of events; return several inequalities as a tuple"
    return f"such as gap <= bound, not {returned!r}"


class Inequality:
    """lhs <= scale * rhs, at every position of its batch where its condition surely holds."""

    is_exact_tie = False

    def __init__(self, event: Event, condition: Event | None, scale: float) -> None:
        self.event, self.condition, self.scale = event, condition, scale
        self.lhs, rhs = event.args
        self.rhs = rhs if scale == 1 else Quantity((scale, scale, scale), op=Op.NUMBER) * rhs
        self.is_probability = self.lhs.op is Op.EXPECTATION and self.lhs.args[0].is_event
        if any(math.isnan(_largest(one.estimate)) for one in self.formulas):
            raise FloatingPointError(f"NaN in {event}")
        self.applies = True if condition is None else condition.low == 1
        self.estimate = _largest(_ratio(self.lhs.estimate, self.rhs.estimate) * self.applies)
        self._compare()

    def _compare(self) -> None:
        self.ratios = _ratio(self.lhs.low, self.rhs.high) * self.applies
        self.ratio = _largest(self.ratios) + 0.0  # Never -0.

    def fail_by_equality(self) -> None:
        """For a strict inequality whose sides are known to be equal. Its ratio becomes the least that is above 1."""
        self.ratios = math.nextafter(1, 2) * self.applies
        self.ratio = _largest(self.ratios)
        self.is_exact_tie = self.ratio > 1

    def allow_for(self, noise: Any) -> None:
        """Lower the left side's lower limit, by an error that its interval did not know of."""
        self.lhs, lowered = copy.copy(self.lhs), np.fmax(self.event.args[0].low - noise, -math.inf)
        low, value, high = np.broadcast_arrays(
            np.minimum(lowered, self.lhs.low), self.lhs.estimate, self.lhs.high
        )
        self.lhs.triple = (low.item(), value.item(), high.item()) if low.ndim == 0 else (low, value, high)
        self._compare()

    @property
    def formulas(self) -> list[Event]:
        return [self.event] if self.condition is None else [self.event, self.condition]

    @property
    def excess(self) -> Any:
        """By how much the left side is surely above the right."""
        return self.lhs.low - self.rhs.high

    @property
    def is_wide(self) -> bool:
        """Whether the intervals leave room for more than rounding, at some position."""
        lhs, rhs = self.lhs, self.rhs
        size = np.maximum(np.abs(lhs.estimate), np.abs(rhs.estimate))
        narrow = lhs.high - lhs.low + rhs.high - rhs.low <= RESOLUTION * size
        return not np.all(narrow) or (self.condition is not None and not np.all(self.condition.settled))

    @property
    def is_met(self) -> bool:
        """Wherever it applies, and up to rounding unless it is strict."""
        lhs, rhs = self.lhs.high, self.rhs.low
        met = lhs < rhs if self.event.op is Op.BELOW else lhs <= rhs + RESOLUTION * np.max(np.abs(rhs))
        return bool(np.all(met | np.logical_not(self.applies)))

    @cached_property
    def trivial(self) -> float:
        """The bound that the assumptions give for free."""
        return free_range(self.lhs)[1] if self.lhs.is_measured else math.inf

    @cached_property
    def bites(self) -> Any:
        """Where the bound beats the trivial one."""
        lhs, rhs = self.lhs, self.rhs
        bites = rhs.high < self.trivial * (1 - math.copysign(1e-9, self.trivial))
        # In a lower bound, the left-hand side is the formula, and must beat the right-hand side's floor.
        if rhs.is_measured and (not lhs.is_measured or (rhs.symbol and not lhs.symbol)):
            bites = lhs.low > free_range(rhs)[0] + 1e-9 * abs(lhs.estimate)
        nonzero = (rhs.low > 0) | (rhs.high < 0) | (lhs.low > 0) | (lhs.high < 0)
        return bites & nonzero & self.applies

    @property
    def _below_trivial(self) -> Any:
        return self.rhs.low < self.trivial * (1 - 1e-9)

    @property
    def empty(self) -> bool:
        """Whether even the bound's lower limit says nothing: it is trivial, or the inequality reads 0 <= 0."""
        most = np.maximum(self.lhs.high, self.rhs.high)
        uncertain = self._below_trivial & (most - self.rhs.low > 1e-6 * self.trivial)
        return not np.any(self.bites | (uncertain & self.applies))

    @property
    def informative(self) -> bool:
        lhs, rhs = self.lhs.high, self.rhs.low
        satisfied = lhs <= rhs + RESOLUTION * abs(rhs)
        if not (self.ratio <= 1 and np.any(self.bites & satisfied)):
            return False
        # Late in a run both sides may be lost in rounding. Any wider doubt at one position could hide a violation.
        slack = RESOLUTION * np.max(np.abs(rhs), where=np.isfinite(rhs), initial=0.0)
        return not np.any((lhs > rhs + slack) & self._below_trivial & self.applies)

    @property
    def suspicion(self) -> float:
        """How far the estimates violate the inequality, in widths of their intervals."""
        low, value, high = combine(Op.SUBTRACT, self.lhs.triple, self.rhs.triple)
        with np.errstate(all="ignore"):
            return float(np.max(np.nan_to_num(value / np.asarray(high - low)) * self.applies))


def _without_zero(event: Event) -> Event:
    """a - b <= 0 as a <= b. An equality with zero would otherwise only ever read 0 <= 0."""
    for index, (difference, zero) in enumerate((event.args, event.args[::-1])):
        if difference.op is Op.SUBTRACT and zero.op is Op.NUMBER and not zero.symbol and zero.estimate == 0:
            return difference.args[index] <= difference.args[1 - index]
    return event


def comparisons_of(statement: Any) -> Iterator[tuple[Event, Event | None]]:
    """Those of what a claim's function returned, each with its condition. An equality gives two."""
    if isinstance(statement, tuple | list) and statement and not isinstance(statement, Conditional):
        for one in statement:
            yield from comparisons_of(one)
        return
    event, condition = statement if isinstance(statement, Conditional) else (statement, None)
    if isinstance(event, Event) and event.is_equality and event.op is Op.MINIMUM:
        yield from ((_without_zero(side), condition) for side in event.args)
    elif isinstance(event, Event) and event.op in COMPARISONS:
        yield event, condition
    else:
        raise InvalidInput(f"a claim must return an inequality between quantities, {_instead(statement)}")


def inequalities_of(statement: Any, scale: float) -> list[Inequality]:
    return [Inequality(event, condition, scale) for event, condition in comparisons_of(statement)]
