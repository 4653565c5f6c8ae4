"""PEPit's examples on one function, as claims. See test_pepit_examples.py for `example`."""

# ruff: noqa: F821
import math

from riskbounds import E, distance, given, inf, norm, random_index, sqrt, unit_vector
from riskbounds.strategies import (
    closed_convex_functions,
    convex_functions,
    errors,
    lipschitz_functions,
    pl_functions,
    points,
    smooth_functions,
)

CONVEX = {"f": convex_functions(), "x0": points}
STRONG = {"f": convex_functions(condition=10), "x0": points}
CLOSED = {"f": closed_convex_functions(), "x0": points}
PLAIN, CURVED = {"L": 1, "n": 3}, {"L": 1, "mu": 0.1, "n": 3}
FLOW = "continuous_time_models/"
UNCONSTRAINED, LOW = "unconstrained_convex_minimization/", "low_dimensional_worst_cases_scenarios/"


def of_difference(largest):
    """PEPit finds the largest difference of the two sides, which is 0."""
    return 1 + largest


def of_rate(largest):
    """PEPit finds how fast a potential falls at least."""
    return -1 / largest


def off(f, x):
    return distance(x, f.minimum) ** 2


def descend(f, x, *sizes):
    for size in sizes:
        x = x - size / f.L1 * f.gradient(x)
    return x


def accelerate(f, x, momenta, error=lambda g: 0):
    y = x
    for momentum in momenta:
        g = f.gradient(y)
        x, before = y - (g + error(g)) / f.L1, x
        y = x + momentum * (x - before)
    return x


def thetas(n, last=4):
    found = [1]
    for k in range(n):
        found.append((1 + sqrt(1 + (last if k == n - 1 else 4) * found[-1] ** 2)) / 2)
    return found


def two_momenta(f, y, weights):
    x = y
    for first, second in weights:
        x, before = descend(f, y, 1), x
        y = x + first * (x - before) + second * (x - y)
    return y


@example(UNCONSTRAINED + "gradient_descent", PLAIN | {"gamma": 1}, **CONVEX)
def _(f, x0):
    return f.gap(descend(f, x0, 1, 1, 1)), f.L1 * off(f, x0)


@example(UNCONSTRAINED + "gradient_descent_silver_stepsize_convex", PLAIN, **CONVEX)
def _(f, x0):
    return f.gap(descend(f, x0, sqrt(2), 2, sqrt(2))), f.L1 * off(f, x0)


@example(UNCONSTRAINED + "gradient_descent_silver_stepsize_strongly_convex", CURVED | {"n": 2}, **STRONG)
def _(f, x0):
    spread = 0.9 + sqrt(1.81)
    sizes = ((1 + 10 * z) / (1 + z) for z in (0.1 / spread, 0.1 * spread))
    return off(f, descend(f, x0, *sizes)), off(f, x0)


@example(UNCONSTRAINED + "accelerated_gradient_convex", CURVED | {"mu": 0}, **CONVEX)
def _(f, x0):
    t = thetas(3)
    return f.gap(accelerate(f, x0, [(t[k] - 1) / t[k + 1] for k in range(3)])), f.L1 * off(f, x0)


@example(UNCONSTRAINED + "accelerated_gradient_convex_simplified", CURVED | {"mu": 0}, **CONVEX)
def _(f, x0):
    return f.gap(accelerate(f, x0, [k / (k + 3) for k in range(3)])), f.L1 * off(f, x0)


@example(UNCONSTRAINED + "accelerated_gradient_strongly_convex", CURVED, **STRONG)
def _(f, x0):
    root = sqrt(f.mu / f.L1)
    return f.gap(accelerate(f, x0, [(1 - root) / (1 + root)] * 3)), f.gap(x0) + f.mu / 2 * off(f, x0)


@example(UNCONSTRAINED + "heavy_ball_momentum", CURVED | {"alpha": 0.5, "beta": 0.6}, **STRONG)
def _(f, x0):
    x = before = x0
    for _ in range(3):
        x, before = descend(f, x, 0.5) + 0.6 * (x - before), x
    return f.gap(x), f.gap(x0)


