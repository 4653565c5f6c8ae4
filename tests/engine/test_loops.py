"""An algorithm or a recurrence as a plain Python loop."""

import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

from riskbounds import GD, Options, Problem, check, claim, distance, given, inf, mean, norm, sequence, sqrt
from riskbounds.claims.evaluate import evaluate
from riskbounds.losses import Instance, box, pseudo_huber, quadratic, whole_space
from riskbounds.quantities.quantity import constant
from riskbounds.quantities.refining import refine
from riskbounds.search.evaluator import CONFIRM, GUIDE
from riskbounds.strategies import convex_functions, points, reals, steps

QUICK = Options(effort="quick")
PARABOLA = Instance(quadratic(whole_space(2), [1], [np.diag([1, 1 / 512])]), {"L1": 1.0})


def descend(f, x, t):
    for _ in range(t):
        x = x - f.gradient(x) / f.L1
    return x


def test_a_recurrence_that_shares_its_parts_holds_and_prints_briefly():
    def shrinks(a, t):
        for _ in range(t):
            a = a - a * a
        return a <= 1 / (t + 1)

    result = check(claim("recurrence", a=reals(0, 1), t=steps(high=2000))(shrinks), QUICK)
    assert result.verdict == "holds"
    assert result.statement[0].startswith("def shrinks(a, t):")
    assert max(map(len, result.sharpest["text"])) < 200


def test_time_and_memory_are_linear_in_the_steps():
    def grows(theta, t):
        for _ in range(t):
            theta = (1 + sqrt(1 + 4 * theta**2)) / 2
        return (t + 2) / 2 <= theta

    declared, peaks, nodes = claim("theta", theta=reals(1, 2), t=steps())(grows), [], []
    for t in (10, 1000, 10_000):
        tracemalloc.start()
        outcome = evaluate(declared, {"theta": 1.0, "t": t}, GUIDE)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        nodes.append(outcome.trial.findings.nodes)
        assert outcome.informative
    assert nodes[2] < 10.1 * nodes[1]
    assert peaks[2] < 12 * peaks[1]


def test_more_bits_give_the_exact_result_of_a_chaotic_loop():
    x, exact = constant(0.25, "x"), Fraction(1, 4)
    for _ in range(400):
        x = 3.9 * x * (1 - x)
        exact = Fraction(round(Fraction(39, 10) * exact * (1 - exact) * 2**2000), 2**2000)
    assert not x.high - x.low < 1
    refine([x])
    assert x.low <= exact <= x.high < x.low + 1e-9


def test_a_projected_loop_with_more_bits_is_the_built_in_run():
    p = Problem(Instance(pseudo_huber(box([1, 1]), [1, 2], [[1, 0.5], [0.25, -1]], [3, 0.5])))
    x = start = p.point([-1, 1])
    for _ in range(150):
        x = p.project(x - p.gradient(x) / p.L1)
    value = p.risk(x)
    assert value.high - value.low > 1e-3
    refine([value])
    assert value.high - value.low < 1e-9
    assert value.value == pytest.approx(p.risk(GD(1 / p.L1, start).run(p, 150)).value, rel=1e-10)


@pytest.mark.parametrize(("constant", "verdict"), [(4, "holds"), (40, "refuted")])
def test_a_loop_that_is_always_long_gets_its_verdict(constant, verdict):
    def rate(f, x0, t):
        return f.gap(descend(f, x0, t)) <= f.L1 * distance(x0, f.minimum) ** 2 / (constant * t + 2)

    result = check(claim("gd", f=convex_functions(max_d=1), x0=points, t=steps(48, 48))(rate), QUICK)
    assert result.verdict == verdict, result.reason
    assert "-bit arithmetic" in result.sharpest["text"][-1]


def test_a_branch_in_a_long_loop_is_checked_with_more_bits():
    def best_so_far(f, x0, t):
        x, best = x0, f.gap(x0)
        for _ in range(t):
            x = descend(f, x, 1)
            best = min(best, f.gap(x))
        given(best > 0)
        return best <= f.gap(x0) / 1000

    declared = claim("best", f=PARABOLA, x0=points, t=steps())(best_so_far)
    outcome = evaluate(declared, {"f": PARABOLA, "x0": np.array([0.0, 1.0]), "t": 100}, CONFIRM)
    assert outcome.trial.findings.guesses
    assert outcome.ratio == pytest.approx(1000 * (1 - 1 / 512) ** 200)


def test_collected_iterates_work_as_a_trajectory():
    f = Problem(PARABOLA)
    iterates = [f.point([1, 1])]
    for _ in range(5):
        iterates.append(descend(f, iterates[-1], 1))
    built_in = GD(1, iterates[0]).trajectory(f, 5)
    for average in (mean(iterates), sum(iterates) / 6):
        assert distance(average, mean(built_in)).high < 1e-9
    least = inf([norm(x) for x in iterates], over="steps")
    assert least.value == norm(sequence(iterates)[-1]).value == pytest.approx((1 - 1 / 512) ** 5)
