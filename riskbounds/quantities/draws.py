"""A claim's own random draws. Each is independent of all others, unless the claim uses it twice."""

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from riskbounds.numerics.arrays import EPS, Array
from riskbounds.quantities import joint_laws
from riskbounds.quantities.intervals import Triple
from riskbounds.quantities.joint_laws import Factor, Listed, aligned, outcomes_at
from riskbounds.quantities.laws import ATOMS, CERTAIN, RUNS, SETS, STEPS, Law, Laws, along, on_axis
from riskbounds.quantities.nodes import ALONG_STEPS, PURE, Symbol
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Event, Number, Quantity, as_quantity, is_many, whole
from riskbounds.quantities.sequences import sequence
from riskbounds.quantities.tensors import Vector
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.interruptions import NoProgram, Undecided
from riskbounds.trials.trial import current, is_tracing

_MAX_LENGTH = 10_000
_MAX_COUNT = 10**15
_ADDS_UP, _KNOWN, _LEFT_OUT = 1e-9, 1e-4, 1e-6
_UNKNOWN = "the chances of a draw are not known closely enough"


class Drawn(NamedTuple):
    """What a draw's node knows of it."""

    factor: Factor | None
    """None if it has one outcome, or too many to list."""
    uniform_on: int | None
    """n, if each of its entries is uniform on 0 to n - 1 and no order of those is special."""


def _name(letter: str) -> str:
    findings = current().findings
    findings.draws += 1
    return f"{letter}{findings.draws}"


def _node[Kind: Quantity](
    kind: type[Kind],
    letter: str,
    values: Array,
    span: tuple[int, int],
    laws: Laws,
    drawn: Drawn,
    axes: int = 0,
) -> Kind:
    values = values.astype(float)
    # With one outcome, it is a given number.
    symbol = Symbol(_name(letter), PURE, (float(span[0]), float(span[1])) if any(laws) else None)
    return kind((values,) * 3, symbol, laws, (), Op.DRAW, drawn, axes)


