"""Changing the last digits of a claim's arguments, which makes the user's own code round differently."""

import dataclasses
from typing import Any

import numpy as np

from riskbounds.losses import Distribution


def nudged(value: Any, share: float, rng: np.random.Generator) -> Any:
    """Each float moves towards zero by up to this share of itself, so that a point stays in its domain."""
    if isinstance(value, float):
        return float(value) * (1 - share * rng.random())
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return (value * (1 - share * rng.random(value.shape))).astype(value.dtype)
    if type(value) in (list, tuple):
        return type(value)(nudged(item, share, rng) for item in value)
    if type(value) is dict:
        return {key: nudged(item, share, rng) for key, item in value.items()}
    if isinstance(value, Distribution):
        return dataclasses.replace(value, values=nudged(value.values, share, rng))
    return value
