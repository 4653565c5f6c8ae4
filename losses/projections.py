"""Exact projections onto the domains, in place, and their first- and second-order geometry."""

import math

from riskbounds.losses.arithmetic import Array, inlined, portable
from riskbounds.losses.linalg import add_outer, copy, distance, length

L2_BALL, L1_BALL, BOX = range(3)


@portable
def _project_l1(radius: float, w: Array) -> bool:
    top, total = abs(w[0]), 0.0
    for i in range(len(w)):
        top, total = max(top, abs(w[i])), total + abs(w[i])
    if total < radius:
        return False
    # Michelot's iteration on the gaps below the largest entry: |w| - threshold would cancel on [1e17, 0].
    level, kept = radius, len(w) + 1
    while True:
        count, gaps = 0, 0.0
        for i in range(len(w)):
            if top - abs(w[i]) <= level:
                count, gaps = count + 1, gaps + (top - abs(w[i]))
        if count >= kept or count == 0:
            break
        level, kept = (radius + gaps) / count, count
    for i in range(len(w)):
        size = max(level - (top - abs(w[i])), 0.0)
        w[i] = size if w[i] >= 0 else -size
    return True


@inlined
def project(shape: int, extent: Array, w: Array) -> bool:
    """Move w to the nearest point of the domain, and say whether that is on the boundary."""
    if shape == BOX or len(w) == 1:
        touches = False
        for i in range(len(w)):
            if abs(w[i]) >= extent[i]:
                w[i], touches = (extent[i] if w[i] > 0 else -extent[i]), True
        return touches
    if shape == L1_BALL:
        return _project_l1(extent[0], w)
    size = length(w)
    if size < extent[0]:
        return False
    if size == math.inf:
        # The squares overflowed, and dividing by that would send w to the origin.
        for i in range(len(w)):
            w[i] *= 2.0**-600
        size = length(w)
    for i in range(len(w)):
        w[i] *= extent[0] / size
    return True


@portable
def project_near(shape: int, extent: Array, center: Array, reach: float, w: Array, scratch: Array) -> None:
    """Project onto the part of the domain within `reach` of `center`, which lies in the domain."""
    copy(w, scratch)
    project(shape, extent, w)
    if distance(w, center) <= reach:
        return
    # By duality the answer is the projection of a point of the segment from the center to w.
    inside, outside = reach / distance(scratch, center), 1.0
    share = inside
    for _ in range(64):
        for i in range(len(w)):
            w[i] = center[i] + share * (scratch[i] - center[i])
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
