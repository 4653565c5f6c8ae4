"""A claim's scalars, and the stand-ins on which it is traced. Only its formula is kept, and none of their numbers."""

import functools
import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from hypothesis.strategies import SearchStrategy

from riskbounds.algorithms.unrolling import TOO_LARGE
from riskbounds.losses import (
    Assumption,
    Ball,
    Cornered,
    Errors,
    Instance,
    Polytope,
    Replacement,
    RidgeLoss,
    TrainingSet,
    VectorField,
    l2_ball,
    quadratic,
    whole_space,
)
from riskbounds.losses.instance import printed_name
from riskbounds.strategies import points, removals, replacements, training_sets
from riskbounds.strategies.choices import Builder, builder
from riskbounds.trials.interruptions import NoProgram
from riskbounds.worst_case.classes import FunctionClass, PartClass, SumClass, class_of

_ATOMS = 10
_STRATEGIES: tuple[Any, ...] = (points, training_sets, replacements, removals)
_POINT, _SET, _REPLACED, _REMOVED = (inspect.unwrap(one) for one in _STRATEGIES)


@dataclass
class Scalars:
    """All that is fixed in one program."""

    values: dict[str, Any] = field(default_factory=dict)
    """The arguments that are no function and no point. A training set is given by its size."""
    constants: dict[str, dict[str, float]] = field(default_factory=dict)
    """For each argument that is a function."""


class StandIn(Instance):
    """A problem that says that it has the given constants, and notes which ones it is asked for."""

    def __init__(self, model: Instance, kind: FunctionClass, constants: Mapping[str, float]) -> None:
        vars(self).update(vars(model))
        self.kind, self._constants, self.asked = kind, constants, set[str]()
        for name in kind.required:
            self.constant(name)

    def constant(self, name: str) -> float:
        if name not in self._constants or name not in self.kind.allowed:
            raise NoProgram(f"it uses the constant {printed_name(name)}")
        self.asked.add(name)
        return self._constants[name]

    def meets(self, assumption: Assumption) -> bool:
        return True

    @property
    def used(self) -> dict[str, float]:
        return {name: self._constants[name] for name in self.kind.allowed if name in self.asked}


@functools.cache
def _model(bounded: bool, variant: int, terms: int) -> Instance:
    rng, d, atoms = np.random.default_rng(variant), 2 + variant, _ATOMS if bounded else terms
    hessians = rng.uniform(0.25, 1, (atoms, 1, d)) * np.eye(d)
    domain = l2_ball(d) if bounded else whole_space(d)
    loss: RidgeLoss = quadratic(domain, np.ones(atoms), hessians, rng.uniform(-0.1, 0.1, (atoms, d)))
    return Instance(loss)


@functools.cache
def _part_model(family: type, of_map: bool, variant: int) -> Instance:
    origin, axes = np.zeros(2 + variant), np.eye(2 + variant)
    models: dict[type, Any] = {
        Cornered: Cornered(origin, origin, axes - 0.3, origin + 0.01, curvature=0.5),
        Polytope: Ball(origin, 0.3),
        VectorField: VectorField(origin, origin, 0.5 * axes + 0.2 * np.roll(axes, 1, axis=0), of_map=of_map),
        Errors: Errors(axes / 2),
    }
    return Instance(models[family])


def is_scalar(value: Any) -> bool:
    return (
        value is None
        or isinstance(value, Real | str)
        or (type(value) in (list, tuple) and all(map(is_scalar, value)))
    )


class Arguments:
    """A claim's arguments for a tracing. Two variants differ in all that is not a scalar, the dimension included."""

    def __init__(self, assumed: Any, variant: int, each_point: bool) -> None:
        self._assumed, self._variant, self.each_point = assumed, variant, each_point
        self.values: dict[str, Any] = {}
        self.problems: dict[str, StandIn] = {}
        self.points: list[str] = []
        self.sets: list[str] = []
        self.atoms: list[str] = []
        """What each atom that a training set uses stands for."""

    def class_of(self, strategy: SearchStrategy[Any]) -> FunctionClass | None:
        return class_of(call, self._assumed) if (call := builder(strategy)) else None

    def add_problem(self, name: str, kind: FunctionClass, constants: Mapping[str, float]) -> None:
        if self.problems and (kind.bounded or any(one.kind.bounded for one in self.problems.values())):
            raise NoProgram("it has several problems, and not all are on R^d")
        terms = constants.get("n", 0) if isinstance(kind, SumClass) else 1
        if isinstance(kind, SumClass) and terms not in kind.sizes:
            raise NoProgram(f"{name} cannot have {terms} terms")
        model = (
            _part_model(kind.family, bool(kind.factor), self._variant)
            if isinstance(kind, PartClass)
            else _model(kind.bounded, self._variant, int(terms))
        )
        self.values[name] = self.problems[name] = StandIn(model, kind, constants)

    @staticmethod
    def is_point(call: Builder | None) -> bool:
        return call is not None and call.function is _POINT

    @staticmethod
    def is_set(call: Builder | None) -> bool:
        return call is not None and call.function in (_SET, _REPLACED, _REMOVED)

    @staticmethod
    def least_size(call: Builder) -> int:
        return max(int(call.settings["min_n"]), 1 + (call.function is _REMOVED))

    def add_point(self, name: str) -> None:
        self.points.append(name)
        self.values[name] = 0.4 * np.cos(np.arange(1.0, 3 + self._variant) * len(self.points) + self._variant)

    def _atom(self, meaning: str) -> int:
        if len(self.atoms) == _ATOMS:
            raise NoProgram(TOO_LARGE)
        self.atoms.append(meaning)
        return len(self.atoms) - 1

    def add_set(self, name: str, call: Builder, n: Any) -> None:
        """A mean of functions of a convex class is in that class. So points that are never told apart are one."""
        if not any(one.kind.bounded for one in self.problems.values()):
            raise NoProgram("it draws a training set for a function that has no data")
        if type(n) is not int or n < self.least_size(call):
            raise NoProgram(f"{name} cannot have {n} points")
        counts, shared = [0] * _ATOMS, n - (call.function is not _SET)
        for number in range(1, shared + 1) if self.each_point else ():
            counts[self._atom(f"point {number} of {name}")] = 1
        if shared and not self.each_point:
            counts[
                self._atom(f"the risk of {name}" if call.function is _SET else f"the shared points of {name}")
            ] = shared
        self.sets.append(name)
        if call.function is _SET:
            self.values[name] = TrainingSet(tuple(counts))
            return
        counts[old := self._atom(f"the old point of {name}")] = 1
        new = self._atom(f"the new point of {name}") if call.function is _REPLACED else None
        self.values[name] = Replacement(TrainingSet(tuple(counts)), old, new)
