"""PEPit's examples on sums of functions and sets, as claims. See test_pepit_examples.py for `example`."""

# ruff: noqa: F821
from riskbounds import distance, given, inf, minimum, norm, sqrt
from riskbounds.strategies import (
    closed_convex_functions,
    convex_functions,
    convex_sets,
    errors,
    lipschitz_functions,
    points,
)

ANY, TENTH, CLOSED, SET = (
    convex_functions(),
    convex_functions(condition=10),
    closed_convex_functions(),
    convex_sets(),
)
COMPOSITE, LOW = "composite_convex_minimization/", "low_dimensional_worst_cases_scenarios/"
STOCHASTIC, CURVED = "stochastic_and_randomized_convex_minimization/", {"L": 1, "mu": 0.1}


def squared(x, y):
    return distance(x, y) ** 2


def forward_backward(f, h, x, momenta):
    y = x
    for momentum in momenta:
        x, before = h.prox(y - f.gradient(y) / f.L1, 1 / f.L1), x
        y = x + momentum * (x - before)
    return x


def reflect(first, second, w, size):
    """Douglas and Rachford's two points."""
    x = first.prox(w, size)
    return x, second.prox(2 * x - w, size)


def bregman(h, x, y):
    return h(x) - h(y) - h.gradient(y) @ (x - y)


def mirror_path(f, h, C, x, size, n):
    path = [x]
    for _ in range(n):
        path.append((h + C).argmin(size * f.gradient(path[-1]) - h.gradient(path[-1])))
    return path


@example(COMPOSITE + "proximal_gradient", CURVED | {"gamma": 1, "n": 2}, f=TENTH, h=CLOSED, x0=points)
def _(f, h, x0):
    best = (f + h).minimum
    return squared(forward_backward(f, h, x0, [0, 0]), best), squared(x0, best)


@example(COMPOSITE + "accelerated_proximal_gradient", {"L": 1, "mu": 0, "n": 3}, f=ANY, h=CLOSED, x0=points)
def _(f, h, x0):
    F, golden = f + h, (1 + sqrt(5)) / 2
    x = forward_backward(f, h, x0, [0, 2 * (golden - 1) / (1 + sqrt(1 + 4 * golden**2)), 0])
    return F.gap(x), f.L1 * squared(x0, F.minimum)


@example(
    COMPOSITE + "accelerated_proximal_gradient_simplified",
    {"L": 1, "mu": 0, "n": 3},
    f=ANY,
    h=CLOSED,
    x0=points,
)
def _(f, h, x0):
    F = f + h
    return F.gap(forward_backward(f, h, x0, [k / (k + 3) for k in range(3)])), f.L1 * squared(x0, F.minimum)


@example(
    COMPOSITE + "douglas_rachford_splitting",
    {"L": 1, "alpha": 1, "theta": 1, "n": 3},
    f=ANY,
    h=CLOSED,
    w=points,
)
def _(f, h, w):
    F, start = f + h, f.prox(w, 1 / f.L1)
    for _ in range(3):
        x, y = reflect(f, h, w, 1 / f.L1)
        w = w + y - x
    return F.gap(y), f.L1 * squared(start, F.minimum)


@example(
    COMPOSITE + "accelerated_douglas_rachford_splitting",
    CURVED | {"alpha": 0.5, "n": 3},
    f=TENTH,
    h=CLOSED,
    w0=points,
)
def _(f, h, w0):
    F, size, u, w = f + h, 0.5 / f.L1, w0, w0
    for k in range(3):
        x, y = reflect(f, h, u, size)
        w, before = u + (y - x) / 3, w
        u = w + max(k - 1, 0) / (k + 2) * (w - before)
    return F.gap(y), f.L1 * squared(w0, F.minimum + size * f.gradient(F.minimum))