def _fresh(
    letter: str,
    outcomes: float,
    every: Callable[[], Any],
    some: Callable[[np.random.Generator, int], Array],
    span: tuple[int, int],
    length: int | None = None,
    uniform_on: int | None = None,
    law: Law | None = None,
) -> Quantity:
    """`every` lists all outcomes, and `some` samples that many. An outcome is a number, or `length` of them.

    They are equally likely, unless each number is a z with this `law`.
    """
    factor, laws = None, CERTAIN
    if outcomes < math.inf and joint_laws.can_list(int(outcomes)):
        values = np.array(every())
        if len(values) > 1:
            if law and law.weights is not None:
                chances = law.weights.ravel()[values]
                chances = chances.prod(axis=1) if chances.ndim > 1 else chances
                factor = Factor(chances[None, None], (length or 1) * (law.rounding + EPS))
            else:
                factor = Factor(np.full((1, 1, len(values)), 1 / len(values)))
            laws, current().findings.enumerated = along(RUNS, joint_laws.listed((factor,))), True
    else:
        if is_tracing():
            raise NoProgram("its program would be too large")
        rows = joint_laws.sampled_rows()
        joint_laws.charge_outcomes(rows * (1 + (length or 0) // 4))
        values, laws = some(current().rng, rows), along(RUNS, joint_laws.sampled(frozenset(), (1, rows)))
    values = values.reshape(1, len(values), -1, 1)
    return _node(Quantity, letter, values, span, laws, Drawn(factor, uniform_on), ALONG_STEPS * bool(length))


def _independent(letter: str, options: range, size: Number | None, **more: Any) -> Quantity:
    """One of the `options`, or `size` of them along the steps."""
    length = None if size is None else _count(size, "the number of draws", 1, _MAX_LENGTH)
    repeat, count, law = length or 1, len(options), more.get("law")

    def every() -> Array:
        if repeat == 1:
            return np.arange(options.start, options.stop, options.step)
        digits = np.arange(count**repeat)[:, None] // count ** np.arange(repeat) % count
        return options.start + options.step * digits

    def some(rng: np.random.Generator, rows: int) -> Array:
        if law is not None:
            return outcomes_at(rng.random((rows, repeat)), law.weights.ravel())
        return options.start + options.step * rng.integers(count, size=(rows, repeat))

    outcomes = count**repeat if repeat <= 64 or count == 1 else math.inf
    return _fresh(letter, outcomes, every, some, (options[0], options[-1]), length, **more)


def _count(n: Number, name: str, least: int, most: int) -> int:
    if not least <= (count := whole(n)) <= most:
        raise InvalidInput(f"{name} must be from {least:,} to {most:,}, not {count:,}")
    return count


def _table_of(chances: Quantity | Vector) -> Triple:
    """A row for each outcome of the earlier draws, and a column for each of the next."""
    if isinstance(chances, Vector):
        low, value, high = (side[0, :, 0, 0] for side in np.broadcast_arrays(*chances.entries))
    else:
        low, value, high = (
            np.array(side, ndmin=4)[0, :, :, 0] for side in np.broadcast_arrays(*chances.triple)
        )
    return low, value, high


def _sampled_with(chances: Quantity | Vector) -> tuple[Array, Laws]:
    (chances,) = aligned(chances, must_sample=True)
    if not isinstance(chances.laws[RUNS], joint_laws.Sampled):
        raise InvalidInput(f"the chances {chances} must not depend on these runs of an optimizer")
    low, _, high = (np.maximum(side, 0) for side in _table_of(chances))
    joint_laws.charge_outcomes(low.size // 2)
    positions = current().rng.random((len(low), 1))
    # Any chances within the limits must give the same outcome.
    first, last = ((np.cumsum(side, axis=1)[:, :-1] <= positions).sum(axis=1) for side in (high, low))
    if (first != last).any():
        raise Undecided(_UNKNOWN)
    return first, chances.laws


def _weighted(letter: str, chances: Quantity | Vector, kind: type = Quantity) -> Any:
    """An index into `chances`, which are a vector or lie along the steps, and may depend on earlier draws."""
    if is_tracing():
        raise NoProgram("it makes a draw whose outcomes are not equally likely")
    if chances.extent(ATOMS) > 1 or chances.laws[SETS]:
        raise InvalidInput(f"the chances {chances} must not depend on z or on a random training set")
    low, value, high = _table_of(chances)
    if not np.isfinite(value).all():
        raise FloatingPointError(f"the chances {chances} are NaN or infinite")
    if high.min() < 0 or (abs(value.sum(axis=1) - 1) > _ADDS_UP + (high - low).sum(axis=1)).any():
        raise InvalidInput(f"the chances {chances} must not be negative, and must add up to 1")
    law, count, factor = chances.laws[RUNS], value.shape[1], None
    if law is not None and not (isinstance(law, Listed) and joint_laws.can_list(value.size)):
        values, laws = _sampled_with(chances)
    else:
        # A chance that is known only roughly counts as 0, and what it may be goes to the law's tail.
        is_known = high - low < _KNOWN * value
        value, doubt = value * is_known, (np.maximum(high, 0) * ~is_known).sum(axis=1)
        tail = float(doubt @ law.weights.ravel() if law and law.weights is not None else doubt.max())
        if not (tail < _LEFT_OUT and is_known.any(axis=1).all()):
            raise Undecided(_UNKNOWN)
        # An outcome that cannot happen keeps its place in the list, but takes the value of one that can.
        values = np.where(is_known, np.arange(count), value.argmax(axis=1, keepdims=True))
        laws, after = CERTAIN, law.factors if isinstance(law, Listed) else ()
        if count > 1:
            error = float(np.max((high - low)[is_known] / value[is_known])) + (count + 2) * EPS
            factor = Factor(value[None], error, after, tail=2 * tail)
            laws, current().findings.enumerated = along(RUNS, joint_laws.listed((*after, factor))), True
    return _node(kind, letter, on_axis(RUNS, values.ravel()), (0, count - 1), laws, Drawn(factor, None))


def _as_chances(chances: Any) -> Quantity | Vector:
    if isinstance(chances, Vector):
        if chances.has_axis(STEPS):
            raise InvalidInput(f"a draw has one vector of chances, and {chances} has one for each step")
        return chances
    # One by one, a whole 0 stays exact among floats.
    return sequence(list(map(as_quantity, chances)) if isinstance(chances, list | tuple) else chances, "p")


def random_index(n: Number | None = None, *, chances: Any = None) -> Quantity:
    """A random whole number from 0 to `n` - 1, each as likely as the others, or with the given `chances`.

    The chances are a list, a sequence or a vector, and may depend on earlier draws. The result can index a finite sum,
    a training set or a sequence.

    >>> E(sequence([1, 2, 6])[random_index(3)]).value
    3.0
    """
    if chances is not None:
        chances = _as_chances(chances)
        if n is not None and whole(n) != (count := _table_of(chances)[1].shape[1]):
            raise InvalidInput(f"there must be {whole(n)} chances, not {count}")
        return _weighted("i", chances)
    if n is None or isinstance(n, Vector | list | tuple) or is_many(n):
        raise InvalidInput("random_index needs one whole number n, or else chances=...")
    count = _count(n, "n", 1, _MAX_COUNT)
    return _independent("i", range(count), None, uniform_on=count)


def distinct_indices(rng: np.random.Generator, n: int, rows: int, length: int) -> Array:
    """In each row, the first `length` of a random permutation of 0 to n - 1."""
    if n <= 4 * length:
        return rng.permuted(np.tile(np.arange(n), (rows, 1)), axis=1)[:, :length]
    indices = rng.integers(n, size=(rows, length))
    # Drawing repeats again treats all indices alike, so each list of distinct ones stays as likely as any other.
    while True:
        order = np.argsort(indices, axis=1, kind="stable")
        row, place = np.nonzero(np.diff(np.take_along_axis(indices, order, axis=1), axis=1) == 0)
        if not len(row):
            return indices
        indices[row, order[row, place + 1]] = rng.integers(n, size=len(row))


def random_indices(n: Number, size: Number | None = None, *, replace: bool = False) -> Quantity:
    """`size` random indices from 0 to `n` - 1, in random order along the steps: a minibatch.

    They are all different, unless `replace` is set. Without a `size`, this is a permutation of all n.

    >>> E(total(random_indices(2))).value
    1.0
    """
    count = _count(n, "n", 1, _MAX_COUNT)
    if replace:
        return _independent("B", range(count), n if size is None else size, uniform_on=count)
    length = _count(n if size is None else size, "the number of indices", 1, min(count, _MAX_LENGTH))
    return _fresh(
        "B",
        math.inf if length > 64 else math.perm(count, length),
        lambda: list(itertools.permutations(range(count), length)),
        lambda rng, rows: distinct_indices(rng, count, rows, length),
        (0, count - 1),
        length,
        count,
    )


def random_sign(size: Number | None = None) -> Quantity:
    """1 or -1, with equal chances. With a `size`, that many independent ones along the steps.

    >>> E((random_sign() + random_sign()) ** 2).value
    2.0
    """
    return _independent("s", range(-1, 2, 2), size)


def coin(chance: Number = 0.5) -> Event:
    """An event with this `chance`, which may depend on earlier draws. As a number it is 1 or 0.

    >>> P(coin(0.25) | coin(0.5)).value
    0.625
    """
    p = as_quantity(chance)
    if p.has_axis(STEPS):
        raise InvalidInput(f"a coin has one chance, and {p} has one for each step")
    if np.any(p.high < 0) or np.any(p.low > 1):
        raise InvalidInput(f"the chance {p} must be from 0 to 1")
    return _weighted("c", sequence([1 - p, p]), kind=Event)


def random_atom(law: Law | None, size: Number | None) -> Quantity:
    """The index of a fresh z, or of `size` of them."""
    chances = np.ones(1) if law is None or law.weights is None else law.weights.ravel()
    if chances.min() < chances.max() and is_tracing():
        raise NoProgram("it makes a draw whose outcomes are not equally likely")
    return _independent("i", range(len(chances)), size, law=law)
