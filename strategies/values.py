"""Numbers, points and training sets."""

import math
from typing import Any

import numpy as np

from riskbounds.losses import Distribution, Instance, Replacement, TrainingSet
from riskbounds.losses.drawn.counts import MAX_SAMPLE_SIZE, sample_size
from riskbounds.numerics.arrays import Array
from riskbounds.strategies import parts
from riskbounds.strategies.choices import KIND, Chooser, searchable
from riskbounds.support.errors import InvalidInput

_LISTED_ATOMS, _FEW_ATOMS = 8, 64
_USUAL_STEPS = 256
_MAX_LENGTH = 10_000


def require_ordered(low: float, high: float, least: float = -math.inf) -> None:
    if not (least <= low <= high and math.isfinite(high - low)):
        raise InvalidInput(f"need finite limits with {least} <= low <= high, not {low} and {high}")


@searchable
def sample_sizes(choose: Chooser, low: int = 1, high: int = MAX_SAMPLE_SIZE) -> int:
    """A number of training points n, from `low` to `high` across orders of magnitude.

    The search also moves it to where the claim's bound starts to beat the trivial one.
    """
    require_ordered(sample_size(low), sample_size(high))
    return choose.size("", low, high)


@searchable
def steps(choose: Chooser, low: int = 1, high: int | None = None) -> int:
    """A number of steps t, from `low` to `high`. The search also tries the t at which the bound starts to bite.

    Without `high`, the claim is about any t. It is drawn up to 256, and further if the ratio is still rising there.
    """
    high = max(_USUAL_STEPS, 4 * low if low > _USUAL_STEPS else 0) * choose.reach if high is None else high
    require_ordered(low, high, 0)
    return choose.size("", low, high)


@searchable
def reals(choose: Chooser, low: float, high: float) -> float:
    """A number from `low` to `high`, drawn uniformly. It shrinks towards zero."""
    require_ordered(low, high)
    return choose.real("", low, high)


@searchable
def scales(choose: Chooser, low: float, high: float, unit: float = 1.0) -> float:
    """`unit` times a positive number from `low` to `high` that is uniform in its logarithm.

    eta = scales(2**-10, 1)  # as often below 1/32 as above
    """
    require_ordered(low, high, math.ulp(0))
    return unit * choose.scale("", low, high)


@searchable
def minimum_indices(choose: Chooser, problem: Instance) -> int:
    """The index k of one of the local minima of `problem`, for `problem.local_minimum(k)`."""
    return choose.integer("", 0, problem.K - 1)


@searchable
def points(choose: Chooser, problem: Instance, near: Array | None = None, within: float = math.inf) -> Array:
    """A point of the domain of `problem`, often on its boundary, or one at most `within` from the point `near`.

    In a claim, write `w=points`, with no call, and it gets the problem that was drawn before it.
    """
    domain = problem.domain
    if near is None:
        return domain.project(parts.point(choose, "", domain, usual=1.0))
    heading = parts.direction(choose, "direction", problem.d)
    share = min(choose.scale("distance", 2.0**-8, 2), 1 - 1e-9)
    return domain.project(near + heading * (share * min(within, domain.diameter) / np.linalg.norm(heading)))


def _candidates(problem: Instance) -> list[int]:
    """The atoms that a training set may favour, lose or gain. Of many, the most extreme come first and often."""
    loss = problem.loss
    if loss.atoms <= _LISTED_ATOMS:
        return list(range(loss.atoms))
    return loss.extremes[:4].tolist() * 8 + loss.extremes[4:_FEW_ATOMS].tolist()


def _removed(choose: Chooser, problem: Instance, original: TrainingSet) -> int:
    present = [atom for atom in _candidates(problem) if original.counts[atom]]
    return choose.option("removed", present or [int(np.argmax(original.counts))])


def _size(choose: Chooser, min_n: int, max_n: int) -> int:
    require_ordered(least := sample_size(min_n), most := sample_size(max_n))
    return choose.size("n", least, most)


