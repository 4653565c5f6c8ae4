from riskbounds import E, Problem, Quantity, Statement, claim, generalization_error, given, sqrt
from riskbounds.strategies import sample_sizes
from riskbounds.verify import bounds, events
from riskbounds.verify.assumptions import A1, A2
from riskbounds.verify.draws import nearly_quadratic_problems


@claim("theorem-4-wide-ball", assumes=[A1, A2], problem=nearly_quadratic_problems(), n=sample_sizes())
def test_generalization(problem: Problem, n: Quantity) -> Statement:
    """Theorem 4, (19) and (20), at d = 1 with a ball wider than W, where their proof rests on the false (69)."""
    given(problem.d <= 1, problem.L2 > 0, problem.D / 2 < events.radius(problem))
    S, bound = problem.samples(n), bounds.local_gap(problem, n)
    w = S.minimum_near(problem.local_minimum(0), events.radius(problem))
    return (
        generalization_error(problem, S, w) <= bound,
        E(abs(S.risk(w) - problem.risk(w))) <= 2 * problem.M / sqrt(n) + bound,
    )
