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
        return S.penalized_minimum(l2) if l2 else S.minimum


@dataclass(eq=False)
class Constant:
    """Its `run(S)` ignores the data and gives `start`, or the centre of W: perfectly stable, and no good."""

    start: Any = None

    def run(self, S: Sample, steps: Number = 0) -> Vector:
        return starting_point(S, self.start).named(iterate_name(S, "t"))


@dataclass(eq=False)
class Erratic:
    """Returns `start` or its mirror image, by the parity of the first atom's count: unstable at every n."""

    start: Any = None

    def run(self, S: Sample, steps: Number = 0) -> Vector:
        start, signs = starting_point(S, self.start), 1.0 - 2.0 * (S.masses[:, :1] % 2)
        return point(
            S.instance, start.center * on_axis(SETS, signs), start.radius, iterate_name(S, "t"), S.laws
        )
