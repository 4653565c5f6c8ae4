"""Vectors and matrices: single ones, lists of them, and random ones. Also rules that learn from such.

A claim takes their entries for exact, so each lies in its class exactly, and not only up to rounding.
"""

import inspect
import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat
from hypothesis.strategies import SearchStrategy

from riskbounds.losses import Entries, LearningRule
from riskbounds.losses.domains import MAX_DIMENSION
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.strategies import parts
from riskbounds.strategies.choices import Builder, Chooser, builder, searchable
from riskbounds.strategies.values import require_ordered
from riskbounds.support.errors import InvalidInput

_FREE_ENTRIES = 9
"""A larger array is drawn whole, from a seed."""
_MOST_EXACT = 16
_MAX_LENGTH = 10_000
_SEEDS = range(96)


def _dimension(choose: Chooser, d: int | None, min_d: int, max_d: int) -> int:
    if d is None:
        return parts.dimension(choose, min_d, max_d)
    if not (isinstance(d, int) and 1 <= d <= MAX_DIMENSION):
        raise InvalidInput(f"a dimension must be a whole number from 1 to {MAX_DIMENSION}, not {d!r}")
    return d


def _numbers(choose: Chooser, name: str, simplest: Array, low: float, high: float) -> Array:
    """From `low` to `high`, and often at one of them, where most inequalities are sharpest."""
    if simplest.size > _FREE_ENTRIES:
        return choose.array(name, simplest, low, high)
    margin = (high - low) / 4
    drawn = [
        choose.real(f"{name}[{i}]", low - margin, high + margin, x)
        for i, x in enumerate(simplest.ravel().tolist())
    ]
    return np.clip(drawn, low, high).reshape(simplest.shape)


def _as_written(limit: float) -> Fraction:
    return Fraction(str(limit))


def _inside(low: float, high: float) -> tuple[float, float]:
    """The float 0.1 is a little above 1/10."""
    require_ordered(low, high)
    return (
        low if low >= _as_written(low) else math.nextafter(low, high),
        high if high <= _as_written(high) else math.nextafter(high, low),
    )


def _entries(choose: Chooser, pattern: Array, low: float, high: float) -> Array:
    """The simplest has `high` where the pattern is 1, and elsewhere what is nearest to 0."""
    rest, limits = min(max(0.0, low), high), _inside(low, high)
    values = _numbers(choose, "entry", np.where(pattern, high, rest).astype(float), low, high)
    if choose.flag("small", 4):
        values = rest + (values - rest) * choose.scale("size", 2.0**-12, 1)
    return np.clip(values, *limits)


def is_short(values: Array, max_norm: float) -> bool:
    length = math.hypot(*values.tolist())
    if abs(length / max_norm - 1) > 4 * EPS:
        return length < max_norm
    return sum(Fraction(x) ** 2 for x in values.tolist()) <= _as_written(max_norm) ** 2


@searchable
def vectors(
    choose: Chooser,
    low: float = -1.0,
    high: float = 1.0,
    *,
    max_norm: float = math.inf,
    d: int | None = None,
    min_d: int = 1,
    max_d: int = 8,
) -> Entries:
    """A vector with entries from `low` to `high`, and a Euclidean norm of at most `max_norm`.

    It has `d` coordinates, or else from `min_d` to `max_d`. In a claim, all vectors and matrices that give no `d` have
    the dimension of the first of them, or of a problem that was drawn before.

        @claim("cauchy-schwarz", u=vectors(), v=vectors())
    """
    if not (max_norm == math.inf or (max_norm > 0 and low <= 0 <= high)):
        raise InvalidInput(
            f"max_norm must be positive, and needs low <= 0 <= high, not {max_norm}, {low} and {high}"
        )
    values = _entries(choose, np.eye(1, _dimension(choose, d, min_d, max_d))[0], low, high)
    if not is_short(values, max_norm):
        values = values * min(max_norm / math.hypot(*values), 1)
        values = values if is_short(values, max_norm) else values * (1 - 8 * EPS)
    return Entries(values)


@searchable
def probability_vectors(choose: Chooser, *, d: int | None = None, min_d: int = 1, max_d: int = 8) -> Entries:
    """A distribution on `d` points, as a vector of chances. Some may be tiny, and none is 0.

    `d`, `min_d` and `max_d` are as for `vectors`.
    """
    weights = _numbers(choose, "weight", np.ones(_dimension(choose, d, min_d, max_d)), 1 / 8, 1)
    weights = (weights / weights.max()) ** (
        choose.scale("unevenness", 1 / 16, 12) if choose.flag("uneven") else 1
    )
    # Multiples of one small power of 2 add up without rounding.
    chances = np.round(weights / weights.sum() * 2.0**52) / 2.0**52
    chances[chances.argmax()] += 1 - chances.sum()
    return Entries(chances)


