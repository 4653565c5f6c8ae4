"""A batched derivative as a flat list of torch operations. On small tensors, vmap and autograd cost more than those."""

import functools
from collections.abc import Callable, Hashable
from typing import Any

CALLS_BEFORE_TRACING = 400
"""Tracing takes about as long as it saves over this many calls."""


def _flattened(derivative: Callable[..., Any], arguments: Any) -> Callable[..., Any]:
    import torch
    from torch.fx.experimental.proxy_tensor import make_fx

    module = make_fx(derivative)(*(tensor.clone() for tensor in arguments))
    for node in module.graph.find_nodes(op="call_function", target=torch.ops.aten.detach.default):
        node.replace_all_uses_with(node.args[0])
    module.graph.eliminate_dead_code()
    module.recompile()

    def flat(*tensors: Any) -> Any:
        with torch.inference_mode():
            return module.forward(*tensors)

    return flat


class _Traced:
    def __init__(self, derivative: Callable[..., Any]) -> None:
        self._run, self._calls = derivative, 0

    def __call__(self, *arguments: Any) -> Any:
        self._calls += 1
        if self._calls == CALLS_BEFORE_TRACING:
            self._run = _flattened(self._run, arguments)
        return self._run(*arguments)


@functools.lru_cache(maxsize=256)
def traced(derivative: Callable[..., Any], _fingerprint: Hashable, _shapes: Hashable) -> Callable[..., Any]:
    """The same operations, so no result depends on whether it has been traced yet."""
    return _Traced(derivative)
