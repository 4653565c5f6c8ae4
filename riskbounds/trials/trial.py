"""The trial that is under way, which every operation of a claim can reach."""

import contextlib
import contextvars
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np

from riskbounds.numerics.arrays import Array
from riskbounds.numerics.precision import high_precision, precise
from riskbounds.trials import costs
from riskbounds.trials.budget import Budget
from riskbounds.trials.findings import Findings
from riskbounds.trials.settings import Settings

PLOTTED_STEPS = 100
_AUDITED_POINTS = 4096


class Trial:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.budget, self.findings = settings, Budget(settings.max_work), Findings()
        self._checked: set[str] = set()

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.settings.seed)

    def next_error_chance(self) -> float:
        """A share of `error_chance` for one more interval. The shares add up to at most all of it."""
        count = self.findings.confidence_intervals = self.findings.confidence_intervals + 1
        return self.settings.error_chance / (count * (count + 1))

    def numbers(self, values: Array, work: float, capable: bool = True) -> Array:
        """Charge for a kernel, and give a copy of its input in the arithmetic that it should run in."""
        self.budget.charge(work)
        if self.settings.precise and capable and work <= costs.MAX_PRECISE:
            self.findings.high_precision_used = True
            return precise(values)
        self.findings.fell_back |= self.settings.precise
        return np.array(values, dtype=np.float64, order="C")

    def note_points(self, points: Array) -> None:
        if self.settings.audit:
            self.findings.points.append(points.reshape(-1, points.shape[-1])[:_AUDITED_POINTS])

    def note_path(self, risk: Any, iterates: Array) -> None:
        if self.settings.keep_paths:
            self.findings.paths.append((risk, iterates[:, 0, : PLOTTED_STEPS + 1, 0]))

    def wants_check(self, what: str) -> bool:
        """True the first time that it is asked about `what`, if this trial is to be cross-checked."""
        wanted = self.settings.cross_check and what not in self._checked
        self._checked.add(what)
        return wanted

    @contextlib.contextmanager
    def active(self) -> Iterator[Self]:
        precision = high_precision() if self.settings.precise else contextlib.nullcontext()
        with _current.set(self), np.errstate(all="ignore"), precision:
            yield self


_current: contextvars.ContextVar[Trial] = contextvars.ContextVar("trial")
_outside = np.random.default_rng(0)


def active() -> Trial | None:
    return _current.get(None)


def current() -> Trial:
    """The active trial. Outside a claim, each call gets a new one with default settings."""
    return active() or Trial(Settings(seed=int(_outside.integers(2**63))))


def is_tracing() -> bool:
    return (trial := _current.get(None)) is not None and trial.settings.tracing
