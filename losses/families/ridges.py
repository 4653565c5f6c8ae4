"""Kernels over a weighted sum of ridge functions, sum_j weight_j phi_j(<a_j, w> + b_j)."""

from typing import NamedTuple

import numpy as np

from riskbounds.losses.families.link_kernels import link, link_range
from riskbounds.losses.families.links import LINEAR
from riskbounds.numerics.arrays import Array
from riskbounds.numerics.jit import compiled, inlined, kernel, portable
from riskbounds.numerics.linalg import add_outer, dot, extreme_eigenvalues


class Ridges(NamedTuple):
    kinds: Array
    directions: Array
    offsets: Array
    table: Array
    lengths: Array
    spans: Array
    """How far <a_j, w> can be from zero on the domain."""


@inlined
def _activation(ridges: Ridges, j: int, order: int, w: Array) -> float:
    """A derivative of phi_j at <a_j, w> + b_j. Times a_j once for each order, it is the term's own."""
    return link(ridges.kinds[j], order, dot(w, ridges.directions[j]) + ridges.offsets[j], ridges.table)


@kernel
def activations(points: Array, ridges: Ridges, order: int) -> Array:
    """The derivative of each phi_j at each point: one row per point."""
    result = np.empty((len(points), len(ridges.kinds)), dtype=points.dtype)
    for row in range(len(points)):
        for j in range(len(ridges.kinds)):
            result[row, j] = _activation(ridges, j, order, points[row])
    return result


@inlined
def gradient_at(ridges: Ridges, weights: Array, w: Array, gradient: Array) -> None:
    gradient.fill(0.0)
    for j in range(len(weights)):
        if weights[j] != 0:
            slope = weights[j] * _activation(ridges, j, 1, w)
            for i in range(len(w)):
                gradient[i] += slope * ridges.directions[j, i]


@portable
def hessian_at(ridges: Ridges, weights: Array, w: Array, hessian: Array) -> None:
    hessian.fill(0.0)
    for j in range(len(weights)):
        if weights[j] != 0 and ridges.kinds[j] != LINEAR:
            add_outer(hessian, weights[j] * _activation(ridges, j, 2, w), ridges.directions[j])


@inlined
def term_range(ridges: Ridges, j: int, order: int, center: Array, reach: float) -> tuple[float, float]:
    """The range of a derivative of phi_j on the part of the domain within `reach` of `center`."""
    span, offset = ridges.spans[j], ridges.offsets[j]
    middle = min(max(dot(center, ridges.directions[j]), -span), span)
    half = reach * ridges.lengths[j] if ridges.lengths[j] > 0 else 0.0
    low, high = max(middle - half, -span) + offset, min(middle + half, span) + offset
    return link_range(ridges.kinds[j], order, low, high, ridges.table)


@portable
def hessian_bounds(
    ridges: Ridges, weights: Array, center: Array, reach: float, lower: Array, upper: Array
) -> None:
    """Matrices below and above the Hessian, in the semidefinite order, within `reach` of `center`.

    `upper` may have no rows.
    """
    lower.fill(0.0)
    upper.fill(0.0)
    for j in range(len(weights)):
        if weights[j] != 0 and ridges.kinds[j] != LINEAR:
            least, greatest = term_range(ridges, j, 2, center, reach)
            one, other = weights[j] * least, weights[j] * greatest
            add_outer(lower, min(one, other), ridges.directions[j])
            add_outer(upper, max(one, other), ridges.directions[j])


@compiled
def least_curvatures(ridges: Ridges, weights: Array, centers: Array, reaches: Array) -> Array:
    """For each row, a lower bound on the Hessian's smallest eigenvalue within its reach of its center."""
    d = centers.shape[1]
    result, lower, upper = np.empty(len(weights)), np.empty((d, d)), np.empty((0, d))
    for row in range(len(weights)):
        hessian_bounds(ridges, weights[row], centers[row], reaches[row], lower, upper)
        result[row] = extreme_eigenvalues(lower)[0]
    return result
