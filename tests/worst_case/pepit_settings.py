"""Worst-case problems, each written once so that it runs on PEPit's points and on ours. L1 = L0 = 1."""

import math
import random
import warnings
from typing import Any, NamedTuple

from PEPit import PEP, functions

from riskbounds import claim, minimum, norm
from riskbounds.strategies import convex_functions, lipschitz_functions, points, smooth_functions

# A method takes the gradient and a start, and gives its iterates.


def descent(*rates):
    def run(gradient, x):
        path = [x]
        for rate in rates:
            path.append(path[-1] - rate * gradient(path[-1]))
        return path

    return run


def momentum(*steps):
    """Each step has a rate, a momentum, and how far it looks ahead."""

    def run(gradient, x):
        path = [x, x]
        for rate, beta, ahead in steps:
            last = path[-1] - path[-2]
            path.append(path[-1] + beta * last - rate * gradient(path[-1] + ahead * last))
        return path[1:]

    return run


def thetas(t, last):
    found = [1]
    for k in range(t):
        found.append((1 + math.sqrt(1 + (last if k == t - 1 else 4) * found[-1] ** 2)) / 2)
    return found


def two_sequences(weights):
    def run(gradient, x):
        path, y = [x], x
        for first, second in weights:
            after = path[-1] - gradient(path[-1])
            path.append(after + first * (after - y) + second * (after - path[-1]))
            y = after
        return path

    return run


def optimized(t):
    theta = thetas(t, 8)
    return two_sequences([((theta[k] - 1) / theta[k + 1], theta[k] / theta[k + 1]) for k in range(t)])


def optimized_for_gradient(t):
    theta = thetas(t, 8)[::-1]
    shares = [(2 * theta[k + 1] - 1) / (2 * theta[k] - 1) for k in range(t)]
    return two_sequences([((theta[k] - 1) / theta[k] * shares[k], shares[k]) for k in range(t)])


def similar_triangles(t):
    def run(gradient, x):
        path, z = [x], x
        for theta in thetas(t, 4)[:-1]:
            z = z - theta * gradient((1 - 1 / theta) * path[-1] + 1 / theta * z)
            path.append((1 - 1 / theta) * path[-1] + 1 / theta * z)
        return path

    return run


def triple_momentum(t, condition):
    rho = 1 - condition**-0.5
    return momentum(*[(1 + rho, rho**2 / (2 - rho), rho**2 / ((1 + rho) * (2 - rho)))] * t)


def extragradient(t, rate):
    def run(gradient, x):
        path = [x]
        for _ in range(t):
            path.append(path[-1] - rate * gradient(path[-1] - rate * gradient(path[-1])))
        return path

    return run


def averaged(method):
    def run(gradient, x):
        path = method(gradient, x)
        return [x, sum(path[2:], path[1]) / (len(path) - 1)]

    return run


class Setting(NamedTuple):
    kind: Any
    """"convex", "smooth", "lipschitz", or the condition number of a strongly convex function."""
    method: Any
    measure: str
    start: str


