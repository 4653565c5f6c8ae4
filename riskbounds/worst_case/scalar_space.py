"""The scalars of a claim: counts, which are gone through in order, and other choices, which are drawn."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from hypothesis.strategies import SearchStrategy

from riskbounds.claims.declaration import Claim
from riskbounds.results.provenance import sample_of
from riskbounds.search.cases import Key, Space
from riskbounds.strategies import sample_sizes, steps
from riskbounds.strategies.choices import Chooser, Range, builder
from riskbounds.trials.interruptions import NoProgram
from riskbounds.worst_case.classes import FunctionClass, SumClass
from riskbounds.worst_case.stand_ins import Arguments, Scalars, is_scalar

_COUNTS = (steps.__wrapped__, sample_sizes.__wrapped__)  # type: ignore[attr-defined]
_CONDITION, _USUAL_CONDITION = "mu", 10
_SAMPLED = 10

Source = Callable[[Key, Range], float]


@dataclass
class Drawn:
    scalars: Scalars = field(default_factory=Scalars)
    offsets: dict[str, int] = field(default_factory=dict)
    """For each count, how far above its least value it is."""
    lengths: dict[str, float] = field(default_factory=dict)
    """For each count, how many values it has."""
    choices: dict[Key, tuple[float, Range]] = field(default_factory=dict)
    """The other choices, those of the functions' constants among them."""
    depends: bool = False
    """Whether the values of some scalar depend on another argument."""


def usual(key: Key, span: Range) -> float:
    """A step size of 0 would be simpler, and test nothing."""
    if key[1] == _CONDITION:
        return math.log2(_USUAL_CONDITION)
    return span.clip(1) if span.kind == "real" and not span.logarithmic else span.simplest


def _constants(kind: FunctionClass, choose: Chooser) -> dict[str, float]:
    def short(name: str, low: float, high: float) -> float:
        return float(f"{choose.scale(name, low, high):.3g}")

    constants = {name: short(name, 1 / 16, 16) for name in ("L1", "L0", "D")}
    if (condition := kind.condition or short(_CONDITION, 1.25, 1280)) == 1:
        raise NoProgram("its class has only parabolas, as mu is L1")
    return constants | dict.fromkeys(("mu", "pl"), constants["L1"] / condition)


class ScalarSpace:
    def __init__(self, claim: Claim) -> None:
        self._claim, self._space = claim, Space(claim)
        self._samples: dict[str, list[Any]] = {}

    def _values_of(self, name: str, strategy: SearchStrategy[Any]) -> tuple[list[Any], float]:
        """Some values of an ordinary strategy, and their number if they are all that it has."""
        if self._claim.needs[name]:
            raise NoProgram(f"{name} has an ordinary strategy that depends on another argument")
        if name not in self._samples:
            self._samples[name] = sample_of(strategy, _SAMPLED + 1)
        drawn = self._samples[name]
        if not all(map(is_scalar, drawn)):
            return drawn, math.inf
        distinct = {repr(value): value for value in drawn}
        ordered = [distinct[text] for text in sorted(distinct, key=lambda text: (len(text), text))]
        return ordered, len(ordered) if len(drawn) <= _SAMPLED else math.inf

    def _count(self, name: str, strategy: SearchStrategy[Any]) -> tuple[Any, float] | None:
        """The values of a count, and their number."""
        if (call := builder(strategy)) is None:
            return self._values_of(name, strategy)
        if Arguments.is_set(call):
            low, high = Arguments.least_size(call), call.settings["max_n"]
        elif call.function in _COUNTS:
            low, high = call.settings["low"], call.settings["high"]
        else:
            return None
        return (range(low, 2**62), math.inf) if high is None else (range(low, high + 1), high - low + 1)

    def draw(
        self, offsets: Mapping[str, int], source: Source = usual, varied: Collection[Key] = ()
    ) -> Drawn | None:
        """None if some count has no such value. Of the constants, only those that are `varied` get the `source`."""
        drawn, arguments = Drawn(), Arguments(self._claim.assumes, 0, each_point=False)
        for name in self._claim.draws:
            strategy = self._space.strategy(name, arguments.values)
            call, kind = builder(strategy), arguments.class_of(strategy)

            def position(choice: str, span: Range, name: str = name, is_constant: bool = bool(kind)) -> float:
                return (usual if is_constant and (name, choice) not in varied else source)(
                    (name, choice), span
                )

            choose = Chooser(position)
            if kind:
                drawn.scalars.constants[name] = _constants(kind, choose)
                if isinstance(kind, SumClass):
                    size = f"{name}.n"
                    drawn.offsets[size], drawn.lengths[size] = offsets.get(size, 0), len(kind.sizes)
                    if drawn.offsets[size] >= len(kind.sizes):
                        return None
                    drawn.scalars.constants[name]["n"] = kind.sizes[drawn.offsets[size]]
                arguments.add_problem(name, kind, drawn.scalars.constants[name])
            elif arguments.is_point(call):
                arguments.add_point(name)
            else:
                if count := self._count(name, strategy):
                    drawn.offsets[name], drawn.lengths[name] = offsets.get(name, 0), count[1]
                    if drawn.offsets[name] >= len(count[0]):
                        return None
                value = count[0][drawn.offsets[name]] if count else call and call(choose)
                if not is_scalar(value):
                    raise NoProgram(
                        f"{name} is not a number, a point, a training set or of a class that has a program"
                    )
                drawn.scalars.values[name] = arguments.values[name] = value
                if call and arguments.is_set(call):
                    arguments.add_set(name, call, value)
                else:
                    drawn.depends |= bool(self._claim.needs[name])
            drawn.choices |= {
                (name, choice): made
                for choice, made in choose.made.items()
                if not kind or (name, choice) in varied
            }
        if not arguments.problems:
            raise NoProgram("it has no function")
        return drawn
