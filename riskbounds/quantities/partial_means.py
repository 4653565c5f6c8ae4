"""Means over some of a claim's draws, with the others held fixed, and means of vectors and matrices."""

import math
from typing import Any, NamedTuple

import numpy as np

from riskbounds.numerics.arrays import EPS, TINY, Array
from riskbounds.quantities.joint_laws import Factor, Listed, listed, listed_index
from riskbounds.quantities.laws import ATOMS, RUNS, Law, with_law
from riskbounds.quantities.nodes import ALONG_Z, SECOND_GRADIENT, SECOND_STEP, Symbol, unspread
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Formula, Quantity
from riskbounds.quantities.ranges import both_ranges
from riskbounds.quantities.sums import enclosed_sum, listed_mean
from riskbounds.quantities.tensors import Tensor, unless_nan
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.interruptions import Undecided
from riskbounds.trials.trial import current


class Grouping(NamedTuple):
    """A row for each outcome of the draws that stay fixed, and a column for each outcome of the others."""

    places: Array
    weights: Array
    """With the axis of training sets first, and those of steps and z last."""
    rounding: float


def _weighted(center: Array, radii: Array, axis: int, weights: Array, rounding: float) -> tuple[Array, Array]:
    """`radii` and `weights` have the axes of `center` but for its coordinates."""
    coordinates = tuple(range(radii.ndim, center.ndim))
    sizes, count = np.abs(center).sum(axis=coordinates), weights.shape[axis]
    share = rounding + (count + 2) * EPS
    errors = ((radii * (1 + share) + share * sizes) * weights).sum(axis=axis, keepdims=True)
    # Both a product and the weight itself may have underflowed.
    largest = (sizes + radii).max(axis=axis, keepdims=True)
    underflow = (largest > 0) * (count * TINY * math.prod(center.shape[radii.ndim :])) + 1e-300 * largest
    mean = (center * np.expand_dims(weights, coordinates)).sum(axis=axis, keepdims=True)
    return mean, unless_nan(errors * (1 + count * EPS) + underflow)


def _like(of: Tensor, center: Array, radius: Array, template: str, **origin: Any) -> Any:
    result = type(of)(center, radius, template, of.units, of.size, args=(of,), **origin)
    result.inside, result.span = of.inside, of.span
    return result


def tensor_mean(template: str, of: Tensor, axes: list[int]) -> Any:
    """The expectation of a vector or a matrix."""
    center, radius, laws = of.center, of.radii, of.laws
    for axis in axes:
        law: Law | None = laws[axis]
        laws = with_law(axis, None, laws)
        if law is not None and law.weights is not None:
            center, radius = _weighted(center, radius, axis, law.weights, law.rounding)
            radius = radius + (law.tail and 2 * law.tail * of.size)
        elif law is not None:
            if law.rare or law.is_tilted:
                raise Undecided(f"the mean of {of} is not known on these samples")
            count = center.shape[axis]
            center, radius = _weighted(center, radius, axis, np.full((1,) * 4, 1 / count), (count + 2) * EPS)
            # By McDiarmid's inequality, in the Frobenius norm.
            chance = current().next_error_chance() / radius.size
            size = of.size * math.sqrt(center.shape[-1] if center.ndim > 5 else 1)
            radius = radius + size * (1 + math.sqrt(2 * math.log(1 / chance))) / math.sqrt(count)
    left = of.axes & ~(ALONG_Z | SECOND_GRADIENT | SECOND_STEP) if ATOMS in axes else of.axes
    result = _like(of, center, radius, template, laws=laws, op=Op.EXPECTATION, detail=axes, axes=left)
    if of.limits and all(law is None or law.weights is not None for law in of.laws):
        triple = of.entries
        for axis in axes:
            triple = listed_mean(triple, law, axis, of.span) if (law := of.laws[axis]) else triple
        result.limits = np.minimum(triple[0], center), np.maximum(triple[2], center)
    return result


def _draws_of(given: Any) -> list[Quantity]:
    """Also from the loss or the value that `draw` made of one, and from a noisy gradient."""
    if isinstance(given, list | tuple):
        return [draw for one in given for draw in _draws_of(one)]
    if isinstance(given, Formula) and given.op is Op.ADD and isinstance(given.detail, list):
        return _draws_of(given.detail)
    node = getattr(given, "index", given)
    if isinstance(node, Formula) and node.op is Op.PICK and node.detail[0] == ATOMS:
        node = node.args[1]
    if not isinstance(node, Formula) or unspread(node).op is not Op.DRAW:
        raise InvalidInput(
            f'over must be "sets", "algorithm", "z", a draw such as random_index(n), or a list of draws, not {given!r}'
        )
    return [unspread(node)]


def _grouping(law: Listed, averaged: list[Factor]) -> Grouping:
    kept = [factor for factor in law.factors if factor not in averaged]
    if any(earlier in averaged for factor in kept for earlier in factor.after):
        raise InvalidInput("E cannot average over a draw and keep a later one whose chances depend on it")
    weights = np.ones((1, 1))
    for factor in averaged:
        before = listed_index(factor.after, law.factors)[0] if factor.after else 0
        weights = weights * factor.chances[:, before, listed_index([factor], law.factors)[0]]
    index = np.argsort(listed_index(kept, law.factors)[0], kind="stable")
    index = index.reshape(math.prod(factor.size for factor in kept), -1)
    rounding = sum(factor.rounding + EPS for factor in averaged)
    return Grouping(index, weights[:, index, None, None], rounding)


def partial_mean(of: Quantity | Tensor, over: Any) -> Any:
    """The mean `over` one draw or a list of them. It is still random, if it depends on other draws."""
    draws = _draws_of(over)
    law, wanted = of.laws[RUNS], [one.detail.factor for one in draws if one.laws[RUNS]]
    if law is None or not wanted:
        return of
    if not isinstance(law, Listed) or None in wanted:
        raise Undecided("a mean over some of the draws needs a list of all outcomes, and they are too many")
    if not (averaged := [factor for factor in law.factors if factor in wanted]):
        return of
    if any(factor.tail for factor in averaged):
        raise Undecided("the chances of a draw are not known closely enough for a mean given the others")
    groups, kept = _grouping(law, averaged), tuple(one for one in law.factors if one not in averaged)
    template = f"E_{{{','.join(map(str, draws))}}}[{{}}]"
    laws = with_law(RUNS, listed(kept) if kept else None, of.laws)
    if isinstance(of, Tensor):
        center, radius = (part[:, groups.places] for part in (of.center, of.radii))
        center, radius = (
            part[:, :, 0] for part in _weighted(center, radius, 2, groups.weights, groups.rounding)
        )
        return _like(of, center, radius, template, laws=laws, op=Op.PARTIAL_MEAN, detail=groups)
    sides: Any = tuple(side[:, groups.places] for side in np.broadcast_arrays(*of.triple))
    low, value, high = (side[:, :, 0] for side in enclosed_sum(sides, 2, groups.weights, groups.rounding))
    return Quantity(
        (low, value, high), Symbol(template, None, *both_ranges(of)), laws, (of,), Op.PARTIAL_MEAN, groups
    )