@example(
    COMPOSITE + "douglas_rachford_splitting_contraction", CURVED | {"alpha": 3, "theta": 1, "n": 1},
    f=TENTH, h=CLOSED, v=points, w=points,
)  # fmt: skip
def _(f, h, v, w):
    (a, b), (x, y) = reflect(h, f, v, 3 / f.L1), reflect(h, f, w, 3 / f.L1)
    return squared(v + b - a, w + y - x), squared(v, w)


@example(
    COMPOSITE + "three_operator_splitting", {"mu1": 0.1, "L1": 1, "L3": 1, "alpha": 1, "theta": 1, "n": 1},
    f=TENTH, h=CLOSED, g=ANY, v=points, w=points,
)  # fmt: skip
def _(f, h, g, v, w):
    def step(z):
        x = h.prox(z, 1 / f.L1)
        return z - x + f.prox(2 * x - z - g.gradient(x) / g.L1, 1 / f.L1)

    return squared(step(v), step(w)), squared(v, w)


@example(LOW + "frank_wolfe", {"L": 1, "D": 1, "n": 3}, f=ANY, C=SET, p=points)
@example(
    COMPOSITE + "frank_wolfe",
    {"L": 1, "D": 1, "R": float("inf"), "center": None, "n": 3},
    f=ANY,
    C=SET,
    p=points,
)
def _(f, C, p):
    x = C.project(p)
    for k in range(3):
        x = x + 2 / (k + 2) * (C.argmin(f.gradient(x)) - x)
    return (f + C).gap(x), f.L1 * C.D**2


@example(COMPOSITE + "bregman_proximal_point", {"gamma": 3, "n": 2}, h=ANY, f=CLOSED, x0=points)
def _(h, f, x0):
    x = x0
    for _ in range(2):
        x = (3 * f + h).argmin(-h.gradient(x))
    return f.gap(x), bregman(h, f.minimum, x0)


# f is 1-smooth relative to h if h - f is convex.
@example(
    COMPOSITE + "no_lips_in_function_value", {"L": 1, "gamma": 0.5, "n": 2}, f=ANY, rest=ANY, C=SET, x0=points
)
def _(f, rest, C, x0):
    F, h = f + C, f + rest
    return F.gap(mirror_path(f, h, C, x0, 0.5, 2)[-1]), bregman(h, F.minimum, x0)


@example(
    COMPOSITE + "no_lips_in_bregman_divergence",
    {"L": 1, "gamma": 1, "n": 3},
    f=ANY,
    rest=ANY,
    C=SET,
    x0=points,
)
def _(f, rest, C, x0):
    x = mirror_path(f, h := f + rest, C, x0, 1, 3)
    return inf([bregman(h, x[k], x[k + 1]) for k in range(3)], over="steps"), bregman(h, (f + C).minimum, x0)


@example(
    COMPOSITE + "improved_interior_algorithm", {"L": 1, "mu": 1, "c": 1, "lam": 1, "n": 2},
    f=ANY, kernel=convex_functions(strongly=True), C=SET, p=points,
)  # fmt: skip
def _(f, kernel, C, p):
    h, F, c = f.L1 / kernel.mu * kernel, f + C, 1
    x = z = x0 = C.project(p)
    for _ in range(2):
        share = (sqrt(c**2 + 4 * c) - c) / 2
        c = (1 - share) * c
        z = (h + C).argmin(share / c * f.gradient(x + share * (z - x)) - h.gradient(z))
        x = x + share * (z - x)
    return f(x) - f(F.minimum), bregman(h, F.minimum, x0) + F.gap(x0)


def relatively_smooth(one, other, C, p):
    """Any f for which h - f and h + f are convex, its mirror steps, and how far they lower it."""
    f, h = (one - other) / 2, (one + other) / 2
    path = mirror_path(f, h, C, C.project(p), 0.5, 2)
    return h, path, f(path[0]) - f(path[-1])


@example(
    "nonconvex_optimization/no_lips_1", {"L": 1, "gamma": 0.5, "n": 2}, one=ANY, other=ANY, C=SET, p=points
)
def _(one, other, C, p):
    h, x, drop = relatively_smooth(one, other, C, p)
    return minimum(bregman(h, x[1], x[0]), bregman(h, x[2], x[1])), drop


