"""Exact projections onto the domains, in place, and their first- and second-order geometry."""

import math
from typing import Any

from riskbounds.numerics.arrays import EPS, Array
from riskbounds.numerics.elementary import sqrt
from riskbounds.numerics.jit import inlined, kernel, portable
from riskbounds.numerics.linalg import add_outer, copy, distance, dot, length
from riskbounds.numerics.simd import anywhere, where

L2_BALL, L1_BALL, BOX = range(3)


@inlined
def _onto_box(extent: Array, w: Array) -> Any:
    touches = False
    for i in range(len(w)):
        x, limit = w[i], extent[i]
        touches = touches | (abs(x) >= limit)
        x = where(x > limit, limit, x)
        w[i] = where(x < -limit, -limit, x)
    return touches


@inlined
def _onto_l2_ball(radius: float, w: Array) -> Any:
    squares = dot(w, w)
    if anywhere(squares == math.inf):
        # Dividing by an infinite length would send w to the origin.
        for i in range(len(w)):
            w[i] *= where(squares == math.inf, 2.0**-600, 1.0)
        squares = dot(w, w)
    size = sqrt(squares)
    touches = (size < radius) ^ True
    if anywhere(touches):
        factor = where(touches, radius / size, 1.0)
        for i in range(len(w)):
            w[i] *= factor
    return touches


@inlined
def _onto_l1_ball(radius: float, w: Array) -> Any:
    """Michelot's iteration on the gaps below the largest entry: |w| - threshold would cancel on [1e17, 0]."""
    top = total = 0.0
    for i in range(len(w)):
        top, total = where(abs(w[i]) > top, abs(w[i]), top), total + abs(w[i])
    touches = (total < radius) ^ True
    if not anywhere(touches):
        return touches
    # The level that would be right if no entry went to zero is an upper limit, if its rounding is allowed for.
    level = where(2 * top < radius, top + (radius - total) / len(w) + 4 * len(w) * EPS * total, radius)
    moving, kept = touches, len(w) + 1.0
    while anywhere(moving):
        count = total = 0.0
        for i in range(len(w)):
            gap = top - abs(w[i])
            count, total = where(gap <= level, count + 1, count), where(gap <= level, total + gap, total)
        moving = moving & (count > 0) & (count < kept)
        if anywhere(moving):
            level, kept = where(moving, (radius + total) / count, level), count
    for i in range(len(w)):
        size = level - (top - abs(w[i]))
        size = where(size < 0, 0.0, size)
        w[i] = where(touches, where(w[i] >= 0, size, -size), w[i])
    return touches


@inlined
def project(shape: int, extent: Array, w: Array) -> Any:
    """Move w, a point or a pack of them, to the nearest point of the domain. Says whether that is on the boundary."""
    if shape == BOX or len(w) == 1:
        return _onto_box(extent, w)
    return _onto_l1_ball(extent[0], w) if shape == L1_BALL else _onto_l2_ball(extent[0], w)


@kernel
def project_rows(points: Array, shape: int, extent: Array) -> None:
    for row in range(len(points)):
        project(shape, extent, points[row])


@portable
def project_near(shape: int, extent: Array, center: Array, reach: float, w: Array, original: Array) -> None:
    """Project onto the part of the domain within `reach` of `center`, which lies in the domain."""
    copy(w, original)
    project(shape, extent, w)
    if distance(w, center) <= reach:
        return
    # By duality the answer is the projection of a point of the segment from the center to w.
    inside, outside = reach / distance(original, center), 1.0
    share = inside
    for _ in range(64):
        for i in range(len(w)):
            w[i] = center[i] + share * (original[i] - center[i])
        if not project(shape, extent, w) and share == inside:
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
