"""Proofs and counterexamples about sums, sets and operators."""

import json

import pytest

from riskbounds import Options, check, claim, distance, norm
from riskbounds.results import witnesses
from riskbounds.strategies import (
    closed_convex_functions,
    convex_functions,
    convex_sets,
    errors,
    monotone_operators,
    nonexpansive_maps,
    points,
    smooth_functions,
)
from riskbounds.worst_case import certificates
from riskbounds.worst_case.settling import settle


def drawing(**draws):
    """The claim is declared only when a test asks for it, so that it is not checked besides."""
    return lambda function: pytest.param(
        lambda: claim(function.__name__, **draws)(function), id=function.__name__
    )


SMOOTH, CLOSED, SET = convex_functions(), closed_convex_functions(), convex_sets()


@drawing(f=SMOOTH, h=CLOSED, x=points)
def proximal_gradient(f, h, x):
    F = f + h
    return F.gap(h.prox(x - f.gradient(x) / f.L1, 1 / f.L1)) <= f.L1 * distance(x, F.minimum) ** 2 / 4


@drawing(f=CLOSED, h=CLOSED, v=points, w=points)
def douglas_rachford(f, h, v, w):
    def step(z):
        return z + h.prox(2 * f.prox(z) - z) - f.prox(z)

    return distance(step(v), step(w)) <= distance(v, w)


@drawing(f=SMOOTH, C=SET, x=points)
def frank_wolfe(f, C, x):
    return (f + C).gap(C.argmin(f.gradient(C.project(x)))) <= f.L1 * C.D**2 / 2


@drawing(A=monotone_operators(), x=points)
def resolvent(A, x):
    return distance(A.resolvent(A.resolvent(x)), A.resolvent(x)) <= distance(x, A.zero) / 2


@drawing(T=nonexpansive_maps(), x=points)
def halpern(T, x):
    y = x + 2 / 3 * (T((x + T(x)) / 2) - x)
    return distance(y, T(y)) <= 2 / 3 * distance(x, T.fixed_point)


@drawing(f=convex_functions(condition=4), x=points, e=errors)
def inexact(f, x, e):
    g = f.gradient(x)
    return f.gap(x - 2 / (1.5 * f.L1 + 0.5 * f.mu) * (g + e(norm(g) / 2))) <= (11 / 13) ** 2 * f.gap(x)


TIGHT = [proximal_gradient, douglas_rachford, frank_wolfe, resolvent, halpern, inexact]


@pytest.mark.parametrize("declare", TIGHT)
def test_a_tight_bound_has_a_certificate(declare, tmp_path):
    stated = declare()
    proof = settle(stated, Options(effort="quick")).proof(stated, 1.0)
    (path := tmp_path / "proof.json").write_text(json.dumps(proof["certificate"]))
    assert certificates.read(path, stated).check() == proof["covers"]
    path.write_text(json.dumps(proof["certificate"] | {"scale_bound": 0.99}))
    with pytest.raises(certificates.Rejected):
        certificates.read(path, stated).check()


@pytest.mark.parametrize("declare", TIGHT)
def test_the_worst_case_is_a_witness_that_replays(declare, tmp_path):
    stated = declare()
    found = settle(stated, Options(scale_bound=0.999)).witness
    (path := tmp_path / "witness.json").write_text(json.dumps(witnesses.document(stated, found, 0.999)))
    assert witnesses.replay(witnesses.read(path, stated)).ratio > 1


@pytest.mark.parametrize("declare", [frank_wolfe])
def test_the_result_names_each_class_and_typesets_the_claim(declare):
    result = check(declare(), Options(effort="quick"))
    assert result.verdict == "holds"
    assert result.covered.classes["C"] == "closed convex sets in R^d, of diameter at most D"
    assert "every closed convex set (of diameter at most D) C" in result.proof["covers"]
    assert any("argmin_C(grad f(P_C(x)))" in line for line in result.latex)


@drawing(f=SMOOTH, C=SET, x=points)
def no_slope_at_the_minimum(f, C, x):
    y = C.project(x)
    return norm(f.gradient(y)) <= f.L1 * distance(y, (f + C).minimum)


@drawing(f=SMOOTH, C=SET, x=points)
def value_outside(f, C, x):
    return C(2 * C.project(x) - (f + C).minimum) <= f.gap(x)


@drawing(f=smooth_functions(), h=CLOSED, x=points)
def stationary_is_least(f, h, x):
    return f((f + h).zero) <= f(x)


@drawing(A=monotone_operators(), x=points, y=points)
def every_operator_is_cocoercive(A, x, y):
    return distance(A(x), A(y)) ** 2 <= A.L1 * (A(x) - A(y)) @ (x - y)


@drawing(f=SMOOTH, h=CLOSED, x=points)
def step_without_units(f, h, x):
    F = f + h
    return F.gap(h.prox(x - f.gradient(x) / f.L1, 1)) <= f.L1 * distance(x, F.minimum) ** 2


@pytest.mark.parametrize(
    "declare",
    [
        no_slope_at_the_minimum,
        value_outside,
        stationary_is_least,
        every_operator_is_cocoercive,
        step_without_units,
    ],
)
def test_a_false_claim_is_not_proved_beyond_where_it_is_true(declare):
    settled = settle(declare(), Options(effort="quick"))
    assert settled.witness or not settled.proved or "L1 = 1" in certificates.covers(settled.proved)
