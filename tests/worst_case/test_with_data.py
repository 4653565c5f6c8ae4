"""The worst case of a problem with data becomes an ordinary witness, in the class that the claim names."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

from riskbounds import GD, Options, check, claim, distance
from riskbounds.losses import MaxTangents
from riskbounds.strategies import convex_problems, points, steps
from riskbounds.strategies.membership import unmet_conditions
from riskbounds.worst_case.settling import settle

BOUNDS = Path(__file__).with_name("bounds_with_data.py")
TIGHT = runpy.run_path(str(BOUNDS))["TIGHT"]


def settled(declared, scale=1.0):
    with np.errstate(all="ignore"):
        return settle(declared, Options(scale_bound=scale))


@pytest.mark.parametrize("name", TIGHT)
def test_a_tight_bound_is_refuted_just_below_itself(name):
    witness = settled(TIGHT[name](), 0.999).witness
    assert 1 < witness.outcome.ratio <= 1 / 0.999
    assert isinstance(witness.case.arguments["p"].loss, MaxTangents)
    assert unmet_conditions(TIGHT[name]().draws["p"], witness.case.arguments["p"]) == []


@pytest.mark.parametrize("name", TIGHT)
def test_it_is_reached_but_not_refuted_as_it_stands(name):
    found = settled(TIGHT[name]())
    assert not found.witness
    assert 0.999 < found.sharpest.outcome.ratio <= 1


def test_the_witness_breaks_the_bound_in_plain_numpy():
    found = check(TIGHT["subgradient_last_iterate"](), Options(scale_bound=0.999)).witness
    p, x, t = found.problem, found.points["x0"], 3
    minimum = p.loss.points[0]
    inside = p.domain.project(np.random.default_rng(0).normal(size=(500, p.d)) * p.domain.radius)
    assert found.loss(inside).min() >= found.loss(minimum)
    assert np.linalg.norm(found.gradient(inside), axis=1).max() <= p.L0

    R = np.linalg.norm(x - minimum)
    for k in range(t):
        x = p.domain.project(x - R * (t - k) / (p.L0 * (t + 1) ** 1.5) * found.gradient(x))
    assert found.loss(x) - found.loss(minimum) > 0.999 * p.L0 * R / np.sqrt(t + 1)


def test_the_command_saves_and_replays_it(command, tmp_path):
    declared = '\ntest_it = TIGHT["subgradient_by_diameter"]()\n'
    (tmp_path / "test_bound.py").write_text(BOUNDS.read_text() + declared)
    command("verify", "test_bound.py", "--scale-bound", "0.999", "--report", "out")
    (result,) = json.loads((tmp_path / "out/results.json").read_text())["claims"]
    shown = command("replay", tmp_path / "out" / result["witness"]).stdout
    assert "counterexample confirmed" in shown and "has this table" in shown


def test_a_fixed_dimension_is_respected():
    @claim("plane", p=convex_problems(min_d=2, max_d=2), x0=points, t=steps(3, 3))
    def last_iterate(p, x0, t):
        return p.gap(GD(p.D / p.L0 / t**0.5, x0).run(p, t)) <= 0.99 * p.L0 * p.D / t**0.5

    assert settled(last_iterate).witness.case.arguments["p"].d == 2


def test_a_claim_about_other_families_gets_no_table():
    @claim("quadratics", p=convex_problems(families=["quadratic"]), x0=points)
    def descent(p, x0):
        return p.gap(GD(1 / p.L1, x0).run(p, 1)) <= p.L1 * distance(x0, p.minimum) ** 2 / 5

    assert not settled(descent).witness
