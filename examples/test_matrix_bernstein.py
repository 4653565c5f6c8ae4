from riskbounds import E, P, claim, exp, given, norm, sample_mean, sigma_max, sqrt, sup
from riskbounds.strategies import distributions_of, reals, sample_sizes, symmetric_matrices

DRAWS = {"Y": distributions_of(symmetric_matrices()), "n": sample_sizes(high=64), "s": reals(0, 4)}


def tail_and_exponential(Y, n, s):
    """For the sum of n independent copies of a centred matrix X, at t = s standard deviations."""
    X = (Y - E(Y)).named("X")
    B, v = sup(norm(X)).named("B"), norm(n * E(X @ X)).named("v")
    given(v > 0)
    t = (s * sqrt(v)).named("t")
    return P(sigma_max(n * sample_mean(X, n)) >= t), exp(-(t**2) / (2 * (v + B * t / 3)))


@claim("matrix-bernstein", **DRAWS)
def test_matrix_bernstein(Y, n, s):
    """Tropp's form of the matrix Bernstein inequality."""
    tail, exponential = tail_and_exponential(Y, n, s)
    return tail <= Y.d * exponential


@claim("matrix-bernstein-slip", expect="refuted", **DRAWS)
def test_matrix_bernstein_slip(Y, n, s):
    """The same without the factor d."""
    tail, exponential = tail_and_exponential(Y, n, s)
    return tail <= exponential
