"""The compiled loop around an update rule. It also runs, unchanged, on high-precision arrays."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from riskbounds.algorithms.kernel_tuples import gather, scatter
from riskbounds.losses.families.gradients import TermLayout, gradient_packs
from riskbounds.losses.projections import project, project_near
from riskbounds.numerics.arrays import Array
from riskbounds.numerics.jit import compiled, kernel
from riskbounds.numerics.linalg import load_rows, read_lane, store_rows, write_lane
from riskbounds.numerics.simd import rows_from, take, width, zero_packs


@functools.cache
def descent_kernel(
    look_ahead: Callable[..., Any] | None,
    update: Callable[..., Any],
    state_type: type,
    coefficients_type: type,
) -> Callable[..., None]:
    """The kernel of one rule. Without `look_ahead`, the gradient is taken at the iterate.

    Numba keys its disk cache on a pickle of these four. So they must be importable, which pickles them by name.
    """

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
        held = zero_packs((1 + len(state)) * d, points)
        ahead, gradient = zero_packs(d, points), zero_packs(d, points)
        risk, slopes = zero_packs(risks.shape[1], points), zero_packs(terms.slots + len(terms.dense), points)
        w, single = held[:d], np.empty((2, d), dtype=points.dtype)
        for first in range(start, stop, width(points)):
            rows = rows_from(first, stop)
            load_rows(points, rows, w)
            for part in range(len(state)):
                load_rows(state[part], rows, held[(part + 1) * d :][:d])
            for k in range(len(coefficients)):
                c = gather(coefficients_type, coefficients[k], 0, 1)
                if k < len(picks):
                    load_rows(risks, take(picks[k], rows), risk[: terms.varying if k else len(risk)])
                if look_ahead is not None:
                    for i in range(d):
                        ahead[i] = look_ahead(None, w[i], gather(state_type, held, d + i, d), c)
                gradient_packs(terms, risk, w if look_ahead is None else ahead, slopes, gradient)
                for i in range(d):
                    w[i], after = update(None, w[i], gradient[i], gather(state_type, held, d + i, d), c)
                    scatter(after, held, d + i, d)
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

    # Each rule has cache files of its own, or two processes that compile at once could swap their kernels.
    parts = (look_ahead, update, state_type, coefficients_type)
    descend.__qualname__ = ".".join(["descend", *(part.__qualname__ for part in parts if part)])
    return kernel(descend)


@compiled
def project_rows_near(points: Array, shape: int, extent: Array, center: Array, reach: float) -> None:
    """For an interpreted rule: move each row onto the part of the domain within `reach` of `center`."""
    scratch = np.empty(len(center))
    for row in range(len(points)):
        project_near(shape, extent, center, reach, points[row], scratch)