@example(
    "nonconvex_optimization/no_lips_2", {"L": 1, "gamma": 0.5, "n": 2}, one=ANY, other=ANY, C=SET, p=points
)
def _(one, other, C, p):
    h, x, drop = relatively_smooth(one, other, C, p)
    return minimum(bregman(h, x[0], x[1]), bregman(h, x[1], x[2])), drop


@example(
    "nonconvex_optimization/difference_of_convex_algorithm", {"mu1": 0.1, "mu2": 0.1, "L1": 1, "L2": 1, "n": 2},
    f=TENTH, other=TENTH, x0=points,
)  # fmt: skip
def _(f, other, x0):
    g, path = f.L1 / other.L1 * other, [x0]
    for _ in range(2):
        path.append(f.argmin(-g.gradient(path[-1])))
    slopes = [norm((f - g).gradient(x)) ** 2 for x in path]
    # The least value of f - g is at most each of these.
    lower = [(f - g)(x) - slope / (2 * (f.L1 - g.mu)) for x, slope in zip(path, slopes, strict=True)]
    return inf(slopes, over="steps"), f.L1 * ((f - g)(x0) - inf(lower, over="steps"))


TWO_SETS = {"A": SET, "B": SET, "x0": points}


@example(LOW + "alternate_projections", {"n": 2}, **TWO_SETS)
def _(A, B, x0):
    x = B.project(A.project(B.project(A.project(x0))))
    return squared(x, A.project(x)), squared(x0, (A + B).minimum)


@example(LOW + "averaged_projections", {"n": 2}, **TWO_SETS)
def _(A, B, x0):
    x = x0
    for _ in range(2):
        x = (A.project(x) + B.project(x)) / 2
    return squared(A.project(x), B.project(x)), squared(x0, (A + B).minimum)


@example(LOW + "dykstra", {"n": 2}, **TWO_SETS)
def _(A, B, x0):
    x, p, q = x0, 0, 0
    for _ in range(2):
        y = A.project(x + p)
        p, x = x + p - y, B.project(y + q)
        q = y + q - x
    return squared(x, A.project(x)), squared(x0, (A + B).minimum)


def inexact_prox(f, e, v, size, share):
    """Its error may be that share of its step, which is at most the exact step plus the error."""
    x = f.prox(v + (error := e(share / (1 - share) * distance(f.prox(v, size), v))), size)
    given(norm(error) <= share * distance(x, v))
    return x


@example(
    "inexact_proximal_methods/relatively_inexact_proximal_point_algorithm", {"n": 2, "gamma": 10, "sigma": 0.5},
    f=CLOSED, x0=points, e=errors,
)  # fmt: skip
def _(f, x0, e):
    return f.gap(inexact_prox(f, e, inexact_prox(f, e, x0, 10, 0.5), 10, 0.5)), squared(x0, f.minimum)


@example(
    "inexact_proximal_methods/partially_inexact_douglas_rachford_splitting",
    CURVED | {"n": 1, "gamma": 1.5, "sigma": 0.2}, f=TENTH, h=CLOSED, z=points, x=points,
)  # fmt: skip
def _(f, h, z, x):
    best, size = (f + h).minimum, 1.5 / f.L1
    y, fixed = h.prox(x - size * f.gradient(x), size), best + size * f.gradient(best)
    given(distance(x + size * f.gradient(x), z) <= 0.2 * distance(y + size * f.gradient(x), z))
    return squared(z + y - x, fixed), squared(z, fixed)


ONLINE = {"f": lipschitz_functions(), "g": lipschitz_functions(), "C": SET, "p": points, "q": points}
TWO_ROUNDS = {"M": 1, "D": 1, "n": 2}


