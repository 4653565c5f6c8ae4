from riskbounds import GD, Problem, Quantity, Sample, Statement, Vector, claim, given
from riskbounds.strategies import convex_problems, points, steps, training_sets
from riskbounds.verify import bounds
from riskbounds.verify.assumptions import A1, A3


@claim(
    "theorem-8",
    assumes=[A1, A3],
    problem=convex_problems(nondegenerate=False),
    S=training_sets,
    w0=points,
    t=steps(),
)
def test_gd_last_iterate(problem: Problem, S: Sample, w0: Vector, t: Quantity) -> Statement:
    """Theorem 8, (53): projected GD with step 1 / L1 closes the empirical gap as 1 / t."""
    given(t >= 1)
    w = GD(1 / problem.L1, w0).run(S, t)
    return S.gap(w) <= bounds.gd_error(problem, t)