def _counts(choose: Chooser, problem: Instance, n: int) -> TrainingSet:
    loss = problem.loss
    frequencies = loss.probabilities
    if loss.atoms > 1:
        # Of few atoms, the last is the odd one.
        favourite = choose.option(
            "favourite", _candidates(problem)[:: -1 if loss.atoms <= _LISTED_ATOMS else 1]
        )
        share = min(choose.scale("bias", 2.0**-4, 2, usual=1 / 8), 1.0)
        share *= choose.scale("faintness", 2.0**-16, 1) if choose.flag("faint bias") else 1
        frequencies = (1 - share) * frequencies + share * (np.arange(loss.atoms) == favourite)
        # Equally likely atoms get equal counts if they can. Otherwise rounding makes the ratio jagged in n.
        counts = np.round(frequencies * n).astype(int)
        counts[favourite] += n - counts.sum()
        if loss.atoms <= _LISTED_ATOMS and counts[favourite] >= 0:
            return TrainingSet(tuple(counts.tolist()))
    totals = np.minimum(np.round(np.cumsum(frequencies) * n), n).astype(int)
    totals[-1] = n
    counts = totals.copy()
    counts[1:] -= totals[:-1]
    return TrainingSet(tuple(counts.tolist()) if loss.atoms <= _FEW_ATOMS else counts)


@searchable
def training_sets(
    choose: Chooser, problem: Instance, max_n: int = MAX_SAMPLE_SIZE, min_n: int = 1
) -> TrainingSet:
    """Any training set, from a typical one to a single atom repeated.

    `problem` is the problem that the claim drew before, and there are from `min_n` to `max_n` points.
    """
    return _counts(choose, problem, _size(choose, min_n, max_n))


@searchable
def replacements(
    choose: Chooser, problem: Instance, max_n: int = MAX_SAMPLE_SIZE, min_n: int = 1
) -> Replacement:
    """Any two training sets that differ in one point.

    `problem` is the problem that the claim drew before, and there are from `min_n` to `max_n` points.
    """
    original = _counts(choose, problem, _size(choose, min_n, max_n))
    removed = _removed(choose, problem, original)
    others = [atom for atom in _candidates(problem) if atom != removed] or [removed]
    return Replacement(original, removed, choose.option("added", others))


@searchable
def removals(choose: Chooser, problem: Instance, max_n: int = MAX_SAMPLE_SIZE, min_n: int = 2) -> Replacement:
    """Any training set of at least two points, and the same without one of them.

    `problem` is the problem that the claim drew before, and there are from `min_n` to `max_n` points.
    """
    original = _counts(choose, problem, _size(choose, max(min_n, 2), max_n))
    return Replacement(original, _removed(choose, problem, original), None)


@searchable
def sequences(
    choose: Chooser, low: float, high: float, min_length: int = 1, max_length: int = 256
) -> list[float]:
    """A list of `min_length` to `max_length` numbers from `low` to `high`.

    The list repeats a pattern of up to six freely chosen numbers. It may also shrink or grow along its length, like a
    power or geometrically. A claim receives it as one quantity, with an entry for each step.
    """
    require_ordered(low, high)
    require_ordered(min_length, max_length, 1)
    if max_length > _MAX_LENGTH:
        raise InvalidInput(f"a sequence may have {_MAX_LENGTH} numbers, not {max_length}")
    k = np.arange(choose.size("length", min_length, max_length))
    period = min(choose.integer("period", 1, 6), len(k))
    pattern = np.array([choose.real(f"entry {i}", low, high, high) for i in range(period)])[k % period]
    decay = choose.option("decay", ("none", "power", "geometric"))
    if decay != "none":
        rate, rest = choose.scale("rate", 2.0**-6, 4), min(max(0.0, low), high)
        envelope = (k + 1.0) ** -rate if decay == "power" else 2.0 ** (-rate * k)
        pattern = rest + (pattern - rest) * envelope[:: choose.option("direction", (1, -1))]
    return np.clip(pattern, low, high).tolist()


@searchable
def distributions(choose: Chooser, low: float, high: float) -> Distribution:
    """A random number from `low` to `high`, with up to six values, one of which may be rare.

    A claim receives it as a random quantity, which it can pass to `E` or `sample_mean`.
    """
    require_ordered(low, high)
    if choose.option(KIND, (*[""] * 7, "rare coin")):
        chance = choose.scale("chance", 2.0**-14, 1 / 4, usual=1 / 64)
        return Distribution(
            np.array([low, high][:: choose.option("side", (1, -1))]), np.array([1 - chance, chance])
        )
    masses = parts.masses(choose)
    values = [choose.real(f"value {i}", low, high, (low, high)[i % 2]) for i in range(len(masses))]
    return Distribution(np.array(values), masses)


@searchable
def fixed(choose: Chooser, value: Any) -> Any:
    """Always this `value`, for an argument of a claim that is not to be searched."""
    return value
