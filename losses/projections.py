"""Exact projections onto the domains, in place, and their first- and second-order geometry."""

import math

import numpy as np

from riskbounds.losses.arithmetic import Array, allocating, inlined, kernel, portable, sqrt
from riskbounds.losses.linalg import add_outer, column_squares, copy, distance, length, to_columns, to_rows

L2_BALL, L1_BALL, BOX = range(3)
_TILE = 64


@allocating
def workspace(columns: int, like: Array) -> Array:
    return np.zeros((6, columns), dtype=like.dtype)


@inlined
def _onto_box(extent: Array, w: Array, touches: Array) -> None:
    d, lanes = w.shape
    for lane in range(lanes):
        touches[lane] = 0.0
    for i in range(d):
        limit = extent[i]
        for lane in range(lanes):
            x = w[i, lane]
            touches[lane] = 1.0 if abs(x) >= limit else touches[lane]
            x = limit if x > limit else x
            w[i, lane] = -limit if x < -limit else x


@inlined
def _onto_l2_ball(radius: float, w: Array, work: Array) -> None:
    (d, lanes), touches, factors = w.shape, work[0], work[1]
    column_squares(w, factors)
    overflows = 0
    for lane in range(lanes):
        overflows += factors[lane] == math.inf
    if overflows:
        # Dividing by an infinite length would send w to the origin.
        for i in range(d):
            for lane in range(lanes):
                w[i, lane] *= 2.0**-600 if factors[lane] == math.inf else 1.0
        column_squares(w, factors)
    for lane in range(lanes):
        size = sqrt(factors[lane])
        touches[lane], factors[lane] = (0.0, 1.0) if size < radius else (1.0, radius / size)
    for i in range(d):
        for lane in range(lanes):
            w[i, lane] *= factors[lane]


@inlined
def _onto_l1_ball(radius: float, w: Array, work: Array) -> None:
    """Michelot's iteration on the gaps below the largest entry: |w| - threshold would cancel on [1e17, 0]."""
    d, lanes = w.shape
    touches, top, level, kept, count, total = work[0], work[1], work[2], work[3], work[4], work[5]
    for lane in range(lanes):
        top[lane] = total[lane] = 0.0
    for i in range(d):
        for lane in range(lanes):
            size = abs(w[i, lane])
            top[lane], total[lane] = size if size > top[lane] else top[lane], total[lane] + size
    moving = 0
    for lane in range(lanes):
        outside = not total[lane] < radius
        touches[lane], kept[lane], level[lane] = 1.0 * outside, (d + 1.0) * outside, radius
        moving += outside
    if not moving:
        return
    while moving:
        for lane in range(lanes):
            count[lane] = total[lane] = 0.0
        for i in range(d):
            for lane in range(lanes):
                gap = top[lane] - abs(w[i, lane])
                inside = gap <= level[lane]
                count[lane], total[lane] = count[lane] + inside, total[lane] + (gap if inside else 0.0)
        moving = 0
        for lane in range(lanes):
            fewer = (count[lane] > 0) & (count[lane] < kept[lane])
            level[lane] = (radius + total[lane]) / count[lane] if fewer else level[lane]
            kept[lane] = count[lane] if fewer else 0.0
            moving += fewer
    for i in range(d):
        for lane in range(lanes):
            x = w[i, lane]
            size = level[lane] - (top[lane] - abs(x))
            size = 0.0 if size < 0 else size
            w[i, lane] = (size if x >= 0 else -size) if touches[lane] else x


@inlined
def project_columns(shape: int, extent: Array, w: Array, work: Array) -> None:
    """Move each column of w to the nearest point of the domain. `work[0]` says which are on the boundary."""
    if shape == BOX or len(w) == 1:
        _onto_box(extent, w, work[0])
    elif shape == L1_BALL:
        _onto_l1_ball(extent[0], w, work)
    else:
        _onto_l2_ball(extent[0], w, work)


@portable
def project(shape: int, extent: Array, w: Array, work: Array) -> bool:
    """The same for one point."""
    project_columns(shape, extent, w[:, None], work)
    return work[0, 0] != 0


@kernel
def project_rows(points: Array, shape: int, extent: Array) -> None:
    rows, d = points.shape
    for first in range(0, rows, _TILE):
        lanes = min(_TILE, rows - first)
        w = np.empty((d, lanes), dtype=points.dtype)
        to_columns(points[first:], w)
        project_columns(shape, extent, w, workspace(lanes, w))
        to_rows(w, points[first:])


@portable
def project_near(
    shape: int, extent: Array, center: Array, reach: float, w: Array, original: Array, work: Array
) -> None:
    """Project onto the part of the domain within `reach` of `center`, which lies in the domain."""
    copy(w, original)
    project(shape, extent, w, work)
    if distance(w, center) <= reach:
        return
    # By duality the answer is the projection of a point of the segment from the center to w.
    inside, outside = reach / distance(original, center), 1.0
    share = inside
    for _ in range(64):
        for i in range(len(w)):
            w[i] = center[i] + share * (original[i] - center[i])
        if not project(shape, extent, w, work) and share == inside:
            return
        inside, outside = (share, outside) if distance(w, center) <= reach else (inside, share)
        share = (inside + outside) / 2


@portable
def add_distance_hessian(shape: int, v: Array, nearest: Array, weight: float, matrix: Array) -> None:
    """Add `weight` times the Hessian of dist(v, domain)^2 / 2, at a v outside that projects to `nearest`."""
    d = len(v)
    if shape == BOX or d == 1:
        for i in range(d):
            matrix[i, i] += weight * (v[i] != nearest[i])
    elif shape == L2_BALL:
        size = length(v)
        ratio = length(nearest) / size
        add_outer(matrix, weight * ratio / (size * size), v)
        for i in range(d):
            matrix[i, i] += weight * (1 - ratio)
    else:
        support = 0
        for i in range(d):
            support += nearest[i] != 0
        for i in range(d):
            matrix[i, i] += weight * (nearest[i] == 0)
            for j in range(d):
                if nearest[i] != 0 and nearest[j] != 0:
                    matrix[i, j] += math.copysign(weight / support, nearest[i] * nearest[j])


@portable
def add_stiffness(shape: int, radius: float, normal: Array, span: float, matrix: Array) -> None:
    """Add a K with <normal, x - y> >= (y - x)'K(y - x) / 2 for the y of the domain within `span` of x.

    `normal` is an outer normal at the boundary point x. K is the curvature that the constraint lends to a
    minimum there, and is what makes a linear loss's minimum unique.
    """
    d, size, top = len(normal), length(normal), 0.0
    if size == 0:
        return
    for i in range(d):
        top = max(top, abs(normal[i]))
    for i in range(d):
        if shape == BOX or d == 1:
            matrix[i, i] += 2 * abs(normal[i]) / span
        elif shape == L2_BALL:
            matrix[i, i] += size / radius
        else:
            matrix[i, i] += (top - abs(normal[i])) / span
    if shape == L1_BALL and d > 1:
        add_outer(matrix, 1 / (size * span), normal)
