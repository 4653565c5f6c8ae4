"""Certified global minima of a batch of ridge risks, on the domain or on its part near a point."""

import math
from typing import Any

import numpy as np

from riskbounds.losses.base import Minima
from riskbounds.losses.domains import l2_ball
from riskbounds.losses.families.ridge_loss import RidgeLoss, bounded_ridge_loss
from riskbounds.losses.solvers.newton import minimize_rows
from riskbounds.numerics.arrays import Array
from riskbounds.numerics.threads import product, share_rows
from riskbounds.support.errors import SolverFailure

_CONVERGED = 1e-7
# So many risks repay solving their mean first, and starting from there.
_MANY = 64
# How far a minimum on R^d is sought, in units of the ball in which points are drawn.
_WIDENINGS = 16.0 ** np.arange(11)


def refine(
    loss: RidgeLoss, frequencies: Array, starts: Any, centers: Any = 0.0, reach: Any = math.inf
) -> Minima:
    """Run Newton from `starts`, for each row of frequencies, on the domain within `reach` of `centers`."""
    zeros, domain = np.zeros((len(frequencies), loss.d)), bounded_ridge_loss(loss).domain
    points, weights = zeros + starts, product(frequencies, loss.weights)
    centers, reaches, found = zeros + centers, zeros[:, 0] + reach, np.empty((len(points), 3))
    problem = loss.term_sizes, loss.rounding, loss.convex, domain.code, domain.extent, domain.diameter

    def solve(first: int, last: int) -> None:
        own = slice(first, last)
        found[own] = minimize_rows(
            points[own], loss.ridges, weights[own], *problem, centers[own], reaches[own]
        )

    # A row takes some tens of gradients, in scalar arithmetic.
    share_rows(solve, len(points), 1, 1000 * len(points) * loss.terms * (loss.d + 4))
    radii, excess, residuals = found.T
    # A risk that is not convex may have no certificate. Its radius and excess then cover the whole region.
    if not residuals.max() <= (_CONVERGED if loss.convex else math.inf):
        raise SolverFailure(f"Newton's method stopped at a relative residual of {residuals.max():.1e}")
    return Minima(points, radii, excess)


def _on_bounded_domain(loss: RidgeLoss, frequencies: Array, center: Any, reach: float) -> Minima:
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


def _on_whole_space(loss: RidgeLoss, frequencies: Array) -> Minima:
    """A convex risk's minimum on a ball is its minimum on R^d, if it is not on the ball's boundary."""
    for widening in _WIDENINGS if loss.convex else ():
        ball = l2_ball(loss.d, loss.domain.radius * widening)
        found = _on_bounded_domain(loss.but(domain=ball), frequencies, 0.0, math.inf)
        if (ball.depth(found.points) > found.radii).all():
            return found
    raise SolverFailure("on all of R^d, a minimum is certified only if it is unique and the loss is convex")


def ridge_minima(loss: RidgeLoss, frequencies: Array, center: Any = 0.0, reach: float = math.inf) -> Minima:
    """The global minimum of each row's risk on the part of W within `reach` of `center`."""
    if not loss.domain.bounded:
        if reach == math.inf:
            return _on_whole_space(loss, frequencies)
        farthest = float(np.linalg.norm(np.zeros(loss.d) + center, axis=-1).max()) + reach
        loss = loss.but(domain=l2_ball(loss.d, 2 * farthest))
    return _on_bounded_domain(loss, frequencies, center, reach)
