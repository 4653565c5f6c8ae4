"""Certified minima of convex risks that the compiled kernels cannot evaluate: Newton on quadratic models."""

import math

import numpy as np

from riskbounds.losses.base import Loss, Minima, penalty
from riskbounds.losses.families.convex import plus_linear
from riskbounds.losses.families.ridge_loss import RidgeLoss
from riskbounds.losses.solvers.minima import refine
from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import SolverFailure

_MAX_ITERATIONS = 60


def model_minima(loss: Loss, points: Array, gradients: Array, hessians: Array) -> Array:
    """The minimum of each row's quadratic model on the domain."""
    targets = points - np.linalg.solve(hessians, gradients[..., None])[..., 0]
    for row in np.flatnonzero(loss.domain.gauge(targets) > 1):
        root = np.linalg.cholesky(hessians[row]).T
        squares = RidgeLoss(
            loss.domain, np.ones(1), ("square",) * loss.d, root, -root @ points[row], np.ones((1, loss.d))
        )
        targets[row] = refine(
            plus_linear(squares, gradients[row : row + 1]), np.ones((1, 1)), points[row]
        ).points[0]
    return targets


def _curvatures(loss: Loss, frequencies: Array, points: Array, near: float) -> Array:
    """For each row, a lower bound on the curvature near its point. Rows that are much alike share one Hessian."""
    mean, center = frequencies.mean(axis=0), points.mean(axis=0)
    # Every atom is convex, so a risk has at least this share of the mean risk's curvature.
    shares = (frequencies[:, mean > 0] / mean[mean > 0]).min(axis=1) * (1 - 1e-9)
    if len(points) > 1 and shares.min() > 0.5:
        reach = near + float(np.linalg.norm(points - center, axis=1).max())
        if (shared := loss.least_curvature(mean[None], center, reach)[0]) > loss.constants.L2 * reach:
            return shares * shared
    return loss.least_curvature(frequencies, points, near)


def proximal_newton(loss: Loss, frequencies: Array, start: Array, l2: float = 0.0) -> Minima:
    """The minima of the risks plus l2 |w|^2 / 2."""
    domain, (_, L0, L1, _, mu) = loss.domain, loss.constants
    if not (loss.convex and math.isfinite(L1)):
        raise SolverFailure(
            "the minimum of your own loss can be certified only if it is convex and has an L1"
        )
    steepness = L0 + l2 * domain.radius or 1.0
    smoothness, noise = L1 + l2 + steepness / domain.diameter, loss.noise[1] + loss.rounding * steepness

    def derivative(order: int, rows: Array, at: Array) -> Array:
        return loss.derivative(order, frequencies[rows], at) + penalty(l2, order, at)

    points = np.zeros((len(frequencies), loss.d)) + start
    gradients, residuals, active = np.empty_like(points), np.empty(len(points)), np.arange(len(points))
    # A Hessian costs d gradients. All rows start with the mean risk's, and keep theirs while it serves.
    shared = loss.derivative(2, frequencies.mean(axis=0), points[0]) + penalty(l2, 2, points[0])
    curvatures, (before, least) = np.tile(shared, (len(points), 1, 1)), np.full((2, len(points)), np.inf)

    def move(rows: Array, to: Array) -> None:
        here = points[rows] = domain.project(to)
        slope = gradients[rows] = derivative(1, rows, here)
        residuals[rows] = smoothness * np.linalg.norm(
            here - domain.project(here - slope / smoothness), axis=1
        )

    move(active, points)
    for _ in range(_MAX_ITERATIONS):
        if not len(active := active[residuals[active] > 4 * noise]):
            break
        here, damping = points[active], 1e-4 * residuals[active] / domain.diameter + 1e-13 * smoothness
        if len(stale := active[residuals[active] > before[active] / 8]):
            curvatures[stale] = derivative(2, stale, points[stale])
        before[active], least[active] = residuals[active], np.minimum(least, residuals)[active]
        hessians = curvatures[active] + damping[:, None, None] * np.eye(loss.d)
        steps = model_minima(loss, here, gradients[active], hessians) - here
        move(active, here + steps)
        # Values cost as much as gradients, so they are compared only where a step has not brought fast progress.
        if (slow := ~(residuals[active] <= least[active] / 8)).any():
            rows, here, steps = active[slow], here[slow], steps[slow]
            ceilings, rising = derivative(0, rows, here) + loss.noise[0], np.arange(len(rows))
            for _ in range(50):
                rising = rising[derivative(0, rows[rising], here[rising] + steps[rising]) > ceilings[rising]]
                if not len(rising):
                    break
                steps[rising] /= 2
            move(rows, here + steps)
    if not residuals.max() <= 1e-7 * steepness:
        raise SolverFailure(
            f"Newton's method stopped at a relative residual of {residuals.max() / steepness:.1e}"
        )

    # The value is certified by the Frank-Wolfe gap, and the point by the projected gradient over the curvature.
    excess = (
        np.maximum(np.vecdot(gradients, points) + domain.support(-gradients), 0) + noise * domain.diameter
    )
    near = 1e-6 * domain.diameter
    curvature = l2 + (mu if mu > 0 else _curvatures(loss, frequencies, points, near))
    radii = 2 * (residuals + 2 * noise) / np.maximum(curvature, 1e-200)
    return Minima(points, np.where(radii < near, radii, domain.diameter), excess)
