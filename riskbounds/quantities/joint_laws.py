"""The joint law of independent draws, which all lie on the axis of runs.

A formula lists the outcomes of just those draws that it depends on. Before two formulas are combined, both are spread
over the outcomes of all their draws. Where those are too many, both go over to one table of sampled outcomes.
"""

import functools
import itertools
import math
import weakref
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from riskbounds.numerics.arrays import EPS, Array
from riskbounds.quantities.laws import MIN_ROWS, RUNS, SETS, Law, Laws, joint, with_law
from riskbounds.trials import costs
from riskbounds.trials.interruptions import NoProgram, TooCostly, Undecided
from riskbounds.trials.trial import current, is_tracing

# NumPy takes about as long for this many outcomes as for one.
_ALWAYS_LISTED = 1024
_MOST_TRACED = 256
# In samples. Less than this moves no confidence limit.
_MOST_BIAS = 0.01
# A formula keeps the arrays of all its steps, so this bounds its memory.
_MOST_SPREAD = 2**22
_serial = itertools.count()


@dataclass(eq=False)
class Factor:
    """One draw among the outcomes 0, 1, and so on."""

    chances: Array
    """For each training set, each outcome of `after`, and each outcome of its own. The first two may be of length 1."""
    rounding: float = EPS
    after: tuple[Factor, ...] = ()
    """The earlier draws on which its chances depend."""
    tail: float = 0.0
    """The chance of what `chances` leaves out."""
    run: Law | None = None
    """The law of an optimizer's runs, if it stands for those."""
    serial: int = field(default_factory=lambda: next(_serial))

    def __post_init__(self) -> None:
        self.size: int = self.chances.shape[-1]
        # Most draws are only ever listed, and need no generator.
        (trial := current()).findings.factors += 1
        self._seed = trial.settings.seed, trial.findings.factors
        self._sampled: dict[tuple[int, int], Array] = {}

    def sampled(self, shape: tuple[int, int]) -> Array:
        """Its outcome in each row of the table. A row has the same outcome whichever formula asks for it."""
        if shape not in self._sampled:
            if (self.tail + self.rounding) * math.prod(shape) > _MOST_BIAS:
                raise Undecided("some chances are not known closely enough to sample with")
            seed, number = self._seed
            positions = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[number])).random(shape)
            chances = _taken(self.chances, _sampled_index(self.after, shape))
            self._sampled[shape] = outcomes_at(positions, chances)
        return self._sampled[shape]


@dataclass(eq=False)
class Listed(Law):
    """Every outcome of some draws. The latest draw varies fastest."""

    factors: tuple[Factor, ...] = ()
    without_last: Listed | None = None
    """Kept so that the next draw need not multiply all chances again."""


@dataclass(eq=False)
class Sampled(Law):
    """Independent outcomes of all draws."""

    runs: frozenset[Law] = frozenset()
    """The laws of the optimizers' runs among them."""


_LAWS: weakref.WeakValueDictionary[Hashable, Any] = weakref.WeakValueDictionary()


def outcomes_at(positions: Array, chances: Array) -> Array:
    """For uniform positions from 0 to 1. The last axis of `chances` has the outcomes."""
    ends = np.cumsum(chances, axis=-1)
    if ends.size == ends.shape[-1]:
        return np.searchsorted(ends.ravel()[:-1], positions * ends.flat[-1], side="right")
    return (ends[..., :-1] <= positions[..., None] * ends[..., -1:]).sum(axis=-1)


def _taken(chances: Array, index: Array) -> Array:
    return np.take_along_axis(chances, index[..., None], RUNS) if chances.shape[RUNS] > 1 else chances


def _sampled_index(factors: Iterable[Factor], shape: tuple[int, int]) -> Array:
    index = np.zeros(shape, dtype=int)
    for factor in factors:
        index = index * factor.size + factor.sampled(shape)
    return index


def listed_index(some: Sequence[Factor], among: Sequence[Factor]) -> Array:
    """For each outcome of the draws `among`, the place of its part in the list of `some` of them."""
    return _listed_index(tuple([(factor.size, factor in some) for factor in among]))


@functools.lru_cache(maxsize=256)
def _listed_index(sizes: tuple[tuple[int, bool], ...]) -> Array:
    own = [size if is_kept else 1 for size, is_kept in sizes]
    return np.broadcast_to(np.arange(math.prod(own)).reshape(own), [size for size, _ in sizes]).reshape(1, -1)


def listed(factors: tuple[Factor, ...]) -> Listed:
    """The one law of these draws, which are in the order in which they were made."""
    if (law := _LAWS.get(key := tuple(factor.serial for factor in factors))) is None:
        *earlier, last = factors
        before = listed(tuple(earlier)) if earlier else None
        weights = _taken(last.chances, listed_index(last.after, earlier)) if last.after else last.chances
        if before:
            assert before.weights is not None
            weights = before.weights[..., 0] * weights
        rounding = last.rounding + (before.rounding + EPS if before else 0.0)
        weights = weights.reshape(len(weights), -1, 1, 1)
        law = _LAWS[key] = Listed(
            weights,
            last.tail + (before.tail if before else 0.0),
            rounding,
            factors=factors,
            without_last=before,
        )
    return law


