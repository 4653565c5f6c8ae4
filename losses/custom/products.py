"""Inner products in a user's torch function, in the form that vmap turns into the fastest product of matrices."""

from typing import Any

import torch
from torch.overrides import TorchFunctionMode

_INNER = {"matmul", "__matmul__", "dot", "inner", "linalg_vecdot"}


def _two_vectors(operands: Any) -> bool:
    return (
        len(operands) == 2
        and all(isinstance(one, torch.Tensor) and one.dtype == torch.float64 for one in operands)
        and operands[0].ndim == 1
        and operands[0].shape == operands[1].shape
    )


def _follows_w(operand: Any) -> bool:
    return hasattr(operand, "_follows_w")


class PointsFirst(TorchFunctionMode):
    """Takes `z @ w` and `(z * w).sum()` as `w @ z`.

    vmap gives the first a row for each atom, across the frequencies, and the second an array d times as large.
    """

    def __init__(self, w: Any) -> None:
        super().__init__()
        w._follows_w = True
        self._product, self._factors = None, ()

    def __torch_function__(self, function: Any, _types: Any, operands: Any = (), settings: Any = None) -> Any:
        name = getattr(function, "__name__", "")
        if name == "sum" and len(operands) == 1 and operands[0] is self._product and not settings:
            name, operands = "dot", self._factors
        if name in _INNER and not settings and _two_vectors(operands):
            function, operands = torch.dot, operands[::-1] if _follows_w(operands[1]) else operands
        result = function(*operands, **settings or {})
        # Only the very next call may use the factors, which a later one could find changed in place.
        entrywise = name in ("mul", "__mul__") and not settings and _two_vectors(operands)
        self._product, self._factors = (result, operands) if entrywise else (None, ())
        if isinstance(result, torch.Tensor) and any(map(_follows_w, operands)):
            result._follows_w = True
        return result
