"""The compiled loop that seeks second-order stationary points. It also runs on high-precision arrays."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from riskbounds.losses.arithmetic import EPS, Array, allocating, inlined, kernel
from riskbounds.losses.columns import Terms, gather, gradient_columns, scratch_for, tile_size
from riskbounds.losses.linalg import column_squares, copy, solve_shifted
from riskbounds.losses.projections import project_columns, workspace
from riskbounds.losses.ridges import Ridges, hessian_at

GRADIENT_STEP, BOUNDARY_STEP, CURVATURE_STEP = 1, 2, 3
RETURNED, CYCLED, LEFT_DOMAIN, TIMED_OUT = range(4)


class Settings(NamedTuple):
    rate: float
    flat: float
    bent: float
    shrink: float
    """A point on the boundary is multiplied by this, unless it is NaN."""
    stride: float
    kicks: Array
    """A saddle is left along the next of these, or if there are none along the lowest eigenvector."""


class Log(NamedTuple):
    """With an entry for each row. `path` and `branches` have one for as many steps as they have room for."""

    counts: Array
    outcomes: Array
    on_boundary: Array
    path: Array
    branches: Array


def _eigh(matrix: Array) -> Any:
    """Always in float64: any direction of enough negative curvature will do."""
    return np.linalg.eigh(matrix.astype(np.float64))


overload(_eigh, strict=False)(lambda matrix: lambda matrix: np.linalg.eigh(matrix))


@allocating
def _escape(ridges: Ridges, weights: Array, settings: Settings, k: int, w: Array, gradient: Array) -> bool:
    """If there is enough negative curvature at w, replace the gradient by a unit vector that is to be descended."""
    d = len(w)
    matrices, vectors = np.empty((2, d, d), dtype=w.dtype), np.zeros((3, d), dtype=w.dtype)
    copy(w, vectors[0])
    hessian_at(ridges, weights, vectors[0], matrices[0])
    # Most flat points are minima, which a Cholesky factor shows far sooner than the spectrum.
    if solve_shifted(matrices[0], settings.bent, vectors[1], matrices[1], vectors[2]):
        return False
    spectrum, basis = _eigh(matrices[0])
    if spectrum[0] > -settings.bent:
        return False
    kicks, slope = settings.kicks, 0.0
    heading = kicks[k % len(kicks)] if len(kicks) else basis[:, 0]
    for i in range(d):
        slope += heading[i] * gradient[i]
    for i in range(d):
        gradient[i] = heading[i] if slope > 0 else -heading[i]
    return True


@inlined
def _differences(one: Array, other: Array, counts: Array) -> None:
    """In how many entries each pair of columns differs."""
    for lane in range(len(counts)):
        counts[lane] = 0.0
    for i in range(len(one)):
        for lane in range(len(counts)):
            counts[lane] += one[i, lane] != other[i, lane]


@kernel
def seek_stationary(
    points: Array,
    terms: Terms,
    columns: Array,
    ridges: Ridges,
    weights: Array,
    shape: int,
    extent: Array,
    settings: Settings,
    max_steps: int,
    log: Log,
    start: int,
    stop: int,
) -> None:
    """Descend while the gradient is large, and leave points of negative curvature, until neither applies.

    Each tile of rows goes in rounds of doubling length. A round packs the rows that still run into lanes, and
    its first point is the one that Brent's test for a cycle compares with.
    """
    d, kicked = points.shape[1], len(settings.kicks) > 0
    for first in range(start, stop, tile_size(d)):
        rows, k = np.arange(first, min(first + tile_size(d), stop)), 0
        while k < max_steps and len(rows):
            lanes = running = len(rows)
            tile, numbers = (
                np.empty((3, d, lanes), dtype=points.dtype),
                np.zeros((4, lanes), dtype=points.dtype),
            )
            w, seen, direction = tile[0], tile[1], tile[2]
            squares, rates, moved, apart = numbers[0], numbers[1], numbers[2], numbers[3]
            own, branches = (
                np.empty((len(columns), lanes), dtype=columns.dtype),
                np.full(lanes, GRADIENT_STEP),
            )
            scratch, work = scratch_for(terms, w), workspace(lanes, w)
            gather(columns, rows, len(own), own)
            for lane in range(lanes):
                for i in range(d):
                    w[i, lane] = seen[i, lane] = points[rows[lane], i]
                    direction[i, lane] = w[i, lane] * (1 + 4 * d * EPS)
            project_columns(shape, extent, direction, work)
            touches, counts, outcomes, path = work[0], log.counts, log.outcomes, log.path
            for lane in range(lanes):
                if k == 0:
                    log.on_boundary[rows[lane]] = touches[lane] != 0
                touches[lane] = 1.0 * log.on_boundary[rows[lane]]
            seen_touching, last = touches.copy(), min(max(2 * k, 1), max_steps)

            while k < last and running:
                gradient_columns(terms, own, w, scratch, direction)
                column_squares(direction, squares)
                # A lane that has ended has no branch, and a rate of zero.
                for lane in range(lanes):
                    if not branches[lane]:
                        continue
                    if squares[lane] < settings.flat * settings.flat:
                        branches[lane], rates[lane] = CURVATURE_STEP, settings.stride
                        if not _escape(
                            ridges, weights[rows[lane]], settings, k, w[:, lane], direction[:, lane]
                        ):
                            outcomes[rows[lane]], branches[lane], rates[lane] = RETURNED, 0, 0.0
                            copy(w[:, lane], points[rows[lane]])
                            running -= 1
                    elif touches[lane] and not math.isnan(settings.shrink):
                        branches[lane], rates[lane] = BOUNDARY_STEP, 1 - settings.shrink
                        copy(w[:, lane], direction[:, lane])
                    else:
                        branches[lane], rates[lane] = GRADIENT_STEP, settings.rate
                for i in range(d):
                    for lane in range(lanes):
                        w[i, lane] = direction[i, lane] = w[i, lane] - rates[lane] * direction[i, lane]
                project_columns(shape, extent, w, work)
                _differences(w, direction, moved)
                _differences(w, seen, apart)
                for lane in range(lanes):
                    row, outcome = rows[lane], TIMED_OUT
                    if not branches[lane]:
                        continue
                    if branches[lane] != GRADIENT_STEP and moved[lane] and not kicked:
                        outcome = LEFT_DOMAIN
                    else:
                        counts[row] = k + 1
                        if k < len(path):
                            copy(w[:, lane], path[k, row])
                            log.branches[k, row] = branches[lane]
                        # Kicks differ from step to step, so with them a repeat is no cycle.
                        if not apart[lane] and touches[lane] == seen_touching[lane] and not kicked:
                            outcome = CYCLED
                    if outcome != TIMED_OUT:
                        outcomes[row], branches[lane], rates[lane] = outcome, 0, 0.0
                        copy(w[:, lane], points[row])
                        running -= 1
                k += 1

            running = 0
            for lane in range(lanes):
                if branches[lane]:
                    copy(w[:, lane], points[rows[lane]])
                    log.on_boundary[rows[lane]], rows[running] = touches[lane] != 0, rows[lane]
                    running += 1
            rows = rows[:running]
