"""Side conditions inside a claim."""

import math
import sys
from typing import NamedTuple

import numpy as np

from riskbounds.quantities.joint_laws import Sampled
from riskbounds.quantities.laws import RUNS
from riskbounds.quantities.nodes import LOOP_DEPTH
from riskbounds.quantities.operations import COMPARISONS
from riskbounds.quantities.quantity import Event, Quantity
from riskbounds.quantities.ranges import certain_range
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.interruptions import Excluded, Undecided
from riskbounds.trials.trial import Trial, current

# A loop may state its hypothesis thousands of times.
_KEPT_PER_SITE = 8


class Site(NamedTuple):
    """Where a hypothesis is stated, which identifies it on every instance."""

    file: str
    function_line: int
    instruction: int
    position: int


def _closeness(condition: Event) -> float:
    if condition.op not in COMPARISONS:
        return 0.0
    small, large = (part.estimate for part in condition.args)
    nearest = float((1 - (small - large) / (np.abs(small) + np.abs(large))).min())
    return 0.0 if math.isnan(nearest) else nearest * 0.999


def _require(condition: Event, site: Site, trial: Trial) -> None:
    findings = trial.findings
    if trial.settings.keeps_hypotheses:
        findings.kept_hypotheses.append(condition)
        return
    if len(stated := findings.hypotheses.setdefault(site, [])) < _KEPT_PER_SITE:
        stated.append(condition)
    if type(condition.low) is float and condition.low == 1:
        return
    if np.isnan(condition.estimate).any():
        raise FloatingPointError(f"the hypothesis {condition} is NaN")
    if (
        isinstance(condition.laws[RUNS], Sampled)
        and np.all(condition.estimate == 1)
        and certain_range(condition)[0] < 1
    ):
        raise Undecided(f"{condition} is to hold on all outcomes of the draws, and they are too many to list")
    # A tie counts as met, as a step size of exactly 2 / L1 should, unless the inequality is strict.
    likely = np.all(condition.estimate == 1)
    if likely and np.all(condition.with_ties_equal == 1):
        if not np.all(condition.low == 1):
            findings.tied_hypotheses.append(condition)
        return
    if likely and condition.depth >= LOOP_DEPTH and not np.all(condition.settled):
        findings.guesses.append(condition)
    elif site == trial.settings.dropped:
        findings.broke_dropped = True
    else:
        raise Excluded(condition, _closeness(condition), site)


def given(*conditions: Event | bool) -> None:
    """State the claim's side `conditions`, as in `given(0 < eta, eta <= 1 / f.L1)`.

    An instance that does not meet them all, at every step, training set and z, is set aside.
    """
    trial, caller = current(), sys._getframe(1)
    for position, condition in enumerate(conditions):
        if isinstance(condition, Event):
            code = caller.f_code
            _require(condition, Site(code.co_filename, code.co_firstlineno, caller.f_lasti, position), trial)
        elif isinstance(condition, Quantity | tuple | list):
            raise InvalidInput(f"given needs inequalities, one to an argument, not {condition!r}")
        elif not condition:
            raise Excluded("a side condition")
