"""The distribution of a batch: listed with probabilities where that is feasible, and sampled otherwise."""

import functools
import math
import operator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from riskbounds.numerics.arrays import EPS, Array
from riskbounds.support.errors import InvalidInput

# Every array of a quantity has these four axes, most of them of length 1.
SETS, RUNS, STEPS, ATOMS = range(4)

MIN_ROWS = 24
"""The fewest outcomes that are sampled."""
_TAIL = 1e-13
_SMALLEST = 1e-290
"""A smaller weight may have lost digits to underflow."""


class Draw(NamedTuple):
    """Count vectors of `n` points: `rows` are sampled, unless the likely ones number at most `limit`."""

    n: int
    chances: tuple[float, ...]
    rows: int
    limit: int


class Stream(NamedTuple):
    """A source of random indices. A run that starts from the result of others has a new one."""

    number: int
    after: frozenset[Law]


@dataclass(eq=False)
class Law:
    """The law along one axis. Without `weights`, the entries are independent draws."""

    weights: Array | None = None
    tail: float = 0.0
    """The probability of what is not listed."""
    rounding: float = 0.0
    """The relative error of the weights."""
    continues: Law | None = None
    """For sampled runs that go on from earlier ones, row by row: the law of the first of them."""
    generation: int = 0
    rare: float = 0.0
    """If positive, the chance of an event. The second half of the runs is drawn given it, and the first given not."""
    apart_on: Law | None = None
    """The law of the training sets, if each of those has runs of its own, independent of the others'."""
    draw: Draw | None = None
    """For training sets, how they were made."""
    is_tilted: bool = False
    """Whether the entries come from another law, to reach a rare event. Their plain mean then says nothing."""
    streams: frozenset[Stream] = frozenset()
    """For an optimizer's runs, where their random indices come from."""
    earlier_runs: frozenset[Law] = frozenset()
    """With `continues`, the laws of all runs that they go on from."""
    factor: Any = None
    """For listed runs, what stands for them among other draws."""

    def continued(self, stream: Stream) -> Law:
        first, streams = self.continues or self, frozenset([stream])
        return replace(
            self, continues=first, generation=self.generation + 1, streams=streams, earlier_runs=stream.after
        )


Laws = tuple[Law | None, ...]
CERTAIN: Laws = (None,) * 4


def along(axis: int, law: Law | None) -> Laws:
    return CERTAIN if law is None else tuple(law if i == axis else None for i in range(4))


def with_law(axis: int, law: Law | None, others: Laws = CERTAIN) -> Laws:
    return (*others[:axis], law, *others[axis + 1 :])


def on_axis(axis: int, values: Array) -> Array:
    """Place the first axis of `values` on the given one of the four, and keep the others last."""
    return values.reshape((1,) * axis + (-1,) + (1,) * (3 - axis) + values.shape[1:])


def joint(one: Laws, other: Laws) -> Laws:
    if other is CERTAIN or other is one:
        return one
    if one is CERTAIN:
        return other
    if any(a and b and (a.continues or a) is not (b.continues or b) for a, b in zip(one, other, strict=True)):
        raise InvalidInput(
            "these quantities come from separately drawn training sets, runs or distributions; take E of each, "
            "use one trajectory for the iterates of one run, give independent runs each a stream= of its own, "
            "or couple sets with problem.neighbours(n), which cannot couple random runs once a point is removed"
        )
    return tuple(
        b if not a or (b and b.generation > a.generation) else a for a, b in zip(one, other, strict=True)
    )


def _window(n: int, chance: float, atoms: int, tail: float) -> tuple[int, int]:
    """Counts that hold all but a share `tail` of an atom's binomial law, by Bernstein's inequality."""
    level = math.log(2 * atoms / tail)
    reach = level / 3 + math.sqrt(level**2 / 9 + 2 * level * n * chance * (1 - chance))
    return max(math.ceil(n * chance - reach), 0), min(math.floor(n * chance + reach), n)


def _poisson(mean: float, low: int, high: int) -> Array:
    """The chances of these counts over that of the likeliest. Going outward from there, nothing overflows."""
    mode = min(max(math.floor(mean), low), high)
    below, above = np.arange(mode, low, -1) / mean, mean / np.arange(mode + 1, high + 1)
    return np.concatenate([np.cumprod(below)[::-1], [1.0], np.cumprod(above)])


@functools.lru_cache(maxsize=64)
def enumerate_counts(
    n: int, probabilities: tuple[float, ...], limit: int, coarsest: int = 1, tail: float = _TAIL
) -> tuple[Array, Law, bool] | None:
    """The likely count vectors of n draws with their law, or None if there are more than `limit`.

    With `coarsest` above 1, up to that many times more are thinned to fit, and the last result is True.
    """
    atoms = len(probabilities)
    order = sorted(range(atoms), key=probabilities.__getitem__)
    windows = [_window(n, probabilities[atom], atoms, tail) for atom in order]
    size = min(math.prod(high - low + 1 for low, high in windows[:-1]), math.comb(n + atoms - 1, atoms - 1))
    stride = 1
    if size > limit:
        # Odd, so that a thinned list still sees both parities.
        stride = math.ceil((size / limit) ** (1 / (atoms - 1))) | 1
        if size > limit * coarsest or any(high - low < 16 * stride for low, high in windows[:-1]):
            return None

    # A multinomial is a product of Poisson laws given their sum, and ratios of those stay accurate at any n.
    counts, weights = np.zeros((1, 0), dtype=np.int64), np.ones(1)
    for atom, (low, high) in zip(order, windows, strict=True):
        poisson = _poisson(n * probabilities[atom], low, high)
        left = n - counts.sum(axis=1)
        if atom == order[-1]:
            rows = np.flatnonzero((low <= left) & (left <= high))
            chosen = left[rows]
        else:
            choices = np.arange(low, high + 1, stride)
            rows, columns = np.nonzero(choices <= left[:, None])
            chosen = choices[columns]
        counts = np.column_stack([counts[rows], chosen])
        weights = weights[rows] * poisson[chosen - low]
    whole = all(window == (0, n) for window in windows)
    rounding = 4 * EPS * sum(high - low + 2 for low, high in windows)
    law = Law(weights / weights.sum(), 0.0 if whole and weights.min() > _SMALLEST else tail, rounding)
    return counts[:, np.argsort(order)], law, stride > 1


def step_index(steps: slice | int, length: int, name: object) -> tuple[tuple[slice, ...], str]:
    """The index that picks some steps and keeps their axis, and how to print it."""
    if isinstance(steps, slice):
        chosen = steps
        label = ":".join("" if end is None else str(operator.index(end)) for end in (steps.start, steps.stop))
    else:
        chosen, label = slice(int(steps), int(steps) + 1 or None), str(int(steps))
    if not range(length)[chosen]:
        raise InvalidInput(f"{name} has {length} steps, so [{label}] selects none")
    return (slice(None),) * STEPS + (chosen,), f"[{label}]"
