"""Certified global minima of a batch of risks, on the domain or on its part near a point."""

import math
from typing import Any, NamedTuple

import numpy as np

from riskbounds.losses.families.ridge_loss import RidgeLoss
from riskbounds.losses.solvers.newton import minimize_rows
from riskbounds.numerics.arrays import Array
from riskbounds.numerics.threads import product, spread
from riskbounds.support.errors import SolverFailure

_CONVERGED = 1e-7
# So many risks repay solving their mean first, and starting from there.
_MANY = 64


class Minima(NamedTuple):
    points: Array
    radii: Array
    """Every true minimum is within this of the point. As wide as the region if it may not be unique."""
    excess: Array
    """The risk at the point is at most this much above the least."""


def refine(
    loss: RidgeLoss, frequencies: Array, starts: Any, centers: Any = 0.0, reach: Any = math.inf
) -> Minima:
    """Run Newton from `starts`, for each row of frequencies, on the domain within `reach` of `centers`."""
    zeros, domain = np.zeros((len(frequencies), loss.d)), loss.domain
    points, weights = zeros + starts, product(frequencies, loss.weights)
    centers, reaches, found = zeros + centers, zeros[:, 0] + reach, np.empty((len(points), 3))
    problem = loss.term_sizes, loss.rounding, loss.convex, domain.code, domain.extent, domain.diameter

    def solve(first: int, last: int) -> None:
        own = slice(first, last)
        found[own] = minimize_rows(
            points[own], loss.ridges, weights[own], *problem, centers[own], reaches[own]
        )

    # A row takes some tens of gradients, in scalar arithmetic.
    spread(solve, len(points), 1, 1000 * len(points) * loss.terms * (loss.d + 4))
    radii, excess, residuals = found.T
    # A risk that is not convex may have no certificate. Its radius and excess then cover the whole region.
    if not residuals.max() <= (_CONVERGED if loss.convex else math.inf):
        raise SolverFailure(f"Newton's method stopped at a relative residual of {residuals.max():.1e}")
    return Minima(points, radii, excess)


def minimize(loss: RidgeLoss, frequencies: Array, center: Any = 0.0, reach: float = math.inf) -> Minima:
    """The global minimum of each row's risk within `reach` of `center`."""
    start = center
    if loss.convex and len(frequencies) >= _MANY:
        start = refine(loss, frequencies.mean(axis=0, keepdims=True), center, center, reach).points
    best = refine(loss, frequencies, start, center, reach)
    width = min(loss.domain.diameter, 2 * reach)
    doubtful = np.flatnonzero(best.radii >= width)
    if loss.convex or not len(doubtful):
        return best
    # Newton may have stopped in a shallow basin. Try both ways along the direction of least curvature.
    rows, origin = frequencies[doubtful], np.zeros(loss.d) + center
    downhill = np.linalg.eigh(loss.derivative(2, rows, origin))[1][..., 0]
    for side in (0.5, -0.5):
        other = refine(loss, rows, loss.domain.project(origin + side * width * downhill), center, reach)
        lower = loss.derivative(0, rows, other.points) < loss.derivative(0, rows, best.points[doubtful])
        for kept, found in zip(best, other, strict=True):
            kept[doubtful[lower]] = found[lower]
    return best
