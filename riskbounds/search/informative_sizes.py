"""Moving n and t to where a bound beats the trivial one, from its formula alone."""

import random
from collections.abc import Iterable

import numpy as np

from riskbounds.claims.outcomes import Outcome
from riskbounds.numerics.arrays import Array
from riskbounds.quantities.graph import is_arithmetic, parts_first
from riskbounds.quantities.intervals import Triple, combine
from riskbounds.quantities.nodes import Node
from riskbounds.quantities.quantity import Quantity
from riskbounds.search.cases import Case, Key
from riskbounds.strategies.choices import size_at

_GRID = 97
_TAIL = (1e-120, 1e-12)


class Bound:
    """The arithmetic of a bound, to be redone for other values of some given numbers."""

    def __init__(self, formula: Quantity) -> None:
        self._nodes = parts_first([formula], is_arithmetic)

    def uses(self, given: Iterable[Node]) -> list[Node]:
        """Those of the `given` numbers that it depends on."""
        used = set(map(id, self._nodes))
        return [node for node in given if id(node) in used]

    def at(self, sizes: Iterable[tuple[Node, Array]], ideal: bool = False) -> Array:
        """Its measured parts stay, or if `ideal` are near zero. Only what changes is computed again."""
        changed: dict[int, Triple] = {id(node): (values,) * 3 for node, values in sizes}
        for node in self._nodes:
            if id(node) in changed:
                continue
            if is_arithmetic(node):
                one, other = node.args[0], node.args[-1]
                if id(one) in changed or id(other) in changed:
                    parts = changed.get(id(one), one.triple), changed.get(id(other), other.triple)
                    changed[id(node)] = combine(node.op, *parts)
            elif ideal and node.is_measured:
                changed[id(node)] = (0.0,) * 3
            elif type(node.estimate) is not float:
                changed[id(node)] = (float(np.max(node.estimate)),) * 3
        return np.asarray(changed.get(id(whole := self._nodes[-1]), whole.triple)[1])


def _grids(case: Case, bound: Bound, numbers: dict[str, Quantity]) -> dict[Key, Array]:
    """Positions across the range of each size that the bound uses."""
    used = bound.uses(numbers.values())
    present = {name for name, number in numbers.items() if any(number is node for node in used)}
    spans = {key: case.choices[key][1] for key in case.sizes if key[0] in present}
    return {key: np.linspace(span.low, span.high, _GRID) for key, span in spans.items()}


def into_the_tail(case: Case, outcome: Outcome, rng: random.Random) -> dict[Key, float]:
    """A size at which the bound on a chance is tiny, as it is where a wrong exponent outweighs any factor."""
    part, numbers = (
        next((one for one in outcome.inequalities if one.is_probability), None),
        outcome.trial.findings.numbers,
    )
    if part is None:
        return {}
    bound = Bound(part.rhs)
    for key, grid in _grids(case, bound, numbers).items():
        bounds = bound.at([(numbers[key[0]], np.round(size_at(grid)))])
        if len(fit := grid[(_TAIL[0] < bounds) & (bounds < _TAIL[1])]):
            return {key: rng.choice(fit.tolist())}
    return {}


def aim(case: Case, outcome: Outcome, rng: random.Random, least: float = 0.2) -> dict[Key, float]:
    """New positions for the sizes in the bound, at which it bites, or nothing if there are none.

    Where it can, it keeps the bound above the share `least` of the trivial one.
    """
    trivial = (one for one in outcome.inequalities if 0 < one.trivial < np.inf and not np.any(one.bites))
    part, numbers = next(trivial, outcome.worst), outcome.trial.findings.numbers
    if not 0 < part.trivial < np.inf:
        return {}
    grids = _grids(case, bound := Bound(part.rhs), numbers)
    sizes = {key[0]: np.round(size_at(grid[-1:])) for key, grid in grids.items()}
    changes: dict[Key, float] = {}

    def shares(argument: str, grid: Array) -> Array:
        """Of the trivial bound."""
        tried = sizes | {argument: np.round(size_at(grid))}
        return bound.at(((numbers[name], values) for name, values in tried.items())) / part.trivial

    # Last argument first: steps cost time and come after n, which costs none.
    for key, grid in reversed(grids.items()):
        share = shares(key[0], grid)
        if not len(biting := np.flatnonzero(share < 0.95)):
            return {}
        if biting[0] and share[biting[0]] < 0.5:
            # An exponential term can fall from trivial to nothing between two grid points.
            grid = np.linspace(grid[biting[0] - 1], grid[biting[0]], _GRID)
            biting = np.flatnonzero((share := shares(key[0], grid)) < 0.95)
        # Far below the trivial bound, a sampled left-hand side cannot be told from the bound.
        index = rng.choice(
            biting[:4].tolist()
            if len(grids) > len(changes) + 1
            else biting[:1].tolist() + biting[share[biting] > least].tolist()
        )
        # Anywhere up to the next grid point, so that a fixed problem too gets many distinct instances.
        changes[key] = rng.uniform(grid[index], grid[min(index + 1, _GRID - 1)])
        sizes[key[0]] = np.round(size_at(grid[index : index + 1]))
    return changes
