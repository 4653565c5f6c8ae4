"""Checks on the numbers that describe a loss."""

from typing import Any

import numpy as np

from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import InvalidInput


def finite_array(values: Any, name: str, shape: tuple[int | None, ...]) -> Array:
    """`values` as a float array of the given shape, in which None stands for any positive length."""
    try:
        array = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidInput(f"{name} must be an array of numbers") from error
    if array.shape != shape and not (
        array.ndim == len(shape)
        and array.size
        and all(wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True))
    ):
        wanted_shape = str(shape).replace("None", "any")
        raise InvalidInput(f"{name} must have shape {wanted_shape}, not {array.shape}")
    if np.count_nonzero(np.isfinite(array)) < array.size:
        raise InvalidInput(f"{name} must be finite, but holds NaN or infinity")
    return array


def require_positive(value: float, name: str) -> None:
    if not 0 < value < np.inf:
        raise InvalidInput(f"{name} must be positive and finite, not {value}")


def checked_masses(masses: Any, count: int | None = None) -> Array:
    array = finite_array(masses, "masses", (count,))
    require_positive(array.min(), "every atom's mass")
    return array
