"""The losses of the explicit examples and of docs/errata.md, all on W = [-1, 1]."""

from collections.abc import Sequence

import numpy as np

from riskbounds.losses import Instance, TrainingSet, box, quadratic


def parabolas(
    curvatures: Sequence[float], slopes: Sequence[float] | None = None, **declared: float
) -> Instance:
    """f(w, z) = curvature_z w^2 / 2 + slope_z w, with equally likely atoms."""
    hessians = np.reshape(curvatures, (-1, 1, 1))
    columns = None if slopes is None else np.reshape(slopes, (-1, 1))
    return Instance(quadratic(box([1]), np.ones(len(hessians)), hessians, columns), declared)


# Algorithm 1 as printed sends 1 to -1 and back. This share of the largest eps allowed is 1/250.
CYCLE = {"problem": parabolas([2], L2=0.25), "S": TrainingSet((1,)), "w0": np.ones(1), "share": 0.864}
