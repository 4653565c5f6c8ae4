"""Slopes and drops of maxima of affine functions, of which a subgradient run meets one piece at each step."""

import itertools
import math

import numpy as np

from riskbounds.numerics.arrays import Array
from riskbounds.strategies.choices import Chooser
from riskbounds.strategies.curvatures import CORNER


def piece_for_each_step(d: int) -> tuple[Array, Array]:
    """Orthogonal slopes that add up along the first axis. A run from there meets them one at a time, in turn."""
    normal = np.eye(d)[0] - d**-0.5
    return np.eye(d) - 2 * np.outer(normal, normal) / (normal @ normal), 1.25 * CORNER * np.arange(d)


def pushed_back(choose: Chooser, steps: int) -> tuple[Array, Array]:
    """A piece for each step, in which every step raises all later pieces. That is hardest on the last iterate.

    All lean along the first axis, where the run starts. A step's push grows as fewer steps are left.
    """
    lean = min(choose.scale("lean", 1 / 16, 4) / math.sqrt(steps), 0.9)
    # At the simplest choices, this is the worst case for a constant step size.
    sizes = np.array(list(itertools.accumulate(range(steps - 1), lambda s, _: s + 1 / s, initial=1.0)))
    pushes = np.minimum(
        choose.scale("push", 1 / 4, 4) * sizes[::-1] ** -choose.real("push decay", 1, 3, 2), 1
    )
    left = np.sqrt(np.cumprod(np.append(1 - lean**2, 1 - pushes**2)))
    across = np.tril(np.tile(np.append(pushes, 0) * left, (steps + 1, 1)), -1) - np.diag(left)
    return np.column_stack([np.full(steps + 1, lean), across]), 2.5 * CORNER * np.arange(steps + 1)
