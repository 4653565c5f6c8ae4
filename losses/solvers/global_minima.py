"""The global minima of any loss's risks, by the method that suits it."""

from typing import Any

import numpy as np

from riskbounds.losses.base import Loss
from riskbounds.losses.families import links
from riskbounds.losses.families.ridge_loss import RidgeLoss
from riskbounds.losses.solvers.minima import Minima, minimize
from riskbounds.losses.solvers.quadratic_model_newton import proximal_newton
from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import SolverFailure


def _lowest_at_origin(loss: RidgeLoss) -> bool:
    """Whether every term is lowest there. Other points may be as low."""
    bowls = np.isin(
        loss.ridges.kinds, (links.SQUARE, links.PSEUDO_HUBER, links.PROFILE, links.COSINE, links.SPLINE)
    )
    return bool(bowls.all() and not loss.offsets.any() and loss.weights.min() >= 0)


def global_minima(loss: Loss, frequencies: Array, start: Any = 0.0, l2: float = 0.0) -> Minima:
    """The minimum on W of each row's risk plus l2 |w|^2 / 2."""
    if not isinstance(loss, RidgeLoss):
        return proximal_newton(loss, frequencies, np.zeros(loss.d) + start, l2)
    loss = loss.plus_squares(l2) if l2 else loss
    if not loss.domain.bounded and _lowest_at_origin(loss):
        unique = loss.convex & (loss.least_curvature(frequencies, 0.0, 0.0) > 0)
        return Minima(np.zeros((len(unique), loss.d)), np.where(unique, 0.0, np.inf), np.zeros(len(unique)))
    found = minimize(loss, frequencies)
    if not loss.domain.bounded and not (
        loss.convex and (loss.domain.depth(found.points) > found.radii).all()
    ):
        raise SolverFailure(
            "on all of R^d, a minimum is certified only if it is unique and the loss is convex"
        )
    return found
