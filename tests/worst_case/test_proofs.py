"""A proof says what is true, and no more."""

import math
import random

import numpy as np
import pytest
from hypothesis import strategies as st

from riskbounds import (
    GD,
    SGD,
    Adam,
    E,
    Nesterov,
    Options,
    StepFunction,
    check,
    claim,
    distance,
    dot,
    given,
    inf,
    maximum,
    norm,
    sqrt,
    sup,
    verdicts,
)
from riskbounds.claims.loading import load_claims
from riskbounds.strategies import (
    convex_functions,
    convex_problems,
    fixed,
    lipschitz_functions,
    points,
    reals,
    replacements,
    scales,
    smooth_functions,
    steps,
)
from riskbounds.worst_case.settling import Settled, settle

ONE_POINT = {"f": convex_functions(), "x": points}
TWO_POINTS = ONE_POINT | {"y": points}
EVERY = "for every convex, L1-smooth function, in every dimension"


def settled(function, scale=1.0, **draws):
    with np.errstate(all="ignore"):
        return settle(claim("tried", **draws)(function), Options(scale_bound=scale))


def covers(function, **draws):
    found = settled(function, **draws)
    assert found.proved, found.obstacle
    return found.proof(claim("tried", **draws)(function), 1.0)["covers"]


def within_rate(f, x, last, t):
    return f.gap(last) <= f.L1 * distance(x, f.minimum) ** 2 / (4 * t + 2)


def built_in(f, x, t):
    return within_rate(f, x, GD(1 / f.L1, x).run(f, t), t)


def by_step_function(f, x, t):
    def step(w, loss, state, k, rate, beta):
        state["velocity"] = beta * state.get("velocity", 0.0) - rate * loss.gradient(w.copy())
        return w + state["velocity"]

    return within_rate(f, x, StepFunction(step, x, rate=1 / f.L1, beta=0 * t).run(f, t), t)


def by_loop(f, x, t):
    y = x
    for _ in range(t):
        y = y - f.gradient(y) / f.L1
    return within_rate(f, x, y, t)


@pytest.mark.parametrize("function", [built_in, by_step_function, by_loop])
@pytest.mark.parametrize("counts", [steps(1, 4), st.integers(1, 4)])
def test_any_way_to_write_a_method_gets_the_exact_proof(function, counts):
    assert covers(function, **ONE_POINT, t=counts) == f"{EVERY}, for t = 1 to 4"


def test_a_claim_with_no_other_scalars_is_settled_without_a_climb():
    result = check(claim("rate", **ONE_POINT, t=fixed(10))(built_in))
    assert (result.verdict, result.searched) == ("holds", 0)
    assert result.sharpness == pytest.approx(1, abs=1e-5)
    assert check(claim("rate", **ONE_POINT, t=steps(1, 11))(built_in), Options(effort="quick")).searched > 0


def test_irrational_steps_are_checked_as_balls():
    def accelerated(f, x):
        return f.gap(Nesterov(1 / f.L1, x).run(f, 4)) <= 2 * f.L1 * distance(x, f.minimum) ** 2 / 25

    (proved,) = settled(accelerated, **ONE_POINT).proved
    assert not proved.programs.each[0].tables["f"].rows[-1].x.is_rational
    assert covers(accelerated, **ONE_POINT) == EVERY


def test_a_proof_names_the_scalars_that_it_fixes():
    def contraction(f, x, eta):
        given(eta <= 1 / f.L1)
        return distance(x - eta * f.gradient(x), f.minimum) <= (1 - eta * f.mu) * distance(x, f.minimum)

    assert covers(contraction, f=convex_functions(condition=4), x=points, eta=fixed(0.5)).endswith(
        "for mu = 0.25 L1 and eta = 0.5 / L1"
    )


def test_units_that_do_not_match_leave_a_proof_at_one_scale():
    def unscaled(f, x):
        return norm(f.gradient(x)) ** 2 <= 2 * maximum(f.L1, 1) * f.gap(x)

    assert "L1 = 1" in covers(unscaled, **ONE_POINT)
    assert settled(lambda f, x: norm(f.gradient(x)) ** 2 <= 2 * f.gap(x), **ONE_POINT).witness


def test_a_step_size_made_from_a_distance_needs_that_distance_to_be_positive():
    def subgradient(f, x):
        R = distance(x, f.minimum)
        return inf(f.gap(GD(R / f.L0 / sqrt(3), x).trajectory(f, 2)), over="steps") <= f.L0 * R / sqrt(3)

    assert "wherever |x - w*| > 0" in covers(subgradient, f=lipschitz_functions(), x=points)


def test_interpolation_is_not_used_where_constants_hold_on_w_only():
    def interpolation(f, x, y):
        change = norm(f.gradient(x) - f.gradient(y)) ** 2 / (2 * f.L1)
        return change <= f.risk(x) - f.risk(y) - dot(f.gradient(y), x - y)

    assert covers(interpolation, **TWO_POINTS) == EVERY
    assert not settled(interpolation, **TWO_POINTS | {"f": convex_problems()}).proved


