"""What the code in a claim's own file refers to, as far as reading it can tell."""

import gc
import inspect
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

# A longer collection is data, and would be slow to go through at each second look.
_LONGEST = 256


def mentioned(function: Callable[..., Any], whole_file: bool = False) -> Iterator[Any]:
    """Its code, names, constants and outer variables, and those of what it can reach in its file.

    Collections are opened. With `whole_file`, each variable of the file counts as reached.
    """
    function = inspect.unwrap(function)
    if not isinstance(function, FunctionType):
        return
    scope, seen = function.__globals__, set[int]()
    found: list[Any] = [function, *(scope.values() if whole_file else ())]
    for value in found:
        if id(value) in seen:
            continue
        seen.add(id(value))
        yield value
        if isinstance(value, FunctionType):
            if value.__globals__ is scope:
                found += [value.__code__, *(value.__defaults__ or ()), value.__kwdefaults__]
                found += gc.get_referents(*value.__closure__ or ())
            found.append(getattr(value, "__wrapped__", None))
        elif isinstance(value, type) and value.__module__ == scope.get("__name__"):
            found += vars(value).values()
        elif isinstance(value, CodeType):
            found += [*value.co_names, *value.co_consts, *map(scope.get, value.co_names)]
        elif isinstance(value, list | tuple | dict) and len(value) <= _LONGEST:
            found += value.values() if isinstance(value, dict) else value
