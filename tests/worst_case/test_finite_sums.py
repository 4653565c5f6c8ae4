"""Exact worst cases of finite sums, against closed forms."""

import json

import pytest

from riskbounds import SGD, E, Options, check, claim, distance, draw, mean, norm, random_index, sequence
from riskbounds.results import witnesses
from riskbounds.strategies import finite_sums, points
from riskbounds.trials.interruptions import NoProgram
from riskbounds.worst_case.stand_ins import Scalars
from riskbounds.worst_case.tracing import trace


def sgd_step(f, x):
    after = x - f[random_index(f.n)].gradient(x) / (2 * f.L1)
    noise = E(norm(draw(f).gradient(f.minimum)) ** 2)
    return E(distance(after, f.minimum) ** 2) <= distance(x, f.minimum) ** 2 + noise / (3 * f.L1**2)


def interpolating_sgd(f, x):
    return (
        E(distance(SGD(1 / f.L1, x).run(f, 2), f.minimum) ** 2)
        <= (1 - f.mu / f.L1) ** 4 * distance(x, f.minimum) ** 2
    )


def expected_smoothness(f, x):
    return mean(
        [distance(term.gradient(x), term.gradient(f.minimum)) ** 2 for term in f]
    ) <= 2 * f.L1 * f.gap(x)


def a_table_of_gradients(f, x):
    table, i = sequence([term.gradient(f.minimum) for term in f]), random_index(f.n)
    return (
        E(norm(mean(table.replaced(i, f[i].gradient(x)))) ** 2) <= (f.L1 / f.n * distance(x, f.minimum)) ** 2
    )


CLAIMS = [
    (sgd_step, finite_sums(min_n=2, max_n=3)),
    (interpolating_sgd, finite_sums(condition=4, interpolating=True, max_n=2)),
    (expected_smoothness, finite_sums(max_n=3)),
    (a_table_of_gradients, finite_sums(convex=False, min_n=2, max_n=2)),
]


@pytest.mark.parametrize(("function", "f"), CLAIMS)
def test_a_tight_bound_is_proved_and_a_smaller_one_refuted(function, f, tmp_path):
    stated = claim(function.__name__, f=f, x=points)(function)
    result = check(stated, Options(effort="quick"))
    assert result.verdict == "holds"
    assert "mean of" in result.proof["covers"]
    assert "f.n = " in result.proof["covers"]
    result = check(stated, Options(effort="quick", scale_bound=0.999))
    assert result.verdict == "refuted"
    (path := tmp_path / "witness.json").write_text(json.dumps(result.witness))
    assert witnesses.replay(witnesses.read(path, stated)).ratio > 1


def test_an_altered_number_of_terms_is_rejected():
    stated = claim("sum", f=finite_sums(min_n=2, max_n=2), x=points)(expected_smoothness)
    with pytest.raises(NoProgram, match="cannot have 3 terms"):
        trace(stated, Scalars({}, {"f": {"L1": 1.0, "n": 3}}))


def one_term_is_lowest_at_the_minimum(f, x):
    return f[0].risk(f.minimum) <= f[0].risk(x)


@pytest.mark.parametrize("convex", [True, False])
def test_a_term_is_not_taken_for_the_mean(convex):
    stated = claim("one-term", f=finite_sums(convex=convex), x=points)(one_term_is_lowest_at_the_minimum)
    assert check(stated, Options(effort="quick")).verdict == "refuted"
