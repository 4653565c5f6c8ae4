from typing import Any

from riskbounds import GD, Algorithm, Problem, Quantity, Statement, claim, optimization_error, stability
from riskbounds.strategies import convex_problems, sample_sizes, steps
from riskbounds.verify import bounds, examples
from riskbounds.verify.assumptions import A1, A2, A3
from riskbounds.verify.draws import algorithms


def stability_levels_off() -> dict[str, Any]:
    """The paper's thesis, on |w|^2 / 2 + zw with z = +-1/2 and GD, which the classical bound also covers."""
    problem = Problem(examples.parabolas([1, 1], [0.5, -0.5]))
    S, S_prime = problem.neighbours(1000)
    gd, rows = GD(lr=0.1, start=[1.0]), []
    for t in (1, 10, 100, 1000, 10_000):
        w = gd.run(S, t)
        row = {
            "stability": stability(problem, w, gd.run(S_prime, t)),
            "Theorem 2": bounds.convex_stability(problem, S.n, optimization_error(S, w)),
            "Hardt, Recht and Singer": 2 * problem.L0**2 / S.n * gd.total_rate(t),
        }
        rows.append({"t": t} | {name: quantity.value for name, quantity in row.items()})
    return {"title": "As t grows, on f = w^2/2 + zw, z = +-1/2, n = 1000, GD at 0.1 from w = 1", "rows": rows}


@claim(
    "theorem-2",
    assumes=[A1, A2, A3],
    studies=[stability_levels_off],
    problem=convex_problems(),
    algorithm=algorithms,
    n=sample_sizes(),
    t=steps(),
)
def test_stability(problem: Problem, algorithm: Algorithm, n: Quantity, t: Quantity) -> Statement:
    """Theorem 2, (10): any algorithm is stable once its optimization error is small."""
    S, S_prime = problem.neighbours(n)
    w, w_prime = algorithm.run(S, t), algorithm.run(S_prime, t)
    return stability(problem, w, w_prime) <= bounds.convex_stability(problem, n, optimization_error(S, w))
