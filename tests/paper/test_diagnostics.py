import inspect

import numpy as np
import pytest

from riskbounds import ERM, GD, Options, check, claim, generalization_error
from riskbounds.claims.evaluate import evaluate
from riskbounds.diagnostics.bite import first_biting_n
from riskbounds.diagnostics.hypotheses import needed_hypotheses
from riskbounds.diagnostics.units import unit_mismatches
from riskbounds.losses import Instance, l2_ball, quadratic
from riskbounds.search.cases import Space
from riskbounds.search.evaluator import GUIDE, Evaluator
from riskbounds.search.exploring import explore
from riskbounds.strategies import convex_problems, points, sample_sizes, steps
from riskbounds.support.options import EFFORTS


def mismatches(declared):
    outcomes = (evaluate(declared, case.arguments, GUIDE) for case in Space(declared).generate(40, seed=0))
    return [
        one["term"] for one in unit_mismatches(next(outcome for outcome in outcomes if outcome.inequalities))
    ]


@pytest.mark.parametrize(
    ("claim_id", "term"),
    [
        ("theorem-5-i", "2 * e * log(d) / (lambda * n)"),
        ("theorem-6", "2 * e * log(d) / (lambda * n)"),
        ("theorem-6", "8 * e * log(d) * min(4 * D, lambda / L2)"),
        ("lemma-1", "4 * e * D * log(d)"),
        ("theorem-7", "4 * K"),
        ("eq-54", "R_S(w0)"),
        ("theorem-5-ii", "dist(w, minima of R_S)"),
        ("eq-134", "L1 / sqrt(d)"),
    ],
)
def test_units_flag_the_term_that_does_not_scale(paper, claim_id, term):
    assert term in mismatches(paper[claim_id])


@pytest.mark.parametrize(
    "claim_id",
    ["theorem-2", "theorem-8", "theorem-4-gap", "eq-39", "eq-54-repaired", "eq-134-repaired", "eq-81"],
)
def test_units_pass_a_homogeneous_bound(paper, claim_id):
    assert mismatches(paper[claim_id]) == []


@pytest.mark.parametrize(
    ("claim_id", "d", "constant", "n"),
    [
        ("lemma-1", 1, 0, 5),
        ("lemma-1", 2, 0, 4564),
        ("lemma-1", 10, 0, 15_143),
        # A large constant leaves L0 D as the trivial bound, and -1/4 makes 2M as small as it can be.
        ("theorem-2", 2, 9, 40_295),
        ("theorem-2", 1, -0.25, 17),
        ("theorem-2", 2, -0.25, 640_283),
    ],
)
def test_bite_on_the_unit_ball(paper, claim_id, d, constant, n):
    problem = Instance(quadratic(l2_ball(d), [1], [np.eye(d)], constants=constant))
    outcome = evaluate(paper[claim_id], {"problem": problem, "algorithm": ERM(), "n": 1, "t": 1}, GUIDE)
    assert first_biting_n(outcome) == n


@pytest.fixture(scope="module")
def theorem_2(paper):
    return check(paper["theorem-2"], Options(effort="quick", diagnose=True)).diagnostics


def test_stability_falls_as_one_over_n_under_a_bound_of_one_over_root_n(theorem_2):
    (rate,) = [rate for rate in theorem_2["rates"] if rate["variable"] == "n"]
    assert rate["measured"]["slope"] == pytest.approx(-1, abs=0.13)
    assert rate["bound"]["slope"] == pytest.approx(-0.5, abs=0.13)


def test_the_classical_bound_diverges_where_theorem_2_levels_off(theorem_2):
    before, last = theorem_2["studies"][0]["rows"][-2:]
    assert last["Hardt, Recht and Singer"] == pytest.approx(10 * before["Hardt, Recht and Singer"])
    assert last["Theorem 2"] == pytest.approx(before["Theorem 2"], rel=1e-3)
    assert last["stability"] == pytest.approx(before["stability"])
    assert last["stability"] < last["Theorem 2"] < last["Hardt, Recht and Singer"]


@pytest.mark.parametrize(
    ("claim_id", "answers"),
    [
        ("theorem-8", {"smoothness": True, "convexity": True, "1 <= t": None}),
        ("eq-54-repaired", {"smoothness": True, "convexity": False}),
        ("eq-32", {"|Hess R_S(w*) - Hess R(w*)| <= lambda / 4": True}),
    ],
)
def test_dropping_one_hypothesis_at_a_time(paper, claim_id, answers):
    found = needed_hypotheses(
        paper[claim_id], Options(), explore(Evaluator(paper[claim_id], Options()), [], EFFORTS["quick"]).found
    )
    assert answers.items() <= {need["hypothesis"]: need["needed"] for need in found}.items()


def test_diagnostics_do_not_depend_on_what_the_arguments_are_called():
    def usual(problem, w0, n, t):
        S = problem.samples(n)
        gap = generalization_error(problem, S, GD(1 / problem.L1, w0).run(S, t))
        return gap <= 2 * problem.L0**2 * t / (problem.L1 * n)

    def swapped(task, start, t, n):
        return usual(task, start, t, n)

    found = []
    for function in (usual, swapped):
        strategies = (convex_problems(max_d=1), points, sample_sizes(), steps(high=4))
        declared = claim("same", **dict(zip(inspect.signature(function).parameters, strategies, strict=True)))
        found.append(check(declared(function), Options(effort="quick", diagnose=True)).diagnostics)
    assert found[0]["bite"] == found[1]["bite"] != []
    assert [[rate["variable"] for rate in one["rates"]] for one in found] == [["n", "t"], ["t", "n"]]
    assert [rate["points"] for rate in found[0]["rates"]] == [rate["points"] for rate in found[1]["rates"]]
