"""The global minima of any loss's risks, by the method that suits it."""

import functools
import math
from typing import Any

import numpy as np

from riskbounds.losses.base import Loss, Minima
from riskbounds.losses.families.interpolants import Interpolant
from riskbounds.losses.families.max_affine import MaxAffine
from riskbounds.losses.families.max_tangents import MaxTangents
from riskbounds.losses.families.ridge_loss import RidgeLoss
from riskbounds.losses.solvers.minima import ridge_minima
from riskbounds.losses.solvers.quadratic_model_newton import proximal_newton
from riskbounds.losses.solvers.tangent_minima import tangent_minima
from riskbounds.losses.validation import finite_array
from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import InvalidInput, SolverFailure


@functools.singledispatch
def global_minima(loss: Loss, frequencies: Array, start: Any = 0.0, l2: float = 0.0) -> Minima:
    """The minimum on W of each row's risk plus l2 |w|^2 / 2. `start` is a guess at it."""
    known = None if l2 else loss.known_minima(frequencies)
    return known or proximal_newton(loss, frequencies, np.zeros(loss.d) + start, l2)


@global_minima.register
def _by_kernels(loss: RidgeLoss, frequencies: Array, start: Any = 0.0, l2: float = 0.0) -> Minima:
    loss = loss.plus_squares(l2) if l2 else loss
    return loss.known_minima(frequencies) or ridge_minima(loss, frequencies, start)


@global_minima.register
def _by_formula(loss: MaxAffine, frequencies: Array, start: Any = 0.0, l2: float = 0.0) -> Minima:
    return loss.penalized_minima(len(frequencies), l2) if l2 else loss.known_minima(frequencies)


@global_minima.register
def _by_table(loss: Interpolant, frequencies: Array, start: Any = 0.0, l2: float = 0.0) -> Minima:
    if l2:
        raise SolverFailure("the minimum of an Interpolant with a penalty is not known")
    return loss.known_minima(frequencies)


@global_minima.register
def _by_softening(loss: MaxTangents, frequencies: Array, start: Any = 0.0, l2: float = 0.0) -> Minima:
    totals = frequencies.sum(axis=1)
    if not totals.all() or (l2 and not np.allclose(totals, 1)):
        raise SolverFailure(
            "the frequencies of a MaxTangents must not all be 0, and with a penalty must add up to 1"
        )
    found = tangent_minima(loss, frequencies / totals[:, None], l2)
    return found._replace(excess=found.excess * totals)


def minimize(loss: Loss, frequencies: Any, center: Any = 0.0, reach: float = math.inf) -> Minima:
    """The global minimum on W of the risk in each row of `frequencies`, which gives each atom a weight.

    For a built-in loss, `center` and `reach` keep to the part of W in that ball. The result has the `points`, the
    `radii` within which the true minima lie, and the `excess` by which each risk may be above its least value.
    Raises `SolverFailure` if no minimum can be certified: on `whole_space`, if it may not exist or not be unique.

        minimize(quadratic(whole_space(1), [1], [[[1]]], [[-5]]), [[1]]).points  # [[5.]], for w^2 / 2 - 5 w
    """
    frequencies = finite_array(frequencies, "frequencies", (None, loss.atoms))
    if frequencies.min() < 0 or not reach >= 0:
        raise InvalidInput("frequencies and reach must not be negative")
    if reach == math.inf:
        return global_minima(loss, frequencies, center)
    if not isinstance(loss, RidgeLoss):
        raise InvalidInput("a minimum near a point is known only for built-in losses")
    return ridge_minima(loss, frequencies, center, reach)
