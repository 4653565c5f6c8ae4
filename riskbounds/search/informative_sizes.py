"""Moving n and t to where a bound beats the trivial one, from its formula alone."""

import random

import numpy as np

from riskbounds.claims.evaluate import Inequality
from riskbounds.numerics.arrays import Array
from riskbounds.quantities.formulas import nodes, reevaluate
from riskbounds.quantities.intervals import Triple
from riskbounds.quantities.nodes import Node
from riskbounds.quantities.quantity import Quantity
from riskbounds.search.cases import Case, Key
from riskbounds.strategies.choices import size_at

_GRID = 97


def symbols(formula: Quantity) -> set[str]:
    return {node.symbol.name for node in nodes(formula) if node.symbol}


def bound_at(bound: Quantity, sizes: dict[str, Array], ideal: bool = False) -> Array:
    """The bound for other values of some symbols. Its measured parts stay, or if `ideal` are near zero."""

    def replace(node: Node) -> Triple | None:
        if node.op is not None:
            return None
        if node.symbol and node.symbol.name in sizes:
            return (sizes[node.symbol.name],) * 3
        if ideal and node.symbol and node.symbol.certain:
            return (0.0,) * 3
        return (float(np.max(node.value)),) * 3

    return np.asarray(reevaluate(bound, replace)[1])


def aim(case: Case, part: Inequality, rng: random.Random) -> dict[Key, float]:
    """New positions for the sizes in the bound, at which it bites, or nothing if there are none."""
    if not 0 < part.trivial < np.inf:
        return {}
    present = symbols(part.rhs)
    spans = {
        key: span for key, (_, span) in case.choices.items() if span.kind == "size" and key[0] in present
    }
    grids = {key: np.linspace(span.low, span.high, _GRID) for key, span in spans.items()}
    sizes = {key[0]: np.round(size_at(grid[-1:])) for key, grid in grids.items()}
    changes: dict[Key, float] = {}
    # Last argument first: steps cost time and come after n, which costs none.
    for key, grid in reversed(grids.items()):
        candidates = np.round(size_at(grid))
        share = bound_at(part.rhs, sizes | {key[0]: candidates}) / part.trivial
        biting = np.flatnonzero(share < 0.95)
        if not len(biting):
            return {}
        # Far below the trivial bound, a sampled left-hand side cannot be told from the bound.
        index = rng.choice(
            biting[:4].tolist()
            if len(grids) > len(changes) + 1
            else biting[:1].tolist() + biting[share[biting] > 0.2].tolist()
        )
        # Anywhere up to the next grid point, so that a fixed problem too gets many distinct instances.
        changes[key] = rng.uniform(grid[index], grid[min(index + 1, _GRID - 1)])
        sizes[key[0]] = candidates[index : index + 1]
    return changes
