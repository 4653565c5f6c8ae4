"""Every public operation's interval contains the true result, on numbers from 1e-300 to 1e300."""

import itertools
from types import SimpleNamespace

import gmpy2
import mpmath
import numpy as np
import pytest
from flint import arb, ctx
from gmpy2 import mpfr

import riskbounds as rb
from riskbounds import E, P
from riskbounds.losses import (
    Ball,
    Box,
    Cornered,
    Distribution,
    Entries,
    Errors,
    Instance,
    Polytope,
    Restricted,
    VectorField,
    box,
    l2_ball,
    quadratic,
    whole_space,
)
from riskbounds.model.drawn_entries import drawn_tensor
from riskbounds.model.means import random_number
from riskbounds.model.parts import received_problem
from riskbounds.quantities import balls
from riskbounds.quantities.graph import fold
from riskbounds.quantities.quantity import constant
from riskbounds.quantities.sequences import drawn_sequence
from riskbounds.quantities.tensors import Matrix, Vector, drawn_vector
from riskbounds.trials.interruptions import Undecided
from riskbounds.trials.settings import Settings
from riskbounds.trials.trial import Trial

CASES = 150


@pytest.fixture(autouse=True)
def exact_reference():
    # Enough bits to add 1e-600 to 1e600 without loss.
    with gmpy2.context(precision=4400), Trial(Settings()).active():
        yield


def numbers(rng, count, largest=300):
    """Of one size or of all sizes, and often cancelling each other."""
    sizes = rng.choice(
        [-largest, -largest / 1.85, 0, largest / 1.85, largest, rng.uniform(-largest, largest)]
    )
    sizes = rng.uniform(-largest, largest, count) if rng.random() < 0.3 else sizes
    values = rng.normal(size=count) * 10.0**sizes * (rng.random(count) < 0.9)
    if rng.random() < 0.3:
        values[-1] = -values[0]
    return values


def exact(values):
    return np.frompyfunc(mpfr, 1, 1)(values)


def assert_encloses(quantity, truth):
    for low, high, true in np.broadcast(np.ravel(quantity.low), np.ravel(quantity.high), np.ravel(truth)):
        # NaN is never a verdict: it makes a claim inconclusive.
        assert true != true or not (true < float(low) or true > float(high)), (
            str(quantity),
            low,
            float(true),
            high,
        )


SCALAR = [
    lambda a, b, m: a + b,
    lambda a, b, m: (a + b) - b,
    lambda a, b, m: -a * b,
    lambda a, b, m: a * b / b,
    lambda a, b, m: abs(a) ** 0.5 * b**3,
    lambda a, b, m: m.sqrt(a * a + b * b),
    lambda a, b, m: m.log(abs(a * b)),
    lambda a, b, m: m.exp(m.log(abs(a)) * 3) + b,
]


@pytest.mark.parametrize("formula", SCALAR)
def test_arithmetic(formula):
    rng = np.random.default_rng(0)
    for _ in range(CASES):
        a, b = numbers(rng, 2)
        if a and b:
            assert_encloses(formula(constant(a, "a"), constant(b, "b"), rb), formula(mpfr(a), mpfr(b), gmpy2))


