from riskbounds import Adam, claim, given, norm, sqrt, total
from riskbounds.strategies import convex_problems, points, reals, scales, steps, training_sets


@claim(
    "adam-regret", expect="refuted", p=convex_problems(nondegenerate=False, families=["linear"], max_d=1),
    S=lambda p: training_sets(p, max_n=16), x0=points, a=lambda p: scales(1 / 16, 4, unit=p.D),
    b1=reals(0, 0.9), b2=scales(2**-8, 0.999), decay=scales(2**-10, 0.5), T=steps(high=2048),
)  # fmt: skip
def test_adam_regret(p, S, x0, a, b1, b2, decay, T):
    """Kingma and Ba, Theorem 4.1, at d = 1. Reddi, Kale and Kumar showed that the regret can be linear."""
    gamma, D, G = b1**2 / sqrt(b2), p.D, p.L0
    given(gamma < 1)
    adam = Adam(a, x0, 0.5, order="cyclic", beta1=lambda k: b1.value * decay.value**k, beta2=b2, eps=0)
    run = adam.trace(S, T)
    v_hat = run.state["v"][-1].coordinate(0) / (1 - b2**T)
    return run.regret <= (
        D**2 * sqrt(T * v_hat) / (2 * a * (1 - b1))
        + a
        * (1 + b1)
        * G
        * sqrt(total(norm(run.gradients) ** 2))
        / ((1 - b1) * sqrt(1 - b2) * (1 - gamma) ** 2)
        + D**2 * G * sqrt(1 - b2) / (2 * a * (1 - b1) * (1 - decay) ** 2)
    )
