"""Random numbers and their sample means, for claims with no loss."""

import weakref

import numpy as np

from riskbounds.losses import Distribution
from riskbounds.losses.counts import sample_size
from riskbounds.model.samples import draw_counts, set_laws
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.quantities.formulas import certain_range
from riskbounds.quantities.laws import ATOMS, Law, Laws, along, joint, on_axis
from riskbounds.quantities.nodes import Symbol
from riskbounds.quantities.quantity import Number, Quantity, plain
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.trial import current

_SAMPLES: weakref.WeakKeyDictionary[Law, dict[int, tuple[Array, Laws]]] = weakref.WeakKeyDictionary()


def random_number(distribution: Distribution, name: str) -> Quantity:
    """A quantity with a value for each z, so that E, P, sup and inf apply to it."""
    current().findings.axes.add("z")
    values, chances = on_axis(ATOMS, distribution.values), distribution.masses / distribution.masses.sum()
    law = Law(on_axis(ATOMS, chances), rounding=(len(chances) + 2) * EPS) if len(chances) > 1 else None
    return Quantity(
        (values, values, values),
        Symbol(name, None, (float(values.min()), float(values.max()))),
        along(ATOMS, law),
    )


def sample_mean(quantity: Quantity, n: Number) -> Quantity:
    """The mean over n independent draws of z. Means of the same random number and n share their draws."""
    if not isinstance(quantity, Quantity):
        raise InvalidInput(f"sample_mean needs a quantity that depends on z, not {quantity!r}")
    size, law = sample_size(plain(n)), quantity.laws[ATOMS]
    if law is None or law.weights is None:
        return quantity
    drawn = _SAMPLES.setdefault(law, {})
    if size not in drawn:
        counts, counts_law = draw_counts(law.weights.ravel(), size, law.weights.size)
        drawn[size] = (counts / size)[:, None, None, :], set_laws(counts_law)
    frequencies, laws = drawn[size]
    low, value, high = ((part * frequencies).sum(axis=ATOMS, keepdims=True) for part in quantity.triple)
    floor, ceiling = certain_range(quantity)
    error = law.rounding * (np.maximum(np.abs(quantity.low), np.abs(quantity.high)) * frequencies).sum(
        axis=ATOMS, keepdims=True
    )
    laws = joint((*quantity.laws[:ATOMS], None), laws)
    return Quantity(
        (low - error, value, high + error), Symbol("mean_S({})", None, (floor, ceiling)), laws, (quantity,)
    )