ALONG_STEPS = [
    (rb.total, np.sum),
    (rb.mean, lambda x: np.sum(x) / len(x)),
    (rb.running_total, np.cumsum),
    (lambda x: rb.total(x * x), lambda x: np.sum(x * x)),
    (lambda x: rb.mean(abs(x) ** 1.0625), lambda x: np.sum(abs(x) ** 1.0625) / len(x)),
    (lambda x: rb.running_total(x * 10**8), lambda x: np.cumsum(x * 10**8)),
    (lambda x: rb.sup(x * x, over="steps"), lambda x: max(x * x)),
    (lambda x: rb.inf(x * x, over="steps"), lambda x: min(x * x)),
    (lambda x: rb.maximum(x, x[0]) - rb.minimum(x, 0), lambda x: np.maximum(x, x[0]) - np.minimum(x, 0)),
    (lambda x: rb.total([x[0], x[-1] / 3]), lambda x: x[0] + x[-1] / 3),
    (lambda x: np.where(x > 0, x / 3, 2 * x), lambda x: np.where(x > 0, x / 3, 2 * x)),
    (lambda x: np.clip(x / 3, -1, 1), lambda x: np.clip(x / 3, -1, 1)),
    (lambda x: E(x[rb.random_index(len(x))]), lambda x: np.sum(x) / len(x)),
    (
        lambda x: E(rb.total(x.replaced(rb.random_index(len(x)), 0))),
        lambda x: np.sum(x) * (len(x) - 1) / len(x),
    ),
    (lambda x: np.dot(x, x[::-1]), lambda x: np.dot(x, x[::-1])),
]


@pytest.mark.parametrize(("ours", "reference"), ALONG_STEPS)
def test_along_the_steps(ours, reference):
    rng = np.random.default_rng(1)
    for _ in range(CASES):
        values = numbers(rng, rng.integers(1, 9))
        assert_encloses(ours(drawn_sequence(values, "x")), reference(exact(values)))


def mean_of_two(values, chances, function):
    pairs = itertools.product(zip(values, chances, strict=True), repeat=2)
    return sum(p * q * function((a + b) / 2) for (a, p), (b, q) in pairs)


OVER_Z = [
    (E, lambda x, p: np.dot(x, p)),
    (lambda X: E(X * X), lambda x, p: np.dot(x * x, p)),
    (lambda X: rb.log(E(abs(X) ** 3)), lambda x, p: gmpy2.log(np.dot(abs(x) ** 3, p))),
    (lambda X: P(X > 0), lambda x, p: np.dot(x > 0, p)),
    (lambda X: rb.sup(X * X) + rb.inf(X), lambda x, p: max(x * x) + min(x)),
    (lambda X: E(rb.sample_mean(X, 2) ** 2), lambda x, p: mean_of_two(x, p, lambda m: m * m)),
    (lambda X: E(abs(rb.sample_mean(X, 2))), lambda x, p: mean_of_two(x, p, abs)),
    (lambda X: E(abs(rb.draw(X) + rb.draw(X)) / 2), lambda x, p: mean_of_two(x, p, abs)),
    (lambda X: E(E(abs((a := rb.draw(X)) + rb.draw(X)) / 2, over=a)), lambda x, p: mean_of_two(x, p, abs)),
    (lambda X: E(rb.mean([rb.draw(X) for _ in range(15)])), lambda x, p: np.dot(x, p)),
    (lambda X: E(rb.draw(X) * drawn_vector([1.0], "v")).coordinate(0), lambda x, p: np.dot(x, p)),
    (lambda X: E(rb.sample_mean(X, 10**4)), lambda x, p: np.dot(x, p)),
    (lambda X: E(rb.sample_mean(X, 10**12)), lambda x, p: np.dot(x, p)),
]


@pytest.mark.parametrize(("ours", "reference"), OVER_Z)
def test_over_a_distribution(ours, reference):
    rng = np.random.default_rng(2)
    for _ in range(CASES):
        values = numbers(rng, rng.integers(1, 5))
        masses = 10.0 ** -rng.choice([0, 0.3, 1, 20, 200, 300], len(values))
        X = random_number(Distribution(values, masses), "X")
        assert_encloses(ours(X), reference(exact(values), exact(masses) / sum(exact(masses))))


def length(v):
    return gmpy2.sqrt(np.dot(v, v))


