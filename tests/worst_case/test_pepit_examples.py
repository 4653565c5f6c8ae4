"""PEPit's own examples, each written as a claim in pepit_examples/, against the worst case that PEPit finds."""

import functools
import importlib
import runpy
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pytest
from flint import ctx

from riskbounds import Options, check, claim
from riskbounds.worst_case.numbers import BITS
from riskbounds.worst_case.scalar_space import ScalarSpace
from riskbounds.worst_case.worst_cases import WorstCase

# Some examples trade this much of the worst case for fewer dimensions.
TOLERANCE = 2e-3
# PEPit has more inequalities for this class, so that its worst case is lower.
STRONGER = ("lojasiewicz_intermediate", "lojasiewicz_expensive")
# The program's worst case is no member of the class, or one whose steps cannot be certified.
NOT_REACHED = (
    *STRONGER,
    "lojasiewicz_naive",
    "no_lips_in_bregman_divergence",
    "no_lips_1",
    "online_follow_leader",
    "inequalities/douglas_rachford_splitting",
    "optimistic_gradient",
    "optimistic_gradient_refined",
    "past_extragradient",
)


class Example(NamedTuple):
    sides: Callable
    settings: dict | None
    ratio: Callable
    draws: dict


EXAMPLES = {}


def example(name, settings, ratio=float, **draws):
    """For a function that gives two sides. PEPit, called with `settings`, finds the worst ratio of those.

    If it finds something else, `ratio` makes that of it. Without settings the example has no program here.
    """

    def note(sides):
        EXAMPLES[name] = Example(sides, settings, ratio, draws)
        return sides

    return note


for path in sorted(Path(__file__).with_name("pepit_examples").glob("*.py")):
    runpy.run_path(str(path), {"example": example})


@functools.cache
def by_pepit(name):
    _, settings, ratio, _ = EXAMPLES[name]
    if settings is None:
        return 1
    module = importlib.import_module(f"PEPit.examples.{name.replace('/', '.')}")
    (solve,) = (value for key, value in vars(module).items() if key.startswith("wc_"))
    with warnings.catch_warnings(action="ignore"):
        solver = "SCS" if name.endswith("/inexact_gradient") else "CLARABEL"
        return float(f"{ratio(solve(**settings, solver=solver, verbose=-1)[0]):.6g}")


def as_claim(name, slack=0.0):
    sides, _, _, draws = EXAMPLES[name]
    constant = by_pepit(name) * (1 + slack)

    @claim(name, **draws)
    def bound(**arguments):
        left, right = sides(**arguments)
        return left <= constant * right

    return bound


def worst_ratio(name):
    bound = as_claim(name)
    with ctx.workprec(BITS):
        return WorstCase(bound, ScalarSpace(bound).draw({}).scalars).ratio


def sampled(names):
    """The first of each folder always runs."""
    firsts = {name.partition("/")[0]: name for name in reversed(names)}.values()
    return [pytest.param(name, marks=[pytest.mark.exhaustive] * (name not in firsts)) for name in names]


def test_most_examples_are_stated():
    theirs = Path(importlib.import_module("PEPit").__file__).with_name("examples").glob("*/[!_]*.py")
    assert set(EXAMPLES) <= {f"{path.parent.name}/{path.stem}" for path in theirs}
    assert len(EXAMPLES) >= 75


@pytest.mark.parametrize("name", sampled([name for name, one in EXAMPLES.items() if one.settings]))
def test_the_worst_case_is_that_of_pepit(name):
    assert 1 - TOLERANCE < worst_ratio(name) < (1.1 if name.endswith(STRONGER) else 1 + TOLERANCE)


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", EXAMPLES)
def test_the_bound_holds(name):
    result = check(as_claim(name, TOLERANCE), Options(effort="quick"))
    assert result.verdict == "holds", result.reason


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", [name for name in EXAMPLES if not name.endswith(NOT_REACHED)])
def test_a_bound_that_is_a_little_too_small_is_refuted(name):
    assert check(as_claim(name, -0.02), Options(effort="quick")).verdict == "refuted"
