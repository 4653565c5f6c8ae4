"""The data points that a run visits: every sequence where there are few, and random ones otherwise."""

import itertools
import math
from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

import numpy as np

from riskbounds.model.risks import Risk
from riskbounds.model.samples import MIN_ROWS, Sample
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.numerics.jit import compiled
from riskbounds.quantities.laws import SETS, Law
from riskbounds.quantities.quantity import whole
from riskbounds.support.errors import InvalidInput
from riskbounds.trials import costs
from riskbounds.trials.trial import current

Order = Literal["full", "independent", "reshuffled", "shuffled once", "cyclic"]
_MAX_SHUFFLED = 2**25
# Among so few slots, counting beats halving, whose branches cannot be predicted.
_COUNTED = 16


class Visits(NamedTuple):
    runs: int
    """How many runs there are on each training set."""
    law: Law | None
    atoms: Callable[[int, int], Array] | None
    """From a first step and a number of steps: the atom for each step and run. None for full gradients."""


def _slots(S: Risk) -> tuple[Array, Array]:
    """Each set's groups of equal points: their shares and atoms. Neighbouring sets have the same shares."""
    sizes = S.coupling.common if isinstance(S, Sample) else S.masses
    used = np.flatnonzero(sizes.any(axis=0))
    sizes, atoms = sizes[:, used], np.broadcast_to(used, (len(sizes), len(used)))
    if isinstance(S, Sample) and S.extra is not None:
        sizes, atoms = np.column_stack([np.ones_like(S.extra), sizes]), np.column_stack([S.extra, atoms])
    return sizes / sizes.sum(axis=1, keepdims=True), np.array(atoms, order="C")


@compiled
def _pick_atoms(positions: Array, thresholds: Array, atoms: Array, runs: int) -> Array:
    """For each step and run, the atom of its set's first slot whose cumulative share exceeds the position."""
    picks = np.empty(positions.shape, dtype=np.int64)
    for k in range(len(positions)):
        for own in range(len(atoms)):
            for row in range(np.uint64(own * runs), np.uint64((own + 1) * runs)):
                first, count, position = 0, thresholds.shape[1], positions[k, row]
                while count > _COUNTED:
                    half = count >> 1
                    first += half * (position >= thresholds[own, first + half - 1])
                    count -= half
                slot = first
                for other in range(first, first + count - 1):
                    slot += position >= thresholds[own, np.uint64(other)]
                picks[k, row] = atoms[own, np.uint64(slot)]
    return picks


def _by_position(
    shares: Array, atoms: Array, runs: int, positions: Callable[[int, int], Array]
) -> Callable[[int, int], Array]:
    """`positions` gives, for each step and run, how far into the training set the visited point is."""
    thresholds = np.ascontiguousarray(np.cumsum(shares, axis=1))
    return lambda first, count: _pick_atoms(positions(first, count), thresholds, atoms, runs)


def _runs(S: Risk) -> int:
    sampled_sets = (law := S.laws[SETS]) is not None and law.weights is None
    return 1 if sampled_sets else max(current().settings.rows // len(S.masses), MIN_ROWS)


def _random_source(S: Risk, key: tuple[str, int]) -> tuple[np.random.Generator, Law]:
    seed, law = S.orders.setdefault(key, (int(current().rng.integers(2**63)), Law()))
    return np.random.default_rng(seed), law


def _independent(S: Risk, shares: Array, atoms: Array, steps: int) -> Visits:
    (sets, slots), trial = shares.shape, current()
    if steps > 20 or sets * slots**steps > 4 * trial.settings.rows:
        runs, (rng, law) = _runs(S), _random_source(S, ("independent", steps))
        return Visits(
            runs, law, _by_position(shares, atoms, runs, lambda _, count: rng.random((count, sets * runs)))
        )
    paths = np.indices((slots,) * steps).reshape(steps, -1)
    chances = shares[:, paths].prod(axis=1)[:, :, None, None]
    law = S.orders.setdefault(("independent", steps), Law(chances, rounding=2 * steps * EPS))
    # An empty slot's paths have no weight, but must still be ones that could happen.
    possible = np.where(shares > 0, atoms, np.take_along_axis(atoms, shares.argmax(axis=1)[:, None], 1))
    picks = np.ascontiguousarray(possible[:, paths].transpose(1, 0, 2).reshape(steps, -1))
    trial.findings.enumerated = True
    return Visits(paths.shape[1], law, lambda first, count: picks[first : first + count])


def _shuffled(S: Sample, shares: Array, atoms: Array, steps: int, order: Order) -> Visits:
    n, sets, trial = whole(S.n), len(shares), current()
    epochs = math.ceil(steps / n) if order == "reshuffled" else 1
    if n <= 6 and epochs <= 12 and sets * math.factorial(n) ** epochs <= 4 * trial.settings.rows:
        every = np.array(list(itertools.product(itertools.permutations(range(n)), repeat=epochs)))
        runs, indices = len(every), np.tile(every.reshape(len(every), -1), (sets, 1))
        law = S.orders.setdefault((order, steps), Law(np.full((1, runs, 1, 1), 1 / runs), rounding=EPS))
        trial.findings.enumerated = True
    else:
        runs, (rng, law) = _runs(S), _random_source(S, (order, steps))
        trial.budget.charge(costs.shuffling(sets * runs, steps))
        if sets * runs * steps > _MAX_SHUFFLED:
            raise InvalidInput(
                f"shuffled runs may take {_MAX_SHUFFLED} steps in all, not {sets * runs * steps}"
            )
        if n >= steps:
            indices = np.array([rng.choice(n, steps, replace=False) for _ in range(sets * runs)])
        else:
            indices = rng.permuted(np.tile(np.arange(n), (sets * runs, epochs, 1)), axis=2).reshape(
                sets * runs, -1
            )

    def positions(first: int, count: int) -> Array:
        return np.ascontiguousarray(
            (indices[:, np.arange(first, first + count) % indices.shape[1]].T + 0.5) / n
        )

    return Visits(runs, law, _by_position(shares, atoms, runs, positions))


def visits(S: Risk, steps: int, order: Order) -> Visits:
    """Runs with the same order and number of steps visit the same indices, on neighbouring sets too."""
    if order not in get_args(Order):
        raise InvalidInput(f"order must be one of {get_args(Order)}, not {order!r}")
    if order == "full" or S.instance.loss.atoms == 1 or steps == 0:
        return Visits(1, None, None)
    shares, atoms = _slots(S)
    if shares.shape[1] == 1:
        return Visits(1, None, lambda _first, _count: atoms[:, :1].T.copy())
    if order == "independent":
        return _independent(S, shares, atoms, steps)
    if not isinstance(S, Sample):
        raise InvalidInput(f"the order {order!r} needs a training set, not the population")
    if order != "cyclic":
        return _shuffled(S, shares, atoms, steps, order)
    if S.laws[SETS]:
        raise InvalidInput("a random training set has no order to cycle through; use order='shuffled once'")
    n = whole(S.n)
    return Visits(
        1,
        None,
        _by_position(
            shares, atoms, 1, lambda first, count: (np.arange(first, first + count)[:, None] % n + 0.5) / n
        ),
    )
