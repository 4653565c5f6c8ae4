"""Newton's method for a continuous map that may have kinks. Nothing that it finds counts until it is certified."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from riskbounds.losses.composite.base import fineness, sizes
from riskbounds.numerics.arrays import EPS, Array

Field = Callable[[Array], Array]
"""From a matrix of points to their values. Its Lipschitz constant is about 1."""

_ROUNDS, _STALLS = 64, 10
_FARTHEST = 1e9
_SECTIONS, _NARROWINGS = 16, 6


def _past_first_kink(field: Field, start: Array, move: Array, change: Array) -> float:
    """The share of a move at which the values have just left their linear model. `start` has length 1."""
    shares = 4.0 ** np.arange(1 - _SECTIONS, 1)
    low, high = 0.0, 1.0
    for _ in range(_NARROWINGS):
        off = sizes(field(shares[:, None] * move) - start - shares[:, None] * change)
        excess = off / (shares * sizes(change) / 2 + 0.02)
        if not (beyond := np.flatnonzero(~(excess < 0.25))).size:
            break
        low, high = np.append(low, shares)[beyond[0] : beyond[0] + 2]
        if excess[beyond[0]] <= 1:
            break
        shares = np.linspace(low, high, _SECTIONS + 1)[1:]
    return high


def root(field: Field, point: Array, scale: float) -> tuple[Array, int]:
    """The best point that was seen, and the number of calls. It works in the arithmetic of the first point.

    Each round zooms in on the present point, so that its linear algebra needs only floats.
    """
    d, is_precise, calls = len(point), point.dtype == object, 1
    value = field(point[None])[0]
    best, least, stalls = point, sizes(value), 0
    jacobian: Any = None

    def zoomed(moves: Array) -> Array:
        nonlocal calls
        calls += len(moves) if is_precise else 1
        return (field(point + size * moves) / size).astype(float)

    with contextlib.suppress(np.linalg.LinAlgError):
        for _ in range(_ROUNDS):
            size, reach = sizes(value), scale + float(sizes(point))
            if not size > 2 * EPS * fineness(point) * reach or stalls == _STALLS or reach > _FARTHEST * scale:
                break
            start, was_known = (value / size).astype(float), jacobian is not None
            if not was_known:
                step = 2.0**-8 if is_precise else 2.0**-26 * reach / size
                jacobian = (zoomed(step * np.eye(d)) - start).T / step
            move = -np.linalg.solve(jacobian + (float(size) / reach / 1e4 + 1e-13) * np.eye(d), start)
            if not np.isfinite(move).all():
                break
            moved, calls = field((point + size * move)[None])[0], calls + 1
            if not sizes(moved) < size / 2 and not was_known:
                if size < 64 * EPS * fineness(point) * reach:
                    break
                move *= _past_first_kink(zoomed, start, move, jacobian @ move)
                moved = field((point + size * move)[None])[0]
            jacobian = jacobian if sizes(moved) < size / 1e3 else None
            if sizes(moved) < size or not was_known:
                point, value = point + size * move, moved
            stalls = 0 if sizes(value) < 0.99 * least else stalls + 1
            best, least = (point, sizes(value)) if sizes(value) < least else (best, least)
    return best, calls
