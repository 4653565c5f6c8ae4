"""Evaluating a claim on one instance, and what its intervals then allow one to say."""

import enum
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.claims.arguments import claim_arguments
from riskbounds.claims.declaration import Claim
from riskbounds.losses import Instance
from riskbounds.model import samples
from riskbounds.quantities import intervals as ops
from riskbounds.quantities.formulas import free_range, is_measured
from riskbounds.quantities.intervals import combine
from riskbounds.quantities.quantity import Conditional, Event
from riskbounds.support.errors import InvalidInput, SolverDisagreement, SolverFailure
from riskbounds.trials import costs
from riskbounds.trials.interruptions import Excluded, TooCostly, Undecided
from riskbounds.trials.settings import Settings
from riskbounds.trials.trial import Trial

# Sides this close, relative to the bound, are equal up to rounding.
_RESOLUTION = 1e-6
LARGEST_RATIO = 1e300


class Status(enum.Enum):
    MEASURED = enum.auto()
    EXCLUDED = enum.auto()
    """A hypothesis is not met."""
    UNDECIDED = enum.auto()
    SOLVER_FAILED = enum.auto()
    BROKEN = enum.auto()
    """NaN, or solvers that disagree. One such instance keeps a claim from holding."""


def _ratio(small: Any, large: Any) -> Any:
    """small / large where both are positive, and in any case above 1 just where small > large."""
    if type(small) is float and type(large) is float and small >= 0 and 0 < large < math.inf:
        return min(small / large, LARGEST_RATIO)
    small, large = np.asarray(small), np.asarray(large)
    with np.errstate(all="ignore"):
        signed = np.where(small < 0, large / small, np.where(small > large, np.inf, 0.0))
        return np.fmin(np.fmax(np.where(large > 0, small / large, signed), 0.0), LARGEST_RATIO)


def _instead(returned: Any) -> str:
    if returned is None:
        return "but returned nothing; write `return lhs <= rhs`, not `assert`"
    if isinstance(returned, bool | np.bool_):
        return "but returned a plain bool, which has no error bounds; keep the sides as quantities"
    if isinstance(returned, Event):
        return "but returned a combination of events; return several inequalities as a tuple"
    return f"such as gap <= bound, not {returned!r}"


class Inequality:
    """One inequality lhs <= scale * rhs, at every position of its batch where its condition surely holds."""

    def __init__(self, statement: Event | Conditional, scale: float) -> None:
        self.condition = statement.condition if isinstance(statement, Conditional) else None
        self.inequality = statement.inequality if isinstance(statement, Conditional) else statement
        if not isinstance(self.inequality, Event) or self.inequality.op not in (ops.AT_MOST, ops.BELOW):
            raise InvalidInput(f"a claim must return an inequality between quantities, {_instead(statement)}")
        self.lhs, rhs = self.inequality.args
        self.rhs = rhs if scale == 1 else scale * rhs
        if np.isnan(self.inequality.value).any() or (
            self.condition is not None and np.isnan(self.condition.value).any()
        ):
            raise FloatingPointError(f"NaN in {self.inequality}")
        self.applies = True if self.condition is None else self.condition.low == 1
        self.ratios = _ratio(self.lhs.low, self.rhs.high) * self.applies
        self.ratio = float(np.max(self.ratios))
        self.estimate = float(np.max(_ratio(self.lhs.value, self.rhs.value) * self.applies))

    @cached_property
    def trivial(self) -> float:
        """The bound that the assumptions give for free."""
        return free_range(self.lhs)[1] if is_measured(self.lhs) else math.inf

    @cached_property
    def _bites(self) -> Any:
        lhs, rhs = self.lhs, self.rhs
        bites = rhs.high < self.trivial * (1 - math.copysign(1e-9, self.trivial))
        # In a lower bound, the left-hand side is the formula, and must beat the right-hand side's floor.
        if is_measured(rhs) and (not is_measured(lhs) or (rhs.op is None and lhs.op is not None)):
            bites = lhs.low > free_range(rhs)[0] + 1e-9 * abs(lhs.value)
        nonzero = (rhs.low > 0) | (rhs.high < 0) | (lhs.low > 0) | (lhs.high < 0)
        return bites & nonzero & self.applies

    @property
    def _below_trivial(self) -> Any:
        return self.rhs.low < self.trivial * (1 - 1e-9)

    @property
    def empty(self) -> bool:
        """Whether even the bound's lower limit says nothing: it is trivial, or the inequality reads 0 <= 0."""
        most = np.maximum(self.lhs.high, self.rhs.high)
        uncertain = self._below_trivial & (most - self.rhs.low > 1e-6 * self.trivial)
        return not np.any(self._bites | (uncertain & self.applies))

    @property
    def informative(self) -> bool:
        lhs, rhs = self.lhs.high, self.rhs.low
        satisfied = lhs <= rhs + _RESOLUTION * abs(rhs)
        if not (self.ratio <= 1 and np.any(self._bites & satisfied)):
            return False
        # Late in a run both sides may be lost in rounding. Any wider doubt at one position could hide a violation.
        slack = _RESOLUTION * np.max(np.abs(rhs), where=np.isfinite(rhs), initial=0.0)
        return not np.any((lhs > rhs + slack) & self._below_trivial & self.applies)

    @property
    def suspicion(self) -> float:
        """How far the estimates violate the inequality, in widths of their intervals."""
        low, value, high = combine(ops.SUBTRACT, self.lhs.triple, self.rhs.triple)
        with np.errstate(all="ignore"):
            return float(np.max(np.nan_to_num(value / np.asarray(high - low)) * self.applies))


