"""Which values of its constants a program stands for.

It is solved at one value of each, such as L1 = 1. If the claim stays the same under f -> a f and w -> b w, that covers
all values. So each sum in the formula gives an equation between units, and a drawn real number has unknown units.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from flint import fmpq

from riskbounds.losses.composite.sets import Region
from riskbounds.model import queries
from riskbounds.quantities.floats import meant
from riskbounds.quantities.nodes import CURVATURE, GRADIENT, LENGTH, LOSS, PURE
from riskbounds.quantities.operations import COMPARISONS, Op
from riskbounds.quantities.tensors import Vector
from riskbounds.worst_case.forms import Combination
from riskbounds.worst_case.numbers import ONE, echelon, rational

Units = Combination
"""The powers of a and b, and of the unknown factors by which the drawn numbers scale, by their names."""

_SCALES = ("(a)", "(b)")


def units(powers: Sequence[float]) -> Units:
    return Units({scale: fmpq(int(power)) for scale, power in zip(_SCALES, powers, strict=True) if power})


_PURE, _LENGTH = units(PURE), units(LENGTH)
OF_CONSTANT = {
    "L1": units(CURVATURE),
    "mu": units(CURVATURE),
    "pl": units(CURVATURE),
    "L0": units(GRADIENT),
    "D": _LENGTH,
}


class Scalar(NamedTuple):
    name: str
    value: Any
    units: Units
    may_be_free: bool


class Tied(NamedTuple):
    """A scalar that is covered only at `factor` times the product of these powers of free ones."""

    factor: Any
    powers: dict[str, fmpq]


class Symmetry:
    def __init__(self, nodes: Iterable[Any], reals: Mapping[str, Any], looked_at: Iterable[Any]) -> None:
        """`nodes` has each node after its parts. `reals` has the quantity of each argument that may have units."""
        self._reals = {id(quantity.triple): name for name, quantity in reals.items()}
        self._columns = [*reals, *_SCALES]
        self._equations: list[Units] = []
        self.units: dict[int, Units | None] = {}
        """None for a zero, which fits anything."""
        for node in nodes:
            self.units[id(node)] = self._of(node, [self.units[id(part)] for part in node.args])
        for node in looked_at:
            self._same(_PURE, self.units[id(node)])

    def _same(self, *parts: Units | None) -> Units | None:
        known = [part for part in parts if part is not None]
        self._equations += [other - known[0] for other in known if other.terms != known[0].terms]
        return known[0] if known else None

    def _of_power(self, node: Any, base: Units | None, exponent: Units | None) -> Units | None:
        self._same(_PURE, exponent)
        low, value, high = node.args[1].triple
        is_plain = type(value) is float and (low == high or node.args[1].op is Op.NUMBER)
        if (
            base is not None
            and is_plain
            and (fraction := meant(value)) is not None
            and exponent is not None
            and not exponent.terms
        ):
            return base * rational(fraction)
        return self._same(_PURE, base)

    def _of_query(self, query: Any, parts: list[Any]) -> Units | None:
        """A set has no size: its values are 0, and its normals may have any length."""
        is_set = [isinstance(term.instance.loss, Region) for term in query.terms]
        if isinstance(query, queries.Error):
            return parts[0]
        if isinstance(query, queries.Value):
            self._same(_LENGTH, *parts)
            return None if is_set[0] else units(GRADIENT if query.order else LOSS)
        weights = zip(parts[-len(is_set) :], is_set, strict=True)
        balanced = [weight and weight + units(GRADIENT) for weight, free in weights if not free]
        if isinstance(query, queries.Argmin):
            balanced.append(parts[0])
        elif not isinstance(query, queries.Zero):
            self._same(_LENGTH, parts[0])
        if isinstance(query, queries.Prox):
            balanced.append(parts[1] and _LENGTH - parts[1])
        self._same(*balanced)
        return _LENGTH

    def _of(self, node: Any, parts: list[Any]) -> Units | None:
        match op := node.op:
            case Op.NUMBER | Op.CONSTANT:
                return None if type(node.estimate) is float and node.estimate == 0 else _PURE
            case Op.ARGUMENT if not isinstance(node, Vector):
                name = self._reals.get(id(node.triple))
                return Units({name: ONE}) if name else _PURE
            case Op.UPPER_BOUND | Op.LOWER_BOUND:
                return OF_CONSTANT[node.detail[1]]
            case Op.ARGUMENT | Op.MINIMIZER | Op.PROJECTION:
                return self._same(_LENGTH, *parts)
            case Op.PENALIZED_MINIMIZER:
                self._same(OF_CONSTANT["mu"], *parts)
                return _LENGTH
            case Op.DERIVATIVE:
                self._same(_LENGTH, *parts)
                return units(GRADIENT if node.detail[1] else LOSS)
            case Op.QUERY | Op.ZERO:
                return self._of_query(node.detail, parts)
            case Op.MULTIPLY | Op.DOT | Op.DIVIDE:
                return None if None in parts else parts[0] + parts[1] * (-1 if op is Op.DIVIDE else 1)
            case Op.DRAW:
                return _PURE
            case Op.PICK:
                return parts[0]
            case Op.SQRT:
                return parts[0] and parts[0] * fmpq(1, 2)
            case Op.POWER:
                return self._of_power(node, *parts)
            case Op.LOG | Op.EXP:
                return self._same(_PURE, *parts)
        alike = self._same(*parts)
        return _PURE if op in COMPARISONS else alike

    def require_alike(self, *nodes: Any) -> None:
        self._same(*(self.units[id(node)] for node in nodes))

    def _rescalings(self) -> list[dict[str, fmpq]]:
        """A basis of those that leave the claim as it is. A drawn number that need not scale does not."""
        columns = self._columns
        rows = [[equation.terms.get(column, 0) for column in columns] for equation in self._equations]
        pivots = {columns[first]: row for first, row in echelon(rows).items()}
        return [
            {scale: ONE} | {pivot: -row[columns.index(scale)] for pivot, row in pivots.items()}
            for scale in _SCALES
            if scale not in pivots
        ]

    def tied(self, scalars: Sequence[Scalar]) -> dict[str, Tied]:
        """The scalars that rescaling cannot set at will, given that the earlier ones are served first."""
        order = sorted(scalars, key=lambda one: not one.may_be_free)
        effects = [
            [
                sum((power * rescaling.get(key, 0) for key, power in one.units.terms.items()), fmpq(0))
                for one in order
            ]
            for rescaling in self._rescalings()
        ]
        free = {first: row for first, row in echelon(effects).items() if order[first].may_be_free}
        tied = {}
        for column, one in enumerate(order):
            if column not in free:
                powers = {first: row[column] for first, row in free.items() if row[column] != 0}
                size = 1.0
                for first, power in powers.items():
                    size *= order[first].value ** float(power)
                factor = _divided(one.value, size) if powers else one.value
                tied[one.name] = Tied(factor, {order[first].name: power for first, power in powers.items()})
        return {one.name: tied[one.name] for one in scalars if one.name in tied}


def _divided(value: Any, size: float) -> Any:
    return [entry / size for entry in value] if isinstance(value, list) else value / size
