"""A user's torch function, batched and differentiated. Each result is a derivative in the first argument."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from riskbounds.losses.custom.fingerprints import fingerprint
from riskbounds.losses.custom.traced import traced
from riskbounds.numerics.arrays import Array
from riskbounds.numerics.torch_precision import CoarsestSpacing, in_float64
from riskbounds.support.errors import InvalidInput


def _scalar(function: Callable[..., Any], *arguments: Any) -> Any:
    result = function(*arguments)
    if not isinstance(result, torch.Tensor) or result.numel() != 1:
        found = (
            f"the shape {tuple(result.shape)}" if isinstance(result, torch.Tensor) else type(result).__name__
        )
        raise InvalidInput(f"{function.__name__} must return a torch tensor with one number, not {found}")
    return result.reshape(())


@functools.lru_cache(maxsize=64)
def _row_by_row(function: Callable[..., Any], order: int) -> Any:
    derivative = functools.partial(_scalar, function)
    for transform in (torch.func.grad, torch.func.jacrev)[:order]:
        derivative = transform(derivative)
    return torch.func.vmap(derivative)


@functools.lru_cache(maxsize=64)
def _mixed(function: Callable[..., Any], order: int) -> Any:
    """Every point against every atom, so that a product of the two becomes one of matrices."""

    one_pair = functools.partial(_scalar, function)
    table = torch.func.vmap(torch.func.vmap(one_pair, (None, 0)), (0, None))

    @torch.enable_grad()
    def mixed(points: Any, data: Any, frequencies: Any) -> Any:
        values = table(points.requires_grad_(order == 1), data)
        if order == 0:
            return (values * frequencies).sum(dim=1)
        if not values.requires_grad:
            return torch.zeros_like(points)
        return torch.autograd.grad(values, points, frequencies, materialize_grads=True)[0]

    return mixed


class Batched:
    """The function on arrays. It gets copies of w and z, which it may change in place."""

    def __init__(self, name: str, function: Callable[..., Any], device: str) -> None:
        try:
            self._device = torch.empty(0, device=device).device
        except (AssertionError, RuntimeError) as error:
            raise InvalidInput(f"cannot use the device {device!r}: {str(error).splitlines()[0]}") from error
        self._name, self._function = name, function
        self._data: Any = None

    def _tensor(self, rows: Array) -> Any:
        return torch.from_numpy(rows).to(self._device)

    def _call(self, transform: Any, order: int, *tensors: Any) -> Array:
        derivative = transform(self._function, order)
        if known := fingerprint(self._function):
            derivative = traced(derivative, known, self._device, *[tensor.shape for tensor in tensors])
        try:
            # A gradient can be a view of an argument, or of one number.
            with in_float64():
                return derivative(*tensors).numpy(force=True).copy()
        except InvalidInput:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {str(error).splitlines()[0] if str(error) else ''}"
            raise InvalidInput(f"{self._name} raised {cause}") from error

    def rows(self, order: int, *arguments: Array) -> Array:
        """A result for each row of all arguments, in float64."""
        values = self._call(_row_by_row, order, *[self._tensor(rows.copy()) for rows in arguments])
        if values.dtype != np.float64:
            raise InvalidInput(f"{self._name} must compute in float64, but returned {values.dtype}")
        if not np.isfinite(values).all():
            row = np.flatnonzero(~np.isfinite(values).reshape(len(values), -1).all(axis=1))[0]
            what, place = ("value", "gradient", "Hessian")[order], [rows[row].tolist() for rows in arguments]
            raise InvalidInput(f"the {what} of {self._name} is NaN or infinite at {place}")
        return values

    def coarsest_spacing(self, *arguments: Array) -> float:
        """The relative rounding error of the coarsest type that it uses on these rows, or 0 if that is float64."""
        with in_float64(), CoarsestSpacing() as watch:
            self._function(*[self._tensor(rows[:1].copy())[0] for rows in arguments])
        return 4 * watch.spacing

    def mixtures(self, order: int, points: Array, data: Array, frequencies: Array) -> Array:
        """The value or gradient at each point, of the mixture of atoms in its row of frequencies. It may be NaN.

        `data` must be the same at each call. It is moved to the device once.
        """
        if self._data is None:
            self._data = self._tensor(data)
        weights = self._tensor(np.require(frequencies, None, ["C", "W"]))
        return self._call(_mixed, order, self._tensor(points.copy()), self._data.clone(), weights)
