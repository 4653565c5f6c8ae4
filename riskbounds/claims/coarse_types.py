"""Finding out whether a claim's own code computes in a type coarser than float64."""

import inspect
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

_SPACINGS = {"float32": 2.0**-23, "float16": 2.0**-10, "bfloat16": 2.0**-7}


def _mentioned(function: Any, seen: set[Any]) -> Iterator[Any]:
    """The names, constants and outer variables of a function, and of the functions of its file that it calls."""
    function = inspect.unwrap(function)
    if not isinstance(function, FunctionType) or function in seen:
        return
    seen.add(function)
    codes, scope = [function.__code__], function.__globals__
    found = [*(function.__defaults__ or ()), *inspect.getclosurevars(function).nonlocals.values()]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        found += [*code.co_names, *code.co_consts, *(scope.get(name) for name in code.co_names)]
    yield from found
    for other in found:
        if isinstance(other, FunctionType) and other.__globals__ is scope:
            yield from _mentioned(other, seen)


def _type_name(value: Any) -> str:
    if isinstance(value, ModuleType):
        return "float32" if value.__name__.partition(".")[0] == "jax" else ""
    if isinstance(value, type):
        return value.__name__
    return value if isinstance(value, str) else str(getattr(value, "dtype", "")).removeprefix("torch.")


def coarsest_spacing(function: Callable[..., Any], arguments: Any, evaluate: Callable[[], Any]) -> float:
    """The relative spacing of the coarsest type, or 0 for float64. torch can be watched, and NumPy only read."""
    values = (*_mentioned(function, set()), *arguments.values())
    named = max((_SPACINGS.get(_type_name(value), 0.0) for value in values), default=0.0)
    if "torch" not in sys.modules:
        return named
    from riskbounds.numerics.torch_precision import CoarsestSpacing

    with CoarsestSpacing() as watched:
        evaluate()
    return max(named, watched.spacing)
