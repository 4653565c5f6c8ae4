"""Hoeffding's inequality for all partial sums at once. The slip peeks at each running mean with the bound for one."""

from riskbounds import E, P, claim, count_up, draw, exp, log, running_total, sqrt, sup
from riskbounds.strategies import distributions, scales, steps

DRAWS = {"X": distributions(0, 1), "T": steps()}


@claim("hoeffding-maximal", **DRAWS, a=lambda T: scales(0.1, 2, unit=T**0.5))
def test_maximal(X, T, a):
    excess = running_total(draw(X, T) - E(X))
    return P(sup(excess, over="steps") >= a) <= exp(-2 * a**2 / T)


@claim("hoeffding-maximal-slip", expect="refuted", **DRAWS, delta=scales(0.01, 0.5))
def test_peeking(X, T, delta):
    t = count_up(1, T)
    excess = running_total(draw(X, T)) / t - E(X)
    return P(sup(excess - sqrt(log(1 / delta) / (2 * t)), over="steps") >= 0) <= delta
