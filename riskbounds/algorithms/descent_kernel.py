"""The compiled loop of the first-order methods. It also runs, unchanged, on high-precision arrays."""

import math

import numpy as np

from riskbounds.algorithms.rules import ADAPTIVE, NESTEROV, PLAIN, Coefficients, look_ahead, update
from riskbounds.losses.families.gradients import TermLayout, gradient_packs
from riskbounds.losses.projections import project, project_near
from riskbounds.numerics.arrays import Array
from riskbounds.numerics.jit import inlined, kernel
from riskbounds.numerics.linalg import load_rows, read_lane, store_rows, write_lane
from riskbounds.numerics.simd import rows_from, take, width, zero_packs


@inlined
def _update_all(rule: int, c: Coefficients, gradient: Array, held: Array) -> None:
    d = len(gradient)
    w, m, v, top = held[:d], held[d:], held[2 * d :], held[3 * d :]
    for i in range(d):
        w[i], first, second, largest = update(rule, c, w[i], gradient[i], m[i], v[i], top[i])
        # Writing back a state that has not changed would crowd w out of the cache.
        if rule != PLAIN:
            m[i], v[i], top[i] = first, second, largest


@kernel
def descend(
    points: Array,
    terms: TermLayout,
    risks: Array,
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

    At step k, row r follows the risk `picks[k, r]`; one row of picks serves all steps. `path` receives, for
    each step, as many as it has room for of the iterate and the rows of `state`.
    """
    d = points.shape[1]
    held, ahead, gradient = zero_packs(4 * d, points), zero_packs(d, points), zero_packs(d, points)
    risk, slopes = zero_packs(risks.shape[1], points), zero_packs(terms.slots + len(terms.dense), points)
    w, single = held[:d], np.empty((2, d), dtype=points.dtype)
    for first in range(start, stop, width(points)):
        rows = rows_from(first, stop)
        load_rows(points, rows, w)
        for part in range(len(state)):
            load_rows(state[part], rows, held[(part + 1) * d :][:d])
        for k in range(len(coefficients)):
            row = coefficients[k]
            c = (row[0], row[1], row[2], row[3], row[4], row[5])
            if k < len(picks):
                load_rows(risks, take(picks[k], rows), risk[: terms.varying if k else len(risk)])
            for i in range(d if rule == NESTEROV else 0):
                ahead[i] = look_ahead(NESTEROV, c, w[i], held[d + i])
            gradient_packs(terms, risk, ahead if rule == NESTEROV else w, slopes, gradient)
            # A constant rule lets the compiler drop the others from the loop.
            if rule == PLAIN:
                _update_all(PLAIN, c, gradient, held)
            elif rule == ADAPTIVE:
                _update_all(ADAPTIVE, c, gradient, held)
            else:
                _update_all(rule, c, gradient, held)
            if reach < math.inf:
                for lane in range(min(width(points), stop - first)):
                    read_lane(w, lane, single[0])
                    project_near(shape, extent, center, reach, single[0], single[1])
                    write_lane(single[0], lane, w)
            else:
                project(shape, extent, w)
            for part in range(path.shape[1]):
                store_rows(held[part * d :], path[k, part, first:stop])
        store_rows(w, points[first:stop])
        for part in range(len(state)):
            store_rows(held[(part + 1) * d :], state[part, first:stop])
