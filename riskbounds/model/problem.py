"""A problem as a claim sees it: the population risk R, its constants as symbols, and its training sets."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.losses import Assumption, Instance, TrainingSet
from riskbounds.losses.base import Minima
from riskbounds.losses.counts import sample_size
from riskbounds.losses.instance import CONSTANT_ROUNDING, printed_name
from riskbounds.model import samples
from riskbounds.model.risks import EachAtom, Risk, as_point, point
from riskbounds.model.samples import Sample
from riskbounds.quantities.nodes import CURVATURE, GRADIENT, LENGTH, LOSS, PURE, Symbol, Units
from riskbounds.quantities.quantity import Number, Quantity, constant, plain
from riskbounds.quantities.tensors import Vector
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.interruptions import Excluded
from riskbounds.trials.trial import current


def _symbol(name: str, units: Units, needs: Assumption | None = None) -> cached_property[Quantity]:
    def lookup(problem: Problem) -> Quantity:
        if needs and not problem.instance.meets(needs):
            raise Excluded(f"{needs.value}: {problem.instance.why_not(needs)}")
        value = problem.instance.constant(name) * problem.misstated.get(name, 1.0)
        if math.isinf(value) and problem.instance.domain.bounded:
            raise InvalidInput(f"the claim uses {name}, which this loss does not declare")
        return constant(value, printed_name(name), units, CONSTANT_ROUNDING)

    return cached_property(lookup)


class Problem(Risk):
    """`misstated` multiplies constants, for asking whether a claim needs the assumption behind them."""

    L0 = _symbol("L0", GRADIENT)
    L1 = _symbol("L1", CURVATURE)
    L2 = _symbol("L2", (1, -3))
    M = _symbol("M", LOSS)
    D = _symbol("D", LENGTH)
    mu = _symbol("mu", CURVATURE)
    lam = _symbol("lam", CURVATURE, Assumption.NONDEGENERATE)
    alpha = _symbol("alpha", GRADIENT, Assumption.STRICT_SADDLE)

    def __init__(self, instance: Instance, misstated: dict[str, float] | None = None) -> None:
        super().__init__(instance, instance.loss.masses[None], "R")
        self.misstated = misstated or {}
        self.d = constant(instance.d, "d", PURE)

    @property
    def K(self) -> Quantity:
        """The number of local minima of the population risk."""
        return constant(self.instance.K, "K", PURE)

    @property
    def l1_diameter(self) -> Quantity:
        return constant(self.instance.domain.l1_diameter, "diam_1(W)", LENGTH, CONSTANT_ROUNDING)

    @cached_property
    def f(self) -> EachAtom:
        """The loss at every data point z, to be reduced with `sup` or `E`, or claimed for each z."""
        return EachAtom(self.instance)

    @cached_property
    def _solved(self) -> Minima:
        return Minima(*(part[:1] for part in self.instance.minima))

    def local_minimum(self, k: Any) -> Vector:
        """The k-th local minimum of the population risk, counting from the lowest at k = 0."""
        points, radii, _ = self.instance.minima
        if int(k) not in range(len(points)):
            raise InvalidInput(f"k must be from 0 to {len(points) - 1}, not {int(k)}")
        return point(
            self.instance, points[int(k)].reshape(1, 1, 1, 1, -1), float(radii[int(k)]), f"w*_{int(k)}"
        )

    def point(self, coordinates: Any, name: str = "w") -> Vector:
        return as_point(self.instance, coordinates, name)

    def project(self, w: Vector) -> Vector:
        """The nearest point of W."""
        error = w.radius + self.instance.loss.rounding * w.length
        return point(self.instance, self.instance.domain.project(w.center), error, f"P_W({w.name})", w.laws)

    def holds_everywhere(self, name: str) -> bool:
        """Whether a constant such as "L1" holds on all of R^d, and not only on W."""
        return self.instance.holds_everywhere(name)

    def depth(self, w: Vector) -> Quantity:
        """The distance from a fixed point to the boundary of W."""
        domain = self.instance.domain
        depth, error = (
            domain.depth(w.center).item(),
            float(np.max(w.radius)) + CONSTANT_ROUNDING * domain.radius,
        )
        return Quantity((depth - error, depth, depth + error), Symbol(f"dist({w.name}, boundary)", LENGTH))

    def samples(self, n: Number) -> Sample:
        """A random training set S of n points."""
        return samples.all_samples(self.instance, sample_size(plain(n)))

    def neighbours(self, n: Number, remove: bool = False) -> tuple[Sample, Sample]:
        """A random S, and S' with one point, at a uniform index, drawn again or removed."""
        return samples.all_neighbours(self.instance, sample_size(plain(n)), remove)

    def training_set(self, *counts: int) -> Sample:
        """The one training set with these counts of the atoms."""
        return samples.one_sample(self.instance, TrainingSet(counts))

    @property
    def on_unit_l1_ball(self) -> bool:
        domain = self.instance.domain
        return domain.radius == 1 and (domain.shape == "l1 ball" or domain.d == 1)

    def require_unit_l1_ball(self) -> None:
        """A hypothesis on W. It fixes the scale of w, which the check of units then leaves alone."""
        if not self.on_unit_l1_ball:
            raise Excluded("W is the unit l1 ball")
        current().findings.fixed_scale = True
