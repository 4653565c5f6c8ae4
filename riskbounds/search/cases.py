"""A claim's arguments together with the choices behind them, so that the search can vary those."""

import contextlib
import copy
import itertools
import random
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import hypothesis
from hypothesis import strategies as st

from riskbounds.claims.declaration import Claim, as_instance
from riskbounds.losses import Assumption, Entries, Instance, LearningRule
from riskbounds.strategies.choices import KIND, Chooser, Range, Source, builder, drawing_with, simplest_value
from riskbounds.strategies.dimensions import has_dimension, in_dimension
from riskbounds.support.errors import InvalidInput, SolverFailure

Key = tuple[str, str]
"""An argument, and the name of one of its choices."""

_MISSTATEMENT = "(misstated constants)"
# Dropping one of these assumptions lets its constants be wrong, in this direction.
_MISSTATED = {
    Assumption.SMOOTH: (("L0", "L1", "L2"), -1),
    Assumption.NONDEGENERATE: (("lam",), 1),
    Assumption.STRICT_SADDLE: (("alpha", "lam"), 1),
}


class _NeedsHypothesis(Exception):
    """An argument comes from an ordinary strategy, which only Hypothesis can draw."""


@dataclass(eq=False)
class Case:
    arguments: dict[str, Any]
    choices: dict[Key, tuple[float, Range]] = field(default_factory=dict)
    misstated: dict[str, float] | None = None
    drawn: bool = True
    """False for an explicit example, which has no choices to vary."""
    stored_in: str | None = None
    """For a stored witness, its file."""
    origin: dict[str, Any] | None = None
    """For a stored witness, what it says of how it was drawn."""
    reach: int = 1
    """The factor by which the ranges that were left at their defaults have been widened."""
    ordinary: bool = False
    """Whether some value is from an ordinary strategy, and not given by the choices."""

    @property
    def identity(self) -> Hashable | None:
        """Equal for cases with the same arguments, where the choices tell."""
        if self.ordinary or not self.choices:
            return None
        return self.reach, *(
            (key, span.canonical(position)) for key, (position, span) in self.choices.items()
        )

    @cached_property
    def sizes(self) -> list[Key]:
        return [key for key, (_, span) in self.choices.items() if span.kind == "size"]

    @property
    def scales(self) -> list[Key]:
        return [key for key, (_, span) in self.choices.items() if span.logarithmic]

    @cached_property
    def complexity(self) -> tuple[float, float]:
        """How many choices are not at their simplest, and how far away they are."""
        moved = [abs(position - span.simplest) / span.step for position, span in self.choices.values()]
        return sum(bool(ticks) + (not float(ticks).is_integer()) for ticks in moved), sum(moved)


def simplest(_name: str, span: Range) -> float:
    return span.simplest


def problem_of(case: Case) -> Instance | None:
    return next((value for value in case.arguments.values() if isinstance(value, Instance)), None)


def on_whole_space(arguments: dict[str, Any]) -> dict[str, Instance]:
    return {
        name: one for name, one in arguments.items() if isinstance(one, Instance) and not one.domain.bounded
    }


def fixed_value(claim: Claim, name: str) -> Any:
    """The value of an argument whose strategy makes no choice, and otherwise None."""
    draw, choose = claim.draws[name], Chooser(simplest)
    build = builder(draw) if isinstance(draw, st.SearchStrategy) else None
    value = as_instance(build(choose)) if build else None
    return None if choose.made else value


def _follows_a_change(value: Any, earlier: dict[str, Any], stale: set[str]) -> bool:
    """A vector or a matrix is drawn to fit the earlier ones, though its strategy does not name them."""
    is_fitted = type(value) in (Entries, LearningRule)
    return is_fitted and any(name in stale and has_dimension(one) for name, one in earlier.items())


