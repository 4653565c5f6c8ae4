"""Why a logistic loss has no interior minimum."""

import numpy as np

from riskbounds.numerics.arrays import Array

_MAX_CELLS = 200_000


def separable(rows: Array, guess: Array) -> bool:
    """Whether some w is known to have <row, w> < 0 for every row. Large tables try `guess` only."""
    if (rows @ guess < 0).all():
        return True
    if rows.size > _MAX_CELLS:
        return False
    from scipy.optimize import linprog

    scaled = rows / np.maximum(np.abs(rows).max(axis=0), 1e-300)
    found = linprog(np.zeros(rows.shape[1]), A_ub=scaled, b_ub=-np.ones(len(rows)), bounds=(None, None))
    return bool(found.status == 0 and (scaled @ found.x < 0).all())
