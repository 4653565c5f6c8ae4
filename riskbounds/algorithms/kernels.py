"""The compiled loops. Each also runs, unchanged, on high-precision arrays."""

import math
from typing import Any

import numpy as np
from numba.extending import overload

from riskbounds.algorithms.rules import NESTEROV, PLAIN, look_ahead, update
from riskbounds.losses.arithmetic import EPS, Array, compiled, inlined, kernel
from riskbounds.losses.linalg import copy, distance, dot, length
from riskbounds.losses.projections import project, project_near
from riskbounds.losses.ridges import Ridges, gradient_at, gradient_columns, hessian_at

GRADIENT_STEP, BOUNDARY_STEP, CURVATURE_STEP = 1, 2, 3
RETURNED, CYCLED, LEFT_DOMAIN, TIMED_OUT = range(4)
_TILE = 64
Settings = tuple[float, float, float, float, float]


@inlined
def _step(w: Array, rate: float, direction: Array) -> None:
    for i in range(len(w)):
        w[i] -= rate * direction[i]


@inlined
def _update_columns(rule: int, c: Array, w: Array, gradient: Array, memory: Array) -> None:
    m, v, top = memory[0], memory[1], memory[2]
    for i in range(w.shape[0]):
        for j in range(w.shape[1]):
            w[i, j], m[i, j], v[i, j], top[i, j] = update(
                rule, c, w[i, j], gradient[i, j], m[i, j], v[i, j], top[i, j]
            )


@kernel
def descend(
    points: Array,
    ridges: Ridges,
    weights: Array,
    picks: Array,
    coefficients: Array,
    shape: int,
    extent: Array,
    center: Array,
    reach: float,
    rule: int,
    state: Array,
    path: Array,
) -> None:
    """Projected descent on every row of `points`, in place, on the domain within `reach` of `center`.

    At step k, row r follows the weights `picks[k, r]`; one row of picks serves all steps. `path` receives, for
    each step, as many as it has room for of the iterate and the rows of `state`.
    """
    rows, d = points.shape
    scratch = np.empty(d, dtype=points.dtype)
    for first in range(0, rows, _TILE):
        # One run per column, so that the inner loops go across runs and vectorize at any d.
        lanes = min(_TILE, rows - first)
        w, gradient = np.empty((d, lanes), dtype=points.dtype), np.empty((d, lanes), dtype=points.dtype)
        shares = np.empty((weights.shape[1], lanes), dtype=weights.dtype)
        slopes, ahead = np.empty(lanes, dtype=points.dtype), np.empty((d, lanes), dtype=points.dtype)
        memory = np.zeros((3, d, lanes), dtype=points.dtype)
        for lane in range(lanes):
            copy(points[first + lane], w[:, lane])
            for part in range(len(state)):
                copy(state[part, first + lane], memory[part, :, lane])
        for k in range(len(coefficients)):
            if k < len(picks):
                for lane in range(lanes):
                    copy(weights[picks[k, first + lane]], shares[:, lane])
            for i in range(d if rule == NESTEROV else 0):
                for lane in range(lanes):
                    ahead[i, lane] = look_ahead(rule, coefficients[k], w[i, lane], memory[0, i, lane])
            gradient_columns(ridges, shares, ahead if rule == NESTEROV else w, slopes, gradient)
            if rule == PLAIN:
                _update_columns(PLAIN, coefficients[k], w, gradient, memory)
            else:
                _update_columns(rule, coefficients[k], w, gradient, memory)
            if reach < math.inf:
                for lane in range(lanes):
                    project_near(shape, extent, center, reach, w[:, lane], scratch)
            else:
                for lane in range(lanes):
                    project(shape, extent, w[:, lane])
            for part in range(path.shape[1]):
                for lane in range(lanes):
                    copy(memory[part - 1, :, lane] if part else w[:, lane], path[k, part, first + lane])
        for lane in range(lanes):
            copy(w[:, lane], points[first + lane])
            for part in range(len(state)):
                copy(memory[part, :, lane], state[part, first + lane])


@compiled
def pick_atoms(positions: Array, thresholds: Array, atoms: Array, runs: int) -> Array:
    """For each step and run, the atom of its set's first slot whose cumulative share exceeds the position."""
    picks = np.empty(positions.shape, dtype=np.int64)
    for row in range(positions.shape[1]):
        own = row // runs
        for k in range(len(positions)):
            slot, count = 0, thresholds.shape[1]
            while count > 1:
                half = count // 2
                slot += half * (positions[k, row] >= thresholds[own, slot + half - 1])
                count -= half
            picks[k, row] = atoms[own, slot]
    return picks


def _eigh(matrix: Array) -> Any:
    """Always in float64: any direction of enough negative curvature will do."""
    return np.linalg.eigh(matrix.astype(np.float64))


overload(_eigh, strict=False)(lambda matrix: lambda matrix: np.linalg.eigh(matrix))


@kernel
def seek_stationary(
    points: Array,
    ridges: Ridges,
    weights: Array,
    shape: int,
    extent: Array,
    settings: Settings,
    kicks: Array,
    max_steps: int,
    path: Array,
    branches: Array,
) -> tuple[Array, Array]:
    """Descend while the gradient is large, and leave points of negative curvature, until neither applies.

    A point on the boundary is multiplied by `shrink`, unless that is NaN. A saddle is left along the lowest
    eigenvector, or along the next of `kicks` if there are any. Returns each row's step count and outcome.
    """
    rate, flat, bent, shrink, stride = settings
    rows, d = points.shape
    counts, outcomes = np.zeros(rows, dtype=np.int64), np.full(rows, TIMED_OUT)
    gradient, seen = np.empty(d, dtype=points.dtype), np.empty(d, dtype=points.dtype)
    hessian = np.empty((d, d), dtype=points.dtype)
    for row in range(rows):
        w = points[row]
        for i in range(d):
            gradient[i] = w[i] * (1 + 4 * d * EPS)
        on_boundary = seen_on_boundary = project(shape, extent, gradient)
        copy(w, seen)
        for k in range(max_steps):
            gradient_at(ridges, weights[row], w, gradient)
            if length(gradient) < flat:
                hessian_at(ridges, weights[row], w, hessian)
                spectrum, basis = _eigh(hessian)
                if spectrum[0] > -bent:
                    outcomes[row] = RETURNED
                    break
                branch = CURVATURE_STEP
                heading = kicks[k % len(kicks)] if len(kicks) else np.ascontiguousarray(basis[:, 0])
                _step(w, stride if dot(heading, gradient) > 0 else -stride, heading)
            elif on_boundary and not math.isnan(shrink):
                branch = BOUNDARY_STEP
                _step(w, 1 - shrink, w)
            else:
                branch = GRADIENT_STEP
                _step(w, rate, gradient)
            copy(w, gradient)
            on_boundary = project(shape, extent, w)
            if branch != GRADIENT_STEP and not len(kicks) and distance(w, gradient) > 0:
                outcomes[row] = LEFT_DOMAIN
                break
            counts[row] = k + 1
            if k < len(path):
                copy(w, path[k, row])
                branches[k, row] = branch
            # Brent's cycle test. Kicks differ from step to step, so with them a repeat is no cycle.
            if not len(kicks) and on_boundary == seen_on_boundary and distance(w, seen) == 0:
                outcomes[row] = CYCLED
                break
            if k & (k + 1) == 0:
                copy(w, seen)
                seen_on_boundary = on_boundary
    return counts, outcomes
