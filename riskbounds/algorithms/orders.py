"""The data points that a run visits: every sequence where there are few, and random ones otherwise."""

import itertools
import math
from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

import numpy as np

from riskbounds.model.risks import Risk
from riskbounds.model.samples import Sample
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.numerics.jit import compiled
from riskbounds.quantities.draws import distinct_indices
from riskbounds.quantities.joint_laws import runs_in
from riskbounds.quantities.laws import MIN_ROWS, RUNS, SETS, Law, Stream
from riskbounds.quantities.quantity import whole
from riskbounds.support.errors import InvalidInput
from riskbounds.trials import costs
from riskbounds.trials.trial import current

Order = Literal["full", "independent", "subsets", "reshuffled", "shuffled once", "cyclic"]
Atoms = Callable[[int, int], Array]
_MAX_SHUFFLED, _MAX_BATCH = 2**25, 2**16
# Among so few slots, counting beats halving, whose branches cannot be predicted.
_COUNTED = 16
# The most visits to one point that a run expects, for a visit to count as rare.
_RARE = 0.5


class Visits(NamedTuple):
    runs: int
    """How many runs there are on each training set."""
    law: Law | None
    atoms: Atoms | None
    """From a first step and a number of steps: the atom for each step and run. None for full gradients."""
    parents: Array | None = None
    """For each set and run, which of the start's runs it goes on from, if not the one with its own index."""
    batch_size: int = 1
    """How many of the visits that `atoms` gives make one step."""


class _Draws(NamedTuple):
    """What tells one run's random indices from another's. Runs that agree in it are coupled."""

    order: str
    steps: int
    """The number of visits, of which a step makes `batch_size`."""
    batch_size: int
    stream: Stream
    earlier: Law | None
    """The law of the runs that the start came from."""
    earlier_runs: int

    @property
    def streams(self) -> frozenset[Stream]:
        return frozenset([self.stream, *(self.earlier.streams if self.earlier else ())])

    def can_list(self, outcomes: int) -> bool:
        listed = self.earlier is None or self.earlier.weights is not None
        return listed and outcomes * self.earlier_runs <= 4 * current().settings.rows


def _slots(S: Risk) -> tuple[Array, Array]:
    sizes, atoms = S.slots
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


def _by_position(shares: Array, atoms: Array, runs: int, positions: Callable[[int, int], Array]) -> Atoms:
    """`positions` gives, for each step and run, how far into the training set the visited point is."""
    thresholds = np.ascontiguousarray(np.cumsum(shares, axis=1))
    return lambda first, count: _pick_atoms(positions(first, count), thresholds, atoms, runs)


