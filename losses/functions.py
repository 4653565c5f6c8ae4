"""Users' torch functions, by name."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from riskbounds.losses.errors import InvalidInput

if TYPE_CHECKING:
    from riskbounds.losses.batched import Batched

# A witness stores a function's name, which finds it here once the claim's file has been run.
_REGISTERED: dict[str, Callable[..., Any]] = {}


def register(function: Callable[..., Any]) -> str:
    """A name for the function, which is the same on every run of the same file."""
    code = getattr(function, "__code__", None)
    base = getattr(function, "__name__", type(function).__name__)
    name, count = base, 1
    while name in _REGISTERED and _REGISTERED[name] is not function:
        other = getattr(_REGISTERED[name], "__code__", None)
        if code is not None and code == other and not getattr(function, "__closure__", None):
            break
        count += 1
        name = f"{base}#{count}"
    _REGISTERED[name] = function
    return name


def registered(name: str, device: str = "cpu") -> "Batched":
    if name not in _REGISTERED:
        raise InvalidInput(f"the claim's file no longer has a loss or ridge function named {name!r}")
    try:
        from riskbounds.losses.batched import Batched
    except ModuleNotFoundError as error:
        raise InvalidInput(
            "a loss of your own needs torch: install riskbounds with its [torch] extra"
        ) from error
    return Batched(name, _REGISTERED[name], device)
