"""The scalars for which a claim's programs stand: some at every positive value, and the others at one."""

from collections.abc import Iterator, Sequence
from typing import Any

from riskbounds.quantities.quantity import Event, Quantity
from riskbounds.trials.interruptions import NoProgram
from riskbounds.worst_case.numbers import ONE
from riskbounds.worst_case.rescaling import OF_CONSTANT, Scalar, Symmetry, Units
from riskbounds.worst_case.symbolic import Symbolic
from riskbounds.worst_case.tracing import Traced


class Scope:
    def __init__(
        self, traced: Traced, values: dict[str, Any], symbolic: Symbolic, compared: Sequence[Event]
    ) -> None:
        """`values` are those of the claim's scalars, and `compared` the inequalities that the programs use."""
        self._traced, self._values, self._evaluated = traced, values, symbolic.evaluated
        self._reals = {
            name: traced.received[name]
            for name, value in values.items()
            if type(value) is not int and isinstance(traced.received[name], Quantity)
        }
        symmetry = Symmetry(self._evaluated, self._reals, [node for node, _ in traced.findings.looked_at])
        for event in compared:
            symmetry.require_alike(*event.args)

        self.constants = {name: problem.used for name, problem in traced.arguments.problems.items()}
        self.constant_names = {
            (problem, name): f"{problem}.{name}" if len(self.constants) > 1 or name == "n" else name
            for problem, used in self.constants.items()
            for name in used
        }
        constants = [
            Scalar(shown, int(self.constants[problem][name]), Units(), False)
            if name == "n"
            else Scalar(shown, self.constants[problem][name], OF_CONSTANT[name], True)
            for (problem, name), shown in self.constant_names.items()
        ]
        nodes = {f"pin {number}": pin.node for number, pin in enumerate(symbolic.algebra.pins.values())}
        pins = [Scalar(name, 1.0, symmetry.units[id(node)] or Units(), True) for name, node in nodes.items()]

        self.tied = symmetry.tied([*constants, *pins, *self._arguments()])
        """The scalars whose values the programs fix."""
        self.pinned = {name: str(node) for name, node in nodes.items()}
        """The measured numbers that are taken to be positive."""
        self.free_numbers = [name for name in self._reals if name not in self.tied]
        if unfixed := [text for name, text in self.pinned.items() if name in self.tied]:
            raise NoProgram(
                f"{unfixed[0]} is a factor, or a term of the bound, and no rescaling is left to fix it"
            )

    def _arguments(self) -> Iterator[Scalar]:
        for name, value in self._values.items():
            if name in self._reals:
                yield Scalar(name, value, Units({name: ONE}), type(value) is float and value > 0)
            elif name not in self._traced.arguments.sets or self._size_matters(self._traced.received[name]):
                yield Scalar(name, value, Units(), False)

    def _size_matters(self, sets: Any) -> bool:
        """The risk of one set is any function of the class, whatever its size."""
        if self._traced.arguments.each_point or isinstance(sets, tuple):
            return True
        return any(isinstance(node, Quantity) and node.triple is sets.n.triple for node in self._evaluated)