VECTORS = [
    (lambda u, v, c: rb.norm(u), lambda u, v, c: length(u)),
    (lambda u, v, c: rb.distance(u, v), lambda u, v, c: length(u - v)),
    (lambda u, v, c: u @ v, lambda u, v, c: np.dot(u, v)),
    (lambda u, v, c: rb.dot(c * u, v + u), lambda u, v, c: np.dot(c * u, v + u)),
    (lambda u, v, c: rb.norm(u / c - v), lambda u, v, c: length(u / c - v)),
    (lambda u, v, c: rb.norm(c * (c * u) / c / c), lambda u, v, c: length(u)),
    (lambda u, v, c: ((u + v) - v).coordinate(0), lambda u, v, c: u[0]),
    (lambda u, v, c: (c * -u).coordinate(-1), lambda u, v, c: -c * u[-1]),
    (lambda u, v, c: rb.norm(rb.mean([u, v, c * u])), lambda u, v, c: length((u + v + c * u) / 3)),
    (lambda u, v, c: rb.norm(rb.total([u, v, -u])), lambda u, v, c: length(v)),
    (
        lambda u, v, c: rb.norm(rb.nearest(u, [v, c * u])),
        lambda u, v, c: length(min(v, c * u, key=lambda w: length(u - w))),
    ),
]


@pytest.mark.parametrize(("ours", "reference"), VECTORS)
def test_vectors(ours, reference):
    rng = np.random.default_rng(3)
    for _ in range(CASES):
        d = rng.integers(1, 4)
        u, v, c = numbers(rng, d), numbers(rng, d), numbers(rng, 2)[0] or 1.0
        result = ours(drawn_vector(u, "u"), drawn_vector(v, "v"), constant(c, "c"))
        assert_encloses(result, reference(exact(u), exact(v), mpfr(c)))


def test_matrices():
    rng = np.random.default_rng(4)
    for _ in range(CASES):
        a, b, c = numbers(rng, 3)
        size = 2 * (abs(a) + abs(b) + abs(c))
        matrix = Matrix(np.array([[a, b], [b, c]]).reshape(1, 1, 1, 1, 2, 2), 0.0, "A", None, size)
        middle, half = (mpfr(a) + c) / 2, gmpy2.sqrt(((mpfr(a) - c) / 2) ** 2 + mpfr(b) ** 2)
        assert_encloses(rb.sigma_min(matrix), middle - half)
        vector = Vector(np.array([c, a]).reshape(1, 1, 1, 1, 2), 0.0, "v", None, size)
        assert_encloses((matrix @ vector).coordinate(0), mpfr(a) * c + mpfr(b) * a)
        assert_encloses(
            rb.norm(matrix / 3 @ vector),
            gmpy2.hypot(mpfr(a) * c + mpfr(b) * a, mpfr(b) * c + mpfr(c) * a) / 3,
        )
        assert_encloses(rb.norm(matrix / 3 + matrix), (abs(middle) + half) * 4 / 3)
        try:
            cumulant = rb.log_mean_cosh(1, matrix)
        except Undecided:
            assert size > 700
        else:
            assert_encloses(cumulant, gmpy2.log(gmpy2.cosh(abs(middle) + half)))


def given_exactly(values, name):
    return drawn_tensor(Entries(values), name)


def in_high_precision(formula):
    with ctx.workprec(400):
        return fold([formula], balls.BallArithmetic(1), balls.is_recomputed)[id(formula)].ravel()


def assert_both_enclose(formula, truth, narrow_beside=None):
    """In float64 and with many bits, where the error must also be far below a given size."""
    low, _, high = formula.entries if formula.rank else formula.triple
    truths = np.ravel(truth.tolist() if isinstance(truth, mpmath.matrix) else truth)
    for least, most, ball, true in zip(
        np.ravel(low), np.ravel(high), in_high_precision(formula), truths, strict=True
    ):
        assert not (true < float(least) or true > float(most)), (str(formula), least, float(true), most)
        with ctx.workprec(mpmath.mp.prec):
            reference = arb(mpmath.mpf(true))
            assert ball.overlaps(reference * arb(1, 2.0**-600) + arb(0, arb(2) ** (2200 - ctx.prec))), (
                str(formula),
                ball,
            )
            assert narrow_beside is None or ball.rad() <= 1e-30 * (narrow_beside + abs(reference)), (
                str(formula),
                ball,
            )


