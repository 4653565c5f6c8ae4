"""The checker of proofs. It uses no solver, and trusts nothing that one has said.

A proof that `goal` >= 0 is a list of facts, each known to be >= 0, with weights that are not negative. It is right if

    goal - sum of weight * fact

has no function value left in it, and its inner products make a positive semidefinite matrix, that is, a sum of squares.
"""

from collections.abc import Sequence
from typing import NamedTuple

from flint import arb, arb_mat, fmpq

from riskbounds.worst_case.forms import Form
from riskbounds.worst_case.numbers import ZERO, midpoint

_MOST_SHIFT = 1e-9


class Step(NamedTuple):
    weight: fmpq
    fact: Form
    is_equality: bool = False
    """A fact that is known to be exactly 0 may have a weight of either sign."""


def proves(goal: Form, steps: Sequence[Step]) -> bool:
    rest = Form().add(1, goal)
    for weight, fact, is_equality in steps:
        if weight < 0 and not is_equality:
            return False
        rest.add(-weight, fact)
    return (not rest.numbers or _cancel_values(rest, steps)) and _is_semidefinite(_matrix(rest))


def _cancel_values(rest: Form, steps: Sequence[Step]) -> bool:
    """Rational weights cannot cancel an irrational coefficient. Find balls around true weights that do, in place."""
    if any(type(left) is fmpq for left in rest.numbers.values()):
        return False
    unknowns = sorted({*rest.numbers, *(unknown for step in steps for unknown in step.fact.numbers)})
    effects = arb_mat([[step.weight * step.fact.terms.get((one,), 0) for step in steps] for one in unknowns])
    left = arb_mat([[rest.terms.get((one,), 0)] for one in unknowns])
    try:
        shifts = effects.transpose() * (effects * effects.transpose()).solve(left)
    except ZeroDivisionError:
        return False
    for step, shift in zip(steps, shifts.entries(), strict=True):
        if not abs(shift) < _MOST_SHIFT:
            return False
        rest.add(-shift * step.weight, step.fact)
    # For the true shifts, effects * shifts = left holds exactly.
    rest.terms = {key: coefficient for key, coefficient in rest.terms.items() if len(key) == 2}
    return True


def _matrix(rest: Form) -> list[list[fmpq]]:
    """In rationals. A ball's radius is taken off the diagonal, since 2 r |<u, v>| <= r |u|^2 + r |v|^2."""
    size = 1 + max((j for _, j in rest.terms), default=0)
    matrix = [[ZERO] * size for _ in range(size)]
    for (i, j), coefficient in rest.terms.items():
        middle = midpoint(coefficient)
        radius = midpoint(2 * (coefficient - middle).abs_upper()) if type(coefficient) is arb else ZERO
        for row, column in ((i, j), (j, i)):
            matrix[row][column] += middle
            matrix[row][row] -= radius
    return matrix


def _is_semidefinite(matrix: list[list[fmpq]]) -> bool:
    """By completing one square after another: an LDL factorization, without rounding."""
    for k, row in enumerate(matrix):
        later = [i for i in range(k + 1, len(row)) if row[i] != 0]
        if row[k] < 0 or (row[k] == 0 and later):
            return False
        for place, i in enumerate(later):
            share, other = row[i] / row[k], matrix[i]
            for j in later[place:]:
                other[j] -= share * row[j]
    return True