def _sampled(S: Risk, draws: _Draws, rare: float = 0.0) -> tuple[np.random.Generator, Visits]:
    """The random numbers for sampled runs, and all but the atoms of their visits."""
    trial, earlier, sets = current(), draws.earlier, len(S.masses)
    sampled_start = earlier is not None and earlier.weights is None
    law = (
        earlier.continued(draws.stream)
        if earlier and sampled_start
        else Law(rare=rare, apart_on=S.laws[SETS], streams=draws.streams)
    )
    seed, law = S.orders.setdefault(draws, (int(trial.rng.integers(2**63)), law))
    rng, sampled_sets = np.random.default_rng(seed), (of_sets := S.laws[SETS]) and of_sets.weights is None
    runs = (
        draws.earlier_runs
        if sampled_start
        else 1
        if sampled_sets
        else max(trial.settings.rows // sets, MIN_ROWS)
    )
    runs += runs % 2 if rare else 0
    if earlier is None or earlier.weights is None:
        return rng, Visits(runs, law, None)
    chances = np.broadcast_to(earlier.weights[:, :, 0, 0], (sets, draws.earlier_runs))
    parents = np.array([rng.choice(len(row), runs, p=row / row.sum()) for row in chances])
    return rng, Visits(runs, law, None, parents)


def _listed(S: Risk, draws: _Draws, chances: Array, rounding: float, atoms: Atoms) -> Visits:
    """Every path with its chance, after each of the start's runs."""
    sets, paths, before, parents = len(S.masses), chances.shape[RUNS], draws.earlier_runs, None
    current().findings.enumerated = True
    if draws.earlier and draws.earlier.weights is not None:
        chances = draws.earlier.weights.repeat(paths, axis=RUNS) * np.tile(chances, (1, before, 1, 1))
        rounding, parents = rounding + draws.earlier.rounding + EPS, np.arange(before).repeat(paths)[None]
        atoms = _repeated(atoms, sets, before)
    return Visits(
        before * paths,
        S.orders.setdefault(draws, Law(chances, rounding=rounding, streams=draws.streams)),
        atoms,
        parents,
    )


def _repeated(atoms: Atoms, sets: int, times: int) -> Atoms:
    """All runs of each set, that many times over."""

    def repeated(first: int, count: int) -> Array:
        picks = atoms(first, count)
        return np.tile(picks.reshape(len(picks), sets, -1), times).reshape(len(picks), -1)

    return repeated if times > 1 else atoms


def _stratified(S: Risk, shares: Array, atoms: Array, draws: _Draws) -> Visits:
    """Half of the runs visit the first slot, where neighbouring sets differ, and half do not.

    Stability rests on the former, of which plain sampling would see few or none.
    """
    sets, share = len(shares), float(shares[0, 0])
    rare = -math.expm1(draws.steps * math.log1p(-share))
    rng, sampled = _sampled(S, draws, rare)
    # The step of the first visit is geometric, given that there is one.
    firsts = np.floor(np.log1p(-rare * rng.random((sets, sampled.runs))) / math.log1p(-share))
    firsts = np.minimum(firsts, draws.steps - 1)
    firsts[:, : sampled.runs // 2] = draws.steps
    firsts = firsts.ravel()

    def positions(first: int, count: int) -> Array:
        free, k = rng.random((count, len(firsts))), np.arange(first, first + count)[:, None]
        return np.where(k > firsts, free, (share + (1 - share) * free) * (k < firsts))

    return sampled._replace(atoms=_by_position(shares, atoms, sampled.runs, positions))


def _independent(S: Risk, shares: Array, atoms: Array, draws: _Draws) -> Visits:
    (sets, slots), steps = shares.shape, draws.steps
    if steps > 20 or not draws.can_list(sets * slots**steps):
        neighbour = isinstance(S, Sample) and S.extra is not None
        if neighbour and not draws.stream.after and steps * shares[0, 0] <= _RARE:
            return _stratified(S, shares, atoms, draws)
        rng, sampled = _sampled(S, draws)
        runs = sampled.runs
        return sampled._replace(
            atoms=_by_position(shares, atoms, runs, lambda _, count: rng.random((count, sets * runs)))
        )
    paths = np.indices((slots,) * steps).reshape(steps, -1)
    chances = shares[:, paths].prod(axis=1)[:, :, None, None]
    # An empty slot's paths have no weight, but must still be ones that could happen.
    possible = np.where(shares > 0, atoms, np.take_along_axis(atoms, shares.argmax(axis=1)[:, None], 1))
    picks = np.ascontiguousarray(possible[:, paths].transpose(1, 0, 2).reshape(steps, -1))
    return _listed(S, draws, chances, 2 * steps * EPS, lambda first, count: picks[first : first + count])


def _in_turn(shares: Array, atoms: Array, indices: Array, n: int) -> Atoms:
    """Each run goes through its row of `indices` into a set of n points, again and again."""

    def positions(first: int, count: int) -> Array:
        return np.ascontiguousarray(
            (indices[:, np.arange(first, first + count) % indices.shape[1]].T + 0.5) / n
        )

    return _by_position(shares, atoms, len(indices) // len(shares), positions)


def _shuffled(S: Risk, shares: Array, atoms: Array, draws: _Draws) -> Visits:
    n, sets, steps, size = whole(S.n), len(shares), draws.steps, draws.batch_size
    # An epoch leaves out the points that would not fill a batch.
    length = size if draws.order == "subsets" else n - n % size
    epochs = 1 if draws.order == "shuffled once" else math.ceil(steps / length)
    if length <= 6 and epochs <= 12 and draws.can_list(sets * math.perm(n, length) ** epochs):
        every = np.array(list(itertools.product(itertools.permutations(range(n), length), repeat=epochs)))
        indices, chances = (
            np.tile(every.reshape(len(every), -1), (sets, 1)),
            np.full((1, len(every), 1, 1), 1 / len(every)),
        )
        return _listed(S, draws, chances, EPS, _in_turn(shares, atoms, indices, n))
    rng, sampled = _sampled(S, draws)
    rows = sets * sampled.runs
    current().budget.charge(costs.shuffling(rows, steps))
    if rows * steps > _MAX_SHUFFLED:
        raise InvalidInput(f"shuffled runs may take {_MAX_SHUFFLED} steps in all, not {rows * steps}")
    indices = distinct_indices(rng, n, rows * epochs, min(length, steps)).reshape(rows, -1)
    return sampled._replace(atoms=_in_turn(shares, atoms, indices, n))


def _cyclic(S: Risk, shares: Array, atoms: Array) -> Atoms:
    if S.laws[SETS]:
        raise InvalidInput("a random training set has no order to cycle through; use order='shuffled once'")
    n = whole(S.n)
    return _by_position(
        shares, atoms, 1, lambda first, count: (np.arange(first, first + count)[:, None] % n + 0.5) / n
    )


def _single_visits(S: Risk, draws: _Draws) -> Visits:
    (shares, atoms), runs = _slots(S), draws.earlier_runs
    if shares.shape[1] == 1:
        only = _repeated(
            lambda _, count: atoms[:, :1].T.repeat(count if draws.batch_size > 1 else 1, 0), len(shares), runs
        )
        return Visits(runs, draws.earlier, only)
    if draws.order == "independent":
        return _independent(S, shares, atoms, draws)
    if draws.order != "cyclic":
        return _shuffled(S, shares, atoms, draws)
    return Visits(runs, draws.earlier, _repeated(_cyclic(S, shares, atoms), 1, runs))


def visits(
    S: Risk,
    steps: int,
    order: Order,
    earlier: Law | None = None,
    earlier_runs: int = 1,
    batch_size: int = 1,
    stream: int = 0,
    after: frozenset[Law] | None = None,
) -> Visits:
    """Runs that agree in all of these arguments visit the same indices, on neighbouring sets too.

    A run whose start is random, from runs with the law `earlier`, draws its indices independently of those.
    Without `earlier`, it may still come `after` some runs, and is then listed or sampled apart from them.
    """
    if order not in get_args(Order):
        raise InvalidInput(f"order must be one of {get_args(Order)}, not {order!r}")
    if order == "full" and batch_size != 1:
        raise InvalidInput('a batch_size needs another order than "full", such as "independent" or "subsets"')
    if not 1 <= batch_size <= _MAX_BATCH:
        raise InvalidInput(f"batch_size must be from 1 to {_MAX_BATCH:,}, not {batch_size}")
    if order not in ("full", "cyclic"):
        current().findings.random_runs.append(S.instance.loss.atoms > 1)
    if order == "full" or S.instance.loss.atoms == 1 or steps == 0:
        return Visits(earlier_runs, earlier, None)
    if order != "independent" and not isinstance(S, Sample) and S.instance.domain.bounded:
        raise InvalidInput(f"the order {order!r} needs a training set or a finite sum, not the population")
    if order != "independent" and batch_size > whole(S.n):
        raise InvalidInput(
            f"without replacement, a batch of {batch_size} does not fit in {whole(S.n)} points; "
            "state that it does with given(...), before the run"
        )
    source = Stream(stream, runs_in(earlier) if earlier else after or frozenset())
    draws = _Draws(order, steps * batch_size, batch_size, source, earlier, earlier_runs)
    return _single_visits(S, draws)._replace(batch_size=batch_size)
