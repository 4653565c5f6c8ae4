"""Keeping a user's torch code in float64, and finding out where it is not."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from torch.overrides import TorchFunctionMode


@contextlib.contextmanager
def in_float64() -> Iterator[None]:
    """`torch.tensor(0.1)` has the default type, and so has the rate that some optimizers keep."""
    default = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(default)


class CoarsestSpacing(TorchFunctionMode):
    """`spacing` is the relative rounding error of the coarsest type that was used, or 0 if that was float64."""

    spacing = 0.0

    def __torch_function__(self, function: Any, _types: Any, operands: Any = (), settings: Any = None) -> Any:
        result = function(*operands, **settings or {})
        for one in (result, *operands, *(settings or {}).values()):
            if isinstance(one, torch.Tensor) and one.is_floating_point() and one.dtype != torch.float64:
                self.spacing = max(self.spacing, torch.finfo(one.dtype).eps)
        return result
