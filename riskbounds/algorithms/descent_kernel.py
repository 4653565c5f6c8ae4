"""The compiled loop of the first-order methods. It also runs, unchanged, on high-precision arrays."""

import math

import numpy as np

from riskbounds.algorithms.rules import ADAPTIVE, NESTEROV, PLAIN, Coefficients, look_ahead, update
from riskbounds.losses.arithmetic import Array, inlined, kernel
from riskbounds.losses.columns import Terms, gather, gradient_columns, scratch_for, tile_size
from riskbounds.losses.linalg import to_columns, to_rows
from riskbounds.losses.projections import project_columns, project_near, workspace


@inlined
def _update_columns(rule: int, c: Coefficients, w: Array, gradient: Array, memory: Array) -> None:
    m, v, top = memory[0], memory[1], memory[2]
    for i in range(w.shape[0]):
        for j in range(w.shape[1]):
            w[i, j], m[i, j], v[i, j], top[i, j] = update(
                rule, c, w[i, j], gradient[i, j], m[i, j], v[i, j], top[i, j]
            )


@kernel
def descend(
    points: Array,
    terms: Terms,
    columns: Array,
    picks: Array,
    coefficients: Array,
    shape: int,
    extent: Array,
    center: Array,
    reach: float,
    rule: int,
    state: Array,
    path: Array,
    start: int,
    stop: int,
) -> None:
    """Projected descent on some rows of `points`, in place, on the domain within `reach` of `center`.

    At step k, row r follows the column `picks[k, r]`; one row of picks serves all steps. `path` receives, for
    each step, as many as it has room for of the iterate and the rows of `state`.
    """
    d = points.shape[1]
    original = np.empty(d, dtype=points.dtype)
    for first in range(start, stop, tile_size(d)):
        lanes = min(tile_size(d), stop - first)
        tile = np.zeros((6, d, lanes), dtype=points.dtype)
        w, memory, ahead, gradient = tile[0], tile[1:4], tile[4], tile[5]
        own = np.empty((len(columns), lanes), dtype=columns.dtype)
        scratch, work = scratch_for(terms, w), workspace(lanes, w)
        to_columns(points[first:], w)
        for part in range(len(state)):
            to_columns(state[part, first:], memory[part])
        for k in range(len(coefficients)):
            row = coefficients[k]
            c = (row[0], row[1], row[2], row[3], row[4], row[5])
            if k < len(picks):
                gather(columns, picks[k, first:], terms.varying if k else len(own), own)
            for i in range(d if rule == NESTEROV else 0):
                for lane in range(lanes):
                    ahead[i, lane] = look_ahead(NESTEROV, c, w[i, lane], memory[0, i, lane])
            gradient_columns(terms, own, ahead if rule == NESTEROV else w, scratch, gradient)
            # A constant rule lets the compiler drop the others from the loop.
            if rule == PLAIN:
                _update_columns(PLAIN, c, w, gradient, memory)
            elif rule == ADAPTIVE:
                _update_columns(ADAPTIVE, c, w, gradient, memory)
            else:
                _update_columns(rule, c, w, gradient, memory)
            if reach < math.inf:
                for lane in range(lanes):
                    project_near(shape, extent, center, reach, w[:, lane], original, work)
            else:
                project_columns(shape, extent, w, work)
            for part in range(path.shape[1]):
                to_rows(tile[part], path[k, part, first:])
        to_rows(w, points[first:])
        for part in range(len(state)):
            to_rows(memory[part], state[part, first:])
