import math

import numpy as np
import pytest
from hypothesis import strategies as st

from riskbounds import (
    GD,
    E,
    InvalidInput,
    Options,
    StepFunction,
    check,
    claim,
    distance,
    given,
    log,
    norm,
    sqrt,
)
from riskbounds.losses.solvers import cvxpy_check
from riskbounds.strategies import (
    convex_functions,
    convex_problems,
    lipschitz_functions,
    points,
    reals,
    sample_sizes,
    sequences,
    smooth_functions,
    steps,
    training_sets,
)

QUICK = Options(effort="quick")


def descent_claim(bound):
    @claim("descent", problem=convex_problems(max_d=2), S=training_sets, w0=points, t=steps())
    def declared(problem, S, w0, t):
        return S.gap(GD(1 / problem.L1, w0).run(S, t)) <= bound(problem, t)

    return declared


def rate(problem, t):
    return problem.L1 * problem.D**2 / (2 * t)


def test_a_true_bound_holds():
    result = check(descent_claim(rate), QUICK)
    assert (result.verdict, result.witness) == ("holds", None)
    assert result.informative >= 25
    assert 0.1 < result.sharpness <= 0.5


def test_a_false_bound_is_refuted_by_a_small_witness():
    result = check(descent_claim(lambda problem, t: rate(problem, t) / 20), QUICK)
    assert result.verdict == "refuted"
    assert result.witness["text"][0] == "W = [-1, 1]"
    assert result.witness["arguments"]["t"] <= 2
    assert "256-bit" in result.witness["text"][-1]
    assert result.sharpest["ratio"] == result.sharpness >= result.witness["ratio"] > 1


def test_a_bound_that_the_assumptions_give_for_free_is_vacuous():
    assert check(descent_claim(lambda problem, t: problem.L0 * problem.D), QUICK).verdict == "vacuous"


def test_zero_at_most_zero_is_vacuous():
    assert check(claim("zero", x=reals(0, 1))(lambda x: 0 * x <= 0), QUICK).verdict == "vacuous"


def test_unmet_hypotheses_are_vacuous_and_named():
    @claim("never", x=reals(0, 1))
    def declared(x):
        given(x > 2)
        return x <= 0

    result = check(declared, QUICK)
    assert result.verdict == "vacuous"
    assert "2 < x" in result.reason


@pytest.mark.parametrize(
    "bound",
    [
        lambda p, t: rate(p, t) * math.nan,
        lambda p, t: rate(p, t) + 0 * sqrt(t - 2),
        lambda p, t: log(-rate(p, t)),
    ],
    ids=["always", "only at t = 1", "log of a negative"],
)
def test_nan_never_passes(bound):
    result = check(descent_claim(bound), QUICK)
    assert result.verdict == "inconclusive"
    assert "NaN" in result.reason


@pytest.mark.parametrize("factor", [1, 0.01])
def test_a_failing_solver_neither_passes_nor_refutes(impatient_clarabel, factor):
    result = check(descent_claim(lambda problem, t: factor * rate(problem, t)), QUICK)
    assert result.verdict == "inconclusive"
    assert "MaxIterations" in result.reason


def test_solvers_that_disagree_are_an_error(monkeypatch):
    monkeypatch.setattr(cvxpy_check, "conic_minimum", lambda loss, _: loss.domain.project(loss.domain.extent))
    result = check(descent_claim(rate), QUICK)
    assert result.verdict == "inconclusive"
    assert "differs from Newton" in result.reason


def test_a_violation_that_only_sampling_can_show_is_confirmed_on_fresh_samples():
    @claim("too-fast", problem=convex_problems(max_d=1, families=["quadratic"]), n=sample_sizes(10**12))
    def declared(problem, n):
        return E(distance(problem.samples(n).minimum, problem.minimum)) <= problem.L0 / (problem.lam * n)

    result = check(declared, QUICK)
    assert result.verdict == "refuted"
    assert "fresh samples" in result.witness["text"][-1]


def test_ordinary_hypothesis_strategies_work_and_shrink():
    result = check(claim("small", x=st.integers(0, 90))(lambda x: x <= 17), QUICK)
    assert result.verdict == "refuted"
    assert 18 <= result.witness["arguments"]["x"] <= 19


@pytest.mark.parametrize("returned", [True, None, 1.5])
def test_a_claim_must_return_an_inequality(returned):
    with pytest.raises(InvalidInput, match="must return an inequality"):
        check(claim("plain", x=reals(0, 1))(lambda x: returned), QUICK)


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        (lambda n: 1 / n <= (0.1 if n == 1 else 1), "refuted"),
        (lambda n: 1 / n <= (1 if n == 1 else 0.5), "holds"),
        (lambda n: given(n != 1) or 1 / n <= 0.5, "holds"),
        (lambda n: 2 <= n <= 2 * n, "refuted"),
        (lambda n: 1 / n <= min(1 / np.sqrt(n), np.float64(2) / n), "holds"),
    ],
)
def test_python_and_numpy_on_quantities_mean_what_they_say(body, verdict):
    assert check(claim("python", n=sample_sizes())(body), QUICK).verdict == verdict


@pytest.mark.parametrize(
    ("body", "cause"),
    [(lambda x: x[0] <= math.exp(x[0]) - 1, "not math"), (lambda x: 0 <= x <= 1, "no single truth value")],
)
def test_what_would_lose_an_error_bound_is_refused(body, cause):
    with pytest.raises(InvalidInput, match=cause):
        check(claim("lossy", x=sequences(0, 1, min_length=2))(body), QUICK)


def test_a_claim_in_one_real_finds_enough_distinct_instances():
    assert check(claim("log", x=reals(0, 1))(lambda x: log(1 + x) <= x), QUICK).verdict == "holds"


def test_a_step_with_noise_of_its_own_is_refused():
    rng = np.random.default_rng(0)

    @claim("noisy", f=convex_functions())
    def declared(f):
        return f.gap(StepFunction(lambda w, *_: w + rng.normal(size=w.shape)).run(f, 1)) <= f.L1

    with pytest.raises(InvalidInput, match="must be deterministic"):
        check(declared, QUICK)


@pytest.mark.parametrize(
    ("functions", "body"),
    [
        (lipschitz_functions(), lambda f, x: f.gap(x) <= f.L0 * distance(x, f.minimum)),
        (smooth_functions(), lambda f, x: norm(f.gradient(x)) ** 2 <= 2 * f.L1 * f.gap(x)),
        (convex_functions(strongly=True), lambda f, x: 2 * f.mu * f.gap(x) <= norm(f.gradient(x)) ** 2),
    ],
    ids=["Lipschitz", "smooth", "strongly convex"],
)
def test_each_class_of_functions_makes_its_own_inequality_sharp(functions, body):
    result = check(claim("class", f=functions, x=points)(body), QUICK)
    assert result.verdict == "holds", result.reason
    assert result.sharpness > 0.95


def test_search_only_leaves_out_examples():
    declared = claim("needle", examples=[{"x": 5.0}], x=reals(1, 2))(lambda x: x <= 3)
    assert check(declared, QUICK).verdict == "refuted"
    assert check(declared, Options(effort="quick", search_only=True)).verdict != "refuted"
