"""Whether a stored instance is still one that its claim speaks of. If it is not, it refutes nothing."""

import ast
import functools
import hashlib
import json
import math
import re
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import hypothesis
import numpy as np
from hypothesis.strategies import SearchStrategy

from riskbounds.claims.declaration import Claim, as_instance
from riskbounds.losses import Assumption, Distribution, Instance
from riskbounds.results.storage import encode
from riskbounds.search.cases import Case, Space, hypothesis_settings
from riskbounds.strategies.choices import MAX_REACH, Chooser, builder
from riskbounds.strategies.membership import unmet_conditions
from riskbounds.support.errors import SolverFailure

_SAMPLE = 300
_PLAIN_WORDS = {*hypothesis.strategies.__all__, "arrays", "dtype", "float", "int", "True", "False", "None"}
# Libraries on another machine may round a rebuilt value differently.
_SAME = 1e-12
# They only describe a table's columns, and the first witnesses lack them.
_LABELS = {"feature_names", "left_out"}


def _alike(one: Any, other: Any) -> bool:
    """Whether two encoded values are the same, up to rounding."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(
            _alike(one[key], other[key]) for key in one.keys() - _LABELS
        )
    if isinstance(one, list) and isinstance(other, list):
        return one == other or (len(one) == len(other) and all(map(_alike, one, other, strict=True)))
    return one == other or (type(one) is type(other) is float and math.isclose(one, other, rel_tol=_SAME))


def _same(claim: Claim, one: Any, other: Any) -> bool:
    return one is other or _alike(encode(one, claim.function), encode(other, claim.function))


@functools.lru_cache(maxsize=8)
def _without_claims(source: bytes) -> str:
    """A file's code, less its comments and the bodies of its claims, which users edit and no strategy runs."""
    module = ast.parse(source)
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef) and any(
            "claim(" in ast.unparse(one) for one in node.decorator_list
        ):
            node.body = [ast.Pass()]
    return ast.unparse(module)


def _seal(claim: Claim, strategy: SearchStrategy[Any], value: Any) -> str:
    """An ordinary strategy cannot be asked about a value. This changes with the value, and with the strategy.

    A strategy's description leaves out the code of a function in it, so with one, the claim's file counts too.
    """
    description = re.sub(r" at 0x[0-9a-f]+", "", repr(strategy))
    transparent = all(name in _PLAIN_WORDS for name in re.findall(r"\b[A-Za-z_]\w*\b(?!=)", description))
    code = "" if transparent or not claim.source.is_file() else _without_claims(claim.source.read_bytes())
    parts = json.dumps([description, encode(value, claim.function), code])
    return hashlib.sha256(parts.encode()).hexdigest()[:16]


def origin_of(claim: Claim, case: Case) -> dict[str, Any] | None:
    """For each argument, how its strategy made it: the choices of a searchable one, or the seal of any other."""
    if case.stored_in:
        return case.origin
    origin: dict[str, Any] = {}
    for name, value in case.arguments.items() if case.drawn else ():
        strategy = Space(claim).strategy(name, case.arguments)
        choices = {choice: position for (own, choice), (position, _) in case.choices.items() if own == name}
        origin[name] = choices if builder(strategy) else _seal(claim, strategy, value)
    return origin


def _still_drawn(claim: Claim, strategy: SearchStrategy[Any], value: Any, origin: Any) -> bool:
    if (build := builder(strategy)) is None:
        return origin == _seal(claim, strategy, value)
    choices = origin if isinstance(origin, dict) else {}
    try:
        rebuilt = build(Chooser(lambda name, span: choices.get(name, span.simplest), reach=MAX_REACH))
    except SolverFailure:
        return False
    return _same(claim, as_instance(rebuilt), value)


def _traits(value: Any) -> Iterator[tuple[str, float]]:
    """Measures of a value, for comparing it with others of a strategy that cannot be asked."""
    if isinstance(value, Instance):
        yield "dimension", value.d
        yield "kind of domain", value.domain.bounded
        yield from ((assumption.value, value.meets(assumption)) for assumption in Assumption)
    elif isinstance(value, Distribution):
        yield from _traits(value.values)
    elif isinstance(value, Real):
        yield "size", float(value)
    elif isinstance(value, np.ndarray | list | tuple):
        yield "length", len(value)
        for item in value:
            yield from _traits(item)


def sample_of(strategy: SearchStrategy[Any], count: int = _SAMPLE) -> list[Any]:
    drawn = []

    @hypothesis.seed(0)
    @hypothesis_settings(count, hypothesis.Phase.generate)
    @hypothesis.given(strategy)
    def collect(value: Any) -> None:
        drawn.append(as_instance(value))

    collect()
    return drawn


def _trait_beyond(sample: list[Any], value: Any) -> str | None:
    seen: dict[str, list[float]] = {}
    for trait, measure in (pair for drawn in sample for pair in _traits(drawn)):
        seen.setdefault(trait, []).append(measure)
    ranges = {trait: (min(measures), max(measures)) for trait, measures in seen.items()}
    for trait, measure in _traits(value):
        if trait not in ranges or not ranges[trait][0] <= measure <= ranges[trait][1]:
            return trait
    return None


def _why_not_drawn(
    claim: Claim, name: str, arguments: dict[str, Any], origin: Mapping[str, Any] | None
) -> str:
    strategy, value = Space(claim).strategy(name, arguments), arguments[name]
    if _still_drawn(claim, strategy, value, (origin or {}).get(name)):
        return ""
    if (unmet := unmet_conditions(strategy, value)) is not None:
        return f"{name} is not {unmet[0]}, as its strategy asks" if unmet else ""
    sample = sample_of(strategy)
    if any(_same(claim, drawn, value) for drawn in sample):
        return ""
    # Only a witness that does not say how it was drawn is judged by its sizes.
    if origin is not None or len(sample) < _SAMPLE:
        return f"the strategy for {name} has changed, and may no longer give this value"
    trait = _trait_beyond(sample, value)
    return f"in its {trait}, {name} is unlike anything that its strategy draws" if trait else ""


def why_outside(claim: Claim, arguments: dict[str, Any], origin: Mapping[str, Any] | None) -> str:
    """Empty if the arguments are one of the claim's examples, or each is within what its strategy stands for."""
    if any(
        all(_same(claim, example[name], arguments[name]) for name in claim.draws)
        for example in claim.examples
    ):
        return ""
    return next(filter(None, (_why_not_drawn(claim, name, arguments, origin) for name in claim.draws)), "")
