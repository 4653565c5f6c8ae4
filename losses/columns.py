"""Gradients of a ridge loss at many points at once.

Each point is a column, or lane, so that the inner loops go across points and vectorize at any d.
"""

from typing import NamedTuple

import numpy as np

from riskbounds.losses.arithmetic import Array, allocating, inlined, kernel, portable, precise
from riskbounds.losses.linalg import to_columns, to_rows
from riskbounds.losses.links import (
    LINEAR,
    LOGISTIC,
    PROFILE,
    PSEUDO_HUBER,
    QUARTIC,
    SQUARE,
    link,
    profile_piece,
    taylor,
)
from riskbounds.losses.ridges import Ridges

# From this many entries in the directions, BLAS is faster than loops.
_DENSE = 48
_FEW_ATOMS = 3


class Terms(NamedTuple):
    """The curved terms that all lanes share, and the layout of what each lane has of its own.

    A lane's own column holds `tilted` entries with the gradient of its linear terms, then for each of `slots`
    terms a weight, an offset and a direction, and then the weights of the shared terms.
    """

    kinds: Array
    """Of the slots, then of the shared terms."""
    directions: Array
    offsets: Array
    supports: Array
    """Where each direction's nonzero entries begin and end."""
    table: Array
    dense: bool
    tilted: int
    slots: int
    varying: int
    """How many leading entries of the column differ between atoms."""


def _private_terms(kinds: Array, weights: Array) -> Array:
    """For each atom, the terms that no other has, if all atoms have as many of the same kinds."""
    used = weights != 0
    atoms, terms = np.nonzero(used & (used.sum(axis=0) == 1) & (kinds != LINEAR))
    slots = len(terms) // len(weights)
    if np.array_equal(atoms, np.arange(len(weights)).repeat(slots)):
        private = terms.reshape(len(weights), slots)
        if (kinds[private] == kinds[private[0]]).all():
            return private
    return np.zeros((len(weights), 0), dtype=int)


def arrange(ridges: Ridges, weights: Array, single_atoms: bool, exact: bool) -> tuple[Terms, Array]:
    """The terms, and a column for each atom. Unless `single_atoms`, columns can be mixed like the atoms."""
    kinds, directions, atoms = ridges.kinds, ridges.directions, len(weights)
    linear = kinds == LINEAR
    shared, parts = ~linear, []
    if linear.any():
        parts.append((precise(weights[:, linear]) if exact else weights[:, linear]) @ directions[linear])
    private = _private_terms(kinds, weights) if single_atoms and atoms > _FEW_ATOMS else np.zeros((1, 0), int)
    for slot in private.T:
        shared[slot] = False
        parts += [weights[np.arange(atoms), slot, None], ridges.offsets[slot, None], directions[slot]]
    common, directions = weights[:, shared], directions[shared]
    columns, filled = np.concatenate([*parts, common], axis=1).T, directions != 0
    terms = Terms(
        np.concatenate([kinds[private[0]], kinds[shared]]),
        directions,
        ridges.offsets[shared],
        np.array([filled.argmax(axis=1), filled.shape[1] - filled[:, ::-1].argmax(axis=1)]),
        ridges.table,
        bool(not exact and np.count_nonzero(filled) >= max(_DENSE, filled.size / 4)),
        filled.shape[1] * bool(linear.any()),
        private.shape[1],
        len(columns) - common.shape[1] * bool(single_atoms and (common == common[0]).all()),
    )
    return terms, np.ascontiguousarray(columns)


@inlined
def tile_size(d: int) -> int:
    """The lanes that are worked on together: enough to hide each loop's start, and few enough for the cache."""
    return 128 if d <= 8 else 64


@allocating
def scratch_for(terms: Terms, w: Array) -> Array:
    return np.empty((len(terms.kinds) + 1, w.shape[1]), dtype=w.dtype)


@portable
def gather(columns: Array, picks: Array, entries: int, own: Array) -> None:
    """Give each lane the leading entries of the column that it picked."""
    for entry in range(entries):
        source, target = columns[entry], own[entry]
        for lane in range(len(target)):
            target[lane] = source[np.uint64(picks[lane])]


@inlined
def _weigh(kind: int, table: Array, offset: float, weights: Array, arguments: Array) -> None:
    for lane in range(len(arguments)):
        arguments[lane] = weights[lane] * link(kind, 1, arguments[lane] + offset, table)


