"""Proper algorithms, in the sense of (24), and the terms of Theorems 6 and 7 that follow their result."""

from typing import Any

from riskbounds import (
    PerturbedGD,
    Problem,
    Quantity,
    Sample,
    Vector,
    excess_risk,
    exp,
    generalization_gap,
    given,
    log,
    minimum,
    nearest,
    sqrt,
)
from riskbounds.losses import Instance
from riskbounds.strategies import (
    Chooser,
    l1_ball_problems,
    sample_sizes,
    scales,
    searchable,
    strict_saddle_problems,
)
from riskbounds.verify import bounds, events
from riskbounds.verify.algorithm_1.boundary import outward_slope
from riskbounds.verify.algorithm_1.variants import repaired, tolerance_limit
from riskbounds.verify.assumptions import A1, A2, A4
from riskbounds.verify.domains import is_unit_l1_ball
from riskbounds.verify.draws import starts


@searchable
def proper_problems(choose: Chooser) -> Instance:
    """Mostly the general families, for perturbed GD, and sometimes those on the l1 ball, for Algorithm 1."""
    kind = choose.option("kind", ("any", "any", "l1 ball", "several minima", "several minima"))
    if kind == "several minima":
        # Elsewhere these are rare, and they are the ones on which the bounds bite last.
        return choose.draw(
            strict_saddle_problems(families=["cosines", "spline"], several_minima=True, min_d=2, max_d=2)
        )
    return choose.draw(l1_ball_problems() if kind == "l1 ball" else strict_saddle_problems())


SETTING: dict[str, Any] = {
    "assumes": [A1, A2, A4],
    "problem": proper_problems(),
    "w0": starts,
    "share": scales(2**-24, 0.99),
    "n": sample_sizes(),
}


def run(problem: Problem, S: Sample, w0: Vector, share: Quantity) -> tuple[Vector, Quantity]:
    """A point that meets (24) with rho < lambda / 2 and delta <= 1 / sqrt(n), and its zeta.

    That is repaired Algorithm 1 where its hypotheses hold on every training set, so that delta = 0. Elsewhere
    it is perturbed GD, run until it meets (24), which fails only where no minimum is interior.
    """
    given(share > 0, share < 1)
    limit = problem.alpha**2 / (2 * problem.L0)
    if is_unit_l1_ball(problem) and outward_slope(S).low > 0 and problem.L2.low > 0:
        zeta = share * minimum(limit, problem.lam**3 / 8, tolerance_limit(problem, outward_slope(S)))
        return repaired(problem, outward_slope(S), zeta, w0).run(S).result, zeta.named("zeta")
    # While |grad R_S - grad R| < alpha, some minimum is interior. Bretagnolle, Huber and Carol bound the rest.
    delta = exp(problem.instance.loss.atoms * log(2) - S.n * (problem.alpha / problem.L0) ** 2 / 2)
    given(delta.named("delta") <= 1 / sqrt(S.n))
    zeta = (share * limit).named("zeta")
    return PerturbedGD(1 / problem.L1, zeta, problem.lam / 4, zeta / problem.L1, w0).run(S).result, zeta


def nearby_minima(problem: Problem, S: Sample, w: Vector) -> tuple[Vector, Vector]:
    """The nearest to w of the points (16), and the population minimum nearest to that."""
    centers = [problem.local_minimum(k) for k in range(problem.K)]
    empirical = nearest(w, [S.minimum_near(center, events.radius(problem)) for center in centers])
    return empirical.named("P_MS(w_t)"), nearest(empirical, centers).named("P_M(P_MS(w_t))")


def local_excess(problem: Problem, S: Sample, w: Vector) -> Quantity:
    """The last term of (28): |E[R_S(v) - R(w*)]| for the population minimum v that w is near."""
    v = nearby_minima(problem, S, w)[1]
    return abs(excess_risk(problem, v) - generalization_gap(problem, S, v))


def excess_risk_bound(problem: Problem, S: Sample, w: Vector, zeta: Quantity) -> Quantity:
    """(28), and with D = 2, (143)."""
    p, n = problem, S.n
    return (
        p.L0 * (p.D * p.lam + 4 * p.K) / (p.lam * sqrt(n))
        + 4 * p.L0 / p.lam * zeta
        + p.K * bounds.xi_1(p, n)
        + 2 * (p.M + p.D * p.L0) * bounds.xi_2(p, n)
        + local_excess(p, S, w)
    )
