"""Expectations and probabilities: exact where the outcomes are listed, and with confidence limits where sampled."""

import math
from typing import Any, overload

import numpy as np

from riskbounds.numerics.arrays import EPS, Array
from riskbounds.quantities.confidence import lower_limit, lower_proportion
from riskbounds.quantities.coupled import vanishes_unless_visited
from riskbounds.quantities.graph import fold, is_arithmetic
from riskbounds.quantities.intervals import Triple
from riskbounds.quantities.joint_laws import aligned
from riskbounds.quantities.laws import ATOMS, RUNS, SETS, Law, on_axis
from riskbounds.quantities.nodes import SECOND_STEP, Span
from riskbounds.quantities.operations import Op
from riskbounds.quantities.partial_means import partial_mean, tensor_mean
from riskbounds.quantities.quantity import Event, Number, Quantity, apply, as_quantity
from riskbounds.quantities.ranges import certain_range
from riskbounds.quantities.summaries import summary
from riskbounds.quantities.sums import enclosed_sum, listed_mean
from riskbounds.quantities.tensors import Tensor
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.trial import current

_AXES = {"sets": SETS, "algorithm": RUNS, "z": ATOMS}
_EVERYTHING = [ATOMS, RUNS, SETS]
# A group has the chance of this many of the likeliest sets, so that groups are much alike.
_POOLED = 3


def _sampled(triple: Triple, axis: int, certain: Span, binary: bool) -> Triple:
    last = (*range(axis), *range(axis + 1, 4), axis)
    low, value, high = (part.transpose(last) for part in triple)
    chance = current().next_error_chance() / (2 * math.prod(value.shape[:-1]))
    if binary:
        least, most = lower_proportion(low, chance), 1 - lower_proportion(1 - high, chance)
    else:
        least, most = lower_limit(low, certain[0], chance), -lower_limit(-high, -certain[1], chance)
    mean = value.mean(axis=-1)
    kept = (*(slice(None),) * axis, None)
    return np.minimum(least, mean)[kept], mean[kept], np.maximum(most, mean)[kept]


def _can_pool(of: Quantity, triple: Triple) -> bool:
    sets, runs = of.laws[SETS], of.laws[RUNS]
    assert sets and runs and sets.weights is not None
    return runs.apart_on is sets and np.shape(triple[1])[SETS] > 1 and sets.weights.max() <= 1 / (2 * _POOLED)


def _pooled(triple: Triple, sets: Law, certain: Span) -> Triple:
    """Over listed sets, each with a few runs of its own. Sets are pooled in groups of about equal chance.

    Each run of each group is then a draw. Betting needs draws that are independent, but not that they are alike.
    """
    assert sets.weights is not None
    (low, value, high), weights = np.broadcast_arrays(*triple), sets.weights
    groups = np.floor((np.cumsum(weights) - weights.ravel() / 2) * int(1 / (_POOLED * weights.max())))
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    chance = current().next_error_chance() / (2 * math.prod(value.shape[2:]))
    shrink = 1 - sets.rounding - sets.tail - (len(weights) + 8) * EPS

    def limit(values: Array, floor: float) -> Array:
        if not math.isfinite(floor):
            return np.full((1, 1, *value.shape[2:]), -math.inf)
        heights = np.add.reduceat(np.fmax(weights * (values - floor), 0), starts) * len(starts)
        draws = np.moveaxis(heights.reshape(-1, *value.shape[2:]), 0, -1)
        height = shrink * lower_limit(draws, 0.0, chance)[None, None]
        return np.maximum(floor + height - 2 * EPS * (abs(floor) + height), floor)

    mean = listed_mean((value,) * 3, sets, SETS, certain)[1].mean(axis=RUNS, keepdims=True)
    return np.minimum(limit(low, certain[0]), mean), mean, np.maximum(-limit(-high, -certain[1]), mean)


def _expectation(template: str, of: Quantity | Tensor, axes: list[int]) -> Any:
    if ATOMS in axes and of.axes & SECOND_STEP:
        raise InvalidInput(
            "several steps along problem.f.gradient all use the same z, so this is not SGD; "
            "for a new z at each step, use draw(problem).gradient, or SGD(...).run(problem, t)"
        )
    if of.laws[SETS]:
        (of,) = aligned(of)
    if isinstance(of, Tensor):
        return tensor_mean(template, of, axes)
    law = of.laws[RUNS] if RUNS in axes else None
    triple = _stratified(of, axes, law) if law and law.rare else _mean(of, of.triple, axes)
    return summary(template, Op.EXPECTATION, of, triple, axes)


