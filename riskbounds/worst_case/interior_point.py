"""A primal-dual interior-point method for small, dense semidefinite programs.

Clarabel factors a matrix with a row for each entry of the semidefinite one, which at 40 steps takes seconds and leaves
five digits. A proof has few weights, so here that matrix has a column for each weight. The method is the usual one:
a self-dual embedding, the scaling of Nesterov and Todd, and Mehrotra's correction.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from riskbounds.numerics.arrays import Array
from riskbounds.worst_case.layouts import layout_of

_ITERATIONS = 60
_ACCURATE, _USABLE = 1e-9, 1e-6
_SMALL_VALUE = 1e-4
_ILL_CONDITIONED = 1e-8


class Answer(NamedTuple):
    value: float
    """Infinite if there is no x or no least value, and NaN if the method stalled."""
    x: Array
    dual: Array


class _Point:
    """The slack and the dual variable, in coordinates where both are the same diagonal matrix."""

    def __init__(self, signs: int, size: int) -> None:
        self.signs, self.layout = signs, layout_of(size, 0)
        self.stretch, self.turn = np.ones(signs), np.eye(size)
        self.spectrum = np.ones(signs + size)
        self.diagonal = np.append(np.arange(signs), signs + self.layout.diagonal)
        self._rows, self._columns = (
            np.append(np.arange(signs), signs + part) for part in (self.layout.rows, self.layout.columns)
        )

    def scaled(self, entries: Array, matrices: Array) -> Array:
        return np.hstack([entries * self.stretch, self.layout.packed(self.turn @ matrices @ self.turn.T)])

    def dual(self) -> Array:
        matrix = self.turn.T * self.spectrum[self.signs :] @ self.turn
        return np.append(self.spectrum[: self.signs] * self.stretch, self.layout.packed(matrix))

    def divided(self, vector: Array) -> Array:
        """The solution of (spectrum * result + result * spectrum) / 2 = vector."""
        return 2 * vector / (self.spectrum[self._rows] + self.spectrum[self._columns])

    def product(self, steps: Array) -> Array:
        first, second = self.layout.matrices(steps[:, self.signs :])
        both = first @ second
        return np.append(
            steps[0, : self.signs] * steps[1, : self.signs], self.layout.packed(both + both.T) / 2
        )

    def steepest_fall(self, steps: Array) -> float:
        """One over the length at which these steps leave the cone."""
        relative = steps / np.sqrt(self.spectrum[self._rows] * self.spectrum[self._columns])
        least = np.linalg.eigvalsh(self.layout.matrices(relative[:, self.signs :])).min(initial=0.0)
        return -float(min(least, relative[:, : self.signs].min(initial=0.0)))

    def move(self, steps: Array) -> None:
        steps[:, self.diagonal] += self.spectrum
        slack, dual = steps[:, : self.signs]
        first, second = np.linalg.cholesky(self.layout.matrices(steps[:, self.signs :]))
        left, spectrum, _ = np.linalg.svd(second.T @ first)
        self.turn = (second @ left / np.sqrt(spectrum)).T @ self.turn
        self.stretch, self.spectrum = (
            self.stretch * np.sqrt(dual / slack),
            np.append(np.sqrt(slack * dual), spectrum),
        )


def _least_squares(columns: Array, careful: bool) -> Callable[[Array, Array], tuple[Array, Array]]:
    """From (a, b) to the x and z with columns @ z = a and x @ columns - z = b. Careful takes three times as long."""
    triangle, failed = (None, True) if careful else lapack.dpotrf(columns @ columns.T)
    if not failed:
        return lambda a, b: (x := lapack.dpotrs(triangle, a + columns @ b)[0], x @ columns - b)
    factors, reflections, _, _ = lapack.dgeqrf(columns.T, lwork=64 * len(columns))
    triangle = np.asfortranarray(factors[: len(columns)])

    def reflected(vector: Array, way: str) -> Array:
        return lapack.dormqr("L", way, factors, reflections, vector[:, None], 1)[0][:, 0]

    def solve(a: Array, b: Array) -> tuple[Array, Array]:
        turned, lifted = reflected(b, "T"), lapack.dtrtrs(triangle, a, trans=1)[0]
        x = lapack.dtrtrs(triangle, lifted + turned[: len(a)])[0]
        return x, reflected(np.append(lifted, -turned[len(a) :]), "N")

    return solve


def _newton(
    scaled: Array, cost: Array, point: _Point, x: Array, tau: float, kappa: float
) -> tuple[Array, float, float, float]:
    """Move the point. Gives the new x, tau and kappa, and the share of the residuals that is left."""
    columns, target, here = scaled[:-1], scaled[-1], np.zeros(scaled.shape[1])
    here[point.diagonal] = point.spectrum
    least_squares = _least_squares(columns, careful=float(here @ here) < _ILL_CONDITIONED * tau**2)
    residuals = (
        columns @ here + cost * tau,
        here + x @ columns - target * tau,
        kappa + cost @ x + target @ here,
    )
    x_per_tau, dual_per_tau = least_squares(-cost, target)
    gap = (here @ here + tau * kappa) / (len(point.spectrum) + 1)
    share, aim, scalar_aim = 1.0, -here, -tau * kappa
    for is_final in (False, True):
        dx, dual = least_squares(-share * residuals[0], -share * residuals[1] - aim)
        d_tau = (share * residuals[2] + scalar_aim / tau + cost @ dx + target @ dual) / (
            kappa / tau + dual_per_tau @ dual_per_tau
        )
        d_kappa, dual = (scalar_aim - kappa * d_tau) / tau, dual + d_tau * dual_per_tau
        steps = np.array([aim - dual, dual])
        fall = max(point.steepest_fall(steps), -d_tau / tau, -d_kappa / kappa)
        length = 1 / max(fall / (0.98 if is_final else 1), 1)
        if not is_final:
            centring, wanted = (1 - length) ** 3, -point.product(steps)
            wanted[point.diagonal] += centring * gap
            share, aim = 1 - centring, point.divided(wanted) - here
            scalar_aim += centring * gap - d_tau * d_kappa
    point.move(length * steps)
    return (
        x + length * (dx + d_tau * x_per_tau),
        tau + length * d_tau,
        kappa + length * d_kappa,
        1 - length * share,
    )


def minimize(
    cost: Array, columns: Array, target: Array, signs: int, size: int, offset: float = 0.0
) -> Answer:
    """The least cost @ x + offset for which target - x @ columns lies in the cone.

    Its first `signs` entries must not be negative, and the others are a semidefinite matrix of this `size`.
    """
    point, both = _Point(signs, size), np.vstack([columns, target])
    entries, matrices = both[:, :signs], point.layout.matrices(both[:, signs:])
    x, tau, kappa, residual = np.zeros(len(cost)), 1.0, 1.0, 1.0
    best, least_error = Answer(math.nan, x, point.dual()), math.inf
    for _ in range(_ITERATIONS):
        try:
            x, tau, kappa, left = _newton(point.scaled(entries, matrices), cost, point, x, tau, kappa)
        except np.linalg.LinAlgError:
            break
        residual, value = residual * left, float(cost @ x) / tau + offset
        error = max(float(point.spectrum @ point.spectrum) / tau**2, residual / tau) / max(
            abs(value), _SMALL_VALUE
        )
        if error < least_error:
            best, least_error = Answer(value, x / tau, point.dual() / tau), error
        if not error > _ACCURATE:
            break
        if tau < 1e-10 * kappa:
            return Answer(math.inf if target @ point.dual() < cost @ x else -math.inf, x, point.dual())
    return best if least_error < _USABLE else best._replace(value=math.nan)
