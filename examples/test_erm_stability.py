from riskbounds import claim, sup
from riskbounds.strategies import convex_problems, replacements


@claim(
    "erm-stability",
    problem=convex_problems(strongly_convex=True, max_d=8),
    pair=lambda problem: replacements(problem, max_n=10**6),
)
def test_strongly_convex_erm_is_stable(problem, pair):
    """Shalev-Shwartz, Shamir, Srebro and Sridharan: ERM has a stability of at most 4 L0^2 / (mu n)."""
    (S, S_prime), f = pair, problem.f.risk
    return sup(abs(f(S.minimum) - f(S_prime.minimum))) <= 4 * problem.L0**2 / (problem.mu * S.n)
