from riskbounds import ERM, claim, sup
from riskbounds.strategies import convex_problems, removals, scales


@claim(
    "bousquet-elisseeff",
    problem=convex_problems(nondegenerate=False, max_d=8),
    pair=lambda problem: removals(problem, max_n=10**6),
    lam=lambda problem: scales(2**-6, 2**6, unit=problem.L1),
)
def test_regularized_erm_is_stable(problem, pair, lam):
    """Bousquet and Elisseeff: with the penalty lam |w|^2, removing a point moves the loss by L0^2 / (2 lam n)."""
    (S, smaller), f = pair, problem.f.risk
    # They divide the smaller set's sum by n too, which is the same as a larger penalty.
    w, v = ERM(l2=2 * lam).run(S), ERM(l2=2 * lam * S.n / (S.n - 1)).run(smaller)
    return sup(abs(f(w) - f(v))) <= problem.L0**2 / (2 * lam * S.n)
