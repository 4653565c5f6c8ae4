"""A batched derivative as a flat list of torch operations. On small tensors, vmap and autograd cost more than those."""

import functools
from collections.abc import Callable, Hashable
from typing import Any

import torch
from torch.fx.experimental.proxy_tensor import make_fx

CALLS_BEFORE_TRACING = 100
"""Tracing takes about 20 ms, and saves about 0.2 ms a call."""
_LARGE = 1 << 14
# What matmul wraps around a product with a vector. torch does not count them as views. Going by the
# names that a graph prints, a release of torch that has other ones costs only a little speed.
_RESHAPES = ("aten._unsafe_view.default", "aten.squeeze_.dims")


def _is_view(node: Any) -> bool:
    return str(node.target) in _RESHAPES or getattr(node.target, "is_view", False)


def _layout(node: Any) -> Any:
    value = node.meta.get("val")
    return (
        (value.dtype, value.shape, value.stride(), value.storage_offset()) if torch.is_tensor(value) else node
    )


def _drop_idle_views(graph: Any) -> None:
    """Half of what vmap and autograd leave are chains of views that end where they began."""
    for node in graph.nodes:
        source = node
        while _is_view(source):
            source = source.args[0]
            if _layout(source) == _layout(node):
                node.replace_all_uses_with(source)
                graph.erase_node(node)
                break
    graph.eliminate_dead_code()


def _flattened(derivative: Callable[..., Any], arguments: Any) -> Callable[..., Any]:
    """The derivative as it is, unless its trace gives the same bits on these arguments."""

    def on_copies(run: Callable[..., Any]) -> Any:
        return run(*(tensor.clone() for tensor in arguments))

    try:
        module = on_copies(make_fx(derivative))
        _drop_idle_views(module.graph)
        module.recompile()
        torch.testing.assert_close(
            on_copies(module.forward), on_copies(derivative), rtol=0, atol=0, equal_nan=True
        )
    except Exception:
        # Such as `.item()`. If the fault is the user's, the call itself will name it.
        return derivative
    return module.forward


class _Traced:
    def __init__(self, derivative: Callable[..., Any], size: int) -> None:
        self._run = derivative
        # The trace also skips what autograd computes and never uses, so a large call saves more.
        self._waiting = CALLS_BEFORE_TRACING // min(1 + size // _LARGE, 10)

    def __call__(self, *arguments: Any) -> Any:
        self._waiting -= 1
        if self._waiting == 0:
            self._run = _flattened(self._run, arguments)
        return self._run(*arguments)


@functools.lru_cache(maxsize=256)
def traced(
    derivative: Callable[..., Any], _fingerprint: Hashable, _device: Hashable, *shapes: Any
) -> Callable[..., Any]:
    """The same operations, so no result depends on whether it has been traced yet."""
    return _Traced(derivative, max(shape.numel() for shape in shapes))
