"""A user's subclass of a loss or an algorithm as a name, which finds it again once the claim's file has run."""

import dataclasses
import inspect
import sys
from collections.abc import Callable, Iterator
from typing import Any

from riskbounds.algorithms import ERM, Constant, CurvatureDescent, Erratic, Optimizer, PerturbedGD
from riskbounds.losses.base import Loss
from riskbounds.losses.families.saddles import SaddleFamily
from riskbounds.support.errors import InvalidInput

EXTENSIBLE = (Loss, SaddleFamily, Optimizer, ERM, Constant, Erratic, CurvatureDescent, PerturbedGD)


def _globals(function: Callable[..., Any] | None) -> dict[str, Any]:
    return getattr(function and inspect.unwrap(function), "__globals__", {})


def name_of(kind: type, beside: Callable[..., Any] | None) -> str:
    """`MyGD` if it is from the file of the function `beside`, and otherwise `module:MyGD`.

    The name of that file's module depends on who runs it, as does the package of any other.
    """
    if kind.__module__ == _globals(beside).get("__name__"):
        return kind.__qualname__
    return f"{kind.__module__.rpartition('.')[2]}:{kind.__qualname__}"


def _descendants(kind: type) -> Iterator[type]:
    children: list[type] = kind.__subclasses__()
    for child in children:
        yield child
        yield from _descendants(child)


def _is_current(kind: type, beside: Callable[..., Any] | None) -> bool:
    """Whether its module still has it under its name. Earlier runs of a file leave classes behind."""
    names = _globals(beside)
    if kind.__module__ != names.get("__name__"):
        names = getattr(sys.modules.get(kind.__module__), "__dict__", {})
    *outer, last = kind.__qualname__.split(".")
    for name in outer:
        names = getattr(names.get(name), "__dict__", {})
    return names.get(last) is kind


def named(name: str, beside: Callable[..., Any] | None) -> type:
    """The one existing subclass to which `name_of` gives this name."""
    found = {
        kind
        for root in EXTENSIBLE
        for kind in _descendants(root)
        if dataclasses.is_dataclass(kind) and name_of(kind, beside) == name
    }
    # No module has a class that a function made, so such a one must be alone with its name.
    found = {kind for kind in found if "<locals>" in name or _is_current(kind, beside)}
    if not found:
        raise InvalidInput(
            f"the claim's file no longer defines or imports a loss or algorithm class {name!r}"
        )
    if len(found) > 1:
        raise InvalidInput(f"several classes are called {name!r}; define each once, at the top of a file")
    return found.pop()
