"""Generated claims that are true and tight: identities and textbook inequalities on random expressions."""

import math
import random
from types import SimpleNamespace

import numpy as np

import riskbounds as rb
from riskbounds import E, claim, distance, dot, norm
from riskbounds.losses import box, torch_loss
from riskbounds.strategies import (
    convex_functions,
    convex_problems,
    distributions,
    distributions_of,
    points,
    probability_vectors,
    reals,
    sample_sizes,
    scales,
    searchable,
    sequences,
    steps,
    symmetric_matrices,
    vectors,
)

LIBRARY = SimpleNamespace(sqrt=rb.sqrt, log=rb.log, exp=rb.exp, maximum=rb.maximum, minimum=rb.minimum)
MATH = SimpleNamespace(sqrt=math.sqrt, log=math.log, exp=math.exp, maximum=max, minimum=min)

# Each keeps positive numbers positive.
UNARY = [
    lambda m, x: m.sqrt(x),
    lambda m, x: 1 / x,
    lambda m, x: x * x,
    lambda m, x: x ** (1 / 3),
    lambda m, x: m.log(2 + x),
    lambda m, x: m.exp(1 / (1 + x)),
    lambda m, x: 0.1 * x,
    lambda m, x: x * math.sqrt(2),
    lambda m, x: abs(-x) + 1,
]
BINARY = [
    lambda m, x, y: x + y,
    lambda m, x, y: x * y,
    lambda m, x, y: x / y,
    lambda m, x, y: m.maximum(x, y),
    lambda m, x, y: m.minimum(x, y),
]


def expression(rng, depth):
    """A positive function of two positive numbers, in any set of elementary functions."""
    if depth == 0 or rng.random() < 0.2:
        index = rng.randrange(2)
        return lambda m, *given: given[index]
    operation = rng.choice(UNARY + BINARY * 2)
    parts = [expression(rng, depth - 1) for _ in range(1 + (operation in BINARY))]
    return lambda m, *given: operation(m, *(part(m, *given) for part in parts))


# The two sides of each are equal.
IDENTITIES = [
    (lambda m, x, y: (x + y) ** 2, lambda m, x, y: x * x + 2 * x * y + y * y),
    (lambda m, x, y: m.exp(m.log(x) + m.log(y)), lambda m, x, y: x * y),
    (lambda m, x, y: m.sqrt(x) * m.sqrt(y), lambda m, x, y: m.sqrt(x * y)),
    (lambda m, x, y: m.maximum(x, y) + m.minimum(x, y), lambda m, x, y: x + y),
    (lambda m, x, y: (x + y) - y, lambda m, x, y: x),
    (lambda m, x, y: ((x + y) ** 2 - (x - y) ** 2) / (4 * y), lambda m, x, y: x),
    (lambda m, x, y: x / (1 - 0.9999), lambda m, x, y: 10000 * x),
    (lambda m, x, y: (0.1 + 0.2) * x, lambda m, x, y: 3 * x / 10),
    (lambda m, x, y: m.sqrt(x * x + y) - x, lambda m, x, y: y / (m.sqrt(x * x + y) + x)),
    (lambda m, x, y: (m.exp(m.log(1 + x)) - 1) / x, lambda m, x, y: x / x),
    (lambda m, x, y: m.log(m.exp(x / (x + y))), lambda m, x, y: x / (x + y)),
    (lambda m, x, y: 1 / (1 / x + 1 / y), lambda m, x, y: x * y / (x + y)),
]
# The left side of each is at most the right, and equal to it where y = x.
INEQUALITIES = [
    (lambda m, x, y: m.sqrt(x * y), lambda m, x, y: (x + y) / 2),
    (lambda m, x, y: x ** (1 / 3) * y ** (2 / 3), lambda m, x, y: x / 3 + 2 * y / 3),
    (lambda m, x, y: 2 / (1 / x + 1 / y), lambda m, x, y: m.sqrt(x * y)),
    (lambda m, x, y: x * (1 + m.log(y / x)), lambda m, x, y: y),
    (lambda m, x, y: (x + y) ** 2, lambda m, x, y: 2 * (x * x + y * y)),
]


def on_scalars(rng):
    """One side may be computed on plain floats, with NumPy or `math`."""
    written = rng.choice([LIBRARY, LIBRARY, np, np, MATH, "numpy on quantities"])
    plain = written in (np, MATH)
    reach = 10.0 ** rng.choice([1, 4, 9, 18] if plain else [1, 4, 9, 18, 60, 150])
    first, second = expression(rng, 2), expression(rng, 2)
    equal = rng.random() < 0.65
    sides = list(rng.choice(IDENTITIES if equal else INEQUALITIES))
    own = rng.randrange(2)
    if equal:
        rng.shuffle(sides)

    def side(index, m, a, b, r):
        x = first(m, a, b)
        return sides[index](m, x, second(m, a, b) if equal else x * r)

    def function(a, b, r):
        values = [side(index, np if isinstance(written, str) else LIBRARY, a, b, r) for index in (0, 1)]
        if plain:
            convert = np.float64 if written is np else float
            try:
                values[own] = side(own, written, *(convert(one.value) for one in (a, b, r)))
            except ArithmeticError, ValueError:
                rb.given(False)
        return values[0] <= values[1]

    return function, {"a": scales(1 / reach, reach), "b": scales(1 / reach, reach), "r": scales(1 / 4, 4)}


