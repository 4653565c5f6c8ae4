"""L0, L1, L2 and M, derived from the ranges of the ridge functions. Nothing here is sampled."""

import math

import numpy as np

from riskbounds.losses.families.link_kernels import link
from riskbounds.losses.families.ridges import Ridges, gradient_at, hessian_bounds, term_range
from riskbounds.numerics.arrays import Array
from riskbounds.numerics.jit import allocating, compiled
from riskbounds.numerics.linalg import add_outer, extreme_eigenvalues, length


@allocating
def _gram_norm(ridges: Ridges, shares: Array, matrix: Array) -> float:
    """The spectral norm of sum_j share_j u_j u_j', over the unit directions u_j."""
    matrix.fill(0.0)
    for j in range(len(shares)):
        if shares[j] > 0:
            add_outer(matrix, shares[j] / ridges.lengths[j] ** 2, ridges.directions[j])
    return extreme_eigenvalues(matrix)[1]


@compiled
def derive(ridges: Ridges, weights: Array, radius: float) -> tuple[Array, Array, Array]:
    """The fields of `Constants`, and two tables for error bounds, with a row per order and a column per term.

    The first has each term's largest value, gradient and Hessian. The second has its link's largest derivatives.
    """
    terms, d = ridges.directions.shape
    origin, gradient, shares = np.zeros(d), np.empty(d), np.empty(terms)
    lower, upper = np.empty((d, d)), np.empty((d, d))
    middles, halves, sizes = np.empty((4, terms)), np.empty((4, terms)), np.empty((3, terms))
    peaks = np.empty((4, terms))
    for j in range(terms):
        for order in range(4):
            least, greatest = term_range(ridges, j, order, origin, math.inf)
            middles[order, j], halves[order, j] = (greatest + least) / 2, (greatest - least) / 2
            peaks[order, j] = max(-least, greatest)
        argument = ridges.spans[j] + abs(ridges.offsets[j])
        for order in range(3):
            # Rounding the argument moves the result too, by the next derivative.
            own, following = abs(middles[order, j]), abs(middles[order + 1, j])
            size = own + halves[order, j] + (following + halves[order + 1, j]) * argument
            sizes[order, j] = size * ridges.lengths[j] ** order

    result = np.zeros(5)
    result[4] = math.inf
    for atom in range(len(weights)):
        row = weights[atom]
        hessian_bounds(ridges, row, origin, math.inf, lower, upper)
        curvature, steepest = extreme_eigenvalues(lower)[0], max(extreme_eigenvalues(upper)[1], 0.0)
        smoothness = max(-curvature, steepest)

        middle, half, swing, central = 0.0, 0.0, 0.0, 0.0
        gradient.fill(0.0)
        for j in range(terms):
            shares[j] = abs(row[j]) * halves[1, j] * ridges.lengths[j]
            swing += shares[j]
            middle += row[j] * middles[0, j]
            central += row[j] * link(ridges.kinds[j], 0, ridges.offsets[j], ridges.table)
            half += abs(row[j]) * halves[0, j]
            for i in range(d):
                gradient[i] += row[j] * middles[1, j] * ridges.directions[j, i]
        # Cauchy-Schwarz: exact for parallel terms, and for orthogonal ones of equal size.
        lipschitz = length(gradient) + math.sqrt(swing * _gram_norm(ridges, shares, lower))
        gradient_at(ridges, row, origin, gradient)
        lipschitz = min(lipschitz, length(gradient) + smoothness * radius)

        longest, total = 0.0, 0.0
        for j in range(terms):
            shares[j] = abs(row[j]) * (abs(middles[3, j]) + halves[3, j]) * ridges.lengths[j] ** 2
            total += shares[j] * ridges.lengths[j]
            longest = max(longest, ridges.lengths[j] if shares[j] > 0 else 0.0)
        third = min(total, longest * _gram_norm(ridges, shares, lower))

        # Adding up ranges overstates a sum of many terms, which Taylor's bound at the centre does not.
        rise = length(gradient) * radius
        top = min(middle + half, central + rise + steepest * radius * radius / 2)
        bottom = max(middle - half, central - rise + min(curvature, 0.0) * radius * radius / 2)

        result[0] = max(result[0], top, -bottom)
        result[1] = max(result[1], lipschitz)
        result[2] = max(result[2], smoothness)
        result[3] = max(result[3], third)
        result[4] = min(result[4], curvature)
    return result, sizes, peaks