def _stratified(of: Quantity, axes: list[int], law: Law) -> Triple:
    """The mean of each half of the runs, with that half's chance."""
    sides = np.broadcast_arrays(*of.triple)
    half = sides[0].shape[RUNS] // 2 if sides[0].ndim else 0
    if not half:
        return _mean(of, of.triple, axes)
    usual, rare = (tuple(side[:, part] for side in sides) for part in (slice(half), slice(half, None)))
    seldom = _mean(of, rare, axes)
    vanishes = not usual[1].any() and vanishes_unless_visited(of, law)
    mostly = (np.zeros_like(seldom[1]),) * 3 if vanishes else _mean(of, usual, axes)
    both: Any = tuple(np.concatenate(pair, axis=RUNS) for pair in zip(mostly, seldom, strict=True))
    return enclosed_sum(both, RUNS, on_axis(RUNS, np.array([1 - law.rare, law.rare])), 16 * EPS)


def _mean(of: Quantity, triple: Any, axes: list[int]) -> Triple:
    """Of these values of a quantity."""
    drawn: list[int] = []
    binary, certain = isinstance(of, Event), certain_range(of)
    for axis in axes:
        law = of.laws[axis]
        if law is not None and law.weights is not None:
            if axis == SETS and drawn == [RUNS] and _can_pool(of, triple):
                return _pooled(triple, law, certain)
            triple, binary = listed_mean(triple, law, axis, certain), False
        elif law is not None:
            drawn.append(axis)
    if len(drawn) == 2 and (runs := triple[1].shape[RUNS]) > 1:
        # A set's runs are independent of all other sets', so their average is one draw.
        triple, binary = enclosed_sum(triple, RUNS, 1 / runs, EPS), False
    if SETS in drawn and (sets := of.laws[SETS]) and sets.is_tilted:
        mean = triple[1].mean(axis=tuple(drawn), keepdims=True)
        return np.minimum(mean, certain[0]), mean, np.maximum(mean, certain[1])
    return _sampled(triple, drawn[-1], certain, binary) if drawn else triple


def with_z_kept(formula: Quantity) -> Quantity:
    """The same formula, but that each expectation in it is taken at every z, and not over z."""

    def rebuilt(node: Any, parts: list[Quantity]) -> Quantity:
        if node.op is Op.EXPECTATION and node.detail == _EVERYTHING and node.args[0].has_axis(ATOMS):
            return _expectation("E_{S,A}[{}]", node.args[0], [RUNS, SETS])
        unchanged = all(new is old for new, old in zip(parts, node.args, strict=False))
        return node if unchanged else apply(node.op, parts[0], parts[-1], type(node))

    return fold([formula], rebuilt, is_arithmetic)[id(formula)]


@overload
def E[Kind: Tensor](quantity: Kind, over: Any = None) -> Kind: ...
@overload
def E(quantity: Number, over: Any = None) -> Quantity: ...
def E(quantity: Any, over: Any = None) -> Any:
    """The expectation of `quantity`, a number, vector or matrix, over everything random or `over` one source.

    The sources are the training set ("sets"), all draws of the claim and its optimizers ("algorithm") and the data
    point ("z"). For example, `E(S.gap(w))`, or `E(abs(E(change, over="algorithm")))`.

    `over` may also be one draw or a list of draws. All others stay fixed, so this is an expectation given the past:

        i = random_index(f.n)
        return E(f.risk(x - eta * f[i].gradient(x)), over=i) <= ...
    """
    of = quantity if isinstance(quantity, Tensor) else as_quantity(quantity)
    if over is None:
        return _expectation("E[{}]", of, _EVERYTHING)
    if not isinstance(over, str):
        return partial_mean(of, over)
    if over not in _AXES:
        raise InvalidInput(f"over must be one of {tuple(_AXES)}, not {over!r}; along the steps, use mean")
    axis = _AXES[over]
    if axis == SETS and of.laws[RUNS]:
        raise InvalidInput("take the expectation over the algorithm before that over the training sets")
    return _expectation(f"E_{'SA z'[axis]}[{{}}]", of, [axis])


def P(event: Event) -> Quantity:
    """The probability of `event` over everything random, as in `P(sample_mean(X, n) - E(X) >= gap)`."""
    if not isinstance(event, Event):
        raise InvalidInput(f"P needs an event, such as an inequality between quantities, not {event!r}")
    return _expectation("P({})", event, _EVERYTHING)
