"""A problem as a claim sees it: the population risk R, its constants as symbols, and its training sets."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.losses import Assumption, Instance, TrainingSet
from riskbounds.losses.base import Minima
from riskbounds.losses.instance import CONSTANT_ROUNDING, printed_name
from riskbounds.model import samples
from riskbounds.model.risks import AtIndex, EachAtom, Risk, as_point, point
from riskbounds.model.samples import Sample
from riskbounds.model.sums import Sum, Summand
from riskbounds.quantities.nodes import CURVATURE, GRADIENT, LENGTH, LOSS, PURE, Symbol, Units
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Number, Quantity, as_quantity, constant, whole
from riskbounds.quantities.tensors import Vector
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.interruptions import Excluded
from riskbounds.trials.trial import current


def _symbol(
    name: str, units: Units, op: Op = Op.UPPER_BOUND, needs: Assumption | None = None
) -> cached_property[Quantity]:
    def lookup(problem: Problem) -> Quantity:
        if needs and not problem.instance.meets(needs):
            raise Excluded(f"{needs.value}: {problem.instance.why_not(needs)}")
        current().findings.constants_used.add(name)
        value = problem.instance.constant(name) * problem.misstated.get(name, 1.0)
        if math.isinf(value) and problem.instance.domain.bounded:
            raise InvalidInput(f"the claim uses {name}, which this loss does not declare")
        error = problem.instance.rounding_of(name)
        return constant(value, printed_name(name), units, error, op, (problem.instance, name))

    return cached_property(lookup)


class Problem(Risk, Summand):
    """A loss f(w, z) on a domain W, with a distribution of z, as a claim receives it.

    `risk`, `gradient`, `hessian`, `gap` and `minimum` are those of the population risk R. The constants `L0`, `L1`,
    `L2`, `M`, `D`, `d`, `mu`, `lam`, `alpha`, `pl`, `H0` and `H1` are quantities. `problem[i]` is a term of a finite
    sum. To make one outside a claim, pass an `instance`.
    `misstated` makes constants wrong on purpose, to see whether a claim needs them: {"L1": 0.5} halves L1.
    Formulas call it `name`.

    >>> from riskbounds.losses import Instance, box, quadratic
    >>> problem = Problem(Instance(quadratic(box([1]), [1], [[[2]]])))
    >>> problem.risk([0.5]).value, problem.L1.value
    (0.25, 2.0)
    """

    L0 = _symbol("L0", GRADIENT)
    L1 = _symbol("L1", CURVATURE)
    L2 = _symbol("L2", (1, -3))
    M = _symbol("M", LOSS)
    D = _symbol("D", LENGTH)
    mu = _symbol("mu", CURVATURE, Op.LOWER_BOUND)
    lam = _symbol("lam", CURVATURE, Op.LOWER_BOUND, Assumption.NONDEGENERATE)
    pl = _symbol("pl", CURVATURE, Op.LOWER_BOUND)
    H0 = _symbol("H0", CURVATURE)
    H1 = _symbol("H1", (0, -1))
    alpha = _symbol("alpha", GRADIENT, Op.LOWER_BOUND, Assumption.STRICT_SADDLE)

    def __init__(
        self, instance: Instance, misstated: dict[str, float] | None = None, name: str | None = None
    ) -> None:
        super().__init__(instance, instance.loss.masses[None])
        self.frequencies = instance.loss.probabilities[None]
        self.misstated, self.name = misstated or {}, name or self.name
        self.d = constant(instance.d, "d", PURE, detail=instance)
        """The dimension of w."""

    @property
    def K(self) -> Quantity:
        """The number of local minima of the population risk."""
        return constant(self.instance.K, "K", PURE, detail=self.instance)

    def _terms(self) -> int:
        masses = self.instance.loss.masses
        if masses.min() < masses.max():
            raise InvalidInput(
                "this problem is no finite sum, as its data points are not equally likely; "
                "use finite_sums() or a training set, or draw(problem) for the loss at a random z"
            )
        return len(masses)

    @cached_property
    def n(self) -> Quantity:
        """The number of terms of a finite sum."""
        return constant(self._terms(), "n", PURE, detail=self.instance)

    def __getitem__(self, index: Number) -> AtIndex:
        """The term f_i of a finite sum, from i = 0. The `index` may be random, or several along the steps."""
        self._terms()
        return AtIndex(self, index)

    def __iter__(self) -> Iterator[AtIndex]:
        return map(self.__getitem__, range(self.n))

    @cached_property
    def as_sum(self) -> Sum:
        return Sum({self: as_quantity(1)})

    @cached_property
    def f(self) -> EachAtom:
        """The loss at every data point z, to be reduced with `sup` or `E`, or claimed for each z."""
        return EachAtom(self.instance)

    @cached_property
    def _solved(self) -> Minima:
        return Minima(*(part[:1] for part in self.instance.minima))

    def local_minimum(self, k: Any) -> Vector:
        """The k-th local minimum of the population risk, counting from the lowest at k = 0."""
        (points, radii, _), k = self.instance.minima, whole(k)
        if k not in range(len(points)):
            raise InvalidInput(f"k must be from 0 to {len(points) - 1}, not {k}")
        return point(self.instance, points[k].reshape(1, 1, 1, 1, -1), float(radii[k]), f"w*_{k}")

    def point(self, coordinates: Any, name: str = "w") -> Vector:
        """The point of W with these `coordinates`, printed as `name`."""
        return as_point(self.instance, coordinates, name)

    def project(self, w: Vector) -> Vector:
        """The point of W that is nearest to the vector `w`."""
        domain = self.instance.domain
        if not isinstance(w, Vector) or w.center.shape[-1] != domain.d:
            raise InvalidInput(f"project needs a vector with {domain.d} coordinates, not {w!r}")
        error = w.radius + self.instance.loss.rounding * w.length
        error = np.minimum(error, domain.diameter) if domain.bounded else w.radius
        if current().settings.watch_boundary and domain.bounded and domain.gauge(w.center).max() > 1 + 1e-9:
            current().findings.remark("A point left W, and was projected back onto it.")
        origin = {"args": (w,), "op": Op.PROJECTION, "detail": domain}
        return point(self.instance, domain.project(w.center), error, "P_W({})", w.laws, **origin)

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
        return Quantity(
            (depth - error, depth, depth + error), Symbol("dist({}, boundary)", LENGTH), args=(w,)
        )

    def samples(self, n: Number) -> Sample:
        """A random training set S of n points."""
        return samples.all_samples(self.instance, samples.size_of_sample(n))

    def neighbours(self, n: Number, remove: bool = False) -> tuple[Sample, Sample]:
        """A random S, and S' with one point, at a uniform index, drawn again or removed."""
        return samples.all_neighbours(self.instance, samples.size_of_sample(n), remove)

    def training_set(self, *counts: int) -> Sample:
        """The one training set with these counts of the atoms."""
        return samples.one_sample(self.instance, TrainingSet(counts))

    def coupled(self, one: Sample, other: Sample) -> tuple[Sample, Sample]:
        """Two fixed training sets of one size, `one` and `other`, lined up so that they agree at most indices.

        Random runs on the two that this gives visit the same indices.
        """
        return samples.coupled(one, other)

    def fix_scale(self) -> None:
        """Say that a hypothesis fixes the size of W, so that the check of units does not rescale w."""
        current().findings.fixed_scale = True