@searchable
def matrices(
    choose: Chooser,
    low: float = -1.0,
    high: float = 1.0,
    *,
    rows: int | None = None,
    d: int | None = None,
    min_d: int = 1,
    max_d: int = 8,
) -> Entries:
    """A matrix with entries from `low` to `high`. It is square unless you give its `rows`.

    It has `d` columns. `d`, `min_d` and `max_d` are as for `vectors`.
    """
    d = _dimension(choose, d, min_d, max_d)
    return Entries(
        _entries(choose, np.eye(d if rows is None else _dimension(choose, rows, 0, 0), d), low, high)
    )


def _rational(matrix: Array | float, d: int) -> fmpq_mat:
    """A number stands for that multiple of the identity."""
    if isinstance(matrix, np.ndarray):
        return fmpq_mat(d, d, [fmpq(*x.as_integer_ratio()) for x in matrix.ravel().tolist()])
    return _rational(np.eye(d), d) * fmpq(*_as_written(matrix).as_integer_ratio())


def is_between(matrix: Array, low: float, high: float, base: Array) -> bool:
    """Whether the eigenvalues of `matrix - base` are, exactly. None is positive if no coefficient is negative."""
    d = len(matrix)
    exact = _rational(matrix, d) - _rational(base, d)
    gaps = _rational(low, d) - exact, exact - _rational(high, d)
    return all(coefficient >= 0 for gap in gaps for coefficient in gap.charpoly().coeffs())


def _eigenvectors(choose: Chooser, d: int) -> Array:
    if not choose.option("rotated", (False, True, True), matters=d > 1):
        return np.eye(d)
    return np.linalg.qr(_numbers(choose, "direction", np.tri(d, d - 1), -1, 1), "complete").Q


def _with_eigenvalues(spectrum: Array, bases: Array, base: Array) -> Array:
    """Entries that are simple fractions up to rounding are made exact, so that a reader can check them."""
    matrix = (bases * spectrum) @ bases.T
    matrix, unit = (matrix + matrix.T) / 2, 2.0 ** (math.frexp(np.abs(spectrum).max())[1] - 12)
    simple = np.round(matrix / unit) * unit + 0.0
    return base + (simple if np.abs(simple - matrix).max() < 2**16 * EPS * unit else matrix)


def _above(choose: Chooser, base: Array, low: float, high: float) -> Array:
    """`base` plus a symmetric matrix with eigenvalues from `low` to `high`."""
    d = len(base)
    spectrum = _entries(choose, np.eye(1, d)[0], low, high)
    if d > 1 and choose.flag("ill-conditioned", 4):
        rest = min(max(0.0, low), high)
        spectrum[-1] = rest + (spectrum[0] - rest) * choose.scale("last eigenvalue", 2.0**-24, 1)
    bases = _eigenvectors(choose, d)
    matrix = _with_eigenvalues(spectrum, bases, base)
    margin = 16 * d * EPS * (np.abs(spectrum).max() + np.abs(base).max())
    is_near_an_end = spectrum.min() < low + margin or spectrum.max() > high - margin
    if is_near_an_end and (d > _MOST_EXACT or not is_between(matrix, low, high, base)):
        if high - low < 2 * margin:
            raise InvalidInput(f"the eigenvalues need more room than from {low} to {high}; use identity(d)")
        inner = (bases * np.clip(spectrum, low + margin, high - margin)) @ bases.T
        matrix = base + (inner + inner.T) / 2
    return matrix


def is_symmetric(value: Any) -> bool:
    is_matrix = isinstance(value, Entries) and not value.along and value.values.ndim == 2
    return is_matrix and np.array_equal(value.values, value.values.T)


def symmetric_base(above: Entries | None, d: int) -> Array:
    if above is None:
        return np.zeros((d, d))
    if not is_symmetric(above):
        raise InvalidInput(f"above must be a symmetric matrix that was drawn before, not {above}")
    return above.values


@searchable
def symmetric_matrices(
    choose: Chooser,
    low: float = -1.0,
    high: float = 1.0,
    *,
    above: Entries | None = None,
    beside: Entries | None = None,
    d: int | None = None,
    min_d: int = 1,
    max_d: int = 8,
) -> Entries:
    """A symmetric matrix with eigenvalues from `low` to `high`. So `symmetric_matrices(0, 1)` is semidefinite.

    With `above`, it is that matrix plus one with eigenvalues from 0, or from `low` if that is positive, to `high`.
    Otherwise it is often, but not always, above or below the matrix that it is drawn `beside`. In a claim, that is the
    symmetric matrix before it, so that `given(A <= B)` is often met. `d`, `min_d` and `max_d` are as for `vectors`.

        @claim("order", A=symmetric_matrices(0, 1), B=lambda A: symmetric_matrices(above=A))
    """
    base = symmetric_base(above, 0 if above else _dimension(choose, d, min_d, max_d))
    low, d = max(low, 0) if above else low, len(base)
    if beside and not above and beside.d == d and low < high:
        first, *_, last = np.linalg.eigvalsh(beside.values).repeat(2)
        side = choose.option("order", (0, 1, 1, -1))
        # A simple fraction of the room that is left, so that the result stays in its range.
        share = (high - last if side > 0 else first - low) / (high - low)
        room = math.floor(32 * share + 1e-9) / 32 * (high - low)
        if side and room > 0 and d <= _MOST_EXACT:
            ordered = side * _above(choose, side * beside.values, 0, room) + 0.0
            if is_between(ordered, low, high, base):
                return Entries(ordered)
    return Entries(_above(choose, base, low, high))