def each(function):
    return np.frompyfunc(function, 1, 1)


ENTRYWISE = [
    (lambda u, v: u * v + 1, lambda u, v: u * v + 1),
    (lambda u, v: (u / 3 - v) / (abs(v) + 2), lambda u, v: (u / 3 - v) / (abs(v) + 2)),
    (lambda u, v: 1 / (1 + u**2) - -v, lambda u, v: 1 / (1 + u**2) + v),
    (lambda u, v: rb.sqrt(abs(u)) * v, lambda u, v: each(mpmath.sqrt)(abs(u)) * v),
    (lambda u, v: rb.exp(-rb.log(1 + u * u)), lambda u, v: 1 / (1 + u * u)),
    (
        lambda u, v: rb.maximum(u, v / 3, 0) - rb.minimum(u, 1),
        lambda u, v: np.maximum(np.maximum(u, v / 3), 0) - np.minimum(u, 1),
    ),
    (lambda u, v: rb.sign(u) * v, lambda u, v: each(mpmath.sign)(u) * v),
    (lambda u, v: (u - v).sum(), lambda u, v: (u - v).sum()),
    (lambda u, v: (u / 3).max() + rb.inf(v), lambda u, v: (u / 3).max() + v.min()),
    (lambda u, v: rb.dot(u / 3, v), lambda u, v: np.dot(u / 3, v)),
    (lambda u, v: rb.norm(u / 3 + v), lambda u, v: mpmath.norm(u / 3 + v)),
    (lambda u, v: rb.norm(u, 1) + rb.norm(v, np.inf), lambda u, v: abs(u).sum() + abs(v).max()),
    (lambda u, v: rb.norm(u, 3), lambda u, v: mpmath.norm(u, 3)),
    (lambda u, v: rb.total([u, v, -u]) + rb.mean([u, v]), lambda u, v: v + (u + v) / 2),
    (lambda u, v: rb.running_total([u, v, -u])[1:], lambda u, v: [u + v, v]),
    (lambda u, v: rb.sup(rb.sequence([u / 3, v]), over="steps"), lambda u, v: np.maximum(u / 3, v)),
    (lambda u, v: E(u * rb.coin(1 / 4) + v), lambda u, v: u / 4 + v),
    (lambda u, v: E(u.coordinate(rb.random_index(u.d))), lambda u, v: u.sum() / len(u)),
    (lambda u, v: rb.outer(u / 3, v), lambda u, v: np.outer(u / 3, v)),
    (lambda u, v: rb.diagonal(u / 3) @ v * u, lambda u, v: u / 3 * v * u),
    (lambda u, v: rb.array([u.sum(), v.coordinate(0) / 3]), lambda u, v: [u.sum(), v[0] / 3]),
]


