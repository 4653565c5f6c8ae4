"""Declaring a claim: its id, hypotheses, instances and inequality, in one place."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from hypothesis.strategies import SearchStrategy

from riskbounds.losses import Assumption, Instance
from riskbounds.losses.base import Loss
from riskbounds.quantities.quantity import Conditional, Event
from riskbounds.strategies import fixed
from riskbounds.support.errors import InvalidInput

Expectation = Literal["holds", "refuted", "vacuous"]
Statement = Event | Conditional | Sequence[Event | Conditional]
Draw = SearchStrategy[Any] | Callable[..., SearchStrategy[Any]]


@dataclass(eq=False)
class Claim:
    id: str
    function: Callable[..., Statement]
    draws: dict[str, Draw]
    needs: dict[str, dict[str, str]]
    """For each argument, the parameters of its strategy and the earlier arguments that they take."""
    assumes: tuple[Assumption, ...]
    expected: Expectation | Literal["not refuted", "any"]
    examples: Sequence[Mapping[str, Any]]
    studies: Sequence[Callable[[], Any]]

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def source(self) -> Path:
        return Path(self.function.__code__.co_filename)


def as_instance(value: Any) -> Any:
    return Instance(value) if isinstance(value, Loss) else value


def _as_draw(draw: Any) -> Any:
    """A loss of the user's own stands for itself."""
    return fixed(as_instance(draw)) if isinstance(draw, Instance | Loss) else draw


def _needs(name: str, draw: Draw, earlier: Sequence[str]) -> dict[str, str]:
    if isinstance(draw, SearchStrategy):
        return {}
    if not callable(draw):
        raise InvalidInput(f"{name} must be a strategy, or a function that gives one, not {draw!r}")
    parameters = inspect.signature(draw).parameters.values()
    required = {p.name: p.name for p in parameters if p.default is p.empty and p.name != "choose"}
    if "problem" in required and "problem" not in earlier and earlier:
        # The library's strategies call it `problem`, whatever the claim calls its first argument.
        required["problem"] = earlier[0]
    if missing := [argument for argument in required.values() if argument not in earlier]:
        raise InvalidInput(f"the strategy for {name} needs {missing[0]}, which is not drawn before it")
    return required


def claim(
    id: str,
    *,
    assumes: Sequence[Assumption] = (),
    expect: Expectation = "holds",
    examples: Sequence[Mapping[str, Any]] = (),
    studies: Sequence[Callable[[], Any]] = (),
    **draws: Draw | Instance | Loss,
) -> Callable[[Callable[..., Statement]], Claim]:
    """Turn a function that returns an inequality, or several, into a pytest test.

    Each further keyword gives the strategy for the argument of that name, or a function from earlier arguments
    to a strategy. `examples` are explicit arguments. `studies` give tables for `riskbounds explain`.
    """
    if not (isinstance(id, str) and id.strip() and id.isprintable()):
        raise InvalidInput(f"a claim's id must be one line of text, not {id!r}")
    if expect not in get_args(Expectation):
        raise InvalidInput(f"expect must be one of {get_args(Expectation)}, not {expect!r}")
    strategies = {name: _as_draw(draw) for name, draw in draws.items()}
    examples = [{name: as_instance(value) for name, value in example.items()} for example in examples]
    names = list(draws)
    needs = {name: _needs(name, strategies[name], names[:i]) for i, name in enumerate(names)}

    def declare(function: Callable[..., Statement]) -> Claim:
        for given_names in (inspect.signature(function).parameters, *examples):
            if set(given_names) != set(names):
                raise InvalidInput(
                    f"{id} draws {names}, but its function or an example has {list(given_names)}"
                )
        return Claim(id, function, strategies, needs, tuple(assumes), expect, examples, studies)

    return declare
