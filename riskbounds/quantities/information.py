"""Distributions on finitely many points, as vectors of chances: divergences, entropy, and ways to make one."""

import math
from typing import Any

import numpy as np

from riskbounds.numerics.arrays import EPS
from riskbounds.quantities import divergences
from riskbounds.quantities.elementary import exp, log, maximum
from riskbounds.quantities.entrywise import UNBOUNDED, defined, spend, together
from riskbounds.quantities.expectations import E
from riskbounds.quantities.graph import parts_first
from riskbounds.quantities.linear_algebra import array, ones
from riskbounds.quantities.nodes import PURE, Symbol
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Number, Quantity
from riskbounds.quantities.refining import precisely
from riskbounds.quantities.tensors import Vector, require
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.trial import current

CHANCE = (0.0, 1.0)
# Entries that are this close, for their size, differ by rounding alone.
_TIE = 1e-12
_NEARLY = 1e-9


def require_chances(function: str, p: Any) -> None:
    require(Vector, function, p)
    low, _, high = p.entries
    if (high < -_NEARLY).any():
        raise InvalidInput(f"{function} needs chances, but {p} has a negative entry")
    if (low.sum(axis=-1) > 1 + _NEARLY).any() or (high.sum(axis=-1) < 1 - _NEARLY).any():
        raise InvalidInput(
            f"{function} needs chances that add up to 1, and {p} does not; divide it by its .sum()"
        )


def _distribution(function: str, p: Any) -> Vector:
    """A number stands for a coin with that chance."""
    if p.rank:
        require_chances(function, p)
        return p
    if np.any(p.high < -_NEARLY) or np.any(p.low > 1 + _NEARLY):
        raise InvalidInput(f"{function} needs a chance from 0 to 1, which {p} is not")
    return array([p, 1 - p])


def _divergence(p: Vector, q: Vector) -> Quantity:
    p.require_shape_of(q)
    (p, q), laws = together(p, q)
    spend(p.center.shape, q.center.shape, each=4)
    triple = divergences.terms(p.entries, q.entries)
    return Vector.from_entries(
        triple, (0.0, math.inf), "t({}, {})", PURE, laws, (p, q), op=Op.DIVERGENCE
    ).sum()


def _symbol(template: str, most: float) -> Symbol:
    """Its range is no trivial bound, as that range is often the very thing that is claimed."""
    return Symbol(template, PURE, (0.0, most * (1 + _NEARLY)), UNBOUNDED)


def kl(p: Vector | Number, q: Vector | Number) -> Quantity:
    """The Kullback-Leibler divergence of `p` from `q`: the sum of p log(p / q), with the natural logarithm.

    Both are vectors of chances. Or both are numbers from 0 to 1, for the divergence between two coins.

    >>> round(kl(1, 0.5).value, 6)
    0.693147
    """
    (one, other), laws = together(p, q)
    if one.rank != other.rank:
        raise InvalidInput(f"kl needs two vectors or two numbers, not {one} and {other}")
    first, second = _distribution("kl", one), _distribution("kl", other)
    least = second.span_beside(laws)[0]
    symbol = _symbol(
        "KL({}, {})" if one.rank else "kl({}, {})", -math.log(least) if 0 < least <= 1 else math.inf
    )
    return defined(symbol, (one, other), _divergence(first, second))


def entropy(p: Vector | Number) -> Quantity:
    """The sum of p log(1 / p) over a vector `p` of chances, or over the two sides of a coin with the chance `p`."""
    (shown,), _ = together(p)
    chances = _distribution("entropy", shown)
    d = chances.center.shape[-1]
    definition = maximum(log(d) - _divergence(chances, ones(d) / d), 0)
    return defined(_symbol("H({})", math.log(d)), (shown,), definition)


def mutual_information(posterior: Vector) -> Quantity:
    """The mutual information between all that `posterior` depends on, and a hypothesis that is drawn from it.

    For a learning rule, `posterior` is a vector of chances that was computed from a random sample, and the result is
    I(S; W). If the rule also makes draws of its own, first take `E(posterior, over="algorithm")`.
    """
    require_chances("mutual_information", posterior)
    definition = maximum(entropy(E(posterior)) - E(entropy(posterior)), 0)
    return defined(_symbol("MI({})", math.log(posterior.center.shape[-1])), (posterior,), definition)


def as_chances(vector: Vector) -> Vector:
    """Note in place what is known of any distribution."""
    vector.span, vector.size, vector.units = CHANCE, 1.0, PURE
    low, _, high = vector.entries
    vector.limits = np.maximum(low, 0.0), np.minimum(high, 1.0)
    return vector


def softmax(scores: Vector) -> Vector:
    """The chances that are in proportion to exp(`scores`). They do not overflow, however large the scores are.

    gibbs = softmax(log(prior) - beta * empirical)
    """
    require(Vector, "softmax", scores)
    weights = exp(scores - scores.max())
    return as_chances(defined(Symbol("softmax({})"), (scores,), weights / weights.sum()))


def _is_true_tie(scores: Vector, may_win: Any) -> Any:
    """Whether many more bits cannot part these entries either. No number of bits would do for an exponential."""
    values = precisely(scores)
    is_true = (may_win != (values[..., None] < values[..., None, :]).any(axis=-1)).all(axis=-1, keepdims=True)
    for node in parts_first([scores], lambda node: bool(node.rank)):
        if node.op is Op.ENTRYWISE and node.detail in (Op.EXP, Op.POWER):
            for part in (one for one in node.args if one.rank and one.center.shape == may_win.shape):
                least, most = (
                    reduce(np.where(may_win, part.center, np.nan), -1, keepdims=True)
                    for reduce in (np.nanmin, np.nanmax)
                )
                is_true &= most - least <= _TIE * np.abs(most)
    return is_true


def hardmax(scores: Vector) -> Vector:
    """The chances that are equal on the largest of the `scores`, and 0 elsewhere.

    So `hardmax(-empirical)` minimizes the empirical risk. Scores that rounding cannot part count as equal.
    """
    require(Vector, "hardmax", scores)
    spend(scores.center.shape)
    low, center, high = scores.entries
    may_win = ~(high < low.max(axis=-1, keepdims=True))
    count, size = may_win.sum(axis=-1, keepdims=True), np.abs(center).max(axis=-1, keepdims=True)
    is_known = (count == 1) | ~(may_win & ~(high - low <= _TIE * size)).any(axis=-1, keepdims=True)
    if current().settings.audit and (count > 1).any():
        is_known &= _is_true_tie(scores, may_win) | (count == 1)
    winners = np.where(is_known, may_win, center == center.max(axis=-1, keepdims=True))
    shares = winners / winners.sum(axis=-1, keepdims=True)
    rounding = EPS * shares * (count > 1)
    triple = (
        np.where(is_known, shares - rounding, 0.0),
        shares,
        np.where(is_known, shares + rounding, may_win),
    )
    return as_chances(Vector.from_entries(triple, CHANCE, "hardmax({})", PURE, scores.laws, (scores,)))
