from riskbounds import SGD, Problem, Quantity, Sample, Statement, Vector, claim, given, stability
from riskbounds.strategies import convex_problems, points, reals, replacements, scales, steps
from riskbounds.verify.assumptions import A1, A3


@claim(
    "hardt-stability",
    assumes=[A1, A3],
    problem=convex_problems(nondegenerate=False),
    pair=lambda problem: replacements(problem, max_n=10**6),
    w0=points,
    lr=lambda problem: scales(2**-6, 8, unit=1 / problem.L1),
    decay=reals(0, 1),
    t=steps(high=64),
)
def test_sgd_stability(
    problem: Problem, pair: tuple[Sample, Sample], w0: Vector, lr: Quantity, decay: Quantity, t: Quantity
) -> Statement:
    """Section 3.1, after Hardt, Recht and Singer: SGD's stability on any S and S' grows with its step sizes."""
    given(0 <= lr, lr <= 2 / problem.L1, 0 <= decay)
    S, S_prime = pair
    sgd = SGD(lr, w0, decay)
    bound = 2 * problem.L0**2 / S.n * sgd.total_rate(t)
    return stability(problem, sgd.run(S, t), sgd.run(S_prime, t)) <= bound