def on_distributions(rng):
    shape, reach = expression(rng, 2), 10.0 ** rng.choice([1, 4, 30])

    def jensen(Y, Z, n):
        return E(Y) ** 2 <= E(Y**2)

    def jensen_for_log(Y, Z, n):
        return rb.exp(E(rb.log(Y))) <= E(Y)

    def jensen_for_exp(Y, Z, n):
        return rb.exp(-E(Y)) <= E(rb.exp(-Y))

    def cauchy_schwarz(Y, Z, n):
        return E(Y * Z) <= rb.sqrt(E(Y * Y) * E(Z * Z))

    def mean_of_a_sample(Y, Z, n):
        return E(rb.sample_mean(Y, n)) == E(Y)

    def second_moment(Y, Z, n):
        return E(rb.sample_mean(Y, n) ** 2) == E(Y) ** 2 + E((Y - E(Y)) ** 2) / n

    def markov(Y, Z, n):
        return rb.inf(Y) * rb.P(Y > 0) <= E(Y)

    law = rng.choice(
        [jensen, jensen_for_log, jensen_for_exp, cauchy_schwarz, mean_of_a_sample, second_moment, markov]
    )

    def function(X, s, n):
        return law(shape(LIBRARY, s * X, X), s * X, n)

    return function, {"X": distributions(0.1, 2), "s": scales(1 / reach, reach), "n": sample_sizes(1, 6)}


def on_sequences(rng):
    shape, reach = expression(rng, 2), 10.0 ** rng.choice([1, 4, 30, 75])
    law = rng.choice(
        [
            lambda y: rb.total(y) ** 2 <= len(y) * rb.total(y * y),
            lambda y: np.dot(y, y[::-1]) <= np.sum(y**2),
            lambda y: rb.running_total(y)[-1] == sum(y),
            lambda y: np.mean(y) <= np.max(y),
            lambda y: rb.inf(y, over="steps") <= rb.mean(y),
            lambda y: rb.exp(rb.mean(rb.log(y))) <= rb.mean(y),
            lambda y: float(np.mean(y.value)) == rb.mean(y),
        ]
    )

    def function(a, s):
        return law(shape(LIBRARY, s * a, a))

    return function, {"a": sequences(0.1, 2, max_length=12), "s": scales(1 / reach, reach)}


@searchable
def arrays(choose, shape, reach):
    return choose.scale("size", 1 / reach, reach) * choose.array("entries", np.ones(shape))


def on_vectors(rng):
    d, reach, weight = rng.randint(1, 4), 10.0 ** rng.choice([1, 8, 140]), expression(rng, 1)
    law = rng.choice(
        [
            lambda u, v, c: abs(u @ v) <= norm(u) * norm(v),
            lambda u, v, c: norm(u + c * v) <= norm(u) + c * norm(v),
            lambda u, v, c: 2 * dot(u, v) <= c * norm(u) ** 2 + norm(v) ** 2 / c,
            lambda u, v, c: norm(u + v) ** 2 + distance(u, v) ** 2 == 2 * (u @ u + np.dot(v, v)),
            lambda u, v, c: norm((c * u + v - v) / c) == np.linalg.norm(u),
            lambda u, v, c: norm(rb.mean([u, c * v])) <= rb.mean([norm(u), c * norm(v)]),
        ]
    )

    def function(u, v, c):
        return law(u, v, weight(LIBRARY, c, 1 / c))

    return function, {"u": arrays(d, reach), "v": arrays(d, reach), "c": scales(1 / 8, 8)}


def on_plain_matrices(rng):
    d, reach = rng.randint(1, 3), 10.0 ** rng.choice([1, 3, 6])

    def determinant_lemma(X, lam):
        V = lam.value * np.eye(d) + X[1:].T @ X[1:]
        growth = np.linalg.det(V + np.outer(X[0], X[0])) / np.linalg.det(V)
        return rb.sqrt(1 + X[0] @ np.linalg.solve(V, X[0])) ** 2 == growth

    def trace_is_the_sum_of_eigenvalues(X, lam):
        return lam + np.linalg.eigvalsh(X.T @ X).sum() == lam + (X * X).sum()

    def variance(X, lam):
        return lam + (np.mean(X**2) - np.mean(X) ** 2) == lam + np.var(X)

    law = rng.choice([determinant_lemma, trace_is_the_sum_of_eigenvalues, variance])
    return law, {"X": arrays((rng.randint(2, 4), d), reach), "lam": scales(0.1, 10)}