def _watched(problem: Instance, asked: set[str]) -> Instance:
    """A copy that notes the constants that it is asked for."""

    def constant(name: str) -> float:
        asked.add(name)
        return problem.constant(name)

    twin = copy.copy(problem)
    vars(twin)["constant"] = constant
    return twin


def hypothesis_settings(examples: int, *phases: hypothesis.Phase) -> hypothesis.settings:
    """Settings that inherit nothing from the user's profile or from CI's."""
    return hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=examples,
        database=None,
        deadline=None,
        derandomize=False,
        phases=phases,
        suppress_health_check=list(hypothesis.HealthCheck),
    )


class Space:
    """All the cases of a claim."""

    def __init__(self, claim: Claim, dropped: Any = None) -> None:
        self.claim, self.dropped = claim, dropped

    @cached_property
    def assumed(self) -> set[Assumption]:
        """What the claim assumes, and that minima are non-degenerate if a strategy is found to use their lambda."""
        assumed = set(self.claim.assumes)
        if Assumption.NONDEGENERATE not in assumed and self._draws_use_lambda():
            assumed.add(Assumption.NONDEGENERATE)
        return assumed

    def _draws_use_lambda(self) -> bool:
        arguments: dict[str, Any] = {}
        asked: set[str] = set()
        last = max((i for i, needs in enumerate(self.claim.needs.values()) if needs), default=-1)
        with contextlib.suppress(SolverFailure):
            for name in list(self.claim.draws)[: last + 1]:
                value = as_instance(simplest_value(self.strategy(name, arguments)))
                arguments[name] = _watched(value, asked) if isinstance(value, Instance) else value
        return "lam" in asked

    def strategy(self, name: str, arguments: dict[str, Any]) -> st.SearchStrategy[Any]:
        draw = self.claim.draws[name]
        if not isinstance(draw, st.SearchStrategy):
            draw = draw(**{key: arguments[need] for key, need in self.claim.inputs(name, arguments).items()})
        if not isinstance(draw, st.SearchStrategy):
            raise InvalidInput(f"the function for {name} must return a strategy, not {draw!r}")
        earlier = itertools.takewhile(name.__ne__, self.claim.draws)
        return in_dimension(draw, map(arguments.get, earlier))

    def _build(
        self,
        source: Callable[[str], Source],
        ordinary: Callable[[str, st.SearchStrategy[Any]], Any],
        parent: Case | None = None,
        stale: set[str] | None = None,
    ) -> Case:
        case, stale = Case({}, reach=parent.reach if parent else 1), set(stale or ())
        case.ordinary = bool(parent and parent.ordinary)
        beside: dict[str, Instance] = {}
        for name in self.claim.draws:
            if parent and not stale.isdisjoint(beside) and isinstance(parent.arguments[name], Instance):
                stale.add(name)
            if (
                parent
                and name not in stale
                and stale.isdisjoint(self.claim.inputs(name, case.arguments).values())
                and not _follows_a_change(parent.arguments[name], case.arguments, stale)
            ):
                case.arguments[name] = parent.arguments[name]
                case.choices |= {key: made for key, made in parent.choices.items() if key[0] == name}
                beside |= on_whole_space({name: case.arguments[name]})
                continue
            stale.add(name)
            strategy = self.strategy(name, case.arguments)
            choose = Chooser(source(name), self.dropped, self.assumed, case.reach)
            choose.beside, build = list(beside.values()), builder(strategy)
            case.ordinary |= build is None
            case.arguments[name] = as_instance(build(choose) if build else ordinary(name, strategy))
            case.choices |= {(name, choice): made for choice, made in choose.made.items()}
            beside |= on_whole_space({name: case.arguments[name]})
        if self.dropped in _MISSTATED:
            (constants, sign), choose = _MISSTATED[self.dropped], Chooser(source(_MISSTATEMENT))
            case.misstated = {name: choose.scale(name, 1, 2.0**12) ** sign for name in constants}
            case.choices |= {(_MISSTATEMENT, choice): made for choice, made in choose.made.items()}
        return case

    def generate(self, count: int, seed: int, score: Callable[[Case], float] | None = None) -> list[Case]:
        """Cases drawn by Hypothesis, which with a `score` also tries to raise it."""
        cases = []

        @st.composite
        def case(draw: st.DrawFn) -> Case:
            try:
                return self._build(lambda _: drawing_with(draw), lambda _name, strategy: draw(strategy))
            except SolverFailure:
                # A strategy needed a minimum that could not be certified.
                hypothesis.reject()

        @hypothesis.seed(seed)
        @hypothesis_settings(count, hypothesis.Phase.generate, *[hypothesis.Phase.target] * bool(score))
        @hypothesis.given(case())
        def collect(drawn: Case) -> None:
            cases.append(drawn)
            if score:
                hypothesis.target(score(drawn))

        collect()
        # Hypothesis keeps this list in a cycle, from which only the garbage collector would free the cases.
        drawn, cases[:] = cases.copy(), []
        return drawn

    def vary(
        self,
        parent: Case,
        changes: dict[Key, float],
        fresh: Source = simplest,
        values: dict[str, Any] | None = None,
    ) -> Case | None:
        """The parent with some choices, or the values of ordinary strategies, changed. New choices are `fresh`."""

        def source(argument: str) -> Source:
            def position(name: str, span: Range) -> float:
                key = (argument, name)
                if key in changes:
                    return changes[key]
                return parent.choices[key][0] if key in parent.choices else fresh(name, span)

            return position

        def ordinary(name: str, _strategy: st.SearchStrategy[Any]) -> Any:
            if name not in (values or {}):
                raise _NeedsHypothesis
            return (values or {})[name]

        try:
            return self._build(source, ordinary, parent, {key[0] for key in changes} | set(values or ()))
        except _NeedsHypothesis, SolverFailure:
            return None

    def redraw(self, parent: Case, fresh: Source, reach: int = 1) -> Case | None:
        """All choices made anew. Values of ordinary strategies stay those of the parent."""
        bare = Case(parent.arguments, reach=reach, ordinary=parent.ordinary)
        return self.vary(
            bare, dict.fromkeys(((argument, "\0") for argument, _ in parent.choices), 0.0), fresh
        )


