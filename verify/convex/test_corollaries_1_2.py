import numpy as np

from riskbounds import GD, SGD, Problem, Quantity, Statement, Vector, claim, excess_over_empirical_minimum
from riskbounds.losses import Instance, l2_ball, quadratic
from riskbounds.strategies import Chooser, convex_problems, parts, points, sample_sizes, searchable, steps
from riskbounds.verify import bounds, examples
from riskbounds.verify.assumptions import A1, A2, A3


@searchable
def often_well_scaled(choose: Chooser) -> Instance:
    """(58) is not homogeneous in w. (15) bites by t = 2^19 only on well-conditioned losses with D near 1."""
    if choose.flag("any loss"):
        return choose.draw(convex_problems())
    d, masses = parts.dimension(choose, 1, 3), parts.masses(choose)
    slopes = parts.noise(choose, "slopes", len(masses), d, 1 / 64, 1 / 4, one_in=8)
    hessians = np.tile(np.eye(d), (len(masses), 1, 1))
    domain, constant = l2_ball(d, choose.scale("radius", 1 / 2, 1)), choose.scale("constant", 1 / 4, 4)
    return Instance(quadratic(domain, masses, hessians, slopes - masses @ slopes / masses.sum(), constant))


@claim(
    "corollary-1",
    examples=[{"problem": examples.parabolas([1, 1], [16, -16]), "w0": np.zeros(1), "n": 512, "t": 8192}],
    assumes=[A1, A2, A3],
    problem=convex_problems(),
    w0=points,
    n=sample_sizes(),
    t=steps(high=8192),
)
def test_gd_excess_risk(problem: Problem, w0: Vector, n: Quantity, t: Quantity) -> Statement:
    """Corollary 1, (14): GD's excess risk, as (11) with (53) put in."""
    S, epsilon = problem.samples(n), bounds.gd_error(problem, t).named("epsilon")
    w = GD(1 / problem.L1, w0).run(S, t)
    return excess_over_empirical_minimum(problem, S, w) <= bounds.convex_excess_risk(problem, n, epsilon)


@claim(
    "corollary-2",
    assumes=[A1, A2, A3],
    problem=often_well_scaled(),
    w0=points,
    n=sample_sizes(),
    t=steps(high=2**19),
)
def test_sgd_excess_risk(problem: Problem, w0: Vector, n: Quantity, t: Quantity) -> Statement:
    """Corollary 2, (15): SGD's excess risk, as (11) with (58) put in."""
    S, epsilon = problem.samples(n), bounds.sgd_error(problem, t).named("epsilon")
    w = SGD(problem.D / problem.L1, w0, decay=0.5).run(S, t)
    return excess_over_empirical_minimum(problem, S, w) <= bounds.convex_excess_risk(problem, n, epsilon)
