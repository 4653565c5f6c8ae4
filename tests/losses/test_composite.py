"""Sets, functions with corners and operators: their constants, and their solutions against cvxpy's."""

import itertools
import random

import cvxpy as cp
import numpy as np
import pytest

from riskbounds import InvalidInput, Problem, claim
from riskbounds.claims.arguments import claim_arguments
from riskbounds.losses import (
    Ball,
    Box,
    Cornered,
    Instance,
    Polytope,
    Restricted,
    VectorField,
    quadratic,
    whole_space,
)
from riskbounds.losses.composite.base import Rough
from riskbounds.losses.composite.inclusions import Inclusion
from riskbounds.model.parts import ClosedFunction, ConvexSet, NonexpansiveMap, Operator
from riskbounds.results.storage import decode, encode
from riskbounds.search.cases import Space, random_source
from riskbounds.strategies import (
    closed_convex_functions,
    convex_functions,
    convex_sets,
    errors,
    lipschitz_functions,
    monotone_operators,
    nonexpansive_maps,
    points,
)
from riskbounds.strategies.membership import unmet_conditions
from riskbounds.trials.interruptions import Undecided

ONE = Rough(1.0, 0.0)


def drawn(count, **strategies):
    stated = claim("drawn", **strategies)(lambda **_: None)
    space, rng = Space(stated), random.Random(0)
    (first,) = space.generate(1, 0)
    cases = [space.redraw(first, random_source(rng, 0.3)) for _ in range(count)]
    return [(case.arguments, claim_arguments(stated, case.arguments)) for case in cases if case]


def differences(operator, rng):
    """Of pairs of points at all distances, and of the values there."""
    x = operator.center + operator.scale * rng.normal(size=(300, operator.d)) * 10 ** rng.uniform(
        -2, 0.5, (300, 1)
    )
    steps = operator.scale * rng.normal(size=x.shape) * 10 ** rng.uniform(-3, 0, (300, 1))
    return steps, operator.derivative(1, None, x + steps) - operator.derivative(1, None, x)


@pytest.mark.parametrize(
    "settings", [{}, {"condition": 4}, {"cocoercive": True}, {"cocoercive": True, "strongly": True}]
)
def test_no_pair_of_points_breaks_an_operators_constants(settings):
    rng, steepest = np.random.default_rng(0), 0
    for plain, _ in drawn(40, A=monotone_operators(**settings)):
        A = plain["A"]
        steps, changes = differences(A.loss, rng)
        lengths, along, sizes = (
            np.vecdot(steps, steps),
            np.vecdot(steps, changes),
            np.vecdot(changes, changes),
        )
        assert (sizes <= A.L1**2 * lengths * (1 + 1e-7)).all()
        assert (along >= (A.mu - 1e-7 * A.L1) * lengths).all()
        assert A.mu >= 0
        assert not settings.get("cocoercive") or (along >= sizes / A.L1 - 1e-7 * A.L1 * lengths).all()
        steepest = max(steepest, (sizes / lengths).max() / A.L1**2)
    assert steepest > 0.99


@pytest.mark.parametrize("factor", [1, 0.5])
def test_a_map_moves_no_points_apart(factor):
    rng = np.random.default_rng(1)
    for plain, received in drawn(40, T=nonexpansive_maps(factor)):
        steps, changes = differences(plain["T"].loss, rng)
        assert (
            np.linalg.norm(steps - changes, axis=1) <= factor * np.linalg.norm(steps, axis=1) * (1 + 1e-7)
        ).all()
        T = received["T"]
        assert np.array_equal(T(T.fixed_point).center, T.fixed_point.center)


def test_an_operator_passes_through_a_nonexpansive_table():
    inputs = np.random.default_rng(2).normal(size=(7, 3))
    outputs = np.abs(inputs[:, ::-1])
    operator = VectorField(np.zeros(3), np.zeros(3), np.zeros((3, 3)), 1.0, inputs, outputs)
    assert operator.derivative(1, None, inputs) == pytest.approx(outputs, abs=1e-9)


STRATEGIES = [
    closed_convex_functions(strongly=True),
    *(convex_sets(shape=shape) for shape in (None, "simplex", "l1 ball", "box")),
    monotone_operators(cocoercive=True, condition=8),
    nonexpansive_maps(0.75),
]


@pytest.mark.parametrize("strategy", STRATEGIES, ids=range(len(STRATEGIES)))
def test_what_is_drawn_belongs_to_its_class_and_can_be_stored(strategy):
    for plain, _ in drawn(25, f=lipschitz_functions(max_d=3), part=strategy, e=errors):
        stored = decode(encode(plain["part"]))
        assert stored.d == plain["f"].d == plain["e"].d
        assert stored.loss.describe() == plain["part"].loss.describe()
        assert unmet_conditions(strategy, stored) == []
        assert unmet_conditions(convex_functions(), stored)


def test_an_operator_outside_the_class_does_not_belong():
    turn = Instance(VectorField([0, 0], [0, 0], [[0, -1], [1, 0]]))
    assert unmet_conditions(monotone_operators(), turn) == []
    assert unmet_conditions(monotone_operators(cocoercive=True), turn) == ["cocoercive"]
    assert unmet_conditions(monotone_operators(), Instance(VectorField([0], [0], [[-1]]))) == ["monotone"]
    assert unmet_conditions(nonexpansive_maps(0.5), Instance(VectorField([0], [0], [[2]], of_map=True)))