@dataclass
class Outcome:
    status: Status
    trial: Trial
    parts: list[Inequality] = field(default_factory=list)
    reason: str = ""
    closeness: float = 0.0

    @property
    def worst(self) -> Inequality:
        return max(self.parts, key=lambda part: (part.ratio, part.estimate))

    @property
    def ratio(self) -> float:
        """A lower limit of lhs / rhs. Above 1, the intervals are apart and the inequality is violated."""
        return max((part.ratio for part in self.parts), default=0.0)

    @property
    def estimate(self) -> float:
        return max((part.estimate for part in self.parts), default=0.0)

    @property
    def informative(self) -> bool:
        return bool(self.parts) and all(part.informative for part in self.parts)

    @property
    def exact(self) -> bool:
        """Whether the intervals are certain, with no sampling or quadrature behind them."""
        return self.trial.findings.certain

    @cached_property
    def score(self) -> tuple[int, float]:
        """What the search climbs: first towards the hypotheses, then towards a violation."""
        if self.status is not Status.MEASURED:
            return 0, self.closeness
        return (2, self.ratio) if self.ratio > 0 else (1, self.estimate)


def _parts(
    claim: Claim, arguments: Mapping[str, Any], trial: Trial, scale: float, misstated: Any
) -> list[Inequality]:
    statement: Any = claim.function(**claim_arguments(claim, arguments, misstated))
    several = isinstance(statement, tuple | list) and statement and not isinstance(statement, Conditional)
    parts = [Inequality(one, scale) for one in (statement if several else [statement])]
    if trial.findings.points and any(part.estimate > 1 for part in parts):
        for instance in (value for value in arguments.values() if isinstance(value, Instance)):
            instance.loss.audit(
                np.vstack([rows for rows in trial.findings.points if rows.shape[1] == instance.d])
            )
    return parts


def bulk(arguments: Mapping[str, Any]) -> float:
    return costs.bulk(value.loss for value in arguments.values() if isinstance(value, Instance))


def evaluate(
    claim: Claim, arguments: Mapping[str, Any], plan: Settings, scale: float = 1.0, misstated: Any = None
) -> Outcome:
    """Evaluate under the settings of `plan`, with fewer rows if the work would otherwise be too much."""
    allowed = max(min(plan.max_work * bulk(arguments), costs.MAX_TRIAL), plan.max_work)
    trial = Trial(plan.but(max_work=allowed))
    try:
        with trial.active():
            return Outcome(Status.MEASURED, trial, _parts(claim, arguments, trial, scale, misstated))
    except Excluded as unmet:
        return Outcome(Status.EXCLUDED, trial, reason=str(unmet), closeness=unmet.closeness)
    except TooCostly as costly:
        fewer = int(plan.rows / costly.excess / 2.5)
        if plan.rows > samples.MIN_ROWS and fewer >= samples.MIN_ROWS // 4:
            return evaluate(claim, arguments, plan.but(rows=max(fewer, samples.MIN_ROWS)), scale, misstated)
        # On a large problem, even the work before a refusal takes long enough to count.
        trial.budget.spent *= bulk(arguments) > costs.LARGE
        return Outcome(Status.UNDECIDED, trial, reason=str(costly))
    except Undecided as undecided:
        return Outcome(Status.UNDECIDED, trial, reason=str(undecided))
    except SolverFailure as failure:
        return Outcome(Status.SOLVER_FAILED, trial, reason=str(failure))
    except (SolverDisagreement, FloatingPointError) as fault:
        return Outcome(Status.BROKEN, trial, reason=str(fault))