def sampled(runs: frozenset[Law], shape: tuple[int, int], apart_on: Law | None = None) -> Sampled:
    rare = max((law.rare for law in runs), default=0.0)
    return _LAWS.setdefault((runs, shape, apart_on), Sampled(rare=rare, apart_on=apart_on, runs=runs))


def sampled_rows() -> int:
    rows = max(current().settings.rows, MIN_ROWS)
    return rows + rows % 2


def can_list(outcomes: int) -> bool:
    if is_tracing() and outcomes > _MOST_TRACED:
        raise NoProgram("its program would be too large")
    return outcomes <= max(4 * current().settings.rows, _ALWAYS_LISTED)


def charge_outcomes(count: int) -> None:
    trial = current()
    trial.budget.charge(costs.outcomes(count))
    trial.findings.spread_outcomes += count
    if trial.findings.spread_outcomes > _MOST_SPREAD:
        raise TooCostly(trial.findings.spread_outcomes / _MOST_SPREAD)


def _factors(law: Law) -> tuple[Factor, ...]:
    if isinstance(law, Listed):
        return law.factors
    if law.weights is None:
        return ()
    if law.factor is None:
        law.factor = Factor(law.weights[:, None, :, 0, 0], law.rounding, run=law)
    return (law.factor,)


def runs_in(law: Law) -> frozenset[Law]:
    if isinstance(law, Sampled):
        return law.runs
    if isinstance(law, Listed):
        return frozenset([factor.run for factor in law.factors if factor.run])
    return law.earlier_runs | {law}


def _are_independent(runs: Collection[Law]) -> bool:
    """Runs of one stream are meant to be coupled. And only one event can split the outcomes into two halves."""
    streams = [stream for law in runs for stream in law.streams]
    return len(set(streams)) == len(streams) and len({law.continues or law for law in runs if law.rare}) < 2


def _onto_table(node: Any, law: Law, shape: tuple[int, int]) -> Array:
    """Which of its own outcomes a formula has in each row of the table."""
    if law.weights is not None:
        return _sampled_index(_factors(law), shape)
    rows = node.extent(RUNS)
    # Unless each set has its own rows already, it gets a share of the common ones.
    wanted = (1, shape[1]) if law.apart_on or law.rare else shape
    if rows < math.prod(wanted):
        raise Undecided("there are too few sampled draws for so many training sets")
    return np.arange(math.prod(wanted)).reshape(wanted)


def aligned(*nodes: Any, beside: Laws | None = None, sets: int = 1, must_sample: bool = False) -> Any:
    """The same formulas, on common outcomes. They may also have to go `beside` a risk on so many training `sets`.

    Those that cannot be combined are left as they are, for `joint` to refuse.
    """
    laws, has_sets = list[Law](), beside is not None
    for node in nodes:
        has_sets |= node.laws[SETS] is not None
        if (law := node.laws[RUNS]) and law not in laws:
            laws.append(law)
    if not laws or (len(laws) == 1 and not (has_sets or must_sample)):
        return nodes
    of_sets = next((one[SETS] for one in (*(node.laws for node in nodes), beside) if one and one[SETS]), None)
    if len(laws) == 1 and not (of_sets or must_sample):
        return nodes
    runs = frozenset().union(*map(runs_in, laws))
    is_own = any(isinstance(law, Listed | Sampled) for law in laws)
    is_one_run = not is_own and len({law.continues or law for law in laws}) == 1
    if (is_one_run and not must_sample) or not _are_independent(runs):
        return nodes

    sets = max(sets, *(node.extent(SETS) for node in nodes))
    factors = tuple(sorted({one for law in laws for one in _factors(law)}, key=lambda one: one.serial))
    count, target = math.prod(factor.size for factor in factors), Law()
    if all(law.weights is not None for law in laws) and not must_sample and can_list(count * sets):
        target, shape = listed(factors), (sets, count)
    else:
        # Each training set gets rows of its own, so that what happens on one is independent of the others.
        rows, is_listed = (
            max(current().settings.rows, MIN_ROWS),
            of_sets is None or of_sets.weights is not None,
        )
        is_apart = 1 < sets and (sets <= rows or not is_listed)
        shape = (sets, rows // sets if is_listed else 1) if is_apart else (1, rows if sets == 1 else MIN_ROWS)
        for node in nodes:
            if node.laws[RUNS] and node.laws[RUNS].rare:
                shape = (shape[0], node.extent(RUNS))
        target = sampled(runs, shape, of_sets if is_apart else None)

    def spread(node: Any) -> Any:
        law = node.laws[RUNS]
        if law is None or law is target:
            return node
        index = (
            listed_index(_factors(law), factors)
            if isinstance(target, Listed)
            else _onto_table(node, law, shape)
        )
        on_sets = joint(node.laws, with_law(SETS, of_sets)) if len(index) > 1 else node.laws
        return node.spread(index[:, :, None, None], with_law(RUNS, target, on_sets))

    if any(law is not target for law in laws) or any(node.extent(SETS) < sets for node in nodes):
        charge_outcomes(sets * shape[1])
    return tuple(map(spread, nodes))