@example(LOW + "optimized_gradient", PLAIN, **CONVEX)
@example(UNCONSTRAINED + "optimized_gradient", PLAIN, **CONVEX)
def _(f, x0):
    t = thetas(3, 8)
    x = two_momenta(f, x0, [((t[k] - 1) / t[k + 1], t[k] / t[k + 1]) for k in range(3)])
    return f.gap(x), f.L1 * off(f, x0)


@example(UNCONSTRAINED + "optimized_gradient_for_gradient", PLAIN, **CONVEX)
def _(f, x0):
    t = thetas(3, 8)[::-1]
    shares = [(2 * t[k + 1] - 1) / (2 * t[k] - 1) for k in range(3)]
    x = two_momenta(f, x0, [((1 - 1 / t[k]) * shares[k], shares[k]) for k in range(3)])
    return norm(f.gradient(x)) ** 2, f.L1 * f.gap(x0)


@example(UNCONSTRAINED + "triple_momentum", CURVED, **STRONG)
def _(f, x0):
    rho, x, y = 1 - sqrt(0.1), x0, x0
    before = x0
    for _ in range(3):
        x, before = x + rho**2 / (2 - rho) * (x - before) - (1 + rho) / f.L1 * f.gradient(y), x
        y = x + rho**2 / ((1 + rho) * (2 - rho)) * (x - before)
    return f.gap(x + rho**2 / (1 - rho**2) * (x - before)), f.L1 * off(f, x0)


@example(UNCONSTRAINED + "information_theoretic_exact_method", CURVED, **STRONG)
def _(f, x0):
    q, A, x, z = f.mu / f.L1, 0, x0, x0
    for _ in range(3):
        A, old = ((1 + q) * A + 2 + 2 * sqrt((1 + A) * (1 + q * A))) / (1 - q) ** 2, A
        y = z + old / ((1 - q) * A) * (x - z)
        pace = ((1 - q) ** 2 * A - (1 + q) * old) / (2 * (1 + q + q * old))
        x, z = descend(f, y, 1), z + pace * (q * (y - z) - f.gradient(y) / f.L1)
    return off(f, z), off(f, x0)


@example(UNCONSTRAINED + "robust_momentum", {"L": 1, "mu": 0.1, "lam": 1}, **STRONG, x1=points)
def _(f, x0, x1):
    rho, L, mu = 0.9, f.L1, f.mu

    def step(before, x):
        y = x + rho**3 / (9 * (1 - rho) ** 2 * (1 + rho)) * (x - before)
        after = x + 10 * rho**3 / 9 * (x - before) - 10 * (1 - rho) ** 2 * (1 + rho) / L * f.gradient(y)
        slack = (L - mu) * (f.gap(y) - mu / 2 * off(f, y)) - norm(
            f.gradient(y) - mu * (y - f.minimum)
        ) ** 2 / 2
        weight = mu**2 * (9 - 10 * rho**2) / (2 * rho * (1 - rho))
        return after, slack + weight * off(f, x + (after - x) / (1 - rho**2))

    x2, first = step(x0, x1)
    return step(x1, x2)[1], first


@example(
    UNCONSTRAINED + "subgradient_method", {"M": 1, "n": 3, "gamma": 0.5}, f=lipschitz_functions(), x0=points
)
def _(f, x0):
    R, path = distance(x0, f.minimum), [x0]
    for _ in range(3):
        path.append(path[-1] - R / (2 * f.L0) * f.gradient(path[-1]))
    return inf([f.gap(x) for x in path], over="steps"), f.L0 * R


@example(
    UNCONSTRAINED + "epsilon_subgradient_method", {"M": 1, "n": 1, "gamma": 0.5, "eps": 0.25, "R": 1},
    f=lipschitz_functions(), x0=points, w=points,
)  # fmt: skip
def _(f, x0, w):
    R, g = distance(x0, f.minimum), f.gradient(w)
    given(f(x0) - f(w) - g @ (x0 - w) <= f.L0 * R / 4)
    return inf([f.gap(x0), f.gap(x0 - R / (2 * f.L0) * g)], over="steps"), f.L0 * R


@example(UNCONSTRAINED + "proximal_point", {"gamma": 3, "n": 3}, **CLOSED)
def _(f, x0):
    return f.gap(f.prox(f.prox(f.prox(x0, 3), 3), 3)), off(f, x0)


