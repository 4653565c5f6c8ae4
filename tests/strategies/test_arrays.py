"""Drawn vectors and matrices lie exactly in their classes, share a dimension, and survive as witnesses."""

import json
import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from riskbounds import InvalidInput, Options, check, claim, norm, trace
from riskbounds.losses import Entries
from riskbounds.results import witnesses
from riskbounds.results.storage import decode, encode
from riskbounds.search.cases import Space, random_source
from riskbounds.strategies import (
    convex_functions,
    distributions_of,
    learning_rules,
    matrices,
    probability_vectors,
    sequences,
    sequences_of,
    steps,
    symmetric_matrices,
    vectors,
)
from riskbounds.strategies.membership import unmet_conditions

DRAWS = {
    "A": symmetric_matrices(0, 0.1, max_d=4),
    "B": lambda A: symmetric_matrices(above=A),
    "C": symmetric_matrices(0.1, 3),
    "D": symmetric_matrices(0.1, 3),
    "u": vectors(-0.3, 0.3, max_norm=0.1),
    "p": probability_vectors(),
    "X": matrices(rows=3),
    "xs": sequences_of(vectors(0, 1), max_length=5),
    "Y": distributions_of(symmetric_matrices()),
    "rule": learning_rules(),
}


@pytest.fixture(scope="module")
def space():
    return Space(claim("arrays", **DRAWS)(lambda **_: None))


@pytest.fixture(scope="module")
def cases(space):
    rng, (first,) = random.Random(0), space.generate(1, 0)
    return [space.redraw(first, random_source(rng, 0.3, off_grid=bool(i % 2))) for i in range(60)]


def test_drawn_values_meet_their_limits_exactly(cases):
    def spectrum(matrix):
        return list(mpmath.eigsy(matrix, eigvals_only=True))

    with mpmath.workprec(400):
        tenth, noise = mpmath.mpf(1) / 10, mpmath.mpf(2) ** -350
        for drawn in (case.arguments for case in cases):
            A, B, D = (mpmath.matrix(drawn[name].values.tolist()) for name in "ABD")
            for matrix, low, high in ((A, 0, tenth), (B - A, 0, 1), (D, tenth, 3)):
                assert matrix == matrix.T
                assert low - noise <= spectrum(matrix)[0] <= spectrum(matrix)[-1] <= high + noise
            assert sum(Fraction(x) ** 2 for x in drawn["u"].values) <= Fraction(1, 100)
            assert sum(map(Fraction, drawn["p"].values)) == 1


def test_unrelated_symmetric_matrices_are_often_in_order(cases):
    gaps = [case.arguments["D"].values - case.arguments["C"].values for case in cases]
    least = [np.linalg.eigvalsh(gap)[0] for gap in gaps if len(gap) > 1]
    assert 0.1 < np.mean(np.array(least) > -1e-12) < 0.9


def test_all_keep_one_dimension_as_the_search_changes_it(space, cases):
    moved = [space.vary(case, {("A", "d"): case.choices["A", "d"][1].high}) for case in cases[:10]]
    assert [{value.d for value in case.arguments.values()} for case in moved] == [{4}] * 10


def test_a_problem_gives_its_dimension_and_an_own_one_is_kept():
    draws = {"f": convex_functions(min_d=3), "u": vectors(), "v": vectors(d=7), "t": steps(high=4)}
    draws["xs"] = lambda t: sequences_of(vectors(), t, t)
    for case in Space(claim("shared", **draws)(lambda **_: None)).generate(10, 0):
        f, u, v, t, xs = case.arguments.values()
        assert (u.d, v.d, xs.values.shape) == (f.d, 7, (t, f.d))


def test_each_value_belongs_to_its_strategy_after_json(space, cases):
    for case in cases[:20]:
        for name, value in case.arguments.items():
            restored = decode(json.loads(json.dumps(encode(value))))
            assert encode(restored) == encode(value)
            assert unmet_conditions(space.strategy(name, case.arguments), restored) == []


@pytest.mark.parametrize(
    ("strategy", "value"),
    [
        (symmetric_matrices(0, 2), Entries([[1, 1], [1, 1 - 2**-52]])),
        (symmetric_matrices(), Entries([[0, 1], [0, 0]])),
        (symmetric_matrices(above=Entries([[1.0]])), Entries([[0.5]])),
        (vectors(max_norm=1), Entries([1, 2**-30])),
        (vectors(), Entries([[1]])),
        (probability_vectors(), Entries([0.1, 0.2, 0.7])),
        (sequences_of(vectors(0, 1)), Entries([[1], [2]], "steps")),
        (distributions_of(vectors()), Entries([[1]], "steps")),
        (learning_rules(), Entries([1])),
    ],
)
def test_a_value_just_outside_does_not_belong(strategy, value):
    assert unmet_conditions(strategy, value)


@pytest.mark.parametrize(
    ("draws", "cause"),
    [
        ({"u": vectors(d=2), "v": vectors(min_d=3)}, "from an earlier argument"),
        ({"u": vectors(1, 2, max_norm=1)}, "low <= 0 <= high"),
        ({"u": vectors(d=1000)}, "from 1 to 256"),
        ({"u": sequences_of(sequences(0, 1))}, "for numbers"),
        ({"u": vectors(), "B": lambda u: symmetric_matrices(above=u)}, "above must be a symmetric matrix"),
    ],
)
def test_bad_settings_are_named(draws, cause):
    with pytest.raises(InvalidInput, match=cause):
        Space(claim("bad", **draws)(lambda **_: None)).generate(1, 0)


def test_a_counterexample_is_shrunk_stored_and_replayed(tmp_path):
    declared = claim("trace", A=symmetric_matrices(0, 1))(lambda A: trace(A) <= norm(A))
    result = check(declared, Options(effort="quick"))
    assert result.covered.classes == {"A": "symmetric matrices with eigenvalues from 0 to 1"}
    assert result.witness.arguments["A"].d == 2
    (path := tmp_path / "witness.json").write_text(json.dumps(result.witness))
    assert witnesses.replay(witnesses.read(path, declared)).ratio > 1
    edited = json.loads(path.read_text())
    edited["arguments"]["A"] = encode(Entries([[1, 0], [0, 2]]))
    path.write_text(json.dumps(edited))
    assert "eigenvalues from 0 to 1" in witnesses.read(path, declared).why_outside
