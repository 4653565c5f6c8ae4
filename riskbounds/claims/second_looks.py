"""Before a violation counts, the claim is evaluated again in every way that could explain it away."""

import contextlib
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.claims import own_code
from riskbounds.claims.coarse_types import coarsest_spacing
from riskbounds.claims.constant_floats import ConstantFloats
from riskbounds.claims.inequalities import RESOLUTION, Inequality
from riskbounds.losses import Constants, Instance
from riskbounds.quantities.floats import LostDigits
from riskbounds.quantities.refining import surely_false
from riskbounds.support.errors import InvalidInput, SolverFailure
from riskbounds.trials import costs
from riskbounds.trials.interruptions import Excluded, HingesOnTie, Undecided
from riskbounds.trials.trial import Trial

Measure = Callable[[Mapping[str, Any], Trial], list[Inequality]]
"""Gives the claim's inequalities on some arguments, in a trial that is active."""

_SET_ASIDE = (Excluded, Undecided, ArithmeticError, InvalidInput, SolverFailure)
_MAX_BRANCHES = 16
_ENDS_IN_A_SEARCH, _ENDS_IN_A_CONFIRMATION = 4, 24
_ENDS_OF_SETTINGS = 4
_ENDS_MARGIN = 2


class SecondLooks:
    def __init__(
        self,
        function: Callable[..., Any],
        measure: Measure,
        arguments: Mapping[str, Any],
        trial: Trial,
        found: list[Inequality],
    ) -> None:
        self._function = function
        self._measure, self._arguments, self._trial, self._found = measure, dict(arguments), trial, found

    @cached_property
    def _usual(self) -> list[Any]:
        """The excesses before any allowance."""
        return [one.excess for one in self._found]

    @cached_property
    def _constants(self) -> ConstantFloats:
        return ConstantFloats(self._function)

    @property
    def _violated(self) -> bool:
        return any(one.ratio > 1 for one in self._found)

    def take(self) -> None:
        """Raises if the violation does not count, and widens an interval that turns out to have been too narrow."""
        findings, audit = self._trial.findings, self._trial.settings.audit
        if not (self._violated or any(one.estimate > 1 + RESOLUTION for one in self._found)):
            return
        if findings.points:
            self._audit_losses()
        if findings.may_query_outside or audit:
            self._watch_boundary()
        if self._violated and findings.uncertain_start:
            self._shadow_from_both_sides()
        if self._violated and findings.computed_infinity and findings.plain_inputs:
            self._distrust_infinite_sides()
        has_own_code = findings.own_code or (findings.plain_inputs and not self._trial.settings.trusts_counts)
        if self._violated and findings.uncertain_values:
            self._allow_for_estimates()
        if self._violated and audit and findings.has_settings and findings.computed_floats:
            self._allow_for_settings()
        if self._violated and (has_own_code or findings.computed_floats):
            self._allow_for_coarse_types()
        if self._violated and audit and not has_own_code:
            has_own_code = findings.measured_constants = (
                findings.computed_floats or self._constants.may_have_cancelled
            )
        if self._violated and has_own_code:
            # Sampled outcomes are slow to repeat, and whole numbers alone leave little to round.
            is_worth_it = findings.certain or findings.computed_floats or findings.own_code
            thorough = audit and is_worth_it and not findings.measured_constants
            self._allow_for_own_code(own_code.disturbances(findings.own_code, thorough))
        elif self._violated and findings.untyped_floats:
            self._allow_for_own_code([own_code.Disturbance(widens=True)])
        if self._violated and findings.listed_outcomes is not None:
            raise InvalidInput(
                f"{findings.listed_outcomes} is random, and its .value lists some outcomes without their chances; "
                "reduce it with E or P, or compare it as it is"
            )
        if self._violated and findings.ties:
            self._try_other_branches()
        if self._violated and audit and (unmet := surely_false(findings.tied_hypotheses)) is not None:
            raise Excluded(str(unmet))

    def _again(
        self, arguments: Any = None, under: Any = None, **changes: Any
    ) -> tuple[Trial, list[Inequality]]:
        """On the same random numbers. An instance that is then set aside has no inequalities."""
        again, found = Trial(self._trial.settings.but(cross_check=False, audit=False, **changes)), []
        try:
            with contextlib.suppress(*_SET_ASIDE), again.active(), under or contextlib.nullcontext():
                found = self._measure(arguments or self._arguments, again)
        finally:
            self._trial.budget.record(again.budget.spent + costs.EVALUATION)
        return again, found

    def _audit_losses(self) -> None:
        for instance in (value for value in self._arguments.values() if isinstance(value, Instance)):
            if points := [rows for rows in self._trial.findings.points if rows.shape[1] == instance.d]:
                instance.loss.audit(np.vstack(points))

    def _watch_boundary(self) -> None:
        """A violation does not count if a run left W, unless the constants hold out there too."""
        findings, watched = self._trial.findings, self._again(watch_boundary=True, precise=False)[0].findings
        findings.remarks = watched.remarks
        for instance in watched.queried_outside.values():
            needed = sorted({"L1", *findings.constants_used} & set(Constants._fields))
            if broken := [name for name in needed if not instance.holds_everywhere(name)]:
                raise Excluded(f"a run evaluates the loss outside W, where {broken[0]} need not hold")

    def _shadow_from_both_sides(self) -> None:
        """Starts on either side of an unstable point part ways, even if the runs then end in one place."""
        narrow = bool(self._trial.findings.refined_bits)
        for side in (1, -1):
            if not any(one.ratio > 1 for one in self._again(shadow_side=side, narrow_loops=narrow)[1]):
                raise Undecided("a run magnifies the error of its starting point")

    def _distrust_infinite_sides(self) -> None:
        """The logarithm of a float that has underflowed or overflowed is infinite, and the true one is not."""
        for one in self._found:
            one.allow_for(np.where(np.isinf(one.lhs.estimate) | np.isinf(one.rhs.estimate), np.inf, 0.0))

    def _excesses(self, arguments: Any = None, under: Any = None, **changes: Any) -> list[Any]:
        narrow = bool(self._trial.findings.refined_bits)
        return [one.excess for one in self._again(arguments, under, narrow_loops=narrow, **changes)[1]]

    def _allow_for_change(self, other: list[Any], margin: float) -> bool:
        """False if the two evaluations do not state the same inequalities."""
        if list(map(np.shape, other)) != list(map(np.shape, self._usual)):
            return False
        for one, before, after in zip(self._found, self._usual, other, strict=True):
            one.allow_for(margin * np.fmax(np.abs(after - before), 0.0))
        return True

    def _allow_for_estimates(self) -> None:
        """`.value` drops an interval, so the violation must outlast any end of it."""
        for seed in range(_ENDS_IN_A_CONFIRMATION if self._trial.settings.audit else _ENDS_IN_A_SEARCH):
            try:
                other = self._excesses(ends_seed=seed)
            except ValueError:  # As from math.sqrt, at an end below zero.
                other = []
            comparable = not any(np.isnan(excess).any() for excess in other)
            if comparable and self._allow_for_change(other, _ENDS_MARGIN):
                if not self._violated:
                    return
            elif not any(np.any(excess > 0) for excess in other):
                raise Undecided("the error of an estimate that the claim takes with .value decides it")

    def _allow_for_settings(self) -> None:
        for seed in range(_ENDS_OF_SETTINGS):
            self._allow_for_change(self._excesses(moved_settings=seed), _ENDS_MARGIN)

    def _allow_for_coarse_types(self) -> None:
        if spacing := coarsest_spacing(self._function, self._arguments, self._excesses):
            self._allow_for_change(self._excesses(own_spacing=spacing, moved_settings=1), own_code.MARGIN)
        if not (self._violated and self._trial.findings.own_code and self._trial.settings.audit):
            return
        # A library may hide its float32. Nudges that large also change the true value, but along a straight line.
        for seed, nudge in enumerate(own_code.COARSE_NUDGES):
            near, far = (
                self._excesses(
                    own_code.Disturbance(share).arguments(self._arguments, np.random.default_rng(seed))
                )
                for share in (nudge, 2 * nudge)
            )
            if list(map(np.shape, near)) == list(map(np.shape, far)):
                back = [2 * first - second for first, second in zip(near, far, strict=True)]
                self._allow_for_change(back, own_code.COARSE_MARGIN)

    def _allow_for_own_code(self, disturbances: list[own_code.Disturbance]) -> None:
        rng = np.random.default_rng(0)
        for disturbance in disturbances:
            arguments = disturbance.arguments(self._arguments, rng)
            try:
                other = self._excesses(
                    arguments, disturbance.applied(self._function, self._constants), wary=disturbance.wary
                )
            except LostDigits:
                raise Undecided("the claim's own NumPy code underflows or overflows") from None
            comparable = self._allow_for_change(other, disturbance.margin)
            if other and not (comparable or disturbance.nudge or any(np.any(excess > 0) for excess in other)):
                raise Undecided("the rounding of the claim's own code decides what is claimed")
            if not self._violated:
                return

    def _try_other_branches(self) -> None:
        """An `if` took two sides for equal that rounding could not part. Every way it might go must be violated."""
        ties = self._trial.findings.ties
        pending: list[tuple[int, ...]] = [(i,) for i in range(len(ties))]
        tried = 0
        while pending:
            flipped, tried = pending.pop(), tried + 1
            if tried + len(pending) > _MAX_BRANCHES:
                raise HingesOnTie(str(ties[0]))
            again, found = self._again(flipped_ties=flipped, narrow_loops=True)
            if not any(one.ratio > 1 for one in found):
                raise HingesOnTie(str(ties[flipped[0]]))
            pending += [(*flipped, later) for later in range(flipped[-1] + 1, len(again.findings.ties))]
