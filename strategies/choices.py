"""Strategies built from named, bounded choices.

Hypothesis draws and shrinks such a strategy like any other. Because every choice has a name and a range, the
search can also redraw, nudge and polish the same choices without Hypothesis, and the result is always valid.
"""

import functools
import inspect
import math
from annotationlib import Format
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Concatenate, Literal, NamedTuple, ParamSpec, TypeVar

import hypothesis
import numpy as np
from hypothesis import strategies as st

from riskbounds.losses import Assumption, Instance
from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import InvalidInput

Value = TypeVar("Value")
Parameters = ParamSpec("Parameters")

# Hypothesis mixes constants of 100 or more from imported modules into its draws, which a seed does not pin.
_MAX_TICKS = 96
_MAX_OWN_ENTRIES = 4
KIND = "kind"
"""The name of an option among kinds of loss. The search tries the plainest member of each, on the longest run."""
MAX_REACH = 256
"""The most by which the search widens a default range."""


class Range(NamedTuple):
    """The positions that a choice can take. Draws are whole steps away from `simplest`."""

    low: float
    high: float
    simplest: float
    step: float
    kind: Literal["real", "integer", "option", "size"]
    logarithmic: bool = False
    """Whether a real position is the binary logarithm of the value."""
    usual: float | None = None
    """Where a plain draw of the search puts it, if that is not at its simplest."""
    firsts: tuple[int, ...] = ()
    """Where options are repeated, the first position that gives the same one as each."""

    @property
    def ticks(self) -> tuple[int, int]:
        return (
            math.ceil((self.low - self.simplest) / self.step - 1e-9),
            math.floor((self.high - self.simplest) / self.step + 1e-9),
        )

    def canonical(self, position: float) -> float:
        return self.firsts[int(position)] if self.firsts else position

    def clip(self, position: float) -> float:
        position = min(max(position, self.low), self.high)
        return round(position) if self.kind in ("integer", "option") else position


Source = Callable[[str, Range], float]


def size_position(size: float) -> float:
    """Where a size lies in its `Range`: small sizes, which can be enumerated, get much of the room."""
    return math.sqrt(math.log2(size + 1))


def size_at(position: Any) -> Any:
    return 2 ** (position * position) - 1


class Chooser:
    """What a `searchable` function makes its choices with. `made` records them.

    Give each choice a `name` of its own. The search knows it by that name when it varies one choice and keeps the
    rest.
    """

    def __init__(
        self,
        source: Source,
        dropped: Assumption | None = None,
        assumed: Collection[Assumption] = (),
        reach: int = 1,
    ) -> None:
        self._source = source
        self.made: dict[str, tuple[float, Range]] = {}
        self.dropped = dropped
        """An assumption that the values may break, when the search asks whether a claim needs it."""
        self.assumed = assumed
        """What the claim assumes of its problems, so that a strategy need draw no others."""
        self.reach = reach
        """The factor by which the search has widened the ranges that the user left at their defaults."""
        self.beside: list[Instance] = []
        """The problems on R^d that the claim drew before. The next one takes their dimension."""

    def _position(self, name: str, span: Range) -> float:
        if not span.low < span.high:
            return span.low
        position = span.clip(self._source(name, span))
        self.made[name] = (position, span)
        return position

    def draw(self, strategy: st.SearchStrategy[Value]) -> Value:
        """A value of another searchable strategy, whose choices become this one's."""
        if (build := builder(strategy)) is None:
            raise InvalidInput(
                f"a searchable strategy can draw only from others of its kind, not {strategy!r}"
            )
        return build(self)

    def part(self, name: str, build: Callable[[Chooser], Value]) -> Value:
        """What `build` makes from choices whose names start with `name`, so that it can be called many times."""
        return build(Chooser(lambda choice, span: self._position(f"{name} {choice}", span)))

    def integer(self, name: str, low: int, high: int) -> int:
        """A whole number from `low` to `high`, simplest at `low`."""
        return int(
            self._position(name, Range(low, high, low, math.ceil((high - low) / _MAX_TICKS) or 1, "integer"))
        )

    def option(self, name: str, options: Sequence[Value], matters: bool = True) -> Value:
        """One of the options, the first being simplest. Repeat an option to draw it more often.

        A choice that does not matter is still drawn, so that later ones stay in place as Hypothesis shrinks.
        """
        try:
            span = _repeating_range(tuple(options))
        except TypeError:  # They cannot be hashed.
            span = Range(0, len(options) - 1, 0, 1, "option")
        if not matters:
            self._source(name, span)
        return options[int(self._position(name, span)) if matters else 0]

    def flag(self, name: str, one_in: int = 2, matters: bool = True) -> bool:
        """True once in `one_in` draws. It is simplest when False, as it always is unless it `matters`."""
        return self.option(name, (False,) * (one_in - 1) + (True,), matters)

    def real(
        self, name: str, low: float, high: float, simplest: float | None = None, usual: float | None = None
    ) -> float:
        """A number from `low` to `high`, which shrinks towards `simplest`, or else towards zero.

        It is first drawn as a simple fraction such as 3/8, and the search may then move it to any real number.
        Many of the search's own draws put it at `usual`, or else at its simplest.
        """
        return float(self._position(name, _real_range(low, high, simplest, usual)))

    def scale(self, name: str, low: float, high: float, usual: float | None = None) -> float:
        """A positive number from `low` to `high`, uniform in its logarithm, and simplest at or near 1.

        `usual` is as for `real`.
        """
        return float(min(max(2.0 ** self._position(name, _scale_range(low, high, usual)), low), high))

    def size(self, name: str, low: int, high: int) -> int:
        """A count such as n or t, from `low` to `high` across orders of magnitude, to three digits."""
        first, last = size_position(low), size_position(high)
        position = self._position(name, Range(first, last, first, (last - first) / _MAX_TICKS or 1, "size"))
        return min(max(round(float(f"{size_at(position):.3g}")), low), high)

    def array(self, name: str, simplest: Array, low: float = -1.0, high: float = 1.0) -> Array:
        """An array shaped like `simplest`, with entries from `low` to `high`.

        A small one is chosen entry by entry, and a large one by a seed.
        """
        if simplest.size <= _MAX_OWN_ENTRIES:
            entries = [
                self.real(f"{name}[{i}]", low, high, x) for i, x in enumerate(simplest.ravel().tolist())
            ]
            return np.array(entries).reshape(simplest.shape)
        seed = self.option(f"{name} seed", range(_MAX_TICKS))
        return low + (high - low) * _eighths(seed, simplest.shape) if seed else simplest.astype(float)