def random_source(rng: random.Random, plainness: float = 0.0, off_grid: bool = False) -> Source:
    """Uniform draws, or with the chance `plainness` the simplest value, for all choices but sizes."""

    def position(_name: str, span: Range) -> float:
        if span.kind != "size" and rng.random() < plainness:
            return span.simplest if span.usual is None else span.usual
        if off_grid:
            return rng.uniform(span.low, span.high)
        return span.simplest + span.step * rng.randint(*span.ticks)

    return position


def edge_source(rng: random.Random) -> Source:
    """Draws off the grid, with many real numbers just inside an end of their range. Few are plain."""
    usual = random_source(rng, 0.3, off_grid=True)

    def position(name: str, span: Range) -> float:
        # One kind may stand for most of a class, and must keep its share.
        if span.firsts and name != KIND:
            distinct = sorted(set(span.firsts))
            return rng.choice(distinct if len(distinct) > 2 else span.firsts)
        if span.kind != "real" or rng.random() < 0.6:
            return usual(name, span)
        inset = (span.high - span.low) * 10 ** rng.uniform(-2.5, -1)
        return rng.choice((span.low + inset, span.high - inset))

    return position


def corner_source(rng: random.Random) -> Source:
    """A nearly plain loss, such as a parabola, with each number that is an argument mostly at an end of its range."""
    structure, numbers = random_source(rng, 0.5), random_source(rng, 0.85)

    def position(name: str, span: Range) -> float:
        if name:
            return (structure if span.kind == "option" else numbers)(name, span)
        anywhere = [rng.uniform(span.low, span.high)] * (4 if span.kind == "size" else 1)
        return rng.choice((span.low, span.high, span.high, *anywhere))

    return position
