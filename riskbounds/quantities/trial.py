"""One evaluation of a claim: how much it may spend, its random numbers, and what it turned out to need."""

import contextlib
import contextvars
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.numerics.arrays import Array
from riskbounds.numerics.precision import high_precision, precise

# In multiply-adds. An interpreted high-precision kernel does about a million a second.
_MAX_PRECISE_WORK = 1e6
DRAWN_STEPS = 100


class Excluded(Exception):
    """The instance does not meet a hypothesis. `closeness` is below 1, and near it for a near miss."""

    def __init__(self, hypothesis: str, closeness: float = 0.0) -> None:
        super().__init__(hypothesis)
        self.closeness = closeness


class Undecided(Exception):
    """The instance is valid, but a measurement that the claim needs could not be made."""


class TooCostly(Undecided):
    def __init__(self, excess: float) -> None:
        super().__init__("the instance needs more work than the budget allows")
        self.excess = excess


@dataclass
class Trial:
    seed: int = 0
    rows: int = 4096
    """How many training sets an expectation may enumerate or sample, on a small problem."""
    error_chance: float = 1e-6
    """The chance that any confidence interval of this trial misses."""
    max_work: float = math.inf
    coarse: bool = False
    """Allow quadrature over training sets, which guides a search well but proves nothing."""
    precise: bool = False
    cross_check: bool = False
    audit: bool = False
    """Before a violation counts, attack what the user declared at the points that it rests on."""
    dropped: Any = None
    """An assumption, or the name of a hypothesis, to ignore."""
    drawn: list[tuple[Any, Array]] | None = None
    """If it is given, it receives each risk that an algorithm runs on, with the first iterates."""

    work: float = field(default=0.0, init=False)
    intervals: int = field(default=0, init=False)
    approximate: bool = field(default=False, init=False)
    enumerated: bool = field(default=False, init=False)
    high_precision_used: bool = field(default=False, init=False)
    fell_back: bool = field(default=False, init=False)
    """Whether some kernel was too large for high precision, and ran in float64 with error bounds."""
    estimated: bool = field(default=False, init=False)
    """Whether some error bound comes from a shadow run, and is not proved."""
    points: list[Array] = field(default_factory=list, init=False)
    """In a confirmation, where the loss was evaluated."""
    unit_domain: bool = field(default=False, init=False)
    hypotheses: list[Any] = field(default_factory=list, init=False)
    parameters: list[tuple[Any, tuple[float, float]]] = field(default_factory=list, init=False)
    """The formulas given to algorithms, each with the units that it should have."""
    axes: set[str] = field(default_factory=set, init=False)
    """Which of "z" and "steps" some quantity has run along, if only with one entry."""
    checked: set[str] = field(default_factory=set, init=False)

    def repeat(self, **changes: Any) -> Trial:
        """A new trial with the same settings but for `changes`."""
        return replace(self, **changes)

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def charge(self, work: float) -> None:
        if self.work + work > self.max_work:
            raise TooCostly((self.work + work) / self.max_work)
        self.work += work

    def next_error_chance(self) -> float:
        """A share of `error_chance` for one more interval. The shares add up to at most all of it."""
        self.intervals += 1
        return self.error_chance / (self.intervals * (self.intervals + 1))

    def numbers(self, values: Array, work: float, capable: bool = True) -> Array:
        """Charge for a kernel, and give a copy of its input in the arithmetic that it should run in."""
        self.charge(work)
        if self.precise and capable and work <= _MAX_PRECISE_WORK:
            self.high_precision_used = True
            return precise(values)
        self.fell_back |= self.precise
        return np.array(values, dtype=np.float64, order="C")

    def note_points(self, points: Array) -> None:
        if self.audit:
            self.points.append(points.reshape(-1, points.shape[-1])[:4096])

    def note_path(self, risk: Any, iterates: Array) -> None:
        self.axes.add("steps")
        if self.drawn is not None:
            self.drawn.append((risk, iterates[:, 0, : DRAWN_STEPS + 1, 0]))

    def wants_check(self, what: str) -> bool:
        """True the first time that it is asked about `what`, if cvxpy is to check this trial's minima."""
        wanted = self.cross_check and what not in self.checked
        self.checked.add(what)
        return wanted

    @contextlib.contextmanager
    def active(self) -> Iterator[Trial]:
        token = _current.set(self)
        try:
            with np.errstate(all="ignore"), high_precision() if self.precise else contextlib.nullcontext():
                yield self
        finally:
            _current.reset(token)


_current: contextvars.ContextVar[Trial] = contextvars.ContextVar("trial")
_outside = np.random.default_rng(0)


def current() -> Trial:
    """The active trial. Outside a claim, each call gets a new one with default settings."""
    return _current.get(None) or Trial(seed=int(_outside.integers(2**63)))
