"""The node that a reduction makes."""

from riskbounds.numerics.arrays import EPS
from riskbounds.quantities.intervals import Triple
from riskbounds.quantities.laws import ATOMS, STEPS, Laws
from riskbounds.quantities.nodes import ALONG_STEPS, ALONG_Z, PURE, SECOND_GRADIENT, SECOND_STEP, Span, Symbol
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Event, Quantity
from riskbounds.quantities.ranges import both_ranges

_BITS = {ATOMS: ALONG_Z | SECOND_GRADIENT | SECOND_STEP, STEPS: ALONG_STEPS}


def summary(
    template: str, op: Op, of: Quantity, triple: Triple, axes: list[int], factor: int = 1
) -> Quantity:
    """The node for a reduction along some axes, which lies within `factor` times the range of what it reduces."""
    laws: Laws = tuple(None if axis in axes else law for axis, law in enumerate(of.laws))
    certain, free = (span and stretched(span, factor) for span in both_ranges(of))
    symbol = Symbol(template, PURE if isinstance(of, Event) else None, certain, free)
    left = of.axes & ~sum(_BITS.get(axis, 0) for axis in axes)
    return Quantity(triple, symbol, laws, (of,), op, axes, left)


def stretched(span: Span, factor: int) -> Span:
    if factor == 1:
        return span
    low, high = span[0] * factor, span[1] * factor
    return (low - EPS * abs(low), high + EPS * abs(high))
