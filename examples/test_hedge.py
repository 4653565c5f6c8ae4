from riskbounds import claim, dot, exp, log, ones, total
from riskbounds.strategies import scales, sequences_of, vectors

DRAWS = {"losses": sequences_of(vectors(0, 1), max_length=24), "eta": scales(1 / 16, 8)}


def regret(losses, eta):
    """Of exponential weights, against the best expert."""
    weights, paid = ones(losses.d), 0
    for loss in losses:
        paid += dot(weights, loss) / weights.sum()
        weights = weights * exp(-eta * loss)
    return paid - total(losses).min()


@claim("hedge", **DRAWS)
def test_hedge(losses, eta):
    """With d experts and losses in [0, 1], the regret is at most log(d) / eta + eta T / 8."""
    return regret(losses, eta) <= log(losses.d) / eta + eta * len(losses) / 8


@claim("hedge-slip", expect="refuted", **DRAWS)
def test_hedge_slip(losses, eta):
    """The same without the first term."""
    return regret(losses, eta) <= eta * len(losses) / 8
