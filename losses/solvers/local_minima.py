"""All interior local minima of a risk, by subdividing the domain with interval bounds.

A cell is dropped once it provably has no stationary point, or negative curvature throughout. It is kept once
the risk is strongly convex on a larger ball around it, where Newton then finds the only candidate.
"""

import math
from typing import NamedTuple

import numpy as np

from riskbounds.losses.base import Loss
from riskbounds.losses.families.ridge_loss import RidgeLoss, bounded_ridge_loss
from riskbounds.losses.families.ridges import Ridges, gradient_at, hessian_bounds
from riskbounds.losses.solvers.newton import minimize_rows
from riskbounds.numerics.arrays import Array
from riskbounds.numerics.jit import compiled
from riskbounds.numerics.linalg import copy, distance, extreme_eigenvalues, length

MAX_CELLS = 60_000
_MAX_KEPT = 4096
_MARGIN = 1.25


class Landscape(NamedTuple):
    """One row per risk, padded with NaN."""

    points: Array
    radii: Array
    counts: Array
    complete: Array
    """Whether the row is proved to list every local minimum. A degenerate risk leaves it False."""
    cells: int


@compiled
def _survey(
    ridges: Ridges, weights: Array, slack: Array, extent: Array, max_cells: int
) -> tuple[Array, bool, int]:
    """Cells, as rows of center and radius, that cover the minima of every risk close to the given one.

    Close means within `slack[1]` in gradient and `slack[2]` in Hessian.
    """
    d = len(extent)
    depth = 40 * d
    centers, halves, kept = np.zeros((depth + 1, d)), np.empty((depth + 1, d)), np.empty((_MAX_KEPT, d + 1))
    gradient, lower, upper = np.empty(d), np.empty((d, d)), np.empty((d, d))
    copy(extent, halves[0])
    top, count, visited, smallest = 0, 0, 0, 1e-7 * length(extent)
    while top >= 0:
        visited += 1
        center, half = centers[top], halves[top]
        radius = length(half)
        if radius < smallest or visited > max_cells or count == _MAX_KEPT or top == depth:
            return kept[:count], False, visited
        hessian_bounds(ridges, weights, center, _MARGIN * radius, lower, upper)
        least = extreme_eigenvalues(lower)[0] - slack[2]
        lowest, highest = extreme_eigenvalues(upper)
        gradient_at(ridges, weights, center, gradient)
        steep = length(gradient) - slack[1] > max(-least, highest + slack[2]) * radius
        if steep or lowest + slack[2] < 0:
            top -= 1
        elif least > 0:
            copy(center, kept[count])
            kept[count, d] = radius
            count, top = count + 1, top - 1
        else:
            axis = np.argmax(half)
            half[axis] /= 2
            copy(half, halves[top + 1])
            copy(center, centers[top + 1])
            center[axis] -= half[axis]
            centers[top + 1, axis] += half[axis]
            top += 1
    return kept[:count], True, visited


@compiled
def _drop_repeats(table: Array, owners: Array, found: Array) -> None:
    """Neighbouring cells may find the same minimum. The cells of one risk, their owner, come together."""
    for i in range(len(table) - 1, 0, -1):
        j = i - 1
        while found[i] and j >= 0 and owners[j] == owners[i]:
            found[i] = not (found[j] and distance(table[i, :-1], table[j]) <= table[i, -1] + table[j, -1])
            j -= 1


def _solve_cells(loss: RidgeLoss, ridges: Ridges, weights: Array, cells: Array, starts: Array) -> Array:
    """For each row of weights and its cell, the minimum on the ball around that cell, and its radius."""
    points, centers = starts[:, :-1].copy(), cells[:, :-1].copy()
    errors = minimize_rows(
        points, ridges, weights, loss.term_sizes, loss.rounding, False,
        loss.domain.code, np.full(loss.d, math.inf), math.inf, centers, _MARGIN * cells[:, -1],
    )[:, 0]  # fmt: skip
    return np.column_stack([points, errors])


def _surveys(
    loss: RidgeLoss, ridges: Ridges, weights: Array, max_cells: int
) -> tuple[list[tuple[Array, bool]], Array, int]:
    """For each row of weights its cells, and whether they cover all minima. Then starts in all cells, and the cost."""
    mean, noise, visited = weights.mean(axis=0), 8 * np.array(loss.noise), 0
    slack = (loss.term_sizes @ np.abs(weights - mean).T).max(axis=1) + noise
    if len(weights) > 1 and slack[2] <= 0.02 * loss.constants.L1:
        # At large n the risks are so alike that one survey serves them all.
        cells, covered, visited = _survey(ridges, mean, slack, loss.domain.extent, max_cells)
        if covered:
            starts = _solve_cells(loss, ridges, np.tile(mean, (len(cells), 1)), cells, cells)
            return [(cells, True)] * len(weights), np.tile(starts, (len(weights), 1)), visited
    surveys = []
    for row in weights:
        cells, covered, cost = _survey(ridges, row, noise, loss.domain.extent, max_cells - visited)
        surveys.append((cells.copy(), covered))
        visited += cost
    return surveys, np.concatenate([cells for cells, _ in surveys]), visited


def local_minima(loss: Loss, frequencies: Array, max_cells: int = MAX_CELLS) -> Landscape:
    """The interior local minima of the risk in each row of `frequencies`, which gives each atom a weight.

    The loss is a built-in one on a bounded domain. `max_cells` limits the work for the whole batch. For each row,
    the result has the `points` and their `radii`, padded with NaN, their number in `counts`, and in `complete`
    whether it is proved that there are no others.
    """
    loss = bounded_ridge_loss(loss)
    # Balls around cells stick out of the domain, so their bounds must hold outside it too.
    ridges = loss.ridges._replace(spans=np.full(len(loss.links), math.inf))
    distinct, index = np.unique(frequencies, axis=0, return_inverse=True)
    weights = distinct @ loss.weights
    surveys, starts, visited = _surveys(loss, ridges, weights, max_cells)
    cells = np.concatenate([own for own, _ in surveys])
    owners = np.arange(len(weights)).repeat([len(own) for own, _ in surveys])

    solved = _solve_cells(loss, ridges, weights[owners], cells, starts)
    points, errors, radii = solved[:, :-1], solved[:, -1], cells[:, -1]
    away, depth = np.linalg.norm(points - cells[:, :-1], axis=-1), loss.domain.depth(points)
    absent = (away - errors > radii) | (depth < -errors)
    found = ~absent & (away + errors < _MARGIN * radii) & (depth > errors)
    complete = np.array([covered for _, covered in surveys])
    complete[owners[~(found | absent)]] = False
    _drop_repeats(solved, owners, found)

    counts = np.bincount(owners[found], minlength=len(weights))
    table = np.full((len(weights), int(counts.max(initial=1)), loss.d + 1), np.nan)
    table[np.arange(table.shape[1]) < counts[:, None]] = solved[found]
    return Landscape(table[index, :, :-1], table[index, :, -1], counts[index], complete[index], visited)
