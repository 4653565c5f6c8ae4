"""Batched Newton for constrained minima, with a certificate for each.

The constraints are the domain and a ball. An augmented Lagrangian handles both through their projections
alone, and is plain Newton while neither is touched. The certificate does not rely on convergence: it bounds
the distance to the true minimum by the residual of the optimality condition over the curvature around it.
"""

import math
from typing import NamedTuple

import numpy as np

from riskbounds.losses.families.ridges import Ridges, gradient_at, hessian_at, hessian_bounds
from riskbounds.losses.projections import L2_BALL, add_distance_hessian, add_stiffness, project
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.numerics.jit import compiled, portable
from riskbounds.numerics.linalg import copy, distance, dot, extreme_eigenvalues, length, solve_shifted

_MAX_ITERATIONS = 400
_MAX_STIFFENING = 1e3
_PATIENCE = 30
_CLOSE = 1e-3


class _Constraints(NamedTuple):
    """One row for the domain and one for the ball. Points are relative to each one's center."""

    shapes: Array
    extents: Array
    centers: Array
    multipliers: Array
    shifted: Array
    nearest: Array
    normals: Array


@portable
def _residual(gradient: Array, sets: _Constraints, penalty: float, x: Array, residual: Array) -> float:
    """Write the Lagrangian's gradient at x to `residual`, and return how far x is from being consistent."""
    copy(gradient, residual)
    infeasibility = 0.0
    for c in range(1 + (sets.extents[1, 0] < math.inf)):
        for i in range(len(x)):
            sets.shifted[c, i] = x[i] - sets.centers[c, i] + sets.multipliers[c, i] / penalty
            sets.nearest[c, i] = sets.shifted[c, i]
        project(sets.shapes[c], sets.extents[c], sets.nearest[c])
        for i in range(len(x)):
            sets.normals[c, i] = penalty * (sets.shifted[c, i] - sets.nearest[c, i])
            residual[i] += sets.normals[c, i]
        infeasibility += distance(sets.normals[c], sets.multipliers[c]) / penalty
    return infeasibility


@portable
def _adopt_normals(sets: _Constraints) -> None:
    for c in range(2):
        copy(sets.normals[c], sets.multipliers[c])


@portable
def _descend(
    ridges: Ridges,
    weights: Array,
    sets: _Constraints,
    scales: tuple[float, float, float, float],
    convex: bool,
    x: Array,
    vectors: Array,
    matrices: Array,
) -> float:
    """Minimize from x, in place. Returns a bound on the residual of the optimality condition."""
    noise, smoothness, penalty, span = scales
    residual, step, trial, gradient, hessian = vectors[0], vectors[1], vectors[2], vectors[3], matrices[0]
    stiffest, best, bound = penalty * _MAX_STIFFENING, math.inf, math.inf
    moved, last, changed = math.inf, math.inf, 0
    gradient_at(ridges, weights, x, gradient)
    # From a start on the boundary, what pushes outwards is a good guess at the multipliers.
    sets.normals.fill(0.0)
    for c in range(2):
        for i in range(len(x)):
            sets.multipliers[c, i] = -gradient[i]
    _residual(gradient, sets, stiffest, x, residual)
    _adopt_normals(sets)
    infeasibility = _residual(gradient, sets, penalty, x, residual)
    for iteration in range(_MAX_ITERATIONS + 1):
        size = length(residual)
        touching = length(sets.normals[0]) + length(sets.normals[1]) > 0
        resolution = 4 * EPS * (length(x) + length(sets.centers[1]) + span) if touching else 0.0
        floor = noise + penalty * resolution
        bound = size + noise + max(penalty, smoothness) * resolution + (smoothness + penalty) * infeasibility
        if (size <= floor and infeasibility <= resolution) or iteration == _MAX_ITERATIONS:
            break
        if infeasibility > resolution and size <= max(floor, 0.01 * penalty * infeasibility):
            _adopt_normals(sets)
            penalty, best, last, changed = min(8 * penalty, stiffest), math.inf, math.inf, iteration
            infeasibility = _residual(gradient, sets, penalty, x, residual)
            continue
        # Where a flat valley runs along a sphere, a stiff penalty allows only tiny steps. A softer one must
        # not shift x so far that its digits are lost.
        crawling = convex and touching and iteration - changed > _PATIENCE
        if crawling and length(sets.multipliers[0]) + length(sets.multipliers[1]) < penalty / 64 * span:
            penalty, best, last, changed = penalty / 64, math.inf, math.inf, iteration
            infeasibility = _residual(gradient, sets, penalty, x, residual)
            continue

        # The risk's Hessian serves again close by, for as long as it gives fast progress.
        if moved > _CLOSE * span or size > last / 64:
            hessian_at(ridges, weights, x, matrices[2])
            moved = 0.0
        for i in range(len(x)):
            copy(matrices[2, i], hessian[i])
        for c in range(2):
            if length(sets.normals[c]) > 0:
                add_distance_hessian(sets.shapes[c], sets.shifted[c], sets.nearest[c], penalty, hessian)
        shift = 1e-6 * size / span + 4 * EPS * penalty
        while not solve_shifted(hessian, shift, residual, matrices[1], step):
            shift *= 16
            if not 0 < shift < math.inf:
                return math.inf

        # Search on the slope, which stays accurate where differences of values have long been rounding.
        best, first = min(best, size), -dot(residual, step)
        rate = min(1.0, 2 * span / length(step))
        near, near_slope, far, far_slope = 0.0, first, rate, 0.0
        for attempt in range(80):
            for i in range(len(x)):
                trial[i] = x[i] - rate * step[i]
            gradient_at(ridges, weights, trial, gradient)
            infeasibility = _residual(gradient, sets, penalty, trial, residual)
            slope = -dot(residual, step)
            if length(residual) <= max(best / 4, floor) and slope <= -first / 4:
                break
            if slope <= 0 and (attempt == 0 or slope >= first / 2):
                break
            if slope <= 0:
                near, near_slope = rate, slope
            else:
                far, far_slope = rate, slope
            share = 0.5 if attempt % 2 else near_slope / (near_slope - far_slope)
            rate = near + share * (far - near)
        moved, last = moved + distance(trial, x), size
        copy(trial, x)
    return bound


