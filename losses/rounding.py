"""Measuring the rounding error of a loss that a user wrote, for which no bound can be derived."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from riskbounds.losses.domains import Domain
from riskbounds.numerics.arrays import Array

Derivatives = Callable[[int, Array, Array], Array]
"""Given an order, and an atom and a point for each row: the value, gradient or Hessian."""

_PAIRS = 2048
_MAX_HESSIAN_ENTRIES = 2**18
MARGIN = 32
"""An error bound is this many times the largest error that was seen."""


def sizes(tensors: Array) -> Array:
    """The absolute value or norm of each row's value, gradient or Hessian."""
    if tensors.ndim == 3:
        return np.abs(np.linalg.eigvalsh(tensors)).max(axis=-1)
    return np.abs(tensors) if tensors.ndim == 1 else np.linalg.norm(tensors, axis=-1)


def measured_rounding(
    evaluate: Derivatives, domain: Domain, atoms: int, declared: Mapping[str, float]
) -> tuple[float, float, float]:
    """For the value, gradient and Hessian: the largest jump between close points that the constants cannot explain."""
    rng, shape = np.random.default_rng(0), (_PAIRS, domain.d)
    w = domain.project(domain.extent * rng.uniform(-1, 1, shape) * rng.uniform(0, 1, (_PAIRS, 1)))
    z = rng.permutation(max(atoms, _PAIRS))[:_PAIRS] % atoms
    headings = (
        rng.normal(size=shape) * 10 ** rng.uniform(-6, 0, (_PAIRS, 1)) * domain.radius / math.sqrt(domain.d)
    )

    def jump(order: int, rows: int = _PAIRS) -> float:
        # The pairs are so close that a constant which is merely wrong explains all but a trace of the change.
        if (lipschitz := declared.get(f"L{order}", math.inf)) == math.inf:
            return 0.0
        v = domain.project(w[:rows] + 1e-7 * headings[:rows])
        change = evaluate(order, z[:rows], v) - evaluate(order, z[:rows], w[:rows])
        return float(np.max(sizes(change) - lipschitz * sizes(v - w[:rows]), initial=0.0))

    value = jump(0)
    if (L1 := declared.get("L1", math.inf)) < math.inf:
        v = domain.project(w + 1e-4 * headings)
        predicted = np.vecdot(evaluate(1, z, w) + evaluate(1, z, v), v - w) / 2
        missed = np.abs(evaluate(0, z, v) - evaluate(0, z, w) - predicted) - L1 * np.vecdot(v - w, v - w) / 4
        value = float(np.max(missed, initial=0.0))
    return value, jump(1), jump(2, max(_MAX_HESSIAN_ENTRIES // domain.d**2, 4))
