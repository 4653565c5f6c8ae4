"""Random numbers and their sample means, for claims with no loss."""

import weakref

from riskbounds.losses import Distribution
from riskbounds.model.samples import draw_counts, set_laws, size_of_sample
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.quantities.floats import drawn_error
from riskbounds.quantities.laws import ATOMS, Law, Laws, along, joint, on_axis
from riskbounds.quantities.nodes import ALONG_Z, Symbol
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Number, Quantity, whole
from riskbounds.quantities.ranges import certain_range
from riskbounds.quantities.sums import enclosed_sum
from riskbounds.support.errors import InvalidInput

_SAMPLES: weakref.WeakKeyDictionary[Law, dict[int, tuple[Array, Laws]]] = weakref.WeakKeyDictionary()


def random_number(distribution: Distribution, name: str) -> Quantity:
    """A quantity with a value for each z, so that E, P, sup and inf apply to it."""
    values, chances = on_axis(ATOMS, distribution.values), distribution.masses / distribution.masses.sum()
    law = Law(on_axis(ATOMS, chances), rounding=(len(chances) + 2) * EPS) if len(chances) > 1 else None
    low, high = values - drawn_error(values), values + drawn_error(values)
    symbol = Symbol(name, None, (float(low.min()), float(high.max())))
    return Quantity((low, values, high), symbol, along(ATOMS, law), op=Op.ARGUMENT, axes=ALONG_Z)


def sample_mean(quantity: Quantity, n: Number) -> Quantity:
    """The mean of `quantity` over `n` independent draws of z, as in `P(sample_mean(X, n) >= 1 / 2)`.

    Means of one random number with the same n are over the same draws.
    """
    if not (isinstance(quantity, Quantity) and quantity.has_axis(ATOMS)):
        raise InvalidInput(f"sample_mean needs a quantity that depends on z, not {quantity!r}")
    size, law = whole(size_of_sample(n)), quantity.laws[ATOMS]
    triple, laws = quantity.triple, (*quantity.laws[:ATOMS], None)
    if law is not None and law.weights is not None:
        drawn = _SAMPLES.setdefault(law, {})
        if size not in drawn:
            counts, counts_law = draw_counts(law.weights.ravel(), size, law.weights.size)
            drawn[size] = (counts / size)[:, None, None, :], set_laws(counts_law)
        frequencies, of_sets = drawn[size]
        laws = joint(laws, of_sets)
        triple = enclosed_sum(triple, ATOMS, frequencies, EPS)
    symbol = Symbol("mean_S({})", None, certain_range(quantity))
    return Quantity(triple, symbol, laws, (quantity,), Op.SAMPLE_MEAN, axes=quantity.axes & ~ALONG_Z)
