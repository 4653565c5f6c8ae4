"""Batch normalization, the shortcut and ReLU in one operation, for bf16 on a CPU.

Apart, they take a third of a step, mostly in moving data, and torch.compile does not make them faster.
Each array is viewed as rows of the image, with the channels last, so that the loops run in vector lanes.
"""

from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn

# Sums are taken in this many parts, whatever the number of threads.
_PARTS = 8
_kernel = numba.njit(parallel=True, cache=True, error_model="numpy")
_scalar = numba.njit(inline="always")


@_scalar
def _widened(half: Any) -> Any:
    return np.uint32(np.uint32(half) << 16).view(np.float32)


@_scalar
def _rounded(single: Any) -> Any:
    """To the nearest bf16, with ties to even."""
    bits: Any = np.float32(single).view(np.uint32)
    return np.uint16(np.uint32(bits + 0x7FFF + ((bits >> 16) & 1)) >> 16)


@_kernel
def _moments(x: Any, sums: Any) -> None:
    for part in numba.prange(_PARTS):
        first, second = sums[0, part], sums[1, part]
        for row in range(part * len(x) // _PARTS, (part + 1) * len(x) // _PARTS):
            for at in range(x.shape[1]):
                value = _widened(x[row, at])
                first[at] += value
                second[at] += value * value


@_kernel
def _activate(x: Any, shortcut: Any, terms: Any, out: Any) -> None:
    for row in numba.prange(len(x)):
        for at in range(x.shape[1]):
            value = terms[0, at] * _widened(x[row, at]) + terms[1, at]
            if shortcut is not None:
                value += _widened(shortcut[row, at])
            out[row, at] = _rounded(np.float32(0) if value <= 0 else value)


@_kernel
def _gate(gradient: Any, x: Any, out: Any, passed: Any, sums: Any) -> None:
    """What ReLU lets through, with its sums against 1 and against x."""
    for part in numba.prange(_PARTS):
        first, second = sums[0, part], sums[1, part]
        for row in range(part * len(x) // _PARTS, (part + 1) * len(x) // _PARTS):
            for at in range(x.shape[1]):
                through = np.uint16(gradient[row, at] * (out[row, at] != 0))
                passed[row, at] = through
                first[at] += _widened(through)
                second[at] += _widened(through) * _widened(x[row, at])


@_kernel
def _combine(passed: Any, x: Any, terms: Any, out: Any) -> None:
    for row in numba.prange(len(x)):
        for at in range(x.shape[1]):
            value = terms[0, at] * _widened(passed[row, at]) + terms[1, at] * _widened(x[row, at])
            out[row, at] = _rounded(value + terms[2, at])


def _rows(images: Tensor) -> Any:
    """A view if the channels are last, and otherwise a copy."""
    count, _, height, _ = images.shape
    return (
        images.detach()
        .permute(0, 2, 3, 1)
        .contiguous()
        .view(torch.uint16)
        .numpy()
        .reshape(count * height, -1)
    )


def _channel_sums(kernel: Any, *images: Tensor) -> Any:
    _, channels, _, width = images[0].shape
    sums = np.zeros((2, _PARTS, width * channels), np.float32)
    kernel(*map(_rows, images), sums)
    return sums.reshape(2, -1, channels).sum(axis=1, dtype=np.float64)


def _along_rows(images: Tensor, *terms: Any) -> Any:
    return np.tile(np.array(terms, np.float32), images.shape[3])


def _blank(images: Tensor) -> Tensor:
    return torch.empty_like(images, memory_format=torch.channels_last)


class _Fused(torch.autograd.Function):
    """A run that diverges is caught by its loss, so NumPy need not warn."""

    @staticmethod
    @np.errstate(all="ignore")
    def forward(
        context: Any, x: Tensor, shortcut: Tensor | None, weight: Tensor, bias: Tensor, norm: Any
    ) -> Tensor:
        mean, variance = norm.running_mean.numpy(), norm.running_var.numpy()
        count = x.numel() // len(weight)
        if norm.training:
            seen, squares = _channel_sums(_moments, x) / count
            spread = np.maximum(squares - seen**2, 0)
            mean += norm.momentum * (seen - mean)
            variance += norm.momentum * (spread * count / (count - 1) - variance)
            norm.num_batches_tracked += 1
            mean, variance = seen, spread
        inverse = 1 / np.sqrt(variance + norm.eps)
        scale, out = weight.detach().numpy() * inverse, _blank(x)
        terms = _along_rows(x, scale, bias.detach().numpy() - scale * mean)
        _activate(_rows(x), None if shortcut is None else _rows(shortcut), terms, _rows(out))
        context.save_for_backward(x, out)
        context.statistics = mean, inverse, scale, norm.training / count
        return out

    @staticmethod
    @np.errstate(all="ignore")
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, out), (mean, inverse, scale, share) = context.saved_tensors, context.statistics
        passed, to_x = _blank(x), _blank(x)
        to_bias, against_x = _channel_sums(_gate, gradient, x, out, passed)
        to_weight = (against_x - mean * to_bias) * inverse
        slope = -scale * inverse * to_weight * share
        terms = _along_rows(x, scale, slope, -slope * mean - scale * to_bias * share)
        _combine(_rows(passed), _rows(x), terms, _rows(to_x))
        to_parameters = (torch.from_numpy(one.astype(np.float32)) for one in (to_weight, to_bias))
        return to_x, passed if context.needs_input_grad[1] else None, *to_parameters, None


def activated(norm: nn.BatchNorm2d, x: Tensor, shortcut: Tensor | None) -> Tensor:
    """relu(norm(x) + shortcut)."""
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
    # The two may share OpenMP, whose number of threads Numba resets when it starts.
    if torch.get_num_threads() != threads:
        torch.set_num_threads(threads)
    return _Fused.apply(x, shortcut, norm.weight, norm.bias, norm)
