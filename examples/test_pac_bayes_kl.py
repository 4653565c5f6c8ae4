from riskbounds import E, P, claim, for_all_posteriors, kl, log, sample_mean, sqrt
from riskbounds.strategies import distributions_of, probability_vectors, sample_sizes, scales, vectors

DRAWS = {
    "loss": distributions_of(vectors(0, 1, max_d=4)),
    "prior": probability_vectors(),
    "n": sample_sizes(8, 64),
    "delta": scales(2**-10, 1 / 2),
}


@claim("pac-bayes-kl", **DRAWS)
def test_pac_bayes_kl(loss, prior, n, delta):
    """Maurer's bound. The loss has a coordinate for each hypothesis."""
    true, empirical = E(loss), sample_mean(loss, n)

    def bound(Q):
        return kl(Q @ empirical, Q @ true) <= (kl(Q, prior) + log(2 * sqrt(n) / delta)) / n

    return P(~for_all_posteriors(bound, prior)) <= delta
