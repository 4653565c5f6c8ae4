"""A run written out step by step, as the formula that a plain loop would give."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from riskbounds.algorithms.orders import Visits, visits
from riskbounds.algorithms.parameters import starting_point
from riskbounds.algorithms.traces import Trace
from riskbounds.model.problem import Problem
from riskbounds.model.risks import Differentiable, Risk
from riskbounds.numerics.arrays import Array
from riskbounds.quantities.laws import RUNS, along, on_axis
from riskbounds.quantities.sequences import sequence
from riskbounds.quantities.tensors import Vector
from riskbounds.trials.interruptions import NoProgram
from riskbounds.trials.trial import current

MAX_STEPS = 64
_MAX_RUNS = 32
TOO_LARGE = "its program would be too large"


class Visited(Differentiable):
    """The loss of the point of S that each run visits at one step."""

    _template = "f({}, z_k)"

    def __init__(self, S: Risk, atoms: Array, order: Visits) -> None:
        self.S, self.instance, self.atoms = S, S.instance, on_axis(RUNS, atoms)
        self.laws, self._rows = along(RUNS, order.law), order.runs

    def evaluate(self, order: int, points: Array) -> Array:
        return self.instance.loss.at_atoms(order, self.atoms, points)


class _FormulaOracle(NamedTuple):
    value: Callable[..., Any]
    gradient: Callable[..., Any]
    project: Callable[..., Any]


def _visits(method: Any, S: Risk, start: Vector, steps: int) -> Visits:
    if any(S.laws) or any(start.laws):
        raise NoProgram("a run has a random training set or a random start")
    current().findings.visits_points |= method.order != "full"
    order = visits(S, steps, method.order)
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
    picks = order.atoms and np.broadcast_to(order.atoms(0, steps), (steps, order.runs))
    state, history = dict[str, Any](), dict[str, list[Vector]]()
    for k in range(steps):
        loss = S if picks is None else Visited(S, picks[k], order)
        w = _stepped(step, method, path[-1], _FormulaOracle(loss.risk, loss.gradient, project), state, k)
        path.append(project(w) if S.instance.domain.bounded else w)
        for name, value in state.items() if whole_path else ():
            if isinstance(value, Vector):
                history.setdefault(name, []).append(value)
    states = {name: sequence(values) for name, values in history.items() if len(values) == steps}
    visited = None if picks is None else picks.T[None, :, :, None]
    return Trace(S, sequence(path) if whole_path else path[-1], states, visited)
