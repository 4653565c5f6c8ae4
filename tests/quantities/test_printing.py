"""A printed formula means what was computed, and stays short however long the loop."""

import math
import operator
import random

import numpy as np
import pytest

from riskbounds import Problem, dot, maximum, norm, sqrt
from riskbounds.losses import Instance, quadratic, whole_space
from riskbounds.quantities.definitions import Definitions
from riskbounds.quantities.quantity import constant
from riskbounds.quantities.tensors import drawn_vector

VALUES = {"a": 1.3, "b": 0.7, "c": 2.1}
a, b, c = (constant(value, name) for name, value in VALUES.items())
OPERATORS = [operator.add, operator.sub, operator.mul, operator.truediv]


def read_back(text, known):
    return eval(text.replace("^", "**"), {"sqrt": math.sqrt, "max": max}, known)


def random_formula(rng, size):
    made = [a, b, c, -1, 2, 0.5]
    for _ in range(size):
        one, other = rng.choice([x for x in made if hasattr(x, "low")]), rng.choice(made)
        made.append(rng.choice(OPERATORS)(*rng.sample([one, other], 2)))
        made.append(
            rng.choice([lambda x: -x, lambda x: x**2, lambda x: x, lambda x: maximum(x, b)])(made[-1])
        )
    return made[-1]


def test_a_formula_and_its_named_steps_read_back_as_the_same_number():
    rng, stepwise = random.Random(0), 0
    for _ in range(300):
        formula = random_formula(rng, rng.choice([2, 5, 25]))
        names, known = Definitions([formula]), dict(VALUES)
        if not (names.fit and formula.high - formula.low < 1e-6):
            continue
        for line in names.lines():
            name, text = line.split(" = ")
            known[name] = read_back(text, known)
        stepwise += bool(names.lines())
        assert read_back(names.text(formula), known) == pytest.approx(formula.value, abs=1e-6)
    assert stepwise > 5


def test_vectors_keep_the_parentheses_that_matter():
    f = Problem(Instance(quadratic(whole_space(1), [1], [[[1]]])))
    x, y = (drawn_vector(np.array([value]), name) for name, value in (("x", 0.5), ("y", 0.25)))
    change = f.gradient(x) - f.gradient(y)
    assert str(x - change) == "x - (grad R(x) - grad R(y))"
    assert str(norm((a + b) * change)) == "|(a + b) * (grad R(x) - grad R(y))|"
    assert str(dot(-(x + y), x).named("p") * change.coordinate(0)) == "p * (grad R(x) - grad R(y))[0]"
    assert str(a * f.gap(x) / f.gap(y)) == "a * (R(x) - R(w*)) / (R(y) - R(w*))"
    assert str(~(a < b) & (a == c)) == "not (a < b) and a = c"


def test_one_name_for_two_formulas_is_told_apart():
    first = (a + b).named("x")
    names = Definitions([(first * c).named("x") <= (a + b).named("x")])
    assert names.lines() == ["x = a + b", "x_2 = x * c"]


@pytest.mark.parametrize("steps", [12, 10_000])
def test_a_loop_prints_on_a_short_line(steps):
    x = a
    for _ in range(steps):
        x = sqrt(x - x * x / 4)
    assert len(str(x)) < 200
    assert Definitions([x]).fit == (steps == 12)
