"""Arithmetic on symbolic numbers. What is not linear gets an unknown of its own, with facts that tie it down.

Every true instance meets those facts, so a proof from them is sound even where they lose something.
"""

import functools
import itertools
import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from flint import arb, fmpq

from riskbounds.algorithms.unrolling import TOO_LARGE
from riskbounds.trials.interruptions import NoProgram
from riskbounds.worst_case import numbers
from riskbounds.worst_case.forms import CONSTANT, UNIT, Combination, Form, Unknowns, constant
from riskbounds.worst_case.numbers import ONE, ZERO, Exact, is_number, sign

MAX_CASES = 64


@dataclass(frozen=True)
class Root:
    """factor * sqrt(square), as a norm is. `node` is the formula of the root alone."""

    factor: Exact
    square: Form
    node: Any


type Value = Any
"""An `Exact` number, a `Form` or a `Root`."""


class Pin(NamedTuple):
    """A measured number that multiplies or divides another, and so is taken to be 1. Rescaling must justify that."""

    form: Form
    node: Any


class _Extreme(NamedTuple):
    side: int
    """1 for a maximum, and -1 for a minimum."""
    options: list[Form]


def simplified(form: Form) -> Value:
    return form.terms.get(CONSTANT, ZERO) if form.terms.keys() <= {CONSTANT} else form


def _is_root_of_something(value: Value) -> bool:
    return value.factor >= 0 if isinstance(value, Root) else is_number(value) and value >= 0


def square_of(value: Value) -> Form:
    return value.square * value.factor**2 if isinstance(value, Root) else constant(value**2)


def _are_roots(values: Sequence[Value]) -> bool:
    return any(isinstance(value, Root) for value in values) and all(map(_is_root_of_something, values))