@example(UNCONSTRAINED + "accelerated_proximal_point", {"A0": 5, "gammas": [1, 2], "n": 2}, **CLOSED)
def _(f, x0):
    x, v, A = x0, x0, 5
    for size in (1, 2):
        share = (sqrt((A * size) ** 2 + 4 * A * size) - A * size) / 2
        y = x + share * (v - x)
        x = f.prox(y, size)
        v, A = v + (x - y) / share, (1 - share) * A
    return f.gap(x), f.gap(x0) + 2.5 * off(f, x0)


@example(UNCONSTRAINED + "gradient_exact_line_search", CURVED | {"n": 2}, **STRONG)
def _(f, x0):
    x = x0
    for _ in range(2):
        x = f.line_search(x, f.gradient(x))
    return f.gap(x), f.gap(x0)


@example(UNCONSTRAINED + "conjugate_gradient", PLAIN | {"n": 2}, **CONVEX)
def _(f, x0):
    x, seen = x0, []
    for _ in range(2):
        seen.append(f.gradient(x))
        x = f.line_search(x, *seen)
    return f.gap(x), f.L1 * off(f, x0)


@example(UNCONSTRAINED + "inexact_gradient_exact_line_search", CURVED | {"epsilon": 0.1}, **STRONG, e=errors)
def _(f, x0, e):
    x = x0
    for _ in range(3):
        x = f.line_search(x, f.gradient(x) + e(norm(f.gradient(x)) / 10))
    return f.gap(x), f.gap(x0)


@example(LOW + "inexact_gradient", CURVED | {"epsilon": 0.1}, **STRONG, e=errors)
@example(UNCONSTRAINED + "inexact_gradient_descent", CURVED | {"epsilon": 0.1}, **STRONG, e=errors)
def _(f, x0, e):
    x = x0
    for _ in range(3):
        g = f.gradient(x)
        x = x - 2 / (1.1 * f.L1 + 0.9 * f.mu) * (g + e(norm(g) / 10))
    return f.gap(x), f.gap(x0)


@example(UNCONSTRAINED + "inexact_accelerated_gradient", PLAIN | {"epsilon": 0.1}, **CONVEX, e=errors)
def _(f, x0, e):
    x = accelerate(f, x0, [k / (k + 3) for k in range(3)], lambda g: e(norm(g) / 10))
    return f.gap(x), f.L1 * off(f, x0)


@example("tutorials/gradient_descent_contraction", CURVED | {"gamma": 1}, **STRONG, y0=points)
def _(f, x0, y0):
    return distance(descend(f, x0, 1, 1, 1), descend(f, y0, 1, 1, 1)) ** 2, distance(x0, y0) ** 2


@example(LOW + "gradient_descent", PLAIN | {"gamma": 1}, f=smooth_functions(), x0=points)
@example("nonconvex_optimization/gradient_descent", PLAIN | {"gamma": 1}, f=smooth_functions(), x0=points)
def _(f, x0):
    path = [descend(f, x0, *[1] * k) for k in range(4)]
    return inf([norm(f.gradient(x)) ** 2 for x in path], over="steps"), f.L1 * (f(x0) - f(path[-1]))


PL = {"f": pl_functions(condition=5), "x0": points}
LOJASIEWICZ, ONE_STEP = (
    "nonconvex_optimization/gradient_descent_quadratic_lojasiewicz_",
    {"L": 1, "mu": 0.2, "gamma": 1, "n": 1},
)


@example(LOJASIEWICZ + "naive", ONE_STEP, **PL)
@example(LOJASIEWICZ + "intermediate", ONE_STEP | {"alpha": 0.1}, **PL)
@example(LOJASIEWICZ + "expensive", ONE_STEP, **PL)
def _(f, x0):
    return f.gap(descend(f, x0, 1)), f.gap(x0)


@example("adaptive_methods/polyak_steps_in_distance_to_optimum", None, **STRONG)
def _(f, x0):
    given(norm(g := f.gradient(x0)) > 0)
    size = 2 * f.gap(x0) / norm(g) ** 2
    rate = (size * f.L1 - 1) * (1 - size * f.mu) / (size * (f.L1 + f.mu) - 1)
    return off(f, x0 - size * g), rate * off(f, x0)


