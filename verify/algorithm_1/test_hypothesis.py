"""Algorithm 1's hypothesis on the sphere cannot hold above one dimension."""

from typing import Any

import numpy as np

from riskbounds import Problem, Quantity, Sample, Statement, Vector, claim, dot, given, minimum
from riskbounds.strategies import l1_ball_problems, scales, training_sets
from riskbounds.verify.algorithm_1 import variants
from riskbounds.verify.assumptions import A1
from riskbounds.verify.domains import require_unit_l1_ball
from riskbounds.verify.draws import starts

SETTING: dict[str, Any] = {"assumes": [A1], "problem": l1_ball_problems(min_d=2), "S": training_sets}


def slope_at_face_centres(problem: Problem, S: Sample) -> Quantity:
    """The lesser of <grad R_S(w), w> at w = (1/d, ..., 1/d) and at -w, which both lie on the l1 sphere."""
    require_unit_l1_ball(problem)
    w, v = (
        problem.point(np.full(int(problem.d), sign / int(problem.d)), name)
        for sign, name in ((1, "w"), (-1, "-w"))
    )
    return minimum(dot(S.gradient(w), w), dot(S.gradient(v), v))


@claim("theorem-9-two-point", **SETTING)
def test_two_point_argument(problem: Problem, S: Sample) -> Statement:
    """By smoothness, one of two opposite points of the l1 sphere has <grad R_S(w), w> <= L1 / d."""
    return slope_at_face_centres(problem, S) <= problem.L1 / problem.d


@claim("theorem-9-above-one-dimension", expect="vacuous", **SETTING, w0=starts, share=scales(2**-6, 1))
def test_no_admissible_loss(problem: Problem, S: Sample, w0: Vector, share: Quantity) -> Statement:
    """Theorem 9 for d >= 2. The search cannot meet its hypothesis even at those two points alone."""
    slope = slope_at_face_centres(problem, S)
    given(problem.d >= 2, variants.printed_slope(problem) <= slope)
    eps = variants.tolerance(share, variants.printed_tolerance_limit(problem))
    run = variants.printed(problem, slope, eps, w0).run(S)
    return run.iterations <= variants.printed_count(problem, eps)