SILVER = [2**0.5, 2, 2**0.5, 2 + 2**0.5, 2**0.5, 2, 2**0.5]
CONVEX_METHODS = {
    "gd": descent(*[1] * 5),
    "short-gd": descent(*[0.3] * 4),
    "long-gd": descent(*[1.8] * 4),
    "silver": descent(*SILVER),
    "nesterov": momentum(*[(1, k / (k + 3), k / (k + 3)) for k in range(6)]),
    "heavy-ball": momentum(*[(1 / (k + 2), k / (k + 2), 0) for k in range(5)]),
    "ogm": optimized(4),
    "triangles": similar_triangles(4),
    "extragradient": extragradient(3, 0.5),
    "averaged-gd": averaged(descent(*[1] * 4)),
}
STRONG_METHODS = {
    "gd": descent(*[1] * 4),
    "best-gd": descent(*[20 / 11] * 3),
    "nesterov": momentum(*[(1, *[(10**0.5 - 1) / (10**0.5 + 1)] * 2)] * 4),
    "heavy-ball": momentum(*[(0.5, 0.4, 0)] * 4),
    "triple-momentum": triple_momentum(4, 10),
}
SETTINGS = {
    **{
        f"convex-{name}-gap": Setting("convex", run, "gap", "distance")
        for name, run in CONVEX_METHODS.items()
    },
    **{
        f"convex-{name}-gradient": Setting("convex", run, "gradient", "distance")
        for name, run in CONVEX_METHODS.items()
    },
    "convex-gd-gradient-from-gap": Setting("convex", CONVEX_METHODS["gd"], "gradient", "gap"),
    "convex-ogm-g": Setting("convex", optimized_for_gradient(4), "gradient", "gap"),
    "convex-nesterov-least-gradient": Setting(
        "convex", CONVEX_METHODS["nesterov"], "least gradient", "distance"
    ),
    "convex-ten-steps": Setting("convex", optimized(10), "gap", "distance"),
    **{
        f"strong-{name}-{measure}": Setting(10, run, measure, measure)
        for name, run in STRONG_METHODS.items()
        for measure in ("gap", "distance")
    },
    "strong-gd-gradient": Setting(10, STRONG_METHODS["gd"], "gradient", "gradient"),
    "strong-silver": Setting(100, descent(*SILVER[:3]), "distance", "distance"),
    "strong-gd-gap-from-distance": Setting(4, descent(1, 1, 1), "gap", "distance"),
    "smooth-gd": Setting("smooth", descent(*[1] * 4), "least gradient", "gap"),
    "smooth-short-gd": Setting("smooth", descent(*[0.5] * 3), "least gradient", "gap"),
    "smooth-long-gd": Setting("smooth", descent(*[1.5] * 3), "least gradient", "gap"),
    "smooth-heavy-ball": Setting("smooth", momentum(*[(0.5, 0.3, 0)] * 3), "least gradient", "gap"),
    "lipschitz-best": Setting("lipschitz", descent(*[0.5] * 3), "least gap", "distance"),
    "lipschitz-last": Setting("lipschitz", descent(*[0.3] * 4), "gap", "distance"),
    "lipschitz-falling": Setting(
        "lipschitz", descent(*[(4 - k) / 5**1.5 for k in range(4)]), "gap", "distance"
    ),
    "lipschitz-averaged": Setting("lipschitz", averaged(descent(*[0.5] * 3)), "gap", "distance"),
    "lipschitz-heavy-ball": Setting(
        "lipschitz", momentum(*[(0.5 / (k + 2), k / (k + 2), 0) for k in range(3)]), "gap", "distance"
    ),
}


def at_random(seed):
    rng = random.Random(seed)
    steps = [
        (rng.uniform(0.1, 1.8), rng.uniform(0, 0.9), rng.choice((0, rng.random())))
        for _ in range(rng.randint(1, 6))
    ]
    kind = rng.choice(("convex", "convex", 10))
    return Setting(
        kind,
        momentum(*steps),
        rng.choice(("gap", "gradient") if kind == "convex" else ("gap", "distance")),
        "distance",
    )


def by_pepit(setting):
    pep, kind = PEP(), setting.kind
    if kind == "lipschitz":
        f = pep.declare_function(functions.ConvexLipschitzFunction, M=1)
    elif kind == "smooth":
        f = pep.declare_function(functions.SmoothFunction, L=1)
    else:
        f = pep.declare_function(
            functions.SmoothStronglyConvexFunction, L=1, mu=0 if kind == "convex" else 1 / kind
        )
    best, start = f.stationary_point(), pep.set_initial_point()
    path = setting.method(f.gradient, start)
    measures = {
        "gap": lambda x: f(x) - f(best),
        "distance": lambda x: (x - best) ** 2,
        "gradient": lambda x: f.gradient(x) ** 2,
    }
    pep.set_initial_condition(measures[setting.start](start) <= 1)
    for x in path if "least" in setting.measure else path[-1:]:
        pep.set_performance_metric(measures[setting.measure.removeprefix("least ")](x))
    # PEPit's stationary point need not be a global minimum.
    for x, gradient, value in list(f.list_of_points) if kind == "smooth" else ():
        if x is not best:
            pep.add_constraint(f(best) <= value - gradient**2 / 2)
    with warnings.catch_warnings(action="ignore"):
        return pep.solve(verbose=0, solver="CLARABEL", tol_gap_abs=1e-9, tol_gap_rel=1e-9, tol_feas=1e-9)


def as_claim(setting, constant):
    kind = setting.kind
    named = {"convex": convex_functions, "smooth": smooth_functions, "lipschitz": lipschitz_functions}

    @claim("setting", f=named[kind]() if kind in named else convex_functions(condition=kind), x0=points)
    def bound(f, x0):
        R = norm(x0 - f.minimum)
        unit = f.L0 / R if kind == "lipschitz" else f.L1
        measures = {
            "gap": f.gap,
            "distance": lambda x: unit * norm(x - f.minimum) ** 2,
            "gradient": lambda x: norm(f.gradient(x)) ** 2 / unit,
        }
        path = setting.method(lambda x: f.gradient(x) / unit, x0)
        watched = path if "least" in setting.measure else path[-1:]
        reached = minimum(*map(measures[setting.measure.removeprefix("least ")], watched))
        return reached <= constant * (f.L0 * R if kind == "lipschitz" else measures[setting.start](x0))

    return bound
