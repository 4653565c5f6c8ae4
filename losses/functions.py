"""A user's torch function, batched and differentiated through torch.func."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from riskbounds.losses.arithmetic import Array
from riskbounds.losses.errors import InvalidInput
from riskbounds.losses.fingerprints import fingerprint
from riskbounds.losses.traced import traced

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


def registered(name: str) -> Callable[..., Any]:
    if name not in _REGISTERED:
        raise InvalidInput(f"the claim's file no longer has a loss or ridge function named {name!r}")
    return _REGISTERED[name]


def _scalar(function: Callable[..., Any]) -> Callable[..., Any]:
    import torch

    def scalar(*arguments: Any) -> Any:
        result = function(*arguments)
        if not isinstance(result, torch.Tensor) or result.numel() != 1:
            found = (
                f"the shape {tuple(result.shape)}"
                if isinstance(result, torch.Tensor)
                else type(result).__name__
            )
            raise InvalidInput(f"{function.__name__} must return a torch tensor with one number, not {found}")
        return result.reshape(())

    return scalar


@functools.lru_cache(maxsize=64)
def _batched(function: Callable[..., Any], order: int) -> Any:
    import torch

    derivative = _scalar(function)
    for transform in (torch.func.grad, torch.func.jacrev)[:order]:
        derivative = transform(derivative)
    return torch.func.vmap(derivative)


@functools.lru_cache(maxsize=64)
def _mixed(function: Callable[..., Any], order: int) -> Any:
    """Every point against every atom, so that a product of the two becomes one of matrices."""
    import torch

    table = torch.func.vmap(torch.func.vmap(_scalar(function), (None, 0)), (0, None))

    @torch.enable_grad()
    def mixed(points: Any, data: Any, frequencies: Any) -> Any:
        values = table(points.requires_grad_(order == 1), data)
        if order == 0:
            return (values * frequencies).sum(dim=1)
        if not values.requires_grad:
            return torch.zeros_like(points)
        return torch.autograd.grad(values, points, frequencies, materialize_grads=True)[0]

    return mixed


def _call(name: str, transform: Any, order: int, device: str, *arguments: Array) -> Array:
    try:
        import torch
    except ModuleNotFoundError as error:
        raise InvalidInput(
            "a loss of your own needs torch: install riskbounds with its [torch] extra"
        ) from error

    function = registered(name)
    derivative = transform(function, order)
    if known := fingerprint(function):
        derivative = traced(derivative, known, (device, *[rows.shape for rows in arguments]))
    try:
        # The function may change w and z in place, but never sees the frequencies.
        own = [rows.copy() for rows in arguments[:2]] + [
            np.require(rows, None, ["C", "W"]) for rows in arguments[2:]
        ]
        result = derivative(*[torch.asarray(rows, device=device) for rows in own])
    except InvalidInput:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error).splitlines()[0] if str(error) else ''}"
        raise InvalidInput(f"{name} raised {cause}") from error
    return result.numpy(force=True)


def evaluate(name: str, order: int, device: str, *arguments: Array) -> Array:
    """The derivative in the first argument, for each row of all arguments, in float64."""
    values = _call(name, _batched, order, device, *arguments)
    if values.dtype != np.float64:
        raise InvalidInput(f"{name} must compute in float64, but returned {values.dtype}")
    if not np.isfinite(values).all():
        row = np.flatnonzero(~np.isfinite(values).reshape(len(values), -1).all(axis=1))[0]
        what = ("value", "gradient", "Hessian")[order]
        raise InvalidInput(
            f"the {what} of {name} is NaN or infinite at {[rows[row].tolist() for rows in arguments]}"
        )
    return values


def mixtures(name: str, order: int, device: str, points: Array, data: Array, frequencies: Array) -> Array:
    """The value or gradient at each point, of the mixture of atoms in its row of frequencies. It may be NaN."""
    return _call(name, _mixed, order, device, points, data, frequencies)
