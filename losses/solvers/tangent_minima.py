"""Certified minima of risks whose atoms are rounded maxima, and cvxpy's check on them."""

import contextlib
import warnings

import numpy as np

from riskbounds.losses.base import Minima, penalty
from riskbounds.losses.families.max_tangents import MaxTangents
from riskbounds.losses.families.rounded_maxima import RoundedMaximum
from riskbounds.losses.solvers.quadratic_model_newton import model_minima
from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import SolverDisagreement, SolverFailure

_SOFTENING, _ITERATIONS = 8, 30
_HALVINGS = 2.0 ** -np.arange(40)
_SOLVED = 4
"""How many times the rounding of a value the excess at a minimum may be."""
_AGREEMENT = 1e-4


def _certified(loss: MaxTangents, frequencies: Array, points: Array, l2: float) -> Minima:
    domain, curvature = loss.domain, loss.mu + l2
    steepness = max(one.steepest for one in loss.maxima) + curvature * domain.radius or 1.0
    rounding = loss.rounding * steepness

    # Whatever its own error, a computed gradient is the slope of a lower bound that nearly touches the risk.
    gradients = loss.derivative(1, frequencies, points) + l2 * points
    excess = np.vecdot(gradients, points) + domain.support(-gradients)
    if curvature:
        steps = domain.project(points - gradients / curvature) - points
        # By duality, this bounds the excess for any steps, and so also for those that were rounded.
        tilted = gradients + curvature * steps
        bent = np.vecdot(tilted, points) + domain.support(-tilted) + curvature * np.vecdot(steps, steps) / 2
        excess = np.fmin(excess, bent)
    excess = np.maximum(excess, 0) + loss.noise[0] + 2 * rounding * domain.radius
    if not curvature:
        return Minima(points, np.full(len(points), domain.diameter), excess)

    # Where no atom has a corner nearby, the gradient is exact, and a projected step gives a far smaller radius.
    rate, near = domain.radius / steepness, np.full(len(points), 1e-10 * domain.radius)
    gradients, error = curvature * points, np.full(len(points), 2 * rounding)
    for maximum, shares in zip(loss.maxima, frequencies.T, strict=True):
        slopes, is_flat = maximum.flat_pieces(points, near)
        gradients = gradients + shares[:, None] * slopes
        error += shares * np.where(is_flat, 0, 2 * maximum.steepest)
    moved = np.linalg.norm(domain.project(points - rate * gradients) - points, axis=1)
    radii = np.where(moved < near / 2, (moved / rate + error) / curvature + 2 * moved, np.inf)
    return Minima(
        points, np.minimum(np.minimum(radii, np.sqrt(2 * excess / curvature)), domain.diameter), excess
    )


def _newton(loss: MaxTangents, frequencies: Array, points: Array, l2: float, stiffness: float) -> None:
    """In place, with the corners rounded to this stiffness."""
    maxima = [RoundedMaximum(one.slopes, one.drops, stiffness, loss.mu + l2) for one in loss.maxima]
    damping, active = 1e-12 * (stiffness + loss.mu + l2) * np.eye(loss.d), np.arange(len(points))

    def derivative(order: int, at: Array) -> Array:
        each = np.array([maximum.derivative(order, at.reshape(-1, loss.d)) for maximum in maxima])
        return np.einsum(
            "rz,zr...->r...", frequencies[active], each.reshape(loss.atoms, *at.shape[:-1], *each.shape[2:])
        )

    for _ in range(_ITERATIONS):
        here = points[active]
        steps = model_minima(loss, here, derivative(1, here), derivative(2, here) + damping) - here
        tries = here[:, None] + np.append(_HALVINGS, 0)[:, None] * steps[:, None]
        values = derivative(0, tries)
        # Near the minimum values tell nothing, and the longest step is the best.
        chosen = (values <= values.min(axis=1, keepdims=True) + loss.noise[0] / 8).argmax(axis=1)
        points[active] = loss.domain.project(tries[np.arange(len(active)), chosen])
        active = active[values.min(axis=1) < values[:, -1] - loss.noise[0] / 8]
        if not len(active):
            return


def tangent_minima(loss: MaxTangents, frequencies: Array, l2: float = 0.0) -> Minima:
    """The minima of the risks plus l2 |w|^2 / 2: at a point of the table, or else by Newton on ever sharper corners."""
    tabled = loss.domain.project(np.unique(loss.points, axis=0))
    values = loss.derivative(0, frequencies[:, None], tabled) + penalty(l2, 0, tabled)
    points = tabled[values.argmin(axis=1)]
    found = _certified(loss, frequencies, points, l2)
    if not (unsolved := found.excess > _SOLVED * loss.noise[0]).any():
        return found
    rough, sharpest = points[unsolved], loss.L1 - loss.mu
    stiffness = _SOFTENING * loss.constants.L0 / loss.domain.radius
    # The certificate says how far it got.
    with contextlib.suppress(SolverFailure, np.linalg.LinAlgError):
        while stiffness < sharpest / 2:
            _newton(loss, frequencies[unsolved], rough, l2, stiffness)
            stiffness *= _SOFTENING
        _newton(loss, frequencies[unsolved], rough, l2, sharpest)
    points[unsolved] = rough
    return _certified(loss, frequencies, points, l2)


def conic_minimum(loss: MaxTangents, frequencies: Array) -> Array:
    """A minimum of one risk, to Clarabel's accuracy. The program is in w / radius."""
    import cvxpy as cp

    domain, radius = loss.domain, loss.domain.radius
    height, x = loss.constants.L0 * radius or 1.0, cp.Variable(loss.d)
    cost = loss.mu * radius**2 / height * cp.sum_squares(x) / 2
    for maximum, share in zip(loss.maxima, frequencies.tolist(), strict=True):
        shift = cp.Variable(loss.d)
        slack = np.sqrt(height / maximum.stiffness) * shift
        pieces = (maximum.slopes / height) @ (radius * x + slack) - maximum.drops / height
        cost += share * (cp.max(pieces) + cp.sum_squares(shift) / 2)
    order = {"l2 ball": 2, "l1 ball": 1, "box": "inf"}[domain.shape]
    program = cp.Problem(cp.Minimize(cost), [cp.norm(cp.multiply(radius / domain.extent, x), order) <= 1])
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(cp.SolverError):
        program.solve(solver=cp.CLARABEL, canon_backend=cp.CPP_CANON_BACKEND)
    if program.status not in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE) or x.value is None:
        raise SolverFailure(f"Clarabel stopped with status {program.status}")
    return domain.project(radius * x.value)


def cross_check(loss: MaxTangents, frequencies: Array, minima: Minima, row: int) -> None:
    """cvxpy's point must be no lower than the certificate allows, and nearly as low as its point."""
    risk = frequencies[row]
    theirs, ours = (loss.derivative(0, risk, w) for w in (conic_minimum(loss, risk), minima.points[row]))
    difference, rounding = float(theirs - ours), 4 * loss.noise[0]
    accuracy = _AGREEMENT * loss.constants.L0 * loss.domain.radius
    if not -minima.excess[row] - rounding <= difference <= accuracy + rounding:
        raise SolverDisagreement(f"cvxpy's minimum differs from Newton's by {difference:.2e} in risk")
