from riskbounds import E, claim, rademacher_complexity, sample_mean, sup
from riskbounds.strategies import distributions_of, sample_sizes, vectors

DRAWS = {"loss": distributions_of(vectors(0, 1)), "n": sample_sizes(high=100)}


@claim("symmetrization", **DRAWS)
def test_symmetrization(loss, n):
    """For a finite class, with a coordinate of the loss for each hypothesis."""
    return E(sup(E(loss) - sample_mean(loss, n))) <= 2 * E(rademacher_complexity(loss, n))


@claim("symmetrization-slip", expect="refuted", **DRAWS)
def test_symmetrization_slip(loss, n):
    """The same without the factor 2."""
    return E(sup(E(loss) - sample_mean(loss, n))) <= E(rademacher_complexity(loss, n))
