"""(39) and (69) are one inequality: at the minimum of a convex risk, and at each local minimum of any other."""

from riskbounds import P, Problem, Quantity, Statement, Vector, log
from riskbounds.verify import bounds, events, examples

PARABOLAS = examples.parabolas([0, 2], L2=0.01)
"""At n = 1, a counterexample to both as printed."""


def is_rare(problem: Problem, minimum: Vector, n: Quantity, repaired: bool = False) -> Statement:
    """The chance that E1 or E2 fails at this minimum is small. The repair puts log 2d for log d."""
    failure = P(~events.typical(problem, minimum, *problem.neighbours(n)))
    return failure <= bounds.atypical_chance(problem, n, log(2 * problem.d) if repaired else None)
