"""Bounds for problems with data whose constants cannot be lowered at all."""

from riskbounds import ERM, GD, SGD, Assumption, E, claim, distance, given, inf, mean, sqrt, sup
from riskbounds.strategies import convex_problems, points, replacements, steps, training_sets

TIGHT = {}


def tight(**draws):
    """The claims are kept from pytest, which would check each at full size."""

    def declare(function):
        TIGHT[function.__name__] = lambda: claim(function.__name__, **{"p": convex_problems()} | draws)(
            function
        )
        return function

    return declare


def pairs(p):
    return replacements(p, max_n=3)


@tight(x0=points, t=steps(4, 4))
def subgradient_average(p, x0, t):
    given((R := distance(x0, p.minimum)) > 0)
    return p.gap(mean(GD(R / (p.L0 * sqrt(t + 1)), x0).trajectory(p, t))) <= p.L0 * R / sqrt(t + 1)


@tight(x0=points, t=steps(3, 3))
def subgradient_last_iterate(p, x0, t):
    """Zamani and Glineur (2023): with these shrinking steps the last iterate has the best rate."""
    given((R := distance(x0, p.minimum)) > 0)
    x = GD(R / (p.L0 * (t + 1) ** 1.5), x0, schedule=lambda k: t - k).run(p, t)
    return p.gap(x) <= p.L0 * R / sqrt(t + 1)


@tight(x0=points, t=steps(3, 3), assumes=[Assumption.SMOOTH, Assumption.CONVEX])
def subgradient_by_diameter(p, x0, t):
    x = GD(p.D / (p.L0 * sqrt(t + 1)), x0).trajectory(p, t)
    return inf(p.gap(x), over="steps") <= p.L0 * p.D / sqrt(t + 1)


@tight(S=training_sets, x0=points, t=steps(2, 2), assumes=[Assumption.NONDEGENERATE])
def subgradient_loop_on_a_set(p, S, x0, t):
    given((R := distance(x0, S.minimum)) > 0)
    path = [x0]
    for _ in range(t):
        path.append(p.project(path[-1] - R / (p.L0 * sqrt(t + 1)) * S.gradient(path[-1])))
    return S.gap(mean(path)) <= p.L0 * R / sqrt(t + 1)


@tight(x0=points, t=steps(3, 3))
def projected_descent(p, x0, t):
    return p.gap(GD(1 / p.L1, x0).run(p, t)) <= p.L1 * distance(x0, p.minimum) ** 2 / (4 * t)


@tight(p=convex_problems(strongly_convex=True), x0=points, t=steps(3, 3))
def projected_contraction(p, x0, t):
    x = GD(1 / p.L1, x0).run(p, t)
    return distance(x, p.minimum) <= (1 - p.mu / p.L1) ** t * distance(x0, p.minimum)


@tight(pair=pairs, x0=points, t=steps(2, 2))
def gd_stability(p, pair, x0, t):
    first, second = (GD(1 / p.L1, x0).run(S, t) for S in pair)
    return distance(first, second) <= 2 * p.L0 * t / (p.L1 * pair[0].n)


@tight(pair=pairs, x0=points, t=steps(2, 2))
def sgd_stability(p, pair, x0, t):
    first, second = (SGD(1 / p.L1, x0).run(S, t) for S in pair)
    return E(distance(first, second)) <= 2 * p.L0 * t / (p.L1 * pair[0].n)


@tight(pair=pairs, t=steps(1, 1))
def uniform_stability_from_the_centre(p, pair, t):
    first, second = (GD(1 / p.L1).run(S, t) for S in pair)
    return sup(abs(p.f.risk(first) - p.f.risk(second))) <= 2 * p.L0**2 * t / (p.L1 * pair[0].n)


@tight(p=convex_problems(strongly_convex=True), pair=pairs)
def erm_stability(p, pair):
    return distance(pair[0].minimum, pair[1].minimum) <= 2 * p.L0 / (p.mu * (pair[0].n + 1))


@tight(pair=pairs)
def penalized_stability(p, pair):
    first, second = (ERM(l2=p.L1).run(S) for S in pair)
    return distance(first, second) <= 2 * p.L0 / (p.L1 * pair[0].n)
