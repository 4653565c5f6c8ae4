"""The worst case of a claim over its class, at fixed scalars."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from riskbounds.claims.declaration import Claim
from riskbounds.trials.interruptions import NoProgram
from riskbounds.worst_case.programs import Programs
from riskbounds.worst_case.solving import Numeric, Solution, Solver
from riskbounds.worst_case.stand_ins import Scalars
from riskbounds.worst_case.tracing import trace

_CLEARLY, _BEYOND_ROUNDING = 1e-7, 5e-7
_WORK_OF_TRACING = 2


def ratio_of(numeric: Numeric, solution: Solution) -> float:
    """Above 1 if the inequality seems to fail. NaN if it seems to hold, but its sides have no largest ratio."""
    if 0 < solution.value < math.inf:
        return solution.value ** (1 / numeric.program.power)
    if numeric.is_empty:
        raise NoProgram("no instance meets its hypotheses where all its factors and divisors are positive")
    return math.inf if numeric.largest_excess().value > _CLEARLY else math.nan


class WorstCase:
    """Raises Excluded or NoProgram, as `Programs` does."""

    def __init__(self, claim: Claim, scalars: Scalars, scale: float = 1.0) -> None:
        self.claim, self.scalars = claim, scalars
        self.programs = Programs(trace(claim, scalars), scalars, scale)
        self.size = self.programs.symbolic.geometry.unknowns.vectors

    @cached_property
    def solved(self) -> list[tuple[Numeric, Solution]]:
        numerics = map(Solver(self.programs.symbolic.geometry).numeric, self.programs.each)
        return [(numeric, numeric.solve(numeric.lhs, numeric.rhs)) for numeric in numerics]

    @cached_property
    def ratios(self) -> list[float]:
        return [ratio_of(*pair) for pair in self.solved]

    @property
    def ratio(self) -> float:
        return float(np.fmax.reduce(self.ratios))

    @property
    def seems_violated(self) -> bool:
        return self.ratio > 1 + _BEYOND_ROUNDING

    def exceeded(self) -> Iterator[int]:
        """The programs whose left side can be above the right, whatever their signs."""
        return (i for i, (numeric, _) in enumerate(self.solved) if numeric.largest_excess().value > _CLEARLY)

    @property
    def work(self) -> float:
        """Of finding the ratios, which it does if that is still to do."""
        return _WORK_OF_TRACING * len(self.ratios) + sum(numeric.work for numeric, _ in self.solved)
