"""Any torch.optim.Optimizer, as a step function."""

import contextlib
import inspect
from collections.abc import Callable
from typing import Any

from riskbounds.algorithms.interpreter import COARSEST_SPACING
from riskbounds.algorithms.optimizers.step_function import StepFunction
from riskbounds.algorithms.oracle import Oracle
from riskbounds.algorithms.orders import Order
from riskbounds.numerics.arrays import Array
from riskbounds.trials import costs

Closure = Callable[[], Any]


class TorchOptimizer(StepFunction):
    """An optimizer written for torch. Each of its steps is projected onto W.

    Args:
        kind: A `torch.optim.Optimizer` class. Its `step` may take a closure or not.
        start: The first point. By default, the centre of W.
        order: The data that each step sees, as for `GD`.
        shape: That of the parameter, for optimizers such as Muon that need a matrix.
        settings: The keyword arguments of `kind`. They may be quantities.

    The tensors of its state that are shaped like the parameter are the state of a `trace`.

        x = TorchOptimizer(torch.optim.AdamW, x0, lr=0.01, weight_decay=0.1).run(f, t)
    """

    _call_cost = costs.TORCH_STEP
    _takes_any_numbers = False

    def __init__(
        self,
        kind: Callable[..., Any],
        start: Any = None,
        *,
        order: Order = "full",
        shape: tuple[int, ...] = (-1,),
        **settings: Any,
    ) -> None:
        def step(w: Array, loss: Oracle, state: dict[str, Any], k: int, **arguments: Any) -> Array:
            from riskbounds.numerics.torch_precision import CoarsestSpacing, in_float64

            # An optimizer's first step often differs from all the others, so two are watched.
            with in_float64(), CoarsestSpacing() if k < 2 else contextlib.nullcontext() as watch:
                result = _torch_step(kind, shape, w, loss, state, arguments)
            if watch and watch.spacing:
                state[COARSEST_SPACING] = max(watch.spacing, state.get(COARSEST_SPACING, 0.0))
            return result

        step.__name__ = getattr(kind, "__name__", "the optimizer")
        super().__init__(step, start, order=order, **settings)


def stepper(optimizer: Any) -> Callable[[Closure], Any]:
    """A function that takes one step of `optimizer`, given the closure that sets the gradient."""
    parameters = inspect.signature(optimizer.step).parameters
    first, named = next(iter(parameters.values()), None), parameters.get("closure")
    if named and named.kind is not named.POSITIONAL_ONLY:
        return lambda closure: optimizer.step(closure=closure)
    if first and first.kind < first.KEYWORD_ONLY and (first.default is first.empty or first.default is None):
        return optimizer.step

    def without_closure(closure: Closure) -> None:
        closure()
        optimizer.step()

    return without_closure


def _torch_step(
    kind: Callable[..., Any],
    shape: tuple[int, ...],
    w: Array,
    loss: Oracle,
    state: dict[str, Any],
    arguments: Any,
) -> Array:
    import torch

    start = torch.tensor(w).reshape(*w.shape[:-1], *shape)
    if not state:
        parameter = start.clone().requires_grad_()
        optimizer = kind([parameter], **arguments)
        state["torch"] = parameter, optimizer, stepper(optimizer)
    parameter, optimizer, take_step = state["torch"]
    parameter.data.copy_(start)

    def closure() -> Any:
        here = parameter.detach().numpy().reshape(w.shape)
        parameter.grad = torch.tensor(loss.gradient(here)).reshape(parameter.shape)
        return torch.tensor(loss.value(here).sum())

    # Some optimizers read the gradient without calling the closure that they take.
    closure()
    take_step(closure)
    for name, tensor in optimizer.state[parameter].items():
        if isinstance(tensor, torch.Tensor) and tensor.shape == parameter.shape:
            state[name] = tensor.detach().double().numpy().reshape(w.shape)
    return parameter.detach().numpy().reshape(w.shape).copy()