def test_a_ratio_below_one_proves_nothing_if_the_bound_can_be_negative():
    def halved(f, x, y):
        return (f.risk(x) - f.risk(y)) / 2 <= f.risk(x) - f.risk(y)

    found = settled(halved, **TWO_POINTS)
    assert found.witness and not found.proved


def test_each_case_of_a_maximum_needs_its_own_proof():
    def either(sign):
        return lambda f, x, y: (
            maximum(0, sign * (f.risk(x) - f.risk(y) - dot(f.gradient(y), x - y)))
            <= 0.1 * f.L1 * distance(x, y) ** 2
        )

    assert settled(either(-1), **TWO_POINTS).proved
    assert not settled(either(1), **TWO_POINTS).proved


def test_a_hypothesis_on_the_function_is_used():
    def bound(assume):
        def near(f, x):
            given(*[distance(x, f.minimum) <= 1] * assume)
            return f.gap(x) <= f.L1 / 2

        return near

    assert settled(bound(True), **ONE_POINT).proved
    assert settled(bound(False), **ONE_POINT).witness


def test_two_functions_in_one_claim():
    def sum_of_two(f, g, x, y):
        change = f.gradient(x) + g.gradient(x) - f.gradient(y) - g.gradient(y)
        return norm(change) <= (f.L1 + g.L1) * distance(x, y)

    draws = {"f": convex_functions(min_d=2, max_d=2), "g": convex_functions(min_d=2, max_d=2)}
    draws |= dict.fromkeys("xy", lambda f: points(f))
    assert "g.L1 = f.L1" in covers(sum_of_two, **draws)
    assert settled(sum_of_two, 0.999, **draws).witness


def test_coupled_sgd_is_enumerated():
    def stable(problem, pair, x):
        first, second = (SGD(1 / problem.L1, x).run(S, 1) for S in pair)
        return E(distance(first, second)) <= 2 * problem.L0 / (problem.L1 * pair[0].n)

    found = settled(
        stable, problem=convex_problems(), pair=lambda problem: replacements(problem, max_n=3), x=points
    )
    assert found.ratios == [{"at": f"n = {n}", "ratio": pytest.approx(1, abs=1e-6)} for n in (1, 2, 3)]
    assert len(found.proved) == 3


def in_place(w, loss, state, k, rate):
    before = w
    w -= rate * loss.gradient(w)
    return w + 5 * (w - before)


def forgiving(w, loss, state, k, rate):
    try:
        is_steep = bool(np.linalg.norm(loss.gradient(w)) > 1)
    except Exception:
        is_steep = False
    return w - (3 if is_steep else 1) * rate * loss.gradient(w)


def either_hypothesis(f, x):
    given((distance(x, f.minimum) <= 1) | (f.gap(x) <= f.L1 / 2))
    return f.gap(x) <= f.L1 / 2


def negative_divisor(f, x, y):
    slope = dot(f.gradient(x), x - y)
    given(slope < 0)
    return (f.risk(x) - f.risk(y)) / slope >= 1


def two_suprema(f, x, y):
    change = f.f.risk(x) - f.f.risk(y)
    return sup(change) + sup(-change) <= 0.1 * f.L0 * distance(x, y)


@pytest.mark.parametrize(
    ("function", "draws", "cause"),
    [
        (lambda f, x: f.gap(Adam(0.1, x).run(f, 2)) <= f.gap(x), ONE_POINT, "a step of Adam"),
        (lambda f, x: f.gap(x) <= (f.gap(x) if f.gap(x) < 1 else 1), ONE_POINT, "branches on"),
        (lambda f, x: f.gap(x) <= f.gap(x) * (f.gap(x).high < 9), ONE_POINT, r"reads .high"),
        (lambda f, x: f.gap(x) <= f.gap(x) * (int(f.d) < 4), ONE_POINT, "uses d"),
        (lambda f, x: f.gap(x) < 2 * f.L1 * distance(x, f.minimum) ** 2, ONE_POINT, "strict"),
        (
            lambda f, x: f.gap(StepFunction(in_place, x, rate=1 / f.L1).run(f, 1)) <= 25 * f.gap(x),
            ONE_POINT,
            "in place",
        ),
        (lambda f, x: built_in(f, x, 47), ONE_POINT, "too large"),
        (
            lambda f, x: f.gap(Nesterov(1 / f.L1, x).run(f, 3)) <= f.L1 * f.D**2,
            {"f": convex_problems(), "x": points},
            "in W",
        ),
        (
            lambda f, x: within_rate(f, x, StepFunction(forgiving, x, rate=1 / f.L1).run(f, 1), 1),
            ONE_POINT,
            "catches",
        ),
        (either_hypothesis, ONE_POINT, "hypotheses"),
        (negative_divisor, TWO_POINTS, "divisors are positive"),
        (two_suprema, TWO_POINTS | {"f": convex_problems()}, "over z"),
    ],
)
def test_what_a_formula_cannot_stand_for_is_left_to_the_search(function, draws, cause):
    found = settled(function, **draws)
    assert not found.proved
    assert cause in found.obstacle
    assert not (found.are_exact and found.ratios and cause != "strict")


