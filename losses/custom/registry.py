"""Users' torch functions, by name."""

import os
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any

from riskbounds.losses.custom.fingerprints import fingerprint
from riskbounds.support.errors import InvalidInput

if TYPE_CHECKING:
    from riskbounds.losses.custom.batched import Batched

# A witness stores a function's name, which finds it here once the claim's file has been run.
_REGISTERED: dict[str, Callable[..., Any]] = {}


def _same(one: Any, other: Any) -> bool:
    """Whether they are one function, perhaps from two runs of its file."""
    if one is other or not (isinstance(one, FunctionType) and isinstance(other, FunctionType)):
        return one is other
    places = {
        (function.__code__, os.path.realpath(function.__code__.co_filename)) for function in (one, other)
    }
    if len(places) > 1:
        return False
    if one.__closure__ or one.__defaults__ or one.__kwdefaults__:
        return fingerprint(one) == fingerprint(other) is not None
    return True


def register(function: Callable[..., Any]) -> str:
    """A name for the function, which is the same on every run of its file, whatever other files are run."""
    base = getattr(function, "__name__", type(function).__name__)
    if isinstance(function, FunctionType):
        base = f"{Path(function.__code__.co_filename).stem}.{base}"
    name, count = base, 1
    while name in _REGISTERED and not _same(_REGISTERED[name], function):
        count += 1
        name = f"{base}#{count}"
    _REGISTERED[name] = function
    return name


def registered(name: str, device: str = "cpu") -> Batched:
    if name not in _REGISTERED:
        raise InvalidInput(f"the claim's file no longer has a loss or ridge function named {name!r}")
    try:
        from riskbounds.losses.custom.batched import Batched
    except ModuleNotFoundError as error:
        raise InvalidInput(
            "a loss of your own needs torch: install riskbounds with its [torch] extra"
        ) from error
    return Batched(name, _REGISTERED[name], device)
