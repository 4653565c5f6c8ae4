from riskbounds import E, claim, mutual_information, sample_mean, sqrt
from riskbounds.strategies import distributions_of, learning_rules, sample_sizes, vectors

DRAWS = {"loss": distributions_of(vectors(0, 1)), "rule": learning_rules(), "n": sample_sizes(high=100)}


def gap_and_information(loss, rule, n):
    """The loss has a coordinate for each hypothesis, and the rule gives each a chance."""
    empirical = sample_mean(loss, n)
    posterior = rule(empirical)
    return E(posterior @ (E(loss) - empirical)), mutual_information(posterior)


@claim("xu-raginsky", **DRAWS)
def test_xu_raginsky(loss, rule, n):
    """For losses in [0, 1], the expected generalization gap is at most sqrt(I(S; W) / (2 n)) in size."""
    gap, information = gap_and_information(loss, rule, n)
    return abs(gap) <= sqrt(information / (2 * n))


@claim("xu-raginsky-slip", expect="refuted", **DRAWS)
def test_xu_raginsky_slip(loss, rule, n):
    """The same with 3 n."""
    gap, information = gap_and_information(loss, rule, n)
    return abs(gap) <= sqrt(information / (3 * n))