def on_matrices(rng):
    """A and B are positive definite, with condition numbers up to 1e7, and of any size."""
    reach, weight = 10.0 ** rng.choice([1, 8, 60]), expression(rng, 1)
    law = rng.choice(
        [
            lambda A, B, u: rb.sqrt(A) @ rb.sqrt(A) == A,
            lambda A, B, u: rb.exp(rb.log(A)) == A,
            lambda A, B, u: rb.inverse(rb.inverse(A) + rb.inverse(B)) == A @ rb.solve(A + B, B),
            lambda A, B, u: rb.det(A + rb.outer(u)) == rb.det(A) * (1 + norm(u, A**-1) ** 2),
            lambda A, B, u: rb.exp(rb.log_det(A) / A.d) <= rb.trace(A) / A.d,
            lambda A, B, u: rb.trace(A @ B) <= rb.eigenvalues(A) @ rb.eigenvalues(B),
            lambda A, B, u: norm(A @ B) <= norm(A, "frobenius") * rb.sigma_max(B),
            lambda A, B, u: A ** (1 / 3) <= (A + B) ** (1 / 3),
            lambda A, B, u: A @ B + B @ A <= A**2 + B**2,
            lambda A, B, u: abs(A - B) ** 2 == (A - B).T @ (A - B),
            lambda A, B, u: u @ (A @ u) <= norm(u, 1) * norm(A @ u, math.inf),
        ]
    )

    def function(A, B, u, s, c):
        return law(s * A, s * weight(LIBRARY, c, 1 / c) * B, rb.sqrt(s) * u)

    definite = symmetric_matrices(2**-24, 1, max_d=3)
    return function, {
        "A": definite,
        "B": definite,
        "u": vectors(),
        "s": scales(1 / reach, reach),
        "c": scales(1 / 8, 8),
    }


def on_finite_classes(rng):
    reach = 10.0 ** rng.choice([0.5, 1.5])

    def gibbs(loss, prior, h, n):
        Q = rb.softmax(rb.log(prior) + h)
        return rb.exp(Q @ h - rb.kl(Q, prior)) == prior @ rb.exp(h)

    def donsker_varadhan(loss, prior, h, n):
        return rb.sup_over_posteriors(lambda Q: Q @ h - rb.kl(Q, prior), prior) == rb.log(prior @ rb.exp(h))

    def cross_entropy(loss, prior, h, n):
        Q = rb.softmax(h)
        return rb.entropy(Q) + rb.kl(Q, prior) == -Q @ rb.log(prior)

    def data_processing(loss, prior, h, n):
        Q = rb.softmax(h)
        return rb.kl(Q @ E(loss), prior @ E(loss)) <= rb.kl(Q, prior)

    def golden_formula(loss, prior, h, n):
        Q = rb.softmax(h * rb.sample_mean(loss, n))
        return rb.mutual_information(Q) + rb.kl(E(Q), prior) == E(rb.kl(Q, prior))

    def symmetrization(loss, prior, h, n):
        empirical = rb.sample_mean(loss, n)
        return E(rb.hardmax(-empirical) @ (E(loss) - empirical)) <= 2 * E(rb.rademacher_complexity(loss, n))

    law = rng.choice(
        [gibbs, donsker_varadhan, cross_entropy, data_processing, golden_formula, symmetrization]
    )
    draws = {
        "loss": distributions_of(vectors(0, 1, max_d=3)),
        "prior": probability_vectors(),
        "h": vectors(0, reach),
    }
    return law, draws | {"n": sample_sizes(1, 4)}


def on_draws(rng):
    shape, reach = expression(rng, 2), 10.0 ** rng.choice([1, 4, 30])

    def independent_copies(Y, y, p):
        return E(rb.draw(Y) * rb.draw(Y)) == E(Y) ** 2

    def a_path(Y, y, p):
        return E(rb.total(rb.draw(Y, len(y)) * y)) == E(Y) * rb.total(y)

    def signs(Y, y, p):
        return E(rb.total(rb.random_sign(len(y)) * y) ** 2) == rb.total(y**2)

    def tower(Y, y, p):
        first, i = rb.draw(Y), rb.random_index(len(y))
        return E(first * y[i], over=i) == first * rb.mean(y)

    def importance_weights(Y, y, p):
        chances = y / rb.total(y)
        i = rb.random_index(chances=chances)
        return E(y[i] ** 2 / chances[i]) == rb.total(y**2)

    def a_chain(Y, y, p):
        return rb.P(rb.coin(p * (1 + rb.coin(p)) / 2)) == p * (1 + p) / 2

    def rearrangement(Y, y, p):
        return rb.total(y * y[rb.random_indices(len(y))]) <= rb.total(y**2)

    def replacing(Y, y, p):
        i = rb.random_index(len(y))
        return rb.total(y.replaced(i, 2 * y[i])) == rb.total(y) + y[i]

    law = rng.choice(
        [independent_copies, a_path, signs, tower, importance_weights, a_chain, rearrangement, replacing]
    )

    def function(X, a, s, p):
        return law(shape(LIBRARY, s * X, X), shape(LIBRARY, s * a, a), p)

    draws = {"X": distributions(0.1, 2), "a": sequences(0.1, 2, max_length=12)}
    return function, draws | {"s": scales(1 / reach, reach), "p": reals(0.01, 0.99)}