@pytest.mark.parametrize("name", ["theorem-8", "hardt-stability", "eq-54-repaired", "eq-56-repaired"])
def test_the_papers_claims_are_proved_for_few_steps(paper, name):
    assert settle(paper[name], Options()).proved


@pytest.mark.parametrize(
    "name", ["drori_teboulle", "nesterov", "projected_gd", "erm_stability", "bousquet_elisseeff"]
)
def test_so_are_the_examples(name, pytestconfig):
    (example,) = load_claims(pytestconfig.rootpath / f"examples/test_{name}.py").values()
    assert settle(example, Options(effort="quick")).proved


def random_claim(seed):
    """Two random measures of a random method's run, which need not be in order."""
    rng = random.Random(seed)
    rates, factor = (
        [rng.choice((0.5, 1, 1.5, 2, math.sqrt(2))) for _ in range(rng.randint(1, 3))],
        rng.choice((0.25, 1, 2, 4)),
    )
    first, second = rng.randrange(5), rng.randrange(5)

    def compared(f, x):
        y = x
        for rate in rates:
            y = y - rate / f.L1 * f.gradient(y)

        def measure(which, at):
            g, away = f.gradient(at), at - f.minimum
            return [
                f.gap(at),
                norm(g) ** 2 / f.L1,
                f.L1 * (away @ away),
                g @ away,
                abs(f.risk(x) - f.risk(y)),
            ][which]

        return measure(first, y) <= factor * measure(second, x)

    classes = (convex_functions(), convex_functions(condition=4), smooth_functions())
    return claim("random", f=rng.choice(classes), x=points)(compared)


@pytest.mark.parametrize("seeds", [range(30), pytest.param(range(30, 400), marks=pytest.mark.exhaustive)])
def test_no_claim_is_both_proved_and_refuted(seeds, monkeypatch):
    monkeypatch.setattr(verdicts, "settle", lambda *_: Settled())
    proved = refuted = 0
    for stated in map(random_claim, seeds):
        with np.errstate(all="ignore"):
            found = settle(stated, Options())
        proved, refuted = proved + bool(found.proved), refuted + bool(found.witness)
        if found.proved:
            factor = found.proved[0].factor
            assert check(stated, Options(effort="quick", scale_bound=factor)).verdict != "refuted"
    assert min(proved, refuted) >= len(seeds) / 5


def test_scalars_of_any_size_and_no_counts():
    def along_a_line(f, x, y, s):
        z = x + s * (y - x)
        return distance(f.gradient(z), f.gradient(x)) <= f.L1 * distance(z, x)

    assert not settled(along_a_line, f=smooth_functions(), x=points, y=points, s=scales(1e-12, 1e6)).witness


def test_a_real_scalar_is_proved_at_several_values_and_a_count_may_depend_on_another():
    def jensen(f, x, y, b):
        return f.gap(b * x + (1 - b) * y) <= b * f.gap(x) + (1 - b) * f.gap(y)

    def earlier(f, x, t, s):
        return within_rate(f, x, GD(1 / f.L1, x).run(f, t), s)

    assert covers(jensen, **TWO_POINTS, b=reals(0, 1)).count("b = ") == 3
    assert covers(earlier, **ONE_POINT, t=steps(1, 2), s=lambda t: steps(1, t)).endswith(
        "t = 2 and s = 1 to 2"
    )


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_the_size_of_the_sides_does_not_matter(size):
    found = settled(lambda f, x: size * f.gap(x) <= size * f.L1 * distance(x, f.minimum) ** 2, **ONE_POINT)
    assert [one["ratio"] for one in found.ratios] == [pytest.approx(0.5)]


def test_a_ratio_that_grows_is_followed_beyond_the_first_counts():
    def last_gradient(f, x, t):
        return norm(f.gradient(GD(1 / f.L1, x).run(f, t))) ** 2 <= 30 * f.L1 * f.gap(x) / t

    assert settled(last_gradient, f=smooth_functions(), x=points, t=steps()).witness.case.arguments["t"] > 10


def test_a_step_size_is_searched_on_the_exact_ratio():
    def monotone(f, x, h):
        return f.gap(x - h / f.L1 * f.gradient(x)) <= f.gap(x)

    assert not settled(monotone, **ONE_POINT, h=reals(0, 2)).witness
    assert settled(monotone, **ONE_POINT, h=reals(0, 2.01)).witness.case.arguments["h"] > 2
