"""Measuring the rounding of a user's own code on floats, by making it round differently."""

import contextlib
import dataclasses
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any, NamedTuple

import numpy as np

from riskbounds.claims.constant_floats import ConstantFloats
from riskbounds.claims.mentions import mentioned
from riskbounds.losses import Distribution, Entries
from riskbounds.numerics import rounding_modes
from riskbounds.quantities import floats

MARGIN = 64
"""How far a violation must stand above the measured rounding."""
COARSE_NUDGES = (1e-7, 3e-7, 1e-6, 3e-6, 1e-5, 3e-5)
COARSE_MARGIN = 16
_NUDGES = (1e-14, 1e-13, 1e-12, 1e-11)
_ROUNDS_IN_A_CONFIRMATION = 3
_RANDOM_ROUNDINGS, _JITTERS = 12, 4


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
    if isinstance(value, Entries):
        # One factor for all entries keeps a matrix symmetric.
        return dataclasses.replace(value, values=value.values * (1 - share * rng.random()))
    if isinstance(value, Distribution):
        return dataclasses.replace(value, values=_nudged(value.values, share, rng))
    return value


def _own_codes(function: Callable[..., Any]) -> list[CodeType]:
    """Those of a claim's function and of the other functions in its file, with all that is defined inside them."""
    return [value for value in mentioned(function, whole_file=True) if isinstance(value, CodeType)]


class Disturbance(NamedTuple):
    """One way to make an evaluation's rounding show."""

    nudge: float = 0.0
    direction: int | None = None
    """Rounding always up shows a term that is lost in a sum, which no nudge would."""
    rounding_seed: int | None = None
    """With this, each operation in the claim's file rounds up or down at random."""
    jitter_seed: int | None = None
    """With this, the floats in its local variables change in their last bits."""
    wary: bool = False
    """Allow for what cannot be made to show: a library's exp of a tiny number is 1 however it rounds."""
    moves_literals: bool = False
    widens: bool = False
    """Do the arithmetic on plain floats with many more bits."""

    @property
    def margin(self) -> float:
        """More bits show the error itself, where the others show only its order of size."""
        return 2 if self.widens else MARGIN

    def arguments(self, arguments: dict[str, Any], rng: np.random.Generator) -> dict[str, Any]:
        return _nudged(arguments, self.nudge, rng) if self.nudge else arguments

    @contextlib.contextmanager
    def applied(self, function: Callable[..., Any], constants: ConstantFloats) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if self.wary:
                stack.enter_context(np.errstate(under="call", over="call", call=_raise_if_in_users_code))
            if self.direction is not None or self.rounding_seed is not None:
                # What it concluded from a float's digits while the rounding was off must not be kept.
                stack.callback(floats.meant.cache_clear)
            if self.direction is not None:
                stack.enter_context(rounding_modes.rounding(self.direction))
                stack.enter_context(constants.recomputed())
            if self.widens:
                stack.enter_context(constants.widened())
            if self.moves_literals:
                stack.enter_context(constants.nudged())
            if self.rounding_seed is not None:
                stack.enter_context(rounding_modes.random_rounding(_own_codes(function), self.rounding_seed))
            if self.jitter_seed is not None:
                codes = _own_codes(function)
                stack.enter_context(
                    rounding_modes.jittered_variables(codes, self.jitter_seed, floats.drawn_error)
                )
            yield


def disturbances(on_floats: bool, thorough: bool) -> list[Disturbance]:
    """Code that only has whole numbers, as from `range(t)`, feels no nudge."""
    nudges = (_NUDGES * _ROUNDS_IN_A_CONFIRMATION if thorough else _NUDGES[1::2]) * on_floats
    return [
        Disturbance(wary=True),
        Disturbance(widens=True),
        Disturbance(moves_literals=True),
        *(Disturbance(direction=code) for code in rounding_modes.directions()),
        *(Disturbance(rounding_seed=seed) for seed in range(_RANDOM_ROUNDINGS if thorough else 0)),
        *(Disturbance(jitter_seed=seed) for seed in range(_JITTERS if thorough else 1)),
        *map(Disturbance, nudges),
    ]
