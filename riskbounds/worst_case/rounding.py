"""From a solver's weights to rational ones that the checker accepts."""

import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
from flint import fmpq
from scipy import linalg

from riskbounds.numerics.arrays import Array
from riskbounds.worst_case import checker
from riskbounds.worst_case.certificates import MOST_EXCESS, Proof, Weights
from riskbounds.worst_case.forms import Form
from riskbounds.worst_case.numbers import ONE, ZERO, echelon, midpoint, rational
from riskbounds.worst_case.solving import Numeric, Solution

Direction = dict[int, fmpq]

_SLACKS = (4e-7, 4e-6, 4e-5)
_TIGHT = 1e-7
# Beyond these, a solution in rationals is unlikely and takes long to rule out.
_SIMPLE, _MOST_EXACT_WORK = 10**9, 2e6


def _simplest(value: float, tolerance: float) -> fmpq:
    """A fraction with few digits, within the tolerance."""
    exact = Fraction(value)
    near = (exact.limit_denominator(10**digits) for digits in range(1, 12))
    return rational(next((one for one in near if abs(one - value) <= tolerance), exact))


def _decimal(value: float) -> fmpq:
    return rational(Fraction(f"{value:.12g}"))


def _must_vanish(form: Form, directions: Sequence[Direction]) -> dict[tuple[int, ...], fmpq]:
    """Its coefficients of numbers, and its matrix times each direction."""
    found: dict[tuple[int, ...], fmpq] = {}
    for key, coefficient in form.terms.items():
        if len(key) == 1:
            found[key] = midpoint(coefficient)
            continue
        for number, direction in enumerate(directions):
            for row, column in (key, key[::-1]):
                if column in direction:
                    found[number, row] = (
                        found.get((number, row), ZERO) + midpoint(coefficient) * direction[column]
                    )
    return found


def _repaired(
    numeric: Numeric, goal: Form, weights: dict[int, fmpq], directions: Sequence[Direction]
) -> Weights | None:
    """Change the largest weights so that all that must cancel does so exactly. None unless the result is a proof."""
    order = sorted(weights, key=lambda index: -abs(float(weights[index])) * numeric.sizes[index])
    steps = [numeric.program.step(numeric.names[index], weights[index]) for index in order]
    columns = [_must_vanish(step.fact, directions) for step in steps]
    left = _must_vanish(goal, directions)
    for step, column in zip(steps, columns, strict=True):
        for key, entry in column.items():
            left[key] = left.get(key, ZERO) - step.weight * entry
    if any(entry != 0 for entry in left.values()):
        for first, row in echelon([[one.get(key, 0) for one in (*columns, left)] for key in left]).items():
            if first == len(steps):
                return None
            steps[first] = steps[first]._replace(weight=steps[first].weight + row[-1])
    kept = {
        numeric.names[index]: step
        for index, step in sorted(zip(order, steps, strict=True))
        if step.weight != 0
    }
    return (
        {name: step.weight for name, step in kept.items()}
        if checker.proves(goal, list(kept.values()))
        else None
    )


def _support(solution: Solution, share: float) -> dict[int, float]:
    least = share * max(map(abs, solution.weights.values()), default=0.0)
    return {index: weight for index, weight in solution.weights.items() if abs(weight) > least}


def _flat_directions(matrix: Array, flat: float) -> list[Direction]:
    """Simple rational vectors that span the matrix's null space, if such exist."""
    eigenvalues, vectors = np.linalg.eigh(matrix)
    if not (basis := vectors[:, eigenvalues < flat].T).size:
        return []
    pivots = linalg.qr(basis, mode="r", pivoting=True)[1][: len(basis)]
    return [
        {axis: _simplest(entry, 2e-5) for axis, entry in enumerate(row) if abs(entry) > 2e-5}
        for row in np.linalg.solve(basis[:, pivots], basis).tolist()
    ]


def _without_margin(numeric: Numeric, goal: Form, solution: Solution) -> Weights | None:
    """A tight bound leaves a singular matrix, which must stay exactly singular."""
    row, support = numeric.layout.row(goal), _support(solution, 1e-6)
    indices, floats = list(support), np.array(list(support.values()))
    matrix = numeric.layout.matrices(row - floats @ numeric.rows[indices])
    weights = {
        index: _simplest(one := weight / numeric.sizes[index], 1e-6 * abs(one))
        for index, weight in support.items()
    }
    size = max(np.abs(row).max(), np.abs(floats).max(initial=0.0))
    directions = _flat_directions(matrix, 1e-5 * size)
    denominators = (math.lcm(*(int(entry.q) for entry in one.values())) for one in directions)
    if (
        max(denominators, default=1) > _SIMPLE
        or len(matrix) * (1 + len(directions)) * len(weights) ** 2 > _MOST_EXACT_WORK
    ):
        return None
    return _repaired(numeric, goal, weights, directions)


def _safer(numeric: Numeric, solution: Solution, facts: dict[int, float], slack: float) -> Solution:
    """With a margin that covers all rounding, at a cost of about this share of the constant."""
    allowed = slack * solution.value
    margin = allowed / max(solution.size, 1e-300)
    safer = numeric.solve(numeric.lhs, numeric.rhs, facts, margin)
    if 2 * allowed < (cost := safer.value - solution.value) < math.inf:
        # The margin has brought out a larger worst case.
        return numeric.solve(numeric.lhs, numeric.rhs, facts, margin * allowed / cost / 2)
    return safer


def _with_margin(numeric: Numeric, solution: Solution) -> Iterator[tuple[fmpq, Weights]]:
    program = numeric.program
    for slack, facts in itertools.product(_SLACKS, (_support(solution, 1e-6), solution.weights)):
        safer = _safer(numeric, solution, facts, slack)
        if 0 < safer.value <= max(solution.value * (1 + 2 * slack), slack == _SLACKS[-1]):
            factor = _decimal(safer.value)
            unbounded = [{axis: ONE} for axis in np.flatnonzero(~safer.live).tolist()]
            weights = {
                index: _decimal(one / numeric.sizes[index]) for index, one in _support(safer, 1e-11).items()
            }
            if (
                found := _repaired(numeric, program.rhs * factor - program.lhs, weights, unbounded)
            ) is not None:
                yield factor, found


def _outright(numeric: Numeric, goal: Form) -> Weights | None:
    """That goal >= 0, with no factor to give way."""
    if checker.proves(goal, []):
        return {}
    row = numeric.layout.row(goal)
    solution = numeric.solve(-row, numeric.layout.identity(numeric.used_axes))
    if not -math.inf < solution.value <= _TIGHT * np.abs(row).max():
        return None
    return _without_margin(numeric, goal, solution)


def prove(numeric: Numeric, solution: Solution) -> Proof | None:
    """`solution` has the worst ratio."""
    program = numeric.program
    goal, ratio = program.rhs - program.lhs, solution.value
    if (
        abs(ratio - 1) < _TIGHT
        and goal.is_rational
        and (exact := _without_margin(numeric, goal, solution)) is not None
    ):
        return Proof(ONE, exact, {})
    if 0 < ratio < 1 + MOST_EXCESS:
        factor, weights = next(_with_margin(numeric, solution), (None, {}))
        if (
            factor is not None
            and factor <= rational(1 + MOST_EXCESS)
            and (sign := _outright(numeric, program.rhs)) is not None
        ):
            return Proof(factor, weights, sign)
    outright = _outright(numeric, goal)
    return None if outright is None else Proof(ONE, outright, {})