def regret(f, g, C, p, q, second):
    """Of two rounds with 1-Lipschitz losses, against any point of C."""
    f, g, first, rival = f / f.L0, g / g.L0, C.project(p), C.project(q)
    return f(first) + g(second(f, first)) - (f + g)(rival), C.D


@example("online_learning/online_gradient_descent", TWO_ROUNDS, **ONLINE)
def _(f, g, C, p, q):
    return regret(f, g, C, p, q, lambda f, x: C.project(x - C.D / sqrt(2) * f.gradient(x)))


@example("online_learning/online_follow_leader", TWO_ROUNDS, **ONLINE)
def _(f, g, C, p, q):
    return regret(f, g, C, p, q, lambda f, _: (f + C).minimum)


@example("online_learning/online_follow_regularized_leader", TWO_ROUNDS, **ONLINE)
def _(f, g, C, p, q):
    return regret(f, g, C, p, q, lambda f, x: (f + C).prox(x, C.D / sqrt(2)))


@example("online_learning/online_frank_wolfe", TWO_ROUNDS, **ONLINE)
def _(f, g, C, p, q):
    return regret(f, g, C, p, q, lambda f, x: C.argmin(f.gradient(x)))


TERMS = {"f": TENTH, "g": TENTH, "x0": points}


def sgd_step(f, g, x0):
    """With both terms scaled to L1 = 1: the mean squared distance after and before, and the variance at the minimum."""
    terms = f / f.L1, g / g.L1
    best = sum(terms).minimum
    after = sum(squared(x0 - term.gradient(x0), best) for term in terms) / 2
    return after, squared(x0, best), sum(norm(term.gradient(best)) ** 2 for term in terms) / 2


@example(STOCHASTIC + "sgd", CURVED | {"gamma": 1, "v": 0.5, "R": 1, "n": 2}, **TERMS)
def _(f, g, x0):
    after, before, variance = sgd_step(f, g, x0)
    given(variance <= before / 4)
    return after, before


@example(STOCHASTIC + "sgd_overparametrized", CURVED | {"gamma": 1, "n": 2}, **TERMS)
def _(f, g, x0):
    # Each term is moved so that it is least at the minimum of f.
    other = g.gradient(x0 - f.minimum + g.minimum) / g.L1
    after = squared(x0 - f.gradient(x0) / f.L1, f.minimum) + squared(x0 - other, f.minimum)
    return after / 2, squared(x0, f.minimum)


@example(STOCHASTIC + "saga", CURVED | {"n": 2}, **TERMS, h=CLOSED, a=points, b=points)
def _(f, g, x0, h, a, b):
    terms, size = (f, f.L1 / g.L1 * g), 1 / (2 * (2 * f.mu + f.L1))
    best = (sum(terms) / 2 + h).minimum

    def potential(x, stored):
        lag = sum(bregman(term, point, best) for term, point in zip(terms, stored, strict=True)) / 2
        return lag + squared(x, best) / (4 * size * (1 - f.mu * size))

    old = [terms[0].gradient(a), terms[1].gradient(b)]
    x = [h.prox(x0 - size * (terms[i].gradient(x0) - old[i] + sum(old) / 2), size) for i in range(2)]
    return (potential(x[0], (x0, b)) + potential(x[1], (a, x0))) / 2, potential(x0, (a, b))


@example(STOCHASTIC + "point_saga", CURVED | {"n": 2}, **TERMS, a=points, b=points)
def _(f, g, x0, a, b):
    terms, size, old = (f / f.L1, g / g.L1), 2, [a - x0, b - x0]
    best = sum(terms).minimum

    def potential(x, stored):
        lag = sum(squared(term.gradient(best), one) for term, one in zip(terms, stored, strict=True)) / 2
        return squared(x, best) + 10 * lag

    x = [terms[i].prox(x0 + size * (old[i] - sum(old) / 2), size) for i in range(2)]
    after = potential(x[0], (terms[0].gradient(x[0]), old[1])) + potential(
        x[1], (old[0], terms[1].gradient(x[1]))
    )
    return after / 2, potential(x0, old)