def in_cvxpy(part, x):
    """Its value and its constraints."""
    if isinstance(part, Ball):
        return 0, [cp.norm(x - part.center) <= part.radius]
    if isinstance(part, Box):
        return 0, [cp.abs(x - part.center) <= part.half_widths]
    if isinstance(part, Polytope):
        shares = cp.Variable(len(part.vertices), nonneg=True)
        return 0, [cp.sum(shares) == 1, x == shares @ part.vertices]
    v = x - part.center
    bowl = part.tilt @ v + part.curvature / 2 * cp.sum_squares(v) + part.height
    if isinstance(part, Restricted):
        return bowl, in_cvxpy(part.region, x)[1]
    return bowl + cp.pos(cp.max(part.slopes @ v - part.drops)), []


def some_parts(rng, d):
    center, tilt = rng.normal(size=(2, d))
    polytope = Polytope(rng.normal(size=(d + 2, d)))
    yield from (Ball(center, 0.7), Box(center, rng.uniform(0.1, 1, d)), polytope)
    yield Restricted(polytope.center, tilt, polytope, 0.5, 1.0)
    yield Cornered(center, tilt, rng.normal(size=(5, d)), rng.uniform(0, 1, 5), 0.25, -1.0)


@pytest.mark.parametrize("d", [1, 2, 4])
def test_a_prox_an_argmin_and_a_minimum_are_those_of_cvxpy(d):
    rng = np.random.default_rng(d)
    for part in some_parts(rng, d):
        root, slope, v = rng.normal(size=(d, d)), rng.normal(size=d), rng.normal(size=d) * 2
        hessian = root @ root.T + 0.1 * np.eye(d)
        f = Problem(Instance(quadratic(whole_space(d), [1], [hessian], [slope])))
        h = (ConvexSet if isinstance(part, Ball | Box | Polytope) else ClosedFunction)(Instance(part))
        x, point = cp.Variable(d), f.point(v)
        (value, constraints), smooth = in_cvxpy(part, x), cp.quad_form(x, hessian) / 2 + slope @ x
        F = f + 3 * h
        for ours, objective in [
            (h.prox(point, 0.3), value + cp.sum_squares(x - v) / 0.6),
            (h.argmin(point), value + v @ x),
            (F.prox(point, 2), smooth + 3 * value + cp.sum_squares(x - v) / 4),
            (F.minimum, smooth + 3 * value),
        ]:
            least = cp.Problem(cp.Minimize(objective), constraints).solve(cp.CLARABEL)
            assert np.max(ours.radius) < 1e-3
            assert ours.center.ravel() == pytest.approx(x.value, abs=3e-4)
        assert F(F.minimum).estimate == pytest.approx(least, abs=1e-6)


def test_nearly_all_drawn_sums_have_a_certified_minimum_or_zero():
    for first, second in itertools.product(
        (convex_functions(), monotone_operators(), closed_convex_functions()),
        (closed_convex_functions(), convex_sets()),
    ):
        certified = 0
        for _, received in drawn(30, f=first, h=second, x=points):
            try:
                (received["f"] + received["h"]).zero  # noqa: B018
                certified += 1
            except Undecided:
                pass
        assert certified >= 24


def test_a_solver_that_stops_early_is_not_trusted(monkeypatch):
    monkeypatch.setattr(
        "riskbounds.losses.composite.inclusions.root", lambda _field, start, _scale: (start, 1)
    )
    f, h = (
        Instance(quadratic(whole_space(1), [1], [[[2]]], [[-7]])),
        Instance(Cornered([0], [0], [[1], [-1]], [0, 0])),
    )
    found = Inclusion([f, h], [ONE, ONE]).solve(np.array([40.0]))
    assert 1 < abs(found.point[0] - 3) <= found.radius


def test_a_sum_with_no_minimum_gets_no_certificate():
    downhill = ClosedFunction(Instance(Cornered([0], [2], [[1], [-1]], [0, 0])))
    apart = ConvexSet(Instance(Ball([0], 1))) + ConvexSet(Instance(Ball([3], 1)))
    for one in (downhill, apart):
        with pytest.raises(Undecided, match="certified"):
            one.minimum  # noqa: B018


def test_a_value_is_infinite_only_where_a_point_is_surely_outside():
    C = ConvexSet(Instance(Ball([1], 1)))
    tie = C.argmin(C.point([0]))
    assert tie.radius >= 1 + abs(tie.center.item() - 1)
    assert C(tie).triple == C((C.point([0]) + C.point([2])) / 2).triple == (0, 0, 0)
    assert C(C.point([2.001])).low == np.inf
    assert C(3 * tie).low <= 0


H = ClosedFunction(Instance(Cornered([0], [0], [[1]], [0])), name="h")
A = Operator(Instance(VectorField([0], [0], [[1]])), name="A")
T = NonexpansiveMap(Instance(VectorField([0], [0], [[1]], of_map=True)), name="T")
F = Problem(Instance(quadratic(whole_space(1), [1], [[[1]]])), name="f")


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: F - H, "must be positive"),
        (lambda: H.prox(H.point([1]), -1), "must be positive"),
        (lambda: (F - 2 * F).minimum, "need not be convex"),
        (lambda: A.minimum, "is an operator"),
        (lambda: T + H, "has only"),
        (lambda: H + 1, "can be added"),
        (lambda: H + ConvexSet(Instance(Ball([0, 0], 1))), "1 and 2 coordinates"),
        (lambda: H.line_search(H.point([1]), H.point([1])), "smooth"),
        (lambda: H.hessian([1]), "no smooth loss"),
        (lambda: Restricted([2], [0], Ball([0], 1)), "outside"),
        (lambda: Cornered([0], [0], [[1]], [-1]), "negative"),
    ],
)
def test_a_mistake_is_named(mistake, words):
    with pytest.raises(InvalidInput, match=words):
        mistake()