@example("adaptive_methods/polyak_steps_in_function_value", None, **STRONG)
def _(f, x0):
    given(f.gap(x0) > 0)
    h = 2 - norm(f.gradient(x0)) ** 2 / (2 * f.L1 * f.gap(x0))
    return f.gap(descend(f, x0, h)), (h - 1) * (h * (3 - h * (1 + f.mu / f.L1)) - 1) * f.gap(x0)


@example(
    "potential_functions/gradient_descent_lyapunov_1", PLAIN | {"gamma": 1}, ratio=of_difference, **CONVEX
)
def _(f, x0):
    x1 = descend(f, x0, 1)
    return 4 * f.gap(x1) + f.L1 / 2 * off(f, x1), 3 * f.gap(x0) + f.L1 / 2 * off(f, x0)


@example(
    "potential_functions/gradient_descent_lyapunov_2", PLAIN | {"gamma": 1}, ratio=of_difference, **CONVEX
)
def _(f, x0):
    def potential(n, x):
        return (2 * n + 1) * f.L1 * f.gap(x) + n * (n + 2) * norm(f.gradient(x)) ** 2 + f.L1**2 * off(f, x)

    return potential(4, descend(f, x0, 1)), potential(3, x0)


@example(
    "potential_functions/accelerated_gradient_method", {"L": 1, "gamma": 1, "lam": math.sqrt(6)}, ratio=of_difference,
    **CONVEX, z=points,
)  # fmt: skip
def _(f, x0, z):
    y = x0 + (z - x0) / 3
    after = 9 * f.gap(descend(f, y, 1)) + f.L1 / 2 * off(f, z - 3 / f.L1 * f.gradient(y))
    return after, 6 * f.gap(x0) + f.L1 / 2 * off(f, z)


# Each flow's potential falls: the terms of its derivative are on the two sides.
@example(FLOW + "gradient_flow_convex", {"t": 2.5}, ratio=of_difference, **CONVEX)
def _(f, x0):
    g = f.gradient(x0)
    return f.gap(x0), 2.5 * g @ g + g @ (x0 - f.minimum)


@example(
    FLOW + "gradient_flow_strongly_convex",
    {"mu": 1},
    ratio=of_rate,
    f=convex_functions(strongly=True),
    x0=points,
)
def _(f, x0):
    return f.mu * f.gap(x0), norm(f.gradient(x0)) ** 2


@example(
    FLOW + "accelerated_gradient_flow_convex",
    {"t": 2},
    ratio=of_difference,
    **CONVEX,
    ahead=points,
)
def _(f, x0, ahead):
    g, speed = f.gradient(x0), ahead - x0
    return 4 * f.gap(x0), 4 * (ahead - f.minimum) @ g - 4 * g @ speed


@example(
    FLOW + "accelerated_gradient_flow_strongly_convex", {"mu": 1, "psd": True}, ratio=of_rate,
    f=convex_functions(strongly=True), x0=points, ahead=points,
)  # fmt: skip
def _(f, x0, ahead):
    g, speed, lead = f.gradient(x0), ahead - x0, ahead - f.minimum
    return f.gap(x0) + f.mu / 2 * lead @ lead, lead @ (f.mu * speed + g) - g @ speed


def coordinate_step(f, x):
    i = random_index(f.d)
    return x - f.gradient(x).coordinate(i) / f.L1 * unit_vector(f.d, i)


@example(
    "stochastic_and_randomized_convex_minimization/randomized_coordinate_descent_smooth_convex",
    None,
    **CONVEX,
)
def _(f, x0):
    def potential(k, x):
        return (k / f.d + 1) * f.gap(x) + f.L1 / 2 * off(f, x)

    return E(potential(4, coordinate_step(f, x0))), potential(3, x0)


@example(
    "stochastic_and_randomized_convex_minimization/randomized_coordinate_descent_smooth_strongly_convex",
    None,
    **STRONG,
)
def _(f, x0):
    return E(off(f, coordinate_step(f, x0))), ((1 - f.mu / f.L1) ** 2 + f.d - 1) / f.d * off(f, x0)
