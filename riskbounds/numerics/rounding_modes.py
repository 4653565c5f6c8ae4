"""Making the processor round differently, which shows how much a result owes to rounding."""

import contextlib
import ctypes
import ctypes.util
import functools
import random
import sys
from collections.abc import Iterable, Iterator
from types import CodeType
from typing import Any

# The codes for rounding down and up differ between x86, Arm and Windows. A platform refuses those of the others.
_DIRECTIONS = (0x400, 0x800, 0x800000, 0x400000, 0x100, 0x200)
_NEAREST = 0
_MONITORING_TOOLS = 6


@functools.cache
def _set_rounding() -> Any:
    return ctypes.CDLL(ctypes.util.find_library("m") or ctypes.util.find_library("ucrtbase")).fesetround


@functools.cache
def directions() -> list[int]:
    """This platform's codes for rounding down and up."""
    try:
        return [code for code in _DIRECTIONS if _set_rounding()(code) == 0][:2]
    finally:
        _set_rounding()(_NEAREST)


@contextlib.contextmanager
def rounding(direction: int) -> Iterator[None]:
    _set_rounding()(direction)
    try:
        yield
    finally:
        _set_rounding()(_NEAREST)


@contextlib.contextmanager
def random_rounding(codes: Iterable[CodeType], seed: int) -> Iterator[None]:
    """Choose a new direction before each instruction of this code. In one direction, two errors can cancel."""
    monitoring, rng, set_rounding, either = sys.monitoring, random.Random(seed), _set_rounding(), directions()
    tool = next(tool for tool in reversed(range(_MONITORING_TOOLS)) if monitoring.get_tool(tool) is None)
    monitoring.use_tool_id(tool, "riskbounds")
    try:
        monitoring.register_callback(
            tool, monitoring.events.INSTRUCTION, lambda *_: set_rounding(either[rng.getrandbits(1)])
        )
        for code in codes:
            monitoring.set_local_events(tool, code, monitoring.events.INSTRUCTION)
        yield
    finally:
        monitoring.free_tool_id(tool)
        set_rounding(_NEAREST)