def one_step(w, loss, state, k, rate):
    return w - rate * loss.gradient(w)


def step_through_a_root(w, loss, state, k, rate):
    return w - np.sqrt(rate * rate + 0 * w) * loss.gradient(w)


class OwnGD(rb.FirstOrderOptimizer):
    def update(self, w, g, state, c):
        return (3 * w - 3 * c.eta * g) / 3, state


def in_a_loop(f, eta, x, t):
    for _ in range(t):
        x = f.project(x - eta * f.gradient(x))
    return x


def by_torch(f, eta, x, t):
    import torch

    return rb.TorchOptimizer(torch.optim.SGD, x, lr=eta).run(f, t)


def by_torch_with_a_float32_rate(f, eta, x, t):
    import torch

    rate = torch.tensor(eta.value, dtype=torch.float32)
    return rb.TorchOptimizer(torch.optim.SGD, x, lr=rate, foreach=False).run(f, t)


WAYS_TO_DESCEND = [
    lambda f, eta, x, t: rb.GD(eta, x).run(f, t),
    lambda f, eta, x, t: rb.HeavyBall(eta, x, momentum=0).trajectory(f, t)[-1],
    lambda f, eta, x, t: rb.StepFunction(one_step, x, rate=eta).run(f, t),
    lambda f, eta, x, t: rb.StepFunction(step_through_a_root, x, rate=eta).run(f, t),
    lambda f, eta, x, t: OwnGD(eta, x).run(f, t),
    in_a_loop,
]


def on_optimizers(rng):
    descend = rng.choice(WAYS_TO_DESCEND * 3 + [by_torch, by_torch_with_a_float32_rate])
    problems = rng.choice([convex_functions(max_d=2), convex_problems(max_d=2)])

    def descent(f, x, y, s, t):
        after = descend(f, s / f.L1, x, 1)
        return f.L1 * (1 / s - 1 / 2) * distance(after, x) ** 2 <= f.risk(x) - f.risk(after)

    def non_expansive(f, x, y, s, t):
        return distance(descend(f, 2 * s / f.L1, x, t), descend(f, 2 * s / f.L1, y, t)) <= distance(x, y)

    def same_as_built_in(f, x, y, s, t):
        return distance(descend(f, s / f.L1, x, t), y) == distance(rb.GD(s / f.L1, x).run(f, t), y)

    law = rng.choice([descent, non_expansive, same_as_built_in])
    return law, {"f": problems, "x": points, "y": points, "s": reals(0.1, 1), "t": steps(high=3)}


def on_a_torch_loss(rng):
    import torch

    delta, shift = 10.0 ** rng.randint(0, 5), rng.choice([0.0, 1e3, 1e7])

    def pseudo_huber(w, z):
        return (delta**2 * (torch.sqrt(1 + ((w[0] - z[0]) / delta) ** 2) - 1) + shift) - shift

    def descent_lemma(p, u, v):
        return p.risk(v) - p.risk(u) - dot(p.gradient(u), v - u) <= p.L1 / 2 * distance(u, v) ** 2

    loss = torch_loss(pseudo_huber, [[rng.uniform(-0.5, 0.5)]], box([1]), convex=True, L1=1)
    return descent_lemma, {"p": loss, "u": points, "v": points}


FAMILIES = {
    on_scalars: 460,
    on_distributions: 130,
    on_sequences: 130,
    on_vectors: 130,
    on_plain_matrices: 70,
    on_optimizers: 75,
    on_a_torch_loss: 5,
}
# These are asked for by name, so that each index above keeps its claim.
ARRAY_FAMILIES = {family.__name__: family for family in (on_draws, on_matrices, on_finite_classes)}


def true_claim(index, family=None):
    rng = random.Random(index)
    family = family or rng.choices(list(FAMILIES), list(FAMILIES.values()))[0]
    function, draws = family(rng)
    return claim(f"{family.__name__}-{index}", **draws)(function)
