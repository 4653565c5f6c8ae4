"""Claims that are true with equality, and are stated in both directions, must never be refuted."""

import numpy as np
import pytest

from riskbounds import GD, E, Options, check, claim, norm
from riskbounds.losses import Instance, box, linear, quadratic
from riskbounds.strategies import sample_sizes, searchable, steps


@searchable
def parabolas(choose):
    width, curvature = choose.scale("width", 1e-3, 1e3) / 3, choose.scale("curvature", 1e-3, 1e3) / 7
    return Instance(
        quadratic(
            box([width]),
            [1],
            [[[curvature]]],
            constants=choose.real("constant", -1, 1) * curvature * width**2,
        )
    )


@searchable
def coins(choose):
    chance, size = choose.scale("chance", 1e-4, 0.5), choose.scale("size", 1e-3, 1e3) / 3
    return Instance(linear(box([1]), [chance, 1 - chance], [[size], [0]]))


def pointwise(problem, t):
    """From the boundary of a parabola, GD at 1 / (t L1) has a gap of exactly L1 D^2 (1 - 1/t)^(2t) / 8."""
    S = problem.training_set(1)
    w = GD(1 / (t * problem.L1), problem.instance.domain.extent).run(S, t)
    gap, formula = S.risk(w) - S.risk(np.zeros(1)), problem.L1 * problem.D**2 * (1 - 1 / t) ** (2 * t) / 8
    return gap <= formula, formula <= gap


def in_expectation(problem, n):
    """The variance of a mean of n draws is 1 / n of a draw's."""
    w = np.zeros(1)
    one, many = (
        E(norm(risk.gradient(w) - problem.gradient(w)) ** 2) for risk in (problem.f, problem.samples(n))
    )
    return many <= one / n, one / n <= many


EQUALITIES = {
    "pointwise": (pointwise, {"problem": parabolas(), "t": steps(high=100)}),
    "in-expectation": (in_expectation, {"problem": coins(), "n": sample_sizes()}),
}
BATCHES = [pytest.param(range(10), id="0")] + [
    pytest.param(range(first, first + 90), id=str(first), marks=pytest.mark.exhaustive)
    for first in range(10, 1000, 90)
]


@pytest.fixture(params=EQUALITIES)
def equality(request):
    """Declared here, as a claim at the top of the file would be a test of its own."""
    function, draws = EQUALITIES[request.param]
    return claim(request.param, **draws)(function)


@pytest.mark.parametrize("seeds", BATCHES)
def test_an_equality_is_never_refuted(equality, seeds):
    for seed in seeds:
        result = check(equality, Options(seed=seed, effort="quick"))
        assert result.verdict == "holds", (seed, result.reason)
        assert 1 - 1e-6 < result.sharpness <= 1


def test_but_one_part_in_a_million_off_it_is(equality):
    assert check(equality, Options(effort="quick", scale_bound=1 - 1e-6)).verdict == "refuted"
