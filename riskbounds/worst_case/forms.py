"""Symbolic vectors and numbers, as exact combinations of a program's unknowns."""

from collections.abc import Hashable
from typing import Any, Self

from flint import fmpq

from riskbounds.worst_case.numbers import ONE, Exact

UNIT = 0
"""The unknown vector that has length 1. So a constant is an inner product too."""
CONSTANT = (UNIT, UNIT)


class Linear:
    """A sum of unknowns, each with a coefficient. None is exactly 0."""

    __slots__ = ("terms",)

    def __init__(self, terms: dict[Any, Exact] | None = None) -> None:
        self.terms = terms or {}

    def add(self, factor: Exact, other: Self) -> Self:
        """In place."""
        terms = self.terms
        for unknown, coefficient in other.terms.items():
            total = factor * coefficient + terms.get(unknown, 0)
            if total == 0:
                terms.pop(unknown, None)
            else:
                terms[unknown] = total
        return self

    def __add__(self, other: Self) -> Self:
        return type(self)(self.terms.copy()).add(1, other)

    def __sub__(self, other: Self) -> Self:
        return type(self)(self.terms.copy()).add(-1, other)

    def __mul__(self, factor: Exact) -> Self:
        return type(self)().add(factor, self)

    @property
    def is_rational(self) -> bool:
        return all(type(coefficient) is fmpq for coefficient in self.terms.values())

    @property
    def identity(self) -> Hashable:
        """Equal for two that are the same, or whose balls are."""
        return frozenset(
            (unknown, one if type(one) is fmpq else (one.mid().man_exp(), one.rad().man_exp()))
            for unknown, one in self.terms.items()
        )


class Form(Linear):
    """A number. The key (i, j), with i <= j, is an inner product of unknown vectors, and (i,) an unknown number."""

    __slots__ = ()

    @property
    def numbers(self) -> dict[int, Exact]:
        return {key[0]: coefficient for key, coefficient in self.terms.items() if len(key) == 1}


class Combination(Linear):
    """A vector. Each key is the index of an unknown vector."""

    __slots__ = ()

    def __matmul__(self, other: Combination) -> Form:
        terms: dict[Any, Exact] = {}
        for i, first in self.terms.items():
            for j, second in other.terms.items():
                key = (i, j) if i <= j else (j, i)
                terms[key] = first * second + terms.get(key, 0)
        return Form({key: total for key, total in terms.items() if not total == 0})  # noqa: SIM201 (a ball may be neither)


def constant(number: Exact) -> Form:
    return Form({CONSTANT: ONE}) * number


class Unknowns:
    """How many vectors and numbers a program has so far."""

    def __init__(self) -> None:
        self.vectors, self.numbers = UNIT + 1, 0

    def vector(self) -> Combination:
        self.vectors += 1
        return Combination({self.vectors - 1: ONE})

    def number(self) -> Form:
        self.numbers += 1
        return Form({(self.numbers - 1,): ONE})
