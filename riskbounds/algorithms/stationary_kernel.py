"""The compiled loop that seeks second-order stationary points. It also runs on high-precision arrays."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from riskbounds.losses.families.gradients import TermLayout, gradient_packs
from riskbounds.losses.families.ridges import Ridges, hessian_at
from riskbounds.losses.projections import project
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.numerics.jit import allocating, inlined, kernel
from riskbounds.numerics.linalg import copy, dot, load_rows, read_lane, solve_shifted, store_rows, write_lane
from riskbounds.numerics.simd import anywhere, lane_of, rows_from, where, width, with_lane, zero_packs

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
    matrices, vectors = np.empty((2, d, d), dtype=w.dtype), np.zeros((2, d), dtype=w.dtype)
    hessian_at(ridges, weights, w, matrices[0])
    # Most flat points are minima, which a Cholesky factor shows far sooner than the spectrum.
    if solve_shifted(matrices[0], settings.bent, vectors[0], matrices[1], vectors[1]):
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
def _differ(one: Array, other: Array) -> Any:
    found = False
    for i in range(len(one)):
        found = found | (one[i] != other[i])
    return found


@kernel
def seek_stationary(
    points: Array,
    terms: TermLayout,
    risks: Array,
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

    Cycles are found by Brent's test: each state is compared with the one at the last power of two.
    """
    d, kicked, shrinks = points.shape[1], len(settings.kicks) > 0, not math.isnan(settings.shrink)
    w, seen = zero_packs(d, points), zero_packs(d, points)
    direction, aimed = zero_packs(d, points), zero_packs(d, points)
    risk, slopes = zero_packs(risks.shape[1], points), zero_packs(terms.slots + len(terms.dense), points)
    single = np.empty((2, d), dtype=points.dtype)
    for first in range(start, stop, width(points)):
        rows, lanes = rows_from(first, stop), min(width(points), stop - first)
        load_rows(points, rows, w)
        load_rows(risks, rows, risk)
        for i in range(d):
            aimed[i] = w[i] * (1 + 4 * d * EPS)
        touches = seen_touching = project(shape, extent, aimed)
        # A lane that has ended, or has no row, has the branch 0.
        branch = with_lane(0.0, 0, 0.0)
        for lane in range(lanes):
            branch, log.counts[first + lane] = with_lane(branch, lane, GRADIENT_STEP), max_steps

        for k in range(max_steps):
            if k & (k - 1) == 0:
                copy(w, seen)
                seen_touching = touches
            gradient_packs(terms, risk, w, slopes, direction)
            flat = dot(direction, direction) < settings.flat * settings.flat
            steep = where(touches & shrinks, BOUNDARY_STEP, GRADIENT_STEP)
            branch = where(branch > 0, where(flat, CURVATURE_STEP, steep), branch)
            for lane in range(lanes if anywhere(branch == CURVATURE_STEP) else 0):
                if lane_of(branch, lane) == CURVATURE_STEP:
                    read_lane(w, lane, single[0])
                    read_lane(direction, lane, single[1])
                    if _escape(ridges, weights[first + lane], settings, k, single[0], single[1]):
                        write_lane(single[1], lane, direction)
                    else:
                        log.outcomes[first + lane], log.counts[first + lane] = RETURNED, k
                        branch = with_lane(branch, lane, 0)
            if not anywhere(branch > 0):
                break

            inward = branch == BOUNDARY_STEP
            rate = where(inward, 1 - settings.shrink, where(flat, settings.stride, settings.rate))
            for i in range(d):
                aimed[i] = direction[i] = w[i] - rate * where(inward, w[i], direction[i])
            touches = project(shape, extent, aimed)
            for i in range(d):
                w[i] = where(branch > 0, aimed[i], w[i])
            # Kicks are projected. They differ from step to step, so with them a repeat is no cycle.
            left = (branch > GRADIENT_STEP) & _differ(aimed, direction) & (not kicked)
            cycled = (branch > 0) & ((_differ(w, seen) | (touches ^ seen_touching) | kicked) ^ True)
            for lane in range(lanes if k < len(log.path) or anywhere(left | cycled) else 0):
                row = first + lane
                if lane_of(left, lane):
                    log.outcomes[row], log.counts[row] = LEFT_DOMAIN, k
                    continue
                if lane_of(cycled, lane):
                    log.outcomes[row], log.counts[row] = CYCLED, k + 1
                if k < len(log.path) and lane_of(branch, lane):
                    read_lane(w, lane, log.path[k, row])
                    log.branches[k, row] = int(lane_of(branch, lane))
            branch = where(left | cycled, 0, branch)
        store_rows(w, points[first:stop])
