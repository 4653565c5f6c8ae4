"""The compiled loop that plays a tape: the recorded arithmetic of a user's step function."""

import math
from typing import Any

from riskbounds.losses.families.gradients import TermLayout, gradient_packs
from riskbounds.losses.projections import project
from riskbounds.numerics.arrays import Array
from riskbounds.numerics.elementary import sqrt
from riskbounds.numerics.jit import compiled, inlined
from riskbounds.numerics.linalg import copy, dot, load_rows, store_rows
from riskbounds.numerics.simd import anywhere, rows_from, take, where, width, zero_packs

ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, MAXIMUM, MINIMUM, ABS, SQRT, SIGN = range(10)
NUMBER, DOT, GRADIENT, PROJECT, END_STEP = range(10, 15)


@inlined
def _entry(op: int, a: Any, b: Any) -> Any:
    """As in NumPy, NaN always spreads."""
    if op == ADD:
        return a + b
    if op == SUBTRACT:
        return a - b
    if op == MULTIPLY:
        return a * b
    if op == DIVIDE:
        return a / b
    if op == POWER:
        return a**b
    if op == MAXIMUM:
        return where((a > b) | (a != a), a, b)
    if op == MINIMUM:
        return where((a < b) | (a != a), a, b)
    if op == SIGN:
        return where(a > 0, 1.0, where(a < 0, -1.0, a))
    return abs(a) if op == ABS else sqrt(a)


@inlined
def _calculate(op: int, number: float, left: Array, right: Array, target: Array) -> None:
    if op < NUMBER:
        for i in range(len(target)):
            target[i] = _entry(op, left[i], right[i])
    else:
        value = dot(left, right) if op == DOT else number
        for i in range(len(target)):
            target[i] = value


@compiled
def play(
    points: Array,
    terms: TermLayout,
    risks: Array,
    picks: Array,
    lines: Array,
    numbers: Array,
    registers: int,
    shape: int,
    extent: Array,
    path: Array,
    start: int,
    stop: int,
) -> None:
    """Move some rows of `points` in place, as `descend` does. A step that is not finite leaves NaN in them.

    A line is an operation, then the registers of its result and its operands. Each register has d entries, so
    a single number is repeated. Register 0 holds the start.
    """
    d = points.shape[1]
    held = zero_packs(registers * d, points)
    risk, slopes = zero_packs(risks.shape[1], points), zero_packs(terms.slots + len(terms.dense), points)
    for first in range(start, stop, width(points)):
        rows, k = rows_from(first, stop), 0
        load_rows(points, rows, held[:d])
        load_rows(risks, take(picks[0], rows), risk)
        for at in range(len(lines)):
            op, target, left = (
                lines[at, 0],
                held[lines[at, 1] * d :][:d],
                held[lines[at, 2] * d :][:d],
            )
            if op < GRADIENT:
                _calculate(op, numbers[at], left, held[lines[at, 3] * d :][:d], target)
            elif op == GRADIENT:
                gradient_packs(terms, risk, left, slopes, target)
            else:
                copy(left, target)
                project(shape, extent, target)
            if op == END_STEP:
                if anywhere((dot(left, left) < math.inf) ^ True):
                    points[first, 0] = math.nan
                    return
                if k < len(path):
                    store_rows(target, path[k, first:stop])
                k += 1
                if k < len(picks):
                    load_rows(risks, take(picks[k], rows), risk[: terms.varying])
        store_rows(held[lines[-1, 1] * d :][:d], points[first:stop])
