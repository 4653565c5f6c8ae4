"""The workloads `minima/...`. All sides give each training set's least risk, and only ours certifies it."""

import functools
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import optimize, special

from riskbounds.bench.problems import Family, Setup
from riskbounds.bench.timings import OURS
from riskbounds.bench.workload import Call, Workload
from riskbounds.losses import minimize
from riskbounds.losses.domains import Shape
from riskbounds.numerics.arrays import Array

_BATCH = 512


def _ours(setup: Setup) -> Call:
    def run() -> Array:
        found = minimize(setup.loss, setup.frequencies)
        assert found.radii.max() < 1e-6, "a minimum is not certified"
        return setup.loss.derivative(0, setup.frequencies, found.points)

    return run


def _cvxpy(setup: Setup) -> Call:
    import cvxpy as cp

    w, frequencies = cp.Variable(setup.d), cp.Parameter(setup.atoms, nonneg=True)
    u, norm = setup.A @ w + setup.b, {"l2 ball": 2, "l1 ball": 1, "box": "inf"}[setup.shape]
    each = cp.logistic(u) if setup.family == "logistic" else cp.power(u, 4) / 4
    program = cp.Problem(cp.Minimize(frequencies @ each), [cp.norm(w, norm) <= setup.extent])

    def solve(row: Array) -> Any:
        frequencies.value = row
        return program.solve(solver=cp.CLARABEL)

    def run() -> Array:
        with warnings.catch_warnings(action="ignore"):
            return np.array([solve(row) for row in setup.frequencies])

    return run


def _scipy(setup: Setup) -> Call:
    """On the l1 ball, w is the difference of two vectors that are not negative, which makes it smooth."""
    A, extent = np.hstack([setup.A, -setup.A]) if setup.shape == "l1 ball" else setup.A, setup.extent
    size = A.shape[1]
    inside = {"type": "ineq", "fun": lambda w: extent**2 - w @ w, "jac": lambda w: -2 * w}
    simplex = {"type": "ineq", "fun": lambda w: extent - w.sum(), "jac": lambda w: -np.ones(size)}
    settings: dict[str, dict[str, Any]] = {
        "box": {"method": "L-BFGS-B", "bounds": [(-extent, extent)] * size},
        "l2 ball": {"method": "SLSQP", "constraints": inside},
        "l1 ball": {"method": "SLSQP", "constraints": simplex, "bounds": [(0, None)] * size},
    }

    def risk(w: Array, row: Array) -> tuple[Array, Array]:
        u = A @ w + setup.b
        values, slopes = (
            (np.logaddexp(0, u), special.expit(u)) if setup.family == "logistic" else (u**4 / 4, u**3)
        )
        return row @ values, (row * slopes) @ A

    solve = functools.partial(
        optimize.minimize, risk, np.zeros(size), jac=True, tol=1e-9, **settings[setup.shape]
    )
    return lambda: np.array([solve(args=(row,)).fun for row in setup.frequencies])


def _workload(family: Family, shape: Shape, d: int, where: str) -> Workload:
    setup = Setup(family, shape, d, _BATCH, radius=4.0 if where == "inside" else 0.05, atoms_per_dimension=4)
    sides = {OURS: _ours, "cvxpy": _cvxpy, "SciPy": _scipy}
    return Workload(
        f"minima/{family}-{shape.removesuffix(' ball')}-d{d}-{where}",
        {name: functools.partial(side, setup) for name, side in sides.items()},
        tolerance=1e-5,
    )


def workloads() -> Iterator[Workload]:
    yield _workload("logistic", "l2 ball", 2, "inside")
    yield _workload("logistic", "box", 2, "boundary")
    yield _workload("polynomial", "l1 ball", 4, "inside")
    yield _workload("logistic", "l1 ball", 4, "boundary")
    yield _workload("logistic", "box", 8, "inside")
    yield _workload("polynomial", "l2 ball", 8, "boundary")