@pytest.mark.parametrize(("ours", "reference"), ENTRYWISE)
def test_each_entry(ours, reference):
    rng = np.random.default_rng(6)
    for _ in range(CASES // 3):
        d = rng.integers(1, 4)
        u, v = numbers(rng, d), numbers(rng, d)
        with mpmath.workprec(4400):
            truth = reference(each(mpmath.mpf)(u), each(mpmath.mpf)(v))
            assert_both_enclose(ours(given_exactly(u, "u"), given_exactly(v, "v")), truth)


def divergence(p, q):
    return sum(one * mpmath.log(one / other) for one, other in zip(p, q, strict=True) if one)


def gibbs(scores):
    weights = each(mpmath.exp)(scores)
    return weights / weights.sum()


INFORMATION = [
    (lambda u, v: rb.softmax(u), lambda u, v: gibbs(u)),
    (lambda u, v: rb.kl(rb.softmax(u), rb.softmax(v)), lambda u, v: divergence(gibbs(u), gibbs(v))),
    (
        lambda u, v: rb.kl(rb.softmax(u), rb.softmax(u + v / 2**20)),
        lambda u, v: divergence(gibbs(u), gibbs(u + v / 2**20)),
    ),
    (lambda u, v: rb.entropy(rb.softmax(u)), lambda u, v: -divergence(gibbs(u), np.ones(len(u)))),
    (
        lambda u, v: rb.kl(rb.softmax(u).min(), rb.softmax(v).min() / 3),
        lambda u, v: divergence([p := gibbs(u).min(), 1 - p], [q := gibbs(v).min() / 3, 1 - q]),
    ),
    (
        lambda u, v: rb.kl(rb.hardmax(u), rb.softmax(v)),
        lambda u, v: divergence((u == u.max()) * mpmath.mpf(1) / (u == u.max()).sum(), gibbs(v)),
    ),
    (
        lambda u, v: rb.mutual_information(rb.softmax(rb.sequence([u, v])[rb.random_index(2)])),
        lambda u, v: sum(divergence(gibbs(one), (gibbs(u) + gibbs(v)) / 2) for one in (u, v)) / 2,
    ),
    (
        lambda u, v: rb.rademacher_complexity(rb.sequence([u, v])),
        lambda u, v: sum((s * u + t * v).max() for s in (1, -1) for t in (1, -1)) / 8,
    ),
    (
        lambda u, v: rb.sup_over_posteriors(lambda Q: Q @ u - rb.kl(Q, rb.softmax(v)), rb.softmax(v)),
        lambda u, v: mpmath.log(np.dot(gibbs(v), each(mpmath.exp)(u))),
    ),
]


@pytest.mark.parametrize(("ours", "reference"), INFORMATION)
def test_information(ours, reference):
    rng = np.random.default_rng(8)
    for _ in range(CASES // 10):
        d = rng.integers(1, 4)
        u, v = (rng.normal(size=d) * rng.choice([1e-300, 1e-8, 1, 30, 400]) for _ in range(2))
        # Only a confirmation bounds a supremum from above.
        with mpmath.workprec(4400), Trial(Settings(audit=True)).active():
            truth = reference(each(mpmath.mpf)(u), each(mpmath.mpf)(v))
            assert_both_enclose(ours(given_exactly(u, "u"), given_exactly(v, "v")), truth)


def of_eigenvalues(function, matrix):
    values, bases = mpmath.eigsy(matrix)
    return bases * mpmath.diag([function(value) for value in values]) * bases.T


def spectrum(matrix):
    return list(mpmath.eigsy(matrix, eigvals_only=True))


def largest_singular_value(matrix):
    return mpmath.sqrt(spectrum(matrix.T * matrix)[-1])


# A is symmetric, G is not, and S is semidefinite. All are computed, so they have errors of their own.
MATRICES = {
    "product": (lambda A, G, S: G.T @ A @ G, lambda A, G, S: G.T * A * G),
    "row": (lambda A, G, S: rb.ones(A.d) @ G, lambda A, G, S: mpmath.ones(1, G.rows) * G),
    "whole power": (lambda A, G, S: G**3, lambda A, G, S: G**3),
    "negative power": (lambda A, G, S: A**-2, lambda A, G, S: A**-2),
    "inverse": (lambda A, G, S: rb.inverse(G), lambda A, G, S: G**-1),
    "solve": (lambda A, G, S: rb.solve(S, rb.ones(S.d)), lambda A, G, S: S**-1 * mpmath.ones(S.rows, 1)),
    "trace": (lambda A, G, S: rb.trace(A @ G), lambda A, G, S: sum((A * G)[i, i] for i in range(A.rows))),
    "det": (lambda A, G, S: rb.det(G), lambda A, G, S: mpmath.det(G)),
    "log det": (lambda A, G, S: rb.log_det(S), lambda A, G, S: mpmath.log(mpmath.det(S))),
    "eigenvalues": (lambda A, G, S: rb.eigenvalues(A), lambda A, G, S: spectrum(A)),
    "extremes": (
        lambda A, G, S: rb.sigma_max(A) - 2 * rb.sigma_min(S),
        lambda A, G, S: spectrum(A)[-1] - 2 * spectrum(S)[0],
    ),
    "norm": (
        lambda A, G, S: rb.norm(A) + rb.norm(G),
        lambda A, G, S: sum(map(largest_singular_value, (A, G))),
    ),
    "frobenius": (lambda A, G, S: rb.norm(G, "frobenius"), lambda A, G, S: mpmath.mnorm(G, "F")),
    "weighted": (lambda A, G, S: rb.norm(rb.ones(S.d), S), lambda A, G, S: mpmath.sqrt(sum(S))),
    "abs": (lambda A, G, S: abs(A), lambda A, G, S: of_eigenvalues(abs, A)),
    "exp": (lambda A, G, S: rb.exp(A), lambda A, G, S: of_eigenvalues(mpmath.exp, A)),
    "log": (lambda A, G, S: rb.log(S), lambda A, G, S: of_eigenvalues(mpmath.log, S)),
    "sqrt": (lambda A, G, S: rb.sqrt(S), lambda A, G, S: of_eigenvalues(mpmath.sqrt, S)),
    **{
        f"power {p}": (lambda A, G, S, p=p: S**p, lambda A, G, S, p=p: of_eigenvalues(lambda x: x**p, S))
        for p in (-0.5, 0.25, 1.5)
    },
}


def ill_conditioned(rng, d, symmetric):
    """With singular values that coincide, or that span up to 20 orders of magnitude."""
    left, right = (
        np.linalg.qr(rng.normal(size=(d, d))).Q if rng.random() < 0.8 else np.eye(d) for _ in range(2)
    )
    values = rng.choice([-1, 1], d) * 10.0 ** -(rng.choice([0, 1, 8, 20]) * rng.random(d))
    matrix = (left * values) @ (left if symmetric else right).T
    return matrix + matrix.T if symmetric else matrix


@pytest.mark.parametrize("name", MATRICES)
def test_linear_algebra(name):
    (ours, reference), rng, decided = MATRICES[name], np.random.default_rng(7), 0
    for _ in range(CASES // 5):
        d, scale = rng.integers(1, 5), rng.choice([1, 1, 1, 30, 1e-160, 1e-300, 1e150])
        symmetric, general = (ill_conditioned(rng, d, kind) * scale for kind in (True, False))
        A, G = given_exactly(symmetric, "A") / 3, given_exactly(general, "G") / 3
        try:
            formula = ours(A, G, G.T @ G)
        except Undecided:
            continue
        decided += 1
        with mpmath.workprec(4400 if scale != 1 else 2800):
            A, G = (mpmath.matrix(values.tolist()) / 3 for values in (symmetric, general))
            assert_both_enclose(formula, reference(A, G, G.T * G), 1 if scale == 1 else None)
    assert decided >= CASES // 15


def test_the_root_of_a_singular_matrix():
    u = np.array([1.0, 2.0, 2.0])
    with mpmath.workprec(2800):
        assert_both_enclose(
            rb.sqrt(rb.outer(given_exactly(u, "u")) / 49), each(mpmath.mpf)(np.outer(u, u)) / 21, 1
        )


def test_a_loss_so_small_that_its_constants_would_underflow_is_refused():
    with pytest.raises(rb.InvalidInput, match="rescale"):
        rb.Problem(Instance(quadratic(box([1]), [1], [[[1e-170]]]))).risk([0])


@pytest.mark.parametrize("domain", [box, lambda widths: l2_ball(1, widths[0])])
def test_a_loss_of_any_scale(domain):
    rng = np.random.default_rng(5)
    for _ in range(CASES):
        width, curvature = 10 ** rng.uniform(-35, 50), 10 ** rng.uniform(-65, 50)
        slope = curvature * width * rng.uniform(-0.5, 0.5) * rng.choice([0, 1])
        p = rb.Problem(Instance(quadratic(domain([width]), [1], [[[curvature]]], [[slope]])))
        x = width * rng.uniform(-1, 1) * 10 ** -rng.choice([0.0, 10, 200])
        h, b, w = mpfr(curvature), mpfr(slope), mpfr(x)
        point = p.point([x])
        assert_encloses(p.risk(point), h * w * w / 2 + b * w)
        assert_encloses(p.gradient(point).coordinate(0), h * w + b)
        assert_encloses(rb.sigma_min(p.hessian(point)), h)
        assert_encloses(p.gap(point), (h * w + b) ** 2 / (2 * h))
        assert_encloses(p.minimum.coordinate(0), -b / h)
        assert_encloses(p.project(3 * point).coordinate(0), min(max(3 * w, -width), width))
        assert_encloses(
            rb.GD(0.5 / curvature, point).run(p, 1).coordinate(0), w - (0.5 / curvature) * (h * w + b)
        )


def shrunk(x, by):
    return each(lambda entry: mpmath.sign(entry) * max(abs(entry) - by, 0))(x)


def size_of(x):
    return mpmath.sqrt(x @ x)


def turned(x, c):
    """The solution u of u + c J u = x, where J turns by a right angle."""
    return np.array([x[0] + c * x[1], x[1] - c * x[0]]) / (1 + c * c)


def parts_at(scale):
    origin, signs = np.zeros(2), [[1, 1], [1, -1], [-1, 1], [-1, -1]]
    losses = {
        "f": quadratic(whole_space(2, scale), [1], [np.diag([1.0, 4.0])], [[-2 * scale, 0]]),
        "terms": quadratic(whole_space(2, scale), [1, 1], [np.eye(2), np.diag([1.0, 4.0])]),
        "l1": Cornered(origin, origin, np.multiply(signs, scale), np.zeros(4), scale=scale),
        "ball": Ball(origin, scale, scale),
        "box": Box(origin, [scale, scale], scale),
        "square": Polytope(np.multiply(signs, scale), scale),
        "bowl": Restricted(origin, origin, Box(origin, [scale, scale], scale), curvature=2),
        "A": VectorField(origin, origin, [[0, -1], [1, 0]], scale=scale),
        "T": VectorField(origin, origin, np.eye(2) / 2, 0.5, [[scale, 0]], [[scale, 0]], scale, of_map=True),
        "e": Errors([[0.5, 0]]),
    }
    return SimpleNamespace(
        **{name: received_problem(Instance(one), None, name, False) for name, one in losses.items()}
    )


BENDS, FIRST = np.array([1, 4]), np.array([1, 0])
# Each gets the parts, a point x, a step c and the scale s.
COMPOSITE = {
    "prox": (lambda p, x, c: p.l1.prox(x, c), lambda x, c, s: shrunk(x, c * s)),
    "prox of a multiple": (lambda p, x, c: (c * p.l1).prox(x), lambda x, c, s: shrunk(x, c * s)),
    "prox on a set": (lambda p, x, c: p.bowl.prox(x, c), lambda x, c, s: np.clip(x / (1 + 2 * c), -s, s)),
    "smooth prox": (
        lambda p, x, c: p.f.prox(x, c),
        lambda x, c, s: (x + 2 * c * s * FIRST) / (1 + c * BENDS),
    ),
    "prox of a term": (lambda p, x, c: p.terms[1].prox(x, c), lambda x, c, s: x / (1 + c * BENDS)),
    "prox of a sum": (
        lambda p, x, c: (p.f + p.l1).prox(x, c),
        lambda x, c, s: shrunk(x + 2 * c * s * FIRST, c * s) / (1 + c * BENDS),
    ),
    "value": (lambda p, x, c: p.l1(x), lambda x, c, s: s * sum(abs(x))),
    "subgradient": (lambda p, x, c: p.l1.gradient(x), lambda x, c, s: s * each(mpmath.sign)(x)),
    "subgradient at a prox": (
        lambda p, x, c: p.l1.gradient(p.l1.prox(x, c)),
        lambda x, c, s: np.clip(x / c, -s, s),
    ),
    "onto a ball": (lambda p, x, c: p.ball.project(x), lambda x, c, s: x * min(1, s / size_of(x))),
    "onto a box": (lambda p, x, c: p.box.project(x), lambda x, c, s: np.clip(x, -s, s)),
    "onto a polytope": (lambda p, x, c: p.square.project(x), lambda x, c, s: np.clip(x, -s, s)),
    "argmin of a ball": (lambda p, x, c: p.ball.argmin(x), lambda x, c, s: -s * x / size_of(x)),
    "argmin of a box": (lambda p, x, c: p.box.argmin(x), lambda x, c, s: -s * each(mpmath.sign)(x)),
    "argmin of a polytope": (lambda p, x, c: p.square.argmin(x), lambda x, c, s: -s * each(mpmath.sign)(x)),
    "mirror step": (
        lambda p, x, c: (p.f + p.box).argmin(x),
        lambda x, c, s: np.clip(([2 * s, 0] - x) / BENDS, -s, s),
    ),
    "line search": (
        lambda p, x, c: p.f.line_search(x, c * x),
        lambda x, c, s: x * (2 * s * x[0] / (BENDS @ x**2)),
    ),
    "operator": (lambda p, x, c: p.A(x), lambda x, c, s: np.array([-x[1], x[0]])),
    "resolvent": (lambda p, x, c: p.A.resolvent(x, c), lambda x, c, s: turned(x, c)),
    "map": (lambda p, x, c: p.T(x), lambda x, c, s: x / 2 - [min(max(x[0], 0), s) / 2, 0]),
    "error": (lambda p, x, c: p.e(rb.norm(x)), lambda x, c, s: np.array([size_of(x) / 2, 0])),
}
SOLVED_ONCE = {
    "minimum": (
        lambda p, x, c: (p.f + c * p.l1).minimum,
        lambda x, c, s: shrunk(np.array([2 * s, 0]), c * s),
    ),
    "zero": (
        lambda p, x, c: (p.f + c * p.A).zero,
        lambda x, c, s: np.array([4, -c]) * 2 * s / (4 + c * c),
    ),
    "gap": (
        lambda p, x, c: (p.f + p.l1).gap(x),
        lambda x, c, s: BENDS @ x**2 / 2 - 2 * s * x[0] + s * sum(abs(x)) + s * s / 2,
    ),
}


@pytest.mark.parametrize("name", COMPOSITE | SOLVED_ONCE)
def test_sums_sets_and_operators(name):
    (ours, reference), rng = (COMPOSITE | SOLVED_ONCE)[name], np.random.default_rng(8)
    for _ in range(CASES // 15):
        scale, step = 2.0 ** rng.choice([0, 0, -60, 60]), 2.0 ** rng.integers(-6, 6)
        point = scale * (rng.integers(-(2**20), 2**20, 2) | 1) / 2.0 ** rng.choice([12, 18, 18, 30])
        formula = ours(parts_at(scale), given_exactly(point, "x") / 3, constant(step, "c") / 3)
        with mpmath.workprec(2800):
            truth = reference(each(mpmath.mpf)(point) / 3, mpmath.mpf(step) / 3, mpmath.mpf(scale))
            assert_both_enclose(formula, truth, max(scale, scale**2) if name in COMPOSITE else None)