def element_builder(elements: Any) -> Builder:
    if (
        not (call := isinstance(elements, SearchStrategy) and builder(elements))
        or call.function not in _SINGLE
    ):
        raise InvalidInput(
            f"the elements must come from a call such as vectors() or symmetric_matrices(), not {elements!r}; "
            "for numbers, use sequences or distributions"
        )
    return call


def _drawer(choose: Chooser, elements: Any, d: int | None) -> Callable[[str], Array]:
    """It draws one more element under a name, and all have one dimension."""
    call = element_builder(elements)
    settings = call.settings
    d = _dimension(choose, settings["d"] or d, settings["min_d"], settings["max_d"])
    sized = Builder(call.function, call.args, call.kwargs | {"d": d})
    return lambda name: choose.part(name, sized).values


@searchable
def sequences_of(
    choose: Chooser,
    elements: SearchStrategy[Entries],
    min_length: int = 1,
    max_length: int = 32,
    *,
    d: int | None = None,
) -> Entries:
    """A list of `min_length` to `max_length` vectors or matrices, from the strategy `elements`, of one dimension `d`.

    The list has up to six freely chosen ones: in turns, in blocks, or in a random order. A claim receives it as one
    vector or matrix along the steps, and can loop over it.

        losses = sequences_of(vectors(0, 1), max_length=16)
    """
    require_ordered(min_length, max_length, 1)
    if max_length > _MAX_LENGTH:
        raise InvalidInput(f"a sequence may have {_MAX_LENGTH} entries, not {max_length}")
    draw, k = _drawer(choose, elements, d), np.arange(choose.size("length", min_length, max_length))
    count = min(choose.option("distinct", (1, 2, 2, 2, 3, 3, 4, 6)), len(k))
    pattern = np.array([draw(f"element {i}") for i in range(count)])
    order = choose.option(
        "order", ("turns", "turns", "blocks", "first", "random"), matters=1 < count < len(k)
    )
    if order == "random":
        k = np.random.default_rng(choose.option("order seed", _SEEDS)).integers(count, size=len(k))
    elif order != "turns":
        k = k * count // len(k) if order == "blocks" else np.where(k, (k - 1) % (count - 1) + 1, 0)
    values = pattern[k % count]
    # Shifted coordinates reach every direction with few choices.
    if choose.flag("shifted", 3, matters=values.shape[-1] > 1) and not element_builder(elements).settings.get(
        "above"
    ):
        axes = tuple(range(values.ndim - 1))
        values = np.array([np.roll(one, step, axes) for step, one in enumerate(values)])
    return Entries(values, "steps")


@searchable
def distributions_of(choose: Chooser, elements: SearchStrategy[Entries], *, d: int | None = None) -> Entries:
    """A random vector or matrix with up to nine values, from the strategy `elements` and of one dimension `d`.

    A claim receives it along z, for `E` and `sample_mean`. A table of losses is a random vector with one coordinate for
    each hypothesis:

        loss = distributions_of(vectors(0, 1))
    """
    draw, masses = _drawer(choose, elements, d), parts.masses(choose)
    if choose.flag("shifted", 3) and not element_builder(elements).settings.get("above"):
        first = draw("value 0")
        shifts = range(min(len(first), _FREE_ENTRIES))
        return Entries(np.array([np.roll(first, i, tuple(range(first.ndim))) for i in shifts]), "z")
    return Entries(np.array([draw(f"value {i}") for i in range(len(masses))]), "z", masses)


@searchable
def learning_rules(choose: Chooser, *, d: int | None = None, min_d: int = 1, max_d: int = 8) -> LearningRule:
    """A rule that turns the empirical risks of `d` hypotheses into a chance for each. A claim receives a function.

    It may be empirical risk minimization, a Gibbs posterior with some prior, or either on any linear scores.
    `d`, `min_d` and `max_d` are as for `vectors`.

        posterior = rule(sample_mean(loss, n))
    """
    d = _dimension(choose, d, min_d, max_d)
    is_hard = not choose.flag("soft")
    weights = _numbers(choose, "weight", -np.eye(d), -1, 1) if choose.flag("any scores", 3) else 0 - np.eye(d)
    offsets = _numbers(choose, "offset", np.zeros(d), -1, 1) if choose.flag("offsets") else np.zeros(d)
    sharpness = 1.0 if is_hard else choose.scale("sharpness", 1 / 16, 1024)
    return LearningRule(sharpness * weights, math.sqrt(sharpness) * offsets, is_hard)


def draws_arrays(strategy: SearchStrategy[Any]) -> bool:
    """Whether it is one of the strategies in this file."""
    return (call := builder(strategy)) is not None and call.function.__module__ == __name__


_SINGLE = {inspect.unwrap(one) for one in (vectors, probability_vectors, matrices, symmetric_matrices)}
