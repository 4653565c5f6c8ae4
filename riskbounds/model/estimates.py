"""The quantities of learning theory, each in the form that gives the narrowest valid interval."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from riskbounds.losses.instance import CONSTANT_ROUNDING
from riskbounds.model.problem import Problem
from riskbounds.model.samples import Sample
from riskbounds.numerics.arrays import EPS
from riskbounds.quantities.expectations import E
from riskbounds.quantities.laws import RUNS, joint
from riskbounds.quantities.nodes import LOSS, SUM, Span, Symbol
from riskbounds.quantities.quantity import Quantity, plain
from riskbounds.quantities.reductions import sup
from riskbounds.quantities.tensors import Vector

_NEGLIGIBLE = 1e-30


def optimization_error(S: Sample, w: Vector) -> Quantity:
    """E[R_S(w) - R_S(w*_S)]: how far the result `w` of an algorithm on `S` is from the least empirical risk."""
    return E(S.gap(w))


def excess_risk(problem: Problem, w: Vector) -> Quantity:
    """E[R(w) - R(w*)]: how far the point `w` is from the least population risk of `problem`."""
    return E(problem.gap(w))


def _drift(S: Sample) -> float:
    """A bound on the l1 distance of frequencies from probabilities, but for a negligible chance.

    This is the inequality of Bretagnolle, Huber and Carol.
    """
    exponent = S.instance.loss.atoms * math.log(2) - math.log(_NEGLIGIBLE)
    return min(math.sqrt(2 * exponent / plain(S.n)), 2) * (1 + CONSTANT_ROUNDING)


def _typical_mean(template: str, w: Vector, loss: Quantity, S: Sample, typical: Span) -> Quantity:
    """The mean of a difference of losses that stays in a narrow range while the drift is within its bound."""
    free = (-S.value_range, S.value_range)
    symbol = Symbol(template, LOSS, typical, free, binds=SUM)
    mean = E(Quantity(loss.triple, symbol, loss.laws, (w,) * template.count("{}")))
    atypical = 8 * _NEGLIGIBLE * S.instance.derived("M") if any(S.laws) else 0.0
    mean.triple = mean.low - atypical, mean.estimate, mean.high + atypical
    return mean


def excess_over_empirical_minimum(problem: Problem, S: Sample, w: Vector) -> Quantity:
    """E[R(w) - R_S(w*_S)], for the result `w` of an algorithm on the training set `S` of `problem`."""
    # As E R_S(w*) = R(w*), it splits into two gaps, which are never negative.
    if not any(S.laws) and S.instance.loss.atoms > 1:
        # That equality needs a random S.
        return generalization_gap(problem, S, w) + optimization_error(S, w)
    most = S.value_range * (1 + min(_drift(S), 1))
    return _typical_mean("R({}) - R_S(w*_S)", w, problem.gap(w) + S.gap(problem.minimum), S, (0.0, most))


def generalization_gap(problem: Problem, S: Sample, w: Vector) -> Quantity:
    """E[R(w) - R_S(w)] with its sign, for the result `w` of an algorithm on the training set `S` of `problem`."""
    instance, origin = problem.instance, problem.point(np.zeros(problem.instance.d))
    difference, most = problem.risk(w) - S.risk(w), 2 * instance.derived("M") * (1 + CONSTANT_ROUNDING)
    if any(S.laws):
        # The same difference at a fixed point has mean zero, and taking it off leaves a far smaller variable.
        difference -= problem.risk(origin) - S.risk(origin)
        most = min(most, instance.derived("L0") * instance.derived("D") / 2) * _drift(S)
    return _typical_mean(f"R({{}}) - {S.name}({{}})", w, difference, S, (-most, most))


def generalization_error(problem: Problem, S: Sample, w: Vector) -> Quantity:
    """|E[R(w) - R_S(w)]|, for the result `w` of an algorithm on the training set `S` of `problem`."""
    return abs(generalization_gap(problem, S, w))


def stability(problem: Problem, w: Vector, w_prime: Vector) -> Quantity:
    """E_{S,S'} sup_z |E_A[f(w, z) - f(w', z)]|, for the loss f of `problem`.

    `w` and `w_prime` are the results of one algorithm on the two sets of `problem.neighbours(n)`.
    """
    change = problem.f.risk(w) - problem.f.risk(w_prime)
    result = E(sup(abs(E(change, over="algorithm"))))
    runs = change.laws[RUNS]
    if runs is None or runs.weights is not None:
        return result
    # The inner mean is known poorly from a few runs. Moving it outside gives an upper limit, by Jensen.
    high = np.minimum(result.high, E(sup(abs(change))).high)
    high = float(high) if type(result.estimate) is float else high
    result.triple = result.low, result.estimate, high
    return result


def nearest(w: Vector, candidates: Sequence[Vector], images: Sequence[Vector] | None = None) -> Vector:
    """Of the `candidates`, the one closest to `w`. With `images`, the entry of that list at the same index.

    Where rounding leaves a tie, the result's error bound covers them all.
    """
    images = images or candidates
    if len(images) == 1:
        return images[0]
    offsets = [w - candidate for candidate in candidates]
    lengths = np.array(np.broadcast_arrays(*(offset.length for offset in offsets)))
    errors = np.array([np.broadcast_to(offset.radius, lengths.shape[1:]) for offset in offsets])
    errors += (w.center.shape[-1] + 2) * EPS * lengths
    best = lengths.argmin(axis=0)[None]
    tied = (lengths - errors <= (lengths + errors).min(axis=0)).sum(axis=0) > 1
    centers = np.array([np.broadcast_to(image.center, (*tied.shape, w.center.shape[-1])) for image in images])
    radii = np.array([np.broadcast_to(image.radius, tied.shape) for image in images])
    center, radius = np.take_along_axis(centers, best[..., None], 0)[0], np.take_along_axis(radii, best, 0)[0]
    laws = functools.reduce(joint, (one.laws for one in (*offsets, *images)))
    size = max(image.size for image in images)
    return Vector(center, np.where(tied, 2 * size, radius), "P({})", w.units, size, laws, (w,))
