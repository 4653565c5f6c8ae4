"""What came of evaluating a claim on one instance."""

import enum
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from riskbounds.claims.inequalities import Inequality
from riskbounds.quantities.forgetting import forget_parts
from riskbounds.quantities.quantity import Event
from riskbounds.trials.trial import Trial


class Status(enum.Enum):
    MEASURED = enum.auto()
    EXCLUDED = enum.auto()
    """A hypothesis is not met."""
    UNDECIDED = enum.auto()
    TIED = enum.auto()
    """It is violated or not, according to an `if` whose two sides are equal up to rounding."""
    SOLVER_FAILED = enum.auto()
    BROKEN = enum.auto()
    """NaN, or solvers that disagree. One such instance keeps a claim from holding."""


@dataclass
class Outcome:
    status: Status
    trial: Trial
    inequalities: list[Inequality] = field(default_factory=list)
    cause: object = ""
    """Why it was not measured. An unmet hypothesis is its event, as printing each would slow the search."""
    closeness: float = 0.0
    unmet: Any = None
    """The site of the hypothesis that excluded the instance, if it was one of `given`."""

    @property
    def reason(self) -> str:
        return str(self.cause)

    @property
    def worst(self) -> Inequality:
        return max(self.inequalities, key=lambda one: (one.ratio, one.estimate))

    @cached_property
    def ratio(self) -> float:
        """A lower limit of lhs / rhs. Above 1, the intervals are apart and the inequality is violated."""
        return max((one.ratio for one in self.inequalities), default=0.0)

    @cached_property
    def estimate(self) -> float:
        return max((one.estimate for one in self.inequalities), default=0.0)

    @cached_property
    def informative(self) -> bool:
        measured = bool(self.inequalities) and not self.trial.findings.needs_more_bits
        return measured and all(one.informative for one in self.inequalities)

    @property
    def exact(self) -> bool:
        """Whether the intervals are certain, with no sampling or quadrature behind them."""
        return self.trial.findings.certain

    @cached_property
    def score(self) -> tuple[int, float]:
        """What the search climbs: first towards the hypotheses, then towards a violation."""
        if self.status is not Status.MEASURED:
            return 0, self.closeness
        if self.trial.findings.needs_more_bits and self.estimate > 0:
            return 2, min(self.estimate, 1.0)
        return (2, self.ratio) if self.ratio > 0 else (1, self.estimate)

    def forget_parts(self) -> None:
        """For an outcome that is kept among hundreds: let go of its arrays and loops."""
        findings = self.trial.findings
        findings.solved_points = []
        findings.parameters, findings.guesses, findings.ties, findings.tied_hypotheses = [], [], [], []
        if isinstance(self.cause, Event) and not any(self.cause is event for event in findings.stated):
            self.cause = self.reason
        sides = [formula for one in self.inequalities for formula in (*one.formulas, one.lhs, one.rhs)]
        forget_parts([*sides, *findings.stated])
