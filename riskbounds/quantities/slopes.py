"""A formula as a function of one vector in it, with its gradient. It works on estimates alone, to guide a search.

Each value has a last axis for its entries, which for a number has the length 1. Any leading axes are further points.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from riskbounds.numerics.arrays import TINY, Array
from riskbounds.quantities.graph import parts_first
from riskbounds.quantities.operations import Op
from riskbounds.support.errors import InvalidInput

Rule = Callable[..., tuple[Any, ...]]
"""From the values of the parts: the result, then its derivative with respect to each part."""


def _divergence(p: Array, q: Array) -> tuple[Array, Array, Array]:
    p, q = np.maximum(p, TINY), np.maximum(q, 1e-300)
    logarithm = np.log(ratio := p / q)
    return p * logarithm + (q - p), logarithm, 1 - ratio


def _extreme(values: Array, best: Array) -> tuple[Array, Array]:
    return best, (chosen := values == best) / chosen.sum(axis=-1, keepdims=True)


_RULES: dict[Op, Rule] = {
    Op.ADD: lambda a, b: (a + b, 1.0, 1.0),
    Op.SUBTRACT: lambda a, b: (a - b, 1.0, -1.0),
    Op.MULTIPLY: lambda a, b: (a * b, b, a),
    Op.DIVIDE: lambda a, b: (ratio := a / b, 1 / b, -ratio / b),
    Op.POWER: lambda a, b: (power := a**b, b * a ** (b - 1), power * np.log(a)),
    Op.MINIMUM: lambda a, b: (np.minimum(a, b), a <= b, a > b),
    Op.MAXIMUM: lambda a, b: (np.maximum(a, b), a >= b, a < b),
    Op.ABS: lambda a: (np.abs(a), np.sign(a)),
    Op.SQRT: lambda a: (root := np.sqrt(np.maximum(a, 1e-300)), 0.5 / root),
    Op.LOG: lambda a: (np.log(a), 1 / a),
    Op.EXP: lambda a: (np.exp(a),) * 2,
    Op.DIVERGENCE: _divergence,
    Op.DOT: lambda a, b: (np.vecdot(a, b)[..., None], b, a),
    Op.NORM: lambda a: (length := np.sqrt(np.vecdot(a, a))[..., None], a / length),
    Op.DEFINED: lambda a: (a, 1.0),
}
_ACROSS: dict[Op, Rule] = {
    Op.ADD: lambda a: (a.sum(axis=-1, keepdims=True), np.ones(a.shape[-1])),
    Op.MAXIMUM: lambda a: _extreme(a, a.max(axis=-1, keepdims=True)),
    Op.MINIMUM: lambda a: _extreme(a, a.min(axis=-1, keepdims=True)),
}


def _inputs(node: Any) -> tuple[Any, ...]:
    return node.args[-1:] if node.op is Op.DEFINED else node.args


def _rule(node: Any, variable: Any) -> Rule:
    if node.op is Op.ACROSS:
        return _ACROSS[node.detail]
    if node.op is Op.COORDINATE:
        return lambda a: (a[..., [node.detail]], np.eye(a.shape[-1])[node.detail])
    if node.op is Op.ARRAY and node.rank == 1:
        return lambda *parts: (np.concatenate(np.broadcast_arrays(*parts), axis=-1), *np.eye(len(parts)))
    if node.op is Op.PRODUCT and node.rank == 1:
        # The derivative with respect to the vector is then a matrix.
        if node.args[0].rank == 2:
            return lambda matrix, vector: (np.matvec(matrix, vector), None, matrix)
        return lambda vector, matrix: (np.vecmat(vector, matrix), matrix.mT, None)
    if node.rank < 2 and (rule := _RULES.get(node.detail if node.op is Op.ENTRYWISE else node.op)):
        return rule
    raise InvalidInput(
        f"cannot maximize over {variable} in {node}; use arithmetic, kl and inner products with {variable}, "
        f"make any draws outside the function, and take means first, as in {variable} @ E(loss)"
    )


class Slopes:
    def __init__(self, formula: Any, variable: Any) -> None:
        self._formula = formula
        self._steps: list[tuple[Any, Rule]] = []
        self._fixed: dict[int, Any] = {}
        varying: set[int] = set()
        for node in parts_first([formula], parts=_inputs):
            # A named copy of the variable shares its numbers.
            if node.rank and not node.args and node.limits is variable.limits:
                self._steps.append((node, _RULES[Op.DEFINED]))
                varying.add(id(node))
            elif any(id(part) in varying for part in _inputs(node)):
                self._steps.append((node, _rule(node, variable)))
                varying.add(id(node))
            else:
                self._fixed[id(node)] = node.center if node.rank else np.array(node.estimate)[..., None]

    def __len__(self) -> int:
        return len(self._steps)

    @np.errstate(all="ignore")
    def __call__(self, points: Array) -> tuple[Array, Array]:
        """The value and the gradient at each point."""
        values, derivatives = self._fixed.copy(), []
        for node, rule in self._steps:
            values[id(node)], *slopes = rule(*[values[id(part)] for part in _inputs(node)] or [points])
            derivatives.append(slopes)
        gradient, effects = np.zeros_like(points), {id(self._formula): np.ones(1)}
        for (node, _), slopes in zip(self._steps[::-1], derivatives[::-1], strict=True):
            effect = effects[id(node)]
            if not node.args:
                gradient += effect
            for part, slope in zip(_inputs(node), slopes, strict=False):
                if id(part) not in self._fixed:
                    if node.op is Op.PRODUCT:
                        share = np.vecmat(np.broadcast_to(effect, values[id(node)].shape), slope)
                    else:
                        share = effect * slope
                    if not part.rank and node.rank:
                        share = np.broadcast_to(share, values[id(node)].shape).sum(axis=-1, keepdims=True)
                    effects[id(part)] = effects.get(id(part), 0.0) + share
        return np.broadcast_to(values[id(self._formula)], (*points.shape[:-1], 1)), gradient