@functools.lru_cache(maxsize=1024, typed=True)
def _real_range(low: float, high: float, simplest: float | None, usual: float | None) -> Range:
    simplest = min(max(0.0, low), high) if simplest is None else simplest
    return Range(low, high, simplest, _step(low, high, 16), "real", usual=usual)


@functools.lru_cache(maxsize=1024)
def _scale_range(low: float, high: float, usual: float | None) -> Range:
    first, last = math.log2(low), math.log2(high)
    simplest, step = min(max(0.0, first), last), min(1.0, _step(first, last, 4))
    return Range(first, last, simplest, step, "real", True, usual and math.log2(usual))


@functools.lru_cache(maxsize=1024)
def _repeating_range(options: tuple[Hashable, ...]) -> Range:
    seen: dict[Hashable, int] = {}
    firsts = tuple(seen.setdefault(option, position) for position, option in enumerate(options))
    return Range(0, len(options) - 1, 0, 1, "option", firsts=firsts if 1 < len(seen) < len(options) else ())


@functools.lru_cache(maxsize=8192)
def _eighths(seed: int, shape: tuple[int, ...]) -> Array:
    return np.random.default_rng([seed, *shape]).integers(0, 9, shape) / 8


def _step(low: float, high: float, ticks: int) -> float:
    return 2.0 ** math.ceil(math.log2((high - low) / ticks)) if high > low else 1.0


@functools.lru_cache(maxsize=4096)
def _ticks(span: Range) -> st.SearchStrategy[int]:
    return st.integers(*span.ticks)


def drawing_with(draw: st.DrawFn) -> Source:
    return lambda _name, span: span.simplest + span.step * draw(_ticks(span))


@dataclass(eq=False, repr=False)
class Builder:
    """A searchable function with its arguments. Given a `Chooser`, it makes a value."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def __call__(self, choose: Chooser) -> Any:
        return self.function(choose, *self.args, **self.kwargs)

    @functools.cached_property
    def settings(self) -> dict[str, Any]:
        """All arguments but the `Chooser`, by name and with their defaults."""
        bound = inspect.signature(self.function).bind(None, *self.args, **self.kwargs)
        bound.apply_defaults()
        return dict(list(bound.arguments.items())[1:])


@st.composite
def _drawn[Value](draw: st.DrawFn, build: Callable[[Chooser], Value]) -> Value:
    return build(Chooser(drawing_with(draw)))


def searchable[**Parameters, Value](
    build: Callable[Concatenate[Chooser, Parameters], Value],
) -> Callable[Parameters, st.SearchStrategy[Value]]:
    """Turn the function `build`, which takes a `Chooser` first, into a strategy that the search can climb on.

    It is like `hypothesis.strategies.composite`. Callers pass the other arguments.

        @searchable
        def intervals(choose, longest=4.0):
            low = choose.real("low", -1, 1)
            return low, low + choose.scale("length", 1 / 16, longest)
    """

    @functools.wraps(build)
    def strategy(*args: Parameters.args, **kwargs: Parameters.kwargs) -> st.SearchStrategy[Value]:
        call = Builder(build, args, kwargs)
        made = _drawn(call)
        made.__dict__["riskbounds_build"] = call
        return made

    whole = inspect.signature(build, annotation_format=Format.STRING)
    strategy.__dict__["__signature__"] = whole.replace(parameters=list(whole.parameters.values())[1:])
    return strategy


def builder(strategy: st.SearchStrategy[Any]) -> Builder | None:
    """The function behind a searchable strategy, or None for any other."""
    return strategy.__dict__.get("riskbounds_build")


def simplest_value[Drawn](strategy: st.SearchStrategy[Drawn]) -> Drawn:
    if build := builder(strategy):
        return build(Chooser(lambda _name, span: span.simplest))
    return hypothesis.find(strategy, lambda _: True, settings=hypothesis.settings(database=None))