class Algebra:
    def __init__(self, unknowns: Unknowns) -> None:
        self._unknowns = unknowns
        self.pins: dict[Hashable, Pin] = {}
        self._defined: dict[int, _Extreme | Root] = {}
        self._of_roots: dict[Hashable, Form] = {}
        self._along_unit: dict[int, Combination] = {}

    @property
    def helpers(self) -> list[int]:
        """The unknown vectors that stand for roots, and are no part of any function."""
        return [axis for vector in self._along_unit.values() for axis in vector.terms]

    def _define(self, meaning: _Extreme | Root) -> Form:
        self._defined[self._unknowns.numbers] = meaning
        return self._unknowns.number()

    @staticmethod
    def _normalized(form: Form) -> tuple[Exact, Form]:
        size = abs(form.terms[min(form.terms)])
        return size, form * numbers.reciprocal(size)

    def _is_pinned(self, value: Value) -> bool:
        form = value.square if isinstance(value, Root) else value
        return bool(self.pins) and self._normalized(form)[1].identity in self.pins

    def pinned(self, value: Value, node: Any) -> Exact:
        if is_number(value):
            return value
        if isinstance(value, Root):
            return value.factor * numbers.root(self.pinned(value.square, value.node))
        if value.numbers.keys() & self._defined.keys():
            raise NoProgram(f"it multiplies or divides by {node}, which depends on the function")
        size, form = self._normalized(value)
        self.pins.setdefault(form.identity, Pin(form, node))
        return size

    def linear(self, value: Value) -> Form:
        if isinstance(value, Form):
            return value
        if is_number(value) or self._is_pinned(value):
            return constant(self.pinned(value, None))
        if (key := value.square.identity) not in self._of_roots:
            self._of_roots[key] = self._define(replace(value, factor=ONE))
        return self._of_roots[key] * value.factor

    def _scaled(self, factor: Exact, value: Value) -> Value:
        if is_number(value) or factor == 0:
            return numbers.settled(factor * value) if is_number(value) else ZERO
        return replace(value, factor=factor * value.factor) if isinstance(value, Root) else value * factor

    def add(self, one: Value, other: Value, factor: Exact = ONE) -> Value:
        """one + factor * other."""
        other = other if factor is ONE else self._scaled(factor, other)
        if is_number(one) and is_number(other):
            return numbers.settled(one + other)
        if is_number(one) and one == 0:
            return other
        if isinstance(one, Root) and isinstance(other, Root) and one.square.identity == other.square.identity:
            return self._scaled(one.factor + other.factor, replace(one, factor=ONE))
        return simplified(self.linear(one) + self.linear(other))

    def multiply(self, one: Value, other: Value, nodes: Sequence[Any]) -> Value:
        if isinstance(one, Root) and isinstance(other, Root) and one.square.identity == other.square.identity:
            return one.square * (one.factor * other.factor)
        # Pin as little as can be, and a norm before anything else.
        pairs = zip((other, one), nodes[::-1], (one, other), strict=True)
        factor, node, rest = min(
            pairs,
            key=lambda pair: (
                0 if is_number(pair[0]) else 1 if self._is_pinned(pair[0]) else 2,
                isinstance(pair[0], Form),
            ),
        )
        return self._scaled(self.pinned(factor, node), rest)

    def divide(self, one: Value, other: Value, node: Any) -> Value:
        return self._scaled(numbers.reciprocal(self.pinned(other, node)), one)

    def root(self, value: Value, node: Any) -> Value:
        return Root(ONE, value, node) if isinstance(value, Form) else numbers.root(self.pinned(value, node))

    def power(self, base: Value, exponent: Exact, node: Any) -> Value:
        if exponent == 1:
            return base
        if isinstance(base, Root) and exponent == 2:
            return square_of(base)
        if exponent == fmpq(1, 2):
            return self.root(base, node)
        return numbers.power(self.pinned(base, node.args[0]), exponent)

    def extreme(self, side: int, values: Sequence[Value], node: Any) -> Value:
        """The largest for the side 1, and the least for -1."""
        if all(map(is_number, values)):
            return functools.reduce(functools.partial(_further, side), values)
        if len(values) == 1:
            return values[0]
        if _are_roots(values):
            return Root(ONE, self._define(_Extreme(side, list(map(square_of, values)))), node)
        return self._define(_Extreme(side, list(map(self.linear, values))))

    def absolute(self, value: Value, node: Any) -> Value:
        if isinstance(value, Root):
            return replace(value, factor=abs(value.factor))
        return self.extreme(1, [value, self._scaled(-ONE, value)], node)

    def sides(self, lhs: Value, rhs: Value) -> tuple[Form, Form, int]:
        """Forms that compare as these values do, and the power to which they were raised for that."""
        if _are_roots([lhs, rhs]):
            return square_of(lhs), square_of(rhs), 2
        return self.linear(lhs), self.linear(rhs), 1

    def _root_facts(self, unknown: int, root: Root, upwards: bool) -> dict[str, Form]:
        own = Form({(unknown,): ONE})
        if not upwards or self._is_pinned(root):
            excess = own - constant(self.pinned(root, None))
            return {
                f"a root is at {'most' if upwards else 'least'} its scale ({unknown})": excess
                * (-1 if upwards else 1)
            }
        if unknown not in self._along_unit:
            self._along_unit[unknown] = self._unknowns.vector()
        # In a true instance, this vector is the root times the unit vector.
        along = self._along_unit[unknown]
        return {
            f"a root is the length of a vector ({unknown})": along @ Combination({UNIT: ONE}) - own,
            f"the square of that length ({unknown})": root.square - along @ along,
        }

    def cases(self, raised: Sequence[Form]) -> Iterator[dict[str, Form]]:
        """The facts on the new unknowns, for each case that must be told apart. Together the cases cover everything.

        A worst case makes the forms in `raised` large. That pushes each unknown one way, and only that needs a limit.
        """
        pushed: set[tuple[int, int]] = set()
        facts: dict[str, Form] = {}
        choices: list[dict[str, Form]] = []

        def push(forms: Any) -> None:
            for unknown, coefficient in (pair for form in forms for pair in form.numbers.items()):
                pushed.update((unknown, way) for way in (1, -1) if sign(coefficient) != -way)

        push(raised)
        for unknown, meaning in reversed(self._defined.items()):
            for way in [way for way in (1, -1) if (unknown, way) in pushed]:
                if isinstance(meaning, Root):
                    facts |= (new := self._root_facts(unknown, meaning, way > 0))
                else:
                    name = f"a {'maximum' if meaning.side > 0 else 'minimum'} is at {'most' if way > 0 else 'least'}"
                    new = {
                        f"{name} its term {number} ({unknown})": (option - Form({(unknown,): ONE})) * way
                        for number, option in enumerate(meaning.options, 1)
                    }
                    choices.append(new) if way == meaning.side else facts.update(new)
                push(new.values())
        if math.prod(map(len, choices)) > MAX_CASES:
            raise NoProgram(TOO_LARGE)
        return (facts | dict(chosen) for chosen in itertools.product(*(one.items() for one in choices)))


def _further(side: int, one: Exact, other: Exact) -> Exact:
    order = sign(side * (one - other))
    return arb(one).union(arb(other)) if order is None else one if order >= 0 else other
