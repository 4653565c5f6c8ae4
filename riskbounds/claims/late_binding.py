"""A function reads a variable when it runs, so claims that a loop declares would all see the loop's last value."""

import dis
import functools
import inspect
from collections.abc import Callable, Iterable
from types import CodeType, FunctionType
from typing import Any

from riskbounds.support.errors import InvalidInput

_UNSET = object()


@functools.lru_cache(maxsize=256)
def _globals_read(code: CodeType) -> frozenset[str]:
    names = {one.argval for one in dis.get_instructions(code) if one.opname == "LOAD_GLOBAL"}
    return frozenset(names).union(
        *(_globals_read(inner) for inner in code.co_consts if isinstance(inner, CodeType))
    )


def _variables(function: FunctionType) -> dict[str, Any]:
    """Those from outside that it reads, with their present values."""
    values = {name: function.__globals__.get(name, _UNSET) for name in _globals_read(function.__code__)}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:
            values[name] = _UNSET
    return values


class Bindings:
    """What a claim's function and the functions for its strategies would read now."""

    def __init__(self, claim_id: str, functions: Iterable[Callable[..., Any] | object]) -> None:
        plain = (inspect.unwrap(one) for one in functions if callable(one))
        self._claim_id = claim_id
        self._read = [(one, _variables(one)) for one in plain if isinstance(one, FunctionType)]

    def require_unchanged(self) -> None:
        for function, before in self._read:
            for name, now in _variables(function).items():
                then = before[name]
                same = then is now or (
                    type(then) in (int, float, str) and type(now) is type(then) and then == now
                )
                if not (same or then is _UNSET):
                    raise InvalidInput(
                        f"{self._claim_id} reads {name}, which has changed since the claim was declared, so it "
                        f"would be checked with the new value; give its function the argument {name}={name}"
                    )
