"""The variance of a minibatch that is drawn without replacement. The slip draws it with replacement."""

from riskbounds import E, claim, distance, mean, random_indices
from riskbounds.strategies import sequences_of, steps, vectors

DRAWS = {"x": sequences_of(vectors(), 2, 6), "b": lambda x: steps(1, len(x))}


def variance(x, b, replace):
    n, batch = len(x), x[random_indices(len(x), b, replace=replace)]
    theirs = mean(distance(x, mean(x)) ** 2)
    return E(distance(mean(batch), mean(x)) ** 2) == (n - b) / (b * (n - 1)) * theirs


@claim("minibatch-variance", **DRAWS)
def test_without_replacement(x, b):
    return variance(x, b, replace=False)


@claim("minibatch-variance-slip", expect="refuted", **DRAWS)
def test_with_replacement(x, b):
    return variance(x, b, replace=True)