@compiled
def minimize_rows(
    points: Array,
    ridges: Ridges,
    weights: Array,
    sizes: Array,
    rounding: float,
    convex: bool,
    shape: int,
    extent: Array,
    span: float,
    centers: Array,
    reaches: Array,
) -> Array:
    """Move each row of `points` to the minimum of its row of weights, on the domain cut to a ball.

    `span` bounds the domain's diameter. Returns three columns: the distance to any true minimum, the excess
    of the value over the least one, and the residual relative to the gradient's size.
    """
    rows, d = points.shape
    result, vectors, matrices = np.empty((rows, 3)), np.empty((4, d)), np.empty((3, d, d))
    state = np.zeros((6, 2, d))
    shapes = np.array([shape, L2_BALL])
    sets = _Constraints(shapes, state[0], state[1], state[2], state[3], state[4], state[5])
    copy(extent, sets.extents[0])
    for row in range(rows):
        x, reach = points[row], reaches[row]
        sets.extents[1].fill(reach)
        copy(centers[row], sets.centers[1])
        width, steepness, smoothness = min(span, 2 * reach), 0.0, 0.0
        for j in range(weights.shape[1]):
            steepness += abs(weights[row, j]) * sizes[1, j]
            smoothness += abs(weights[row, j]) * sizes[2, j]
        steepness = max(steepness, 1e-100)
        scales = (rounding * steepness, smoothness, 2 * smoothness + steepness / width, width)
        residual = _descend(ridges, weights[row], sets, scales, convex, x, vectors, matrices)
        project(shape, extent, x)

        # A convex risk needs curvature only near x. Any other needs it wherever a better point could be.
        near = 1e-5 * width if convex else width
        around, within = (x, near) if convex else (centers[row], reach)
        hessian_bounds(ridges, weights[row], around, within, matrices[0], matrices[1, :0])
        for c in range(2):
            add_stiffness(shapes[c], sets.extents[c, 0], sets.normals[c], width, matrices[0])
        least, greatest = extreme_eigenvalues(matrices[0])
        curvature = least - rounding * (smoothness + abs(greatest))
        error = 2 * residual / curvature + 4 * EPS * length(x)
        if curvature > 0 and error < near:
            result[row, 0], result[row, 1] = error, residual * error
        else:
            dip = 0.0 if convex else max(-curvature, 0.0) * width * width / 2
            result[row, 0], result[row, 1] = width, residual * width + dip
        # A small ball far from the origin has few digits left to resolve its own boundary.
        result[row, 2] = residual / (steepness * (1 + length(centers[row]) / width))
    return result
