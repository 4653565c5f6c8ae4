"""Random numbers and their sample means, for claims with no loss."""

import weakref
from typing import Any, cast

import numpy as np

from riskbounds.losses import Distribution
from riskbounds.model.samples import draw_counts, set_laws, size_of_sample
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.quantities.entrywise import spend
from riskbounds.quantities.floats import drawn_error
from riskbounds.quantities.laws import ATOMS, CERTAIN, Law, Laws, along, joint, on_axis
from riskbounds.quantities.nodes import ALONG_Z, Symbol
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Formula, Number, Quantity, whole
from riskbounds.quantities.ranges import certain_range
from riskbounds.quantities.sums import enclosed_sum
from riskbounds.support.errors import InvalidInput

_SAMPLES: weakref.WeakKeyDictionary[Law, dict[int, tuple[Array, Laws]]] = weakref.WeakKeyDictionary()


def law_of_z(masses: Array) -> Laws:
    law = Law(on_axis(ATOMS, masses / masses.sum()), rounding=(len(masses) + 2) * EPS)
    return along(ATOMS, law if len(masses) > 1 else None)


def random_number(distribution: Distribution, name: str) -> Quantity:
    """A quantity with a value for each z, so that E, P, sup and inf apply to it."""
    values, laws = on_axis(ATOMS, distribution.values), law_of_z(distribution.masses)
    low, high = values - drawn_error(values), values + drawn_error(values)
    symbol = Symbol(name, None, (float(low.min()), float(high.max())))
    return Quantity((low, values, high), symbol, laws, op=Op.ARGUMENT, axes=ALONG_Z)


def sample_counts(of: Formula, n: Number) -> tuple[Array, Laws]:
    """How often each z occurs in each sample of n draws, on the four axes, and the law of those samples."""
    size, law = whole(size_of_sample(n)), of.laws[ATOMS]
    if law is None or law.weights is None:
        return np.full((1, 1, 1, 1), size), CERTAIN
    drawn = _SAMPLES.setdefault(law, {})
    if size not in drawn:
        counts, counts_law = draw_counts(law.weights.ravel(), size, law.weights.size)
        drawn[size] = counts[:, None, None, :], set_laws(counts_law)
    return drawn[size]


def sample_mean[Kind: Formula](quantity: Kind, n: Number) -> Kind:
    """The mean of `quantity` over `n` independent draws of z, as in `P(sample_mean(X, n) >= 1 / 2)`.

    It may be a number, a vector or a matrix. Means of one random value with the same n are over the same draws.
    """
    if not (isinstance(quantity, Formula) and quantity.has_axis(ATOMS)):
        raise InvalidInput(f"sample_mean needs a quantity that depends on z, not {quantity!r}")
    of: Any = quantity
    (counts, of_sets), triple = sample_counts(of, n), of.entries if of.rank else of.triple
    if of.laws[ATOMS]:
        frequencies = (counts / whole(n))[(..., *(None,) * of.rank)]
        if of.rank:
            spend(frequencies.shape, of.center.shape)
        triple = enclosed_sum(triple, ATOMS, frequencies, EPS)
    laws = joint((*of.laws[:ATOMS], None), of_sets)
    origin = laws, (of,), Op.SAMPLE_MEAN, None, of.axes & ~ALONG_Z
    if not of.rank:
        return cast("Kind", Quantity(triple, Symbol("mean_S({})", None, certain_range(of)), *origin))
    result = of.from_entries(triple, of.span, "mean_S({})", of.units, *origin)
    result.size = of.size
    return result
