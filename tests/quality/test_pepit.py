"""PEPit computes the exact worst case of projected GD, which the search must approach and never exceed."""

import pytest
from PEPit import PEP
from PEPit.functions import ConvexIndicatorFunction, SmoothConvexFunction
from PEPit.primitive_steps import proximal_step

from riskbounds import Options, check, claim
from riskbounds.strategies import steps


def worst_gap(t):
    """For L1 = 1 on a domain of diameter 1."""
    pep = PEP()
    risk, domain = (
        pep.declare_function(SmoothConvexFunction, L=1),
        pep.declare_function(ConvexIndicatorFunction, D=1),
    )
    minimum, w = (risk + domain).stationary_point(), pep.set_initial_point()
    domain.oracle(w)
    for _ in range(t):
        w, _, _ = proximal_step(w - risk.gradient(w), domain, 1)
    pep.set_performance_metric(risk(w) - risk(minimum))
    return pep.solve(verbose=0, solver="CLARABEL")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("t", [1, 2, 5])
def test_the_search_reaches_the_worst_case_of_theorem_8(paper, t):
    theorem = paper["theorem-8"]
    at_t = claim(theorem.id, assumes=theorem.assumes, **theorem.draws | {"t": steps(t, t)})(theorem.function)
    exact = worst_gap(t) * 2 * t
    assert 0.95 * exact <= check(at_t, Options(search_only=True)).sharpness <= exact * (1 + 1e-5)
