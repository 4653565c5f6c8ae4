"""Making the processor round differently, which shows how much a result owes to rounding."""

import contextlib
import ctypes
import ctypes.util
import functools
import math
import random
import sys
from collections.abc import Callable, Iterable, Iterator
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
def _calling_at(event: int, codes: Iterable[CodeType], callback: Callable[..., Any]) -> Iterator[None]:
    monitoring = sys.monitoring
    tool = next(tool for tool in reversed(range(_MONITORING_TOOLS)) if monitoring.get_tool(tool) is None)
    monitoring.use_tool_id(tool, "riskbounds")
    try:
        monitoring.register_callback(tool, event, callback)
        for code in codes:
            monitoring.set_local_events(tool, code, event)
        yield
    finally:
        monitoring.free_tool_id(tool)


@contextlib.contextmanager
def random_rounding(codes: Iterable[CodeType], seed: int) -> Iterator[None]:
    """Choose a new direction before each instruction of this code. In one direction, two errors can cancel."""
    rng, set_rounding, either = random.Random(seed), _set_rounding(), directions()
    try:
        with _calling_at(
            sys.monitoring.events.INSTRUCTION, codes, lambda *_: set_rounding(rng.choice(either))
        ):
            yield
    finally:
        set_rounding(_NEAREST)


def jittered_variables(
    codes: Iterable[CodeType], seed: int, is_inexact: Callable[[float], Any]
) -> contextlib.AbstractContextManager[None]:
    """Move each new inexact float in a local variable by its last bit. `math.exp` ignores the rounding mode."""
    rng, moved = random.Random(seed), dict[float, float]()

    def jitter(code: CodeType, _line: int) -> None:
        variables = sys._getframe(1).f_locals
        for name, value in list(variables.items()):
            # A free variable outlives the evaluation.
            if name not in code.co_freevars and isinstance(value, float) and is_inexact(float(value)):
                if value not in moved:
                    # Equal numbers stay equal, and none moves twice.
                    near = math.nextafter(value, rng.choice((-math.inf, math.inf)))
                    moved[value] = moved.setdefault(near, near)
                variables[name] = type(value)(moved[value])

    return _calling_at(sys.monitoring.events.LINE, codes, jitter)
