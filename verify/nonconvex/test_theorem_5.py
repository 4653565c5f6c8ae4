from typing import Any

import numpy as np

from riskbounds import (
    Event,
    P,
    Problem,
    Quantity,
    Sample,
    Statement,
    Vector,
    claim,
    log,
    maximum,
    norm,
    sigma_min,
)
from riskbounds.losses import Instance
from riskbounds.strategies import (
    Chooser,
    minimum_indices,
    points,
    sample_sizes,
    searchable,
    strict_saddle_problems,
)
from riskbounds.verify import bounds, events, examples
from riskbounds.verify.assumptions import A1, A4
from riskbounds.verify.domains import l1_diameter


@searchable
def often_at_the_threshold(choose: Chooser, problem: Instance) -> int:
    """Any n, or the one at which an exponential term of (22) is about 1/2.

    Those terms fall from 1 to 0 within a millionth of n. Only there can samples tell the chance from the bound.
    """
    if choose.flag("any n"):
        return choose.draw(sample_sizes())
    p, level = Problem(problem), log(1 / choose.real("chance", 0.25, 0.75, 0.5))
    cells = (2 * l1_diameter(p) / bounds.net_radius(p)) ** 2
    for_gradients = ((cells + 1) * log(2 * p.d) + log(2) + level) * (p.L0 / p.alpha) ** 4
    for_hessians = ((cells + 2) * log(2 * p.d) + level) * (p.L1 / p.lam) ** 2
    return int(min(256 * maximum(for_gradients, for_hessians).value, 1e15))


@claim("theorem-5-i", assumes=[A1, A4], problem=strict_saddle_problems(max_d=3), n=often_at_the_threshold)
def test_no_other_minima(problem: Problem, n: Quantity) -> Statement:
    """Theorem 5(i): most likely, the local minima of the empirical risk are just the K points (16)."""
    S, r = problem.samples(n), events.radius(problem)
    as_stated = S.minima_count <= problem.K
    for k in range(problem.K):
        center = problem.local_minimum(k)
        as_stated &= S.is_local_minimum(S.minimum_near(center, r), center, r)
    return P(~as_stated.named("(the minima of R_S are the K points (16))")) <= bounds.xi_2(problem, n)


SETTING: dict[str, Any] = {
    "assumes": [A1, A4],
    "problem": strict_saddle_problems(max_d=3),
    "k": minimum_indices,
    "w": lambda problem, k: points(problem, near=problem.minima.points[k], within=problem.L0 / problem.L1),
    "n": often_at_the_threshold,
    "examples": [
        {
            "problem": examples.parabolas([1], L2=0.01, alpha=0.99),
            "k": 0,
            "w": np.array([0.4]),
            "n": 10**6,
        }
    ],
}


def error_bound_fails(problem: Problem, S: Sample, w: Vector, factor: Quantity) -> Event:
    slope = norm(S.gradient(w))
    nearly_stationary = (slope < problem.alpha**2 / (2 * problem.L0)) & (
        sigma_min(S.hessian(w)) > -problem.lam / 2
    )
    return nearly_stationary & (S.distance_to_minima(w) > factor * slope)


@claim("theorem-5-ii", expect="refuted", **SETTING)
def test_as_printed(problem: Problem, k: Quantity, w: Vector, n: Quantity) -> Statement:
    """Theorem 5(ii): most likely, a nearly stationary w is within lambda |grad R_S(w)| / 4 of a minimum."""
    return P(error_bound_fails(problem, problem.samples(n), w, problem.lam / 4)) <= bounds.xi_2(problem, n)


@claim("theorem-5-ii-repaired", **SETTING)
def test_repaired(problem: Problem, k: Quantity, w: Vector, n: Quantity) -> Statement:
    """Theorem 5(ii) with 4 / lambda for lambda / 4."""
    return P(error_bound_fails(problem, problem.samples(n), w, 4 / problem.lam)) <= bounds.xi_2(problem, n)
