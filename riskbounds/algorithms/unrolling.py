"""A run written out step by step, as the formula that a plain loop would give."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from riskbounds.algorithms.orders import Visits, visits
from riskbounds.algorithms.parameters import starting_point
from riskbounds.algorithms.traces import Trace
from riskbounds.model.problem import Problem
from riskbounds.model.risks import AtAtoms, Differentiable, Risk
from riskbounds.quantities.laws import RUNS, along, on_axis
from riskbounds.quantities.quantity import whole
from riskbounds.quantities.reductions import mean
from riskbounds.quantities.sequences import sequence
from riskbounds.quantities.tensors import Vector
from riskbounds.trials.interruptions import NoProgram
from riskbounds.trials.trial import current

MAX_STEPS = 64
_MAX_RUNS = 32
TOO_LARGE = "its program would be too large"


class _FormulaOracle(NamedTuple):
    losses: Sequence[Differentiable]
    project: Callable[..., Any]

    def value(self, w: Vector) -> Any:
        return _mean([loss.risk(w) for loss in self.losses])

    def gradient(self, w: Vector) -> Any:
        return _mean([loss.gradient(w) for loss in self.losses])


def _mean(parts: Any) -> Any:
    return mean(parts) if len(parts) > 1 else parts[0]


def _visits(method: Any, S: Risk, start: Vector, steps: int) -> Visits:
    if any(S.laws) or any(start.laws):
        raise NoProgram("a run has a random training set or a random start")
    current().findings.visits_points |= method.order != "full"
    order = visits(S, steps, method.order, batch_size=whole(method.batch_size), stream=whole(method.stream))
    if steps > MAX_STEPS or order.runs > _MAX_RUNS or (order.law and order.law.weights is None):
        raise NoProgram(TOO_LARGE)
    return order


def _stepped(step: Callable[..., Any], method: Any, *arguments: Any) -> Vector:
    name = getattr(getattr(method, "step", None), "__name__", type(method).__name__)
    refusal = NoProgram(f"a step of {name} is not a fixed combination of points and gradients")
    try:
        w = step(*arguments)
    except Exception as error:
        # It is the user's code, or Adam's, on vectors that have no coordinates to work on.
        raise refusal from error
    if not isinstance(w, Vector):
        raise refusal
    return w


def unrolled(step: Callable[..., Any], method: Any, S: Risk, steps: int, whole_path: bool) -> Trace:
    """The run of the optimizer `method`, whose `step` is given vectors in place of arrays."""
    path = [starting_point(S, method.start)]
    order, project = _visits(method, S, path[0], steps), Problem(S.instance).project
    picks = order.atoms and np.broadcast_to(
        order.atoms(0, steps * order.batch_size), (steps * order.batch_size, order.runs)
    )
    if picks is not None:
        picks = picks.reshape(steps, order.batch_size, order.runs)
    state, history = dict[str, Any](), dict[str, list[Vector]]()
    laws = along(RUNS, order.law)
    for k in range(steps):
        losses = [S] if picks is None else [AtAtoms(S, on_axis(RUNS, one), laws) for one in picks[k]]
        w = _stepped(step, method, path[-1], _FormulaOracle(losses, project), state, k)
        path.append(project(w) if S.instance.domain.bounded else w)
        for name, value in state.items() if whole_path else ():
            if isinstance(value, Vector):
                history.setdefault(name, []).append(value)
    states = {name: sequence(values) for name, values in history.items() if len(values) == steps}
    visited = None if picks is None else picks.transpose(2, 0, 1)[None]
    return Trace(S, sequence(path) if whole_path else path[-1], states, visited)
