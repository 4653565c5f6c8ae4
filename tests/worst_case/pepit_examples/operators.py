"""PEPit's examples on operators, as claims. See test_pepit_examples.py for `example`."""

# ruff: noqa: F821
from riskbounds import distance
from riskbounds.strategies import convex_functions, convex_sets, monotone_operators, nonexpansive_maps, points

FIXED, LOW = "fixed_point_problems/", "low_dimensional_worst_cases_scenarios/"
MONOTONE = "monotone_inclusions_variational_inequalities/"
MAP, OPERATOR = {"T": nonexpansive_maps(), "x0": points}, {"A": monotone_operators(), "x0": points}
STRONG, COCOERCIVE = monotone_operators(strongly=True), monotone_operators(cocoercive=True)


def squared(x, y):
    return distance(x, y) ** 2


def mixed(T, x0, shares, anchored):
    """Each step keeps a share of the start or of the last point. Gives the last residual and the first distance."""
    x = x0
    for share in shares:
        x = T(x) + share * ((x0 if anchored else x) - T(x))
    return squared(x, T(x)), squared(x0, T.fixed_point)


@example(LOW + "halpern_iteration", {"n": 3}, **MAP)
@example(FIXED + "halpern_iteration", {"n": 3}, **MAP)
def _(T, x0):
    return mixed(T, x0, [1 / (k + 2) for k in range(3)], anchored=True)


@example(
    FIXED + "optimal_contractive_halpern_iteration", {"n": 2, "gamma": 2}, T=nonexpansive_maps(0.5), x0=points
)
def _(T, x0):
    return mixed(T, x0, [3 / (4 ** (k + 2) - 1) for k in range(2)], anchored=True)


@example(FIXED + "krasnoselskii_mann_constant_step_sizes", {"n": 3, "gamma": 0.75}, **MAP)
def _(T, x0):
    residual, start = mixed(T, x0, [0.25] * 3, anchored=False)
    return residual / 4, start


@example(FIXED + "krasnoselskii_mann_increasing_step_sizes", {"n": 3}, **MAP)
def _(T, x0):
    residual, start = mixed(T, x0, [1 / (k + 2) for k in range(3)], anchored=False)
    return residual / 4, start


@example(LOW + "proximal_point", {"alpha": 2, "n": 3}, **OPERATOR)
@example(MONOTONE + "proximal_point", {"alpha": 2, "n": 3}, **OPERATOR)
def _(A, x0):
    x = A.resolvent(A.resolvent(x0, 2), 2)
    return squared(A.resolvent(x, 2), x), squared(x0, A.zero)


@example(MONOTONE + "accelerated_proximal_point", {"alpha": 2, "n": 3}, **OPERATOR)
def _(A, x0):
    x = y = behind = x0
    for k in range(2):
        x, before = A.resolvent(y, 2), x
        y, behind = x + k / (k + 2) * (x - 2 * before + behind), y
    return squared(A.resolvent(y, 2), y), squared(x0, A.zero)


@example(MONOTONE + "optimal_strongly_monotone_proximal_point", {"n": 3, "mu": 0.5}, A=STRONG, x0=points)
def _(A, x0):
    x = y = behind = x0
    phi = [(4**k - 1) / 3 for k in range(5)]
    for k in range(3):
        x, before = A.resolvent(y, 0.5 / A.mu), x
        move = (phi[k + 1] - 1) * (x - before) - phi[k + 1] * (y - x) + 2 * phi[k] * (behind - before)
        y, behind = x + move / phi[k + 2], y
    return squared(behind, x), squared(x0, A.zero)


def splitting(first, second, v, w, relaxation, forward=lambda x: 0):
    def step(z):
        x = first.resolvent(z)
        return z + relaxation * (second.resolvent(2 * x - z - forward(x)) - x)

    return squared(step(v), step(w)), squared(v, w)


@example(
    MONOTONE + "douglas_rachford_splitting", {"L": 1, "mu": 0.1, "alpha": 1, "theta": 0.9},
    A=monotone_operators(), B=STRONG, v=points, w=points,
)  # fmt: skip
def _(A, B, v, w):
    return splitting(0.1 / B.mu * B, A / A.L1, v, w, 0.9)


@example(
    MONOTONE + "douglas_rachford_splitting_2", {"beta": 1, "mu": 0.1, "alpha": 1, "theta": 1.5},
    A=COCOERCIVE, B=STRONG, v=points, w=points,
)  # fmt: skip
def _(A, B, v, w):
    return splitting(0.1 / B.mu * B, A / A.L1, v, w, 1.5)


@example(
    MONOTONE + "three_operator_splitting", {"L": 1, "mu": 0.1, "beta": 1, "alpha": 1, "theta": 1.3},
    A=monotone_operators(), B=COCOERCIVE, f=convex_functions(condition=10), v=points, w=points,
)  # fmt: skip
def _(A, B, f, v, w):
    return splitting(B / B.L1, A, v, w, 1.3, (f / f.L1).gradient)


def optimistic(A, C, x0, n):
    size, x = 0.25 / A.L1, C.project(x0)
    lead = x
    for _ in range(n):
        lead, before = C.project(x - size * A(lead)), lead
        x = lead + size * (A(before) - A(lead))
    return squared(lead, before), squared(x0, (A + C).zero)


@example(MONOTONE + "optimistic_gradient", {"n": 2, "gamma": 0.25, "L": 1}, **OPERATOR, C=convex_sets())
def _(A, x0, C):
    return optimistic(A, C, x0, 2)


@example(
    MONOTONE + "optimistic_gradient_refined", {"n": 1, "gamma": 0.25, "L": 1}, **OPERATOR, C=convex_sets()
)
@example(
    MONOTONE + "optimistic_gradient_refined_cocoercive", {"n": 1, "gamma": 0.25, "beta": 1},
    A=COCOERCIVE, x0=points, C=convex_sets(),
)  # fmt: skip
def _(A, x0, C):
    return optimistic(A, C, x0, 1)


@example(MONOTONE + "past_extragradient", {"n": 2, "gamma": 0.25, "L": 1}, **OPERATOR, C=convex_sets())
def _(A, x0, C):
    size, x = 0.25 / A.L1, C.project(x0)
    lead = x
    for _ in range(2):
        lead = C.project(x - size * A(lead))
        x, before = C.project(x - size * A(lead)), x
    return squared(x, before), squared(x0, (A + C).zero)