@inlined
def _weigh_profile(table: Array, offset: float, weights: Array, arguments: Array, slopes: Array) -> None:
    """Every lane evaluates every piece, which is faster than looking for its own."""
    for row in range(len(table)):
        start, piece = table[row, 0] if row else -np.inf, profile_piece(table, row)
        for lane in range(len(arguments)):
            u = arguments[lane] + offset
            slopes[lane] = slopes[lane] if u < start else taylor(1, u, piece)
    for lane in range(len(arguments)):
        arguments[lane] = weights[lane] * slopes[lane]


@portable
def _weigh_slopes(
    kind: int, table: Array, offset: float, weights: Array, arguments: Array, spare: Array
) -> None:
    # A constant kind lets the compiler drop the other links from the loop.
    if kind == SQUARE:
        _weigh(SQUARE, table, offset, weights, arguments)
    elif kind == QUARTIC:
        _weigh(QUARTIC, table, offset, weights, arguments)
    elif kind == LOGISTIC:
        _weigh(LOGISTIC, table, offset, weights, arguments)
    elif kind == PSEUDO_HUBER:
        _weigh(PSEUDO_HUBER, table, offset, weights, arguments)
    elif kind == PROFILE:
        _weigh_profile(table, offset, weights, arguments, spare)
    else:
        _weigh(kind, table, offset, weights, arguments)


@allocating
def _multiply(left: Array, right: Array, product: Array) -> None:
    np.dot(left, right, product)


@inlined
def _add_multiple(factor: float, source: Array, target: Array) -> None:
    for lane in range(len(target)):
        target[lane] += factor * source[lane]


@inlined
def _add_product(factors: Array, source: Array, target: Array) -> None:
    for lane in range(len(target)):
        target[lane] += factors[lane] * source[lane]


@portable
def gradient_columns(terms: Terms, own: Array, w: Array, scratch: Array, gradient: Array) -> None:
    """`own`, w and `gradient` have a column for each lane."""
    (d, lanes), shared, slots = w.shape, len(terms.offsets), terms.slots
    weights, spare = own[len(own) - shared :], scratch[-1]
    if terms.dense:
        _multiply(terms.directions, w, scratch[:shared])
        for j in range(shared):
            _weigh_slopes(
                terms.kinds[slots + j], terms.table, terms.offsets[j], weights[j], scratch[j], spare
            )
        _multiply(terms.directions.T, scratch[:shared], gradient)
        for i in range(terms.tilted):
            _add_multiple(1.0, own[i], gradient[i])
    else:
        for i in range(d):
            for lane in range(lanes):
                gradient[i, lane] = own[i, lane] if terms.tilted else 0.0
        for j in range(shared):
            slopes, first, last = scratch[0], terms.supports[0, j], terms.supports[1, j]
            entry = terms.directions[j, first]
            for lane in range(lanes):
                slopes[lane] = entry * w[first, lane]
            for i in range(first + 1, last):
                _add_multiple(terms.directions[j, i], w[i], slopes)
            _weigh_slopes(terms.kinds[slots + j], terms.table, terms.offsets[j], weights[j], slopes, spare)
            for i in range(first, last):
                _add_multiple(terms.directions[j, i], slopes, gradient[i])
    for slot in range(slots):
        slopes, term = scratch[0], own[terms.tilted + slot * (d + 2) :]
        for lane in range(lanes):
            slopes[lane] = term[1, lane]
        for i in range(d):
            _add_product(term[2 + i], w[i], slopes)
        _weigh_slopes(terms.kinds[slot], terms.table, 0.0, term[0], slopes, spare)
        for i in range(d):
            _add_product(term[2 + i], slopes, gradient[i])


@kernel
def gradient_rows(points: Array, terms: Terms, columns: Array, picks: Array) -> Array:
    """For each row of `points`, the gradient of the risk whose column it picked."""
    (rows, d), result = points.shape, np.empty_like(points)
    for first in range(0, rows, tile_size(d)):
        lanes = min(tile_size(d), rows - first)
        w, gradient = np.empty((d, lanes), dtype=points.dtype), np.empty((d, lanes), dtype=points.dtype)
        own = np.empty((len(columns), lanes), dtype=columns.dtype)
        to_columns(points[first:], w)
        gather(columns, picks[first:], len(own), own)
        gradient_columns(terms, own, w, scratch_for(terms, w), gradient)
        to_rows(gradient, result[first:])
    return result
