"""Algorithms that take no steps: the best one, and deliberately bad ones for claims about any algorithm."""

from dataclasses import dataclass
from typing import Any

from riskbounds.algorithms.parameters import iterate_name, setting, starting_point
from riskbounds.model.risks import point
from riskbounds.model.samples import Sample
from riskbounds.quantities.laws import SETS, on_axis
from riskbounds.quantities.nodes import CURVATURE
from riskbounds.quantities.quantity import Number
from riskbounds.quantities.tensors import Vector
from riskbounds.support.errors import InvalidInput


@dataclass(eq=False)
class ERM:
    """Empirical risk minimization: `run(S)` gives the minimum of the risk of S plus `l2` |w|^2 / 2."""

    l2: Number = 0.0

    def run(self, S: Sample, steps: Number = 0) -> Vector:
        l2 = setting(self.l2, "l2", CURVATURE)
        if l2 < 0:
            raise InvalidInput(f"l2 must not be negative, not {l2}")
        return S.penalized_minimum(l2) if l2 > 0 else S.minimum


@dataclass(eq=False)
class Constant:
    """An algorithm that ignores the data: `run(S)` gives `start`, or by default the centre of W.

    It is perfectly stable and learns nothing, which makes it a hard case for a claim about any algorithm.
    """

    start: Any = None

    def run(self, S: Sample, steps: Number = 0) -> Vector:
        return starting_point(S, self.start).named(iterate_name(S, "t"))


@dataclass(eq=False)
class Erratic:
    """An algorithm that is unstable at every n, as a hard case for a claim about any algorithm.

    `run(S)` gives `start` if S has an even number of copies of the first atom, and -`start` if it has an odd number.
    So replacing one point of S can flip the result.
    """

    start: Any = None

    def run(self, S: Sample, steps: Number = 0) -> Vector:
        start, signs = starting_point(S, self.start), 1.0 - 2.0 * (S.masses[:, :1] % 2)
        return point(
            S.instance, start.center * on_axis(SETS, signs), start.radius, iterate_name(S, "t"), S.laws
        )
