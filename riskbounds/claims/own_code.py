"""Measuring the rounding of a user's own code on floats, by making it round differently."""

import contextlib
import ctypes
import ctypes.util
import dataclasses
import functools
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from riskbounds.losses import Distribution
from riskbounds.quantities import floats

MARGIN = 64
"""How far a violation must stand above the measured rounding."""
# The codes for rounding down and up differ between x86, Arm and Windows. A platform refuses those of the others.
_DIRECTIONS = (0x400, 0x800, 0x800000, 0x400000, 0x100, 0x200)
_NEAREST = 0
_NUDGES = (1e-14, 1e-13, 1e-12, 1e-11)
_ROUNDS_IN_A_CONFIRMATION = 6


@functools.cache
def _set_rounding() -> Any:
    return ctypes.CDLL(ctypes.util.find_library("m") or ctypes.util.find_library("ucrtbase")).fesetround


@functools.cache
def _directions() -> list[int]:
    try:
        return [code for code in _DIRECTIONS if _set_rounding()(code) == 0][:2]
    finally:
        _set_rounding()(_NEAREST)


def _raise_if_in_users_code(_kind: str, _flags: int) -> None:
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_globals.get("__name__", "").startswith(("numpy.", "scipy.")):
        frame = frame.f_back
    if frame and not frame.f_globals.get("__name__", "").startswith("riskbounds."):
        raise floats.LostDigits


def _nudged(value: Any, share: float, rng: np.random.Generator) -> Any:
    """Each float moves towards zero by up to this share of itself, so that a point stays in its domain."""
    if isinstance(value, float):
        return float(value) * (1 - share * rng.random())
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return (value * (1 - share * rng.random(value.shape))).astype(value.dtype)
    if type(value) in (list, tuple):
        return type(value)(_nudged(item, share, rng) for item in value)
    if type(value) is dict:
        return {key: _nudged(item, share, rng) for key, item in value.items()}
    if isinstance(value, Distribution):
        return dataclasses.replace(value, values=_nudged(value.values, share, rng))
    return value


class Disturbance(NamedTuple):
    """One way to make an evaluation's rounding show."""

    nudge: float = 0.0
    direction: int = _NEAREST
    """Rounding always up shows a term that is lost in a sum, which no nudge would."""
    wary: bool = False
    """Allow for what cannot be made to show: a library's exp of a tiny number is 1 however it rounds."""

    def arguments(self, arguments: dict[str, Any], rng: np.random.Generator) -> dict[str, Any]:
        return _nudged(arguments, self.nudge, rng) if self.nudge else arguments

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if self.wary:
                stack.enter_context(np.errstate(under="call", over="call", call=_raise_if_in_users_code))
            if self.direction != _NEAREST:
                # What it concluded from a float's digits while the rounding was off must not be kept.
                stack.callback(floats.meant.cache_clear)
                stack.callback(_set_rounding(), _NEAREST)
                _set_rounding()(self.direction)
            yield


def disturbances(on_floats: bool, thorough: bool) -> list[Disturbance]:
    """Code that only has whole numbers, as from `range(t)`, feels no nudge."""
    nudges = (_NUDGES * _ROUNDS_IN_A_CONFIRMATION if thorough else _NUDGES[1::2]) * on_floats
    return [
        Disturbance(wary=True),
        *(Disturbance(direction=code) for code in _directions()),
        *map(Disturbance, nudges),
    ]
