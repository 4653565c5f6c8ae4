from riskbounds import Problem, Statement, Vector, claim, distance, dot, norm
from riskbounds.strategies import nondegenerate_problems, points
from riskbounds.verify.assumptions import A1


@claim(
    "lemma-7",
    assumes=[A1],
    problem=nondegenerate_problems(),
    w=points,
    v=lambda problem, w: points(problem, near=w),
)
def test_lipschitz_products(problem: Problem, w: Vector, v: Vector) -> Statement:
    """Lemma 7, (105) and (106): <grad f, grad R> and |grad R|^2 are 2 L0 L1-Lipschitz."""
    f, R, bound = problem.f.gradient, problem.gradient, 2 * problem.L0 * problem.L1 * distance(w, v)
    return abs(dot(f(w), R(w)) - dot(f(v), R(v))) <= bound, abs(norm(R(w)) ** 2 - norm(R(v)) ** 2) <= bound
