"""The point x at which a weighted sum of gradients, subgradients and operators, plus pull (x - near) + push, is 0.

That is a minimum or a zero, a prox or a resolvent, or a step of mirror descent. A solver proposes it. Its radius
comes from what is left of the sum there, divided by how strongly monotone the sum is, or from an exact check.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from riskbounds.losses.composite.base import Nonsmooth, Part, Rough, fineness, sizes, spacing
from riskbounds.losses.composite.functions import Tilted
from riskbounds.losses.composite.roots import root
from riskbounds.losses.composite.sets import Region
from riskbounds.losses.families.interpolants import Interpolant
from riskbounds.losses.families.max_affine import MaxAffine
from riskbounds.losses.families.rationals import exact_derivative
from riskbounds.losses.families.ridge_loss import RidgeLoss
from riskbounds.losses.families.rounded_maxima import rational
from riskbounds.losses.instance import CONSTANT_ROUNDING, Instance
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.numerics.precision import high_precision, precise

_NOTHING = Rough(0.0, 0.0)
_NARROW = 1e-9
_LOCAL = 2.0**-12


class Solution(NamedTuple):
    point: Array
    radius: Any
    """A solution is within this of the point. Infinite if none is certified."""
    offset: Any = 0.0
    """Within this of the point is one at which all terms are finite."""
    excess: float = 0.0
    """For a minimum, the sum at that other point is at most this much above the least."""
    calls: int = 1


def anchor(loss: Any) -> tuple[Array, Array] | None:
    """A point and a gradient there that are known exactly."""
    if isinstance(loss, Part | Tilted):
        return loss.center, loss.tilt
    if isinstance(loss, MaxAffine | Interpolant):
        return loss.center if isinstance(loss, MaxAffine) else loss.points[0], np.zeros(loss.d)
    return None


def _exact_gradient(loss: Any, point: Array) -> Array | None:
    if (known := anchor(loss)) and np.array_equal(known[0], point):
        return rational(known[1])
    found = exact_derivative(loss, 1, loss.masses, list(map(Fraction, point)))
    return None if found is None else rational(np.array(found))


class Inclusion:
    def __init__(self, terms: Sequence[Instance], weights: Sequence[Rough], atom: int | None = None) -> None:
        """A term that is not smooth must have a positive weight. For a prox, a loss can be taken at one `atom`."""
        self._atom = atom
        self._terms = list(zip(terms, weights, strict=True))
        self._smooth = [pair for pair in self._terms if not isinstance(pair[0].loss, Nonsmooth)]
        self._cornered: list[Any] = [
            (term.loss, weight) for term, weight in self._terms if isinstance(term.loss, Nonsmooth)
        ]
        self._scale = max(term.domain.radius for term in terms)
        self._steepness = sum(
            float(abs(weight.center) + weight.radius) * term.derived("L1") for term, weight in self._smooth
        )
        self._diameter = min(
            getattr(getattr(term.loss, "region", term.loss), "set_diameter", math.inf) for term in terms
        )

    def _modulus(self, point: Array | None = None, reach: float = math.inf) -> float:
        """How strongly monotone the sum is within reach of the point."""
        total = 0.0
        for term, weight in self._terms:
            loss, least, most = term.loss, term.derived("mu"), term.derived("L1")
            if point is not None and isinstance(loss, RidgeLoss):
                least = max(least, loss.least_curvature(loss.probabilities[None], point, reach).item())
            ends = (least - CONSTANT_ROUNDING * most, most) if most < math.inf else (least,)
            total += min(float(weight.center + way * weight.radius) * end for way in (1, -1) for end in ends)
        return total

    @property
    def is_flat(self) -> bool:
        return not self._modulus() > 0

    def _gradients(self, points: Array) -> list[Array]:
        found = []
        for term, _ in self._smooth:
            masses = term.loss.masses if self._atom is None else np.eye(1, term.loss.atoms, self._atom)[0]
            masses = precise(masses) if points.dtype == object else masses
            found.append(term.loss.derivative(1, masses / masses.sum(), points))
        return found

    def _field(self, points: Array, pull: Any, near: Any, push: Any, gradients: Any = None) -> Array:
        total = pull * (points - near) + push
        for (_, weight), gradient in zip(self._smooth, gradients or self._gradients(points), strict=True):
            total = total + weight.center * gradient
        return total

    def _doubt(self, point: Array, offset: Any, gradients: list[Array]) -> Any:
        """How far the smooth terms' sum, anywhere within `offset` of the point, can be from that of these gradients."""
        doubt = self._steepness and offset * self._steepness
        for (term, weight), gradient in zip(self._smooth, gradients, strict=True):
            noise = term.loss.noise[1] * max(sizes(point) / term.domain.radius, 1) * fineness(point)
            doubt += abs(weight.center) * (noise + spacing(point) * sizes(gradient[0]))
            doubt += weight.radius * (sizes(gradient[0]) + noise)
        return doubt

    def _backward(self, points: Array, step: Any) -> Rough:
        if not self._cornered:
            return Rough(points, 0.0)
        loss, weight = self._cornered[0]
        return loss.prox(points, step * weight.center)

    def _certified(self, ahead: Array, step: Any, pull: Rough, near: Rough, push: Rough) -> Solution:
        """The prox of the point `ahead` comes with a subgradient, and so with a value of the whole sum."""
        points, offsets = self._backward(ahead[None], step)
        point, offset, gradients = points[0], np.max(offsets), self._gradients(points)
        taken, stretch, rounding = sizes(ahead - point) / step, sizes(point - near.center), spacing(points)
        total = (
            self._field(points, pull.center, near.center, push.center, gradients)[0] + (ahead - point) / step
        )
        left = sizes(total) + self._doubt(point, offset, gradients) + offset * (pull.center + 1 / step)
        left += (pull.radius + rounding * pull.center) * (stretch + offset)
        left += push.radius + rounding * sizes(push.center + 0 * point)
        for _, weight in self._cornered:
            left += (weight.radius / weight.center + rounding) * (taken + offset / step)
        left, floor = left * (1 + 1e-9) + (pull.center + pull.radius) * near.radius, pull.center - pull.radius
        radius = left / modulus if (modulus := floor + self._modulus()) > 0 else math.inf
        if not pull.center and radius > _NARROW * self._scale and self._modulus() >= -1e-12 * self._steepness:
            # A monotone sum that points outwards on a sphere has all its zeros inside.
            reach = _LOCAL * self._scale
            local = self._modulus(point.astype(float), reach + 2 * float(offset))
            radius = min(radius, left / local if left < local * reach else math.inf, self._diameter)
        return Solution(
            point, radius + offset, offset, float(left * radius) if radius < math.inf else math.inf
        )

    def solve(
        self, start: Array, pull: Rough = _NOTHING, near: Rough = _NOTHING, push: Rough = _NOTHING
    ) -> Solution:
        """In the arithmetic of `start`."""
        if len(self._cornered) > 1:
            return Solution(start, math.inf, math.inf, math.inf)
        stiffness = self._steepness + float(pull.center) + max(self._modulus(), 0)
        step = 1 / stiffness if stiffness else 1.0

        def forward(points: Array) -> Array:
            numbers = (pull.center, near.center, push.center)
            return points - step * self._field(points, *numbers)

        def residual(points: Array) -> Array:
            return points - self._backward(forward(points), step).center

        if start.dtype == object:
            weights = [_in_floats(weight) for _, weight in self._terms]
            rough = Inclusion([term for term, _ in self._terms], weights, self._atom)
            start = precise(rough.solve(start.astype(float), *map(_in_floats, (pull, near, push))).point)
        point, calls = root(residual, start, self._scale)
        ahead = forward(point[None])[0]
        found = self._certified(ahead, step, pull, near, push)
        if not pull.center and start.dtype != object and _NARROW * self._scale < found.radius:
            # Most of that may be the bound on float64's rounding.
            with high_precision():
                finer = self._certified(precise(ahead), rational(step), pull, near, push)
            point, rounding = finer.point.astype(float), EPS * float(sizes(finer.point))
            radii = (float(radius) * (1 + EPS) + rounding for radius in (finer.radius, finer.offset))
            found, calls = Solution(point, next(radii), next(radii), finer.excess), calls + 8
        return found._replace(calls=calls)

    def along(self, start: Rough, directions: Rough) -> Solution:
        """The minimum of smooth terms among `start` plus multiples of the rows of `directions`."""
        lengths, modulus = sizes(directions.center), self._modulus()
        is_known = (lengths > directions.radius).astype(bool)
        rows = directions.center[is_known] / lengths[is_known, None]

        def slope(point: Array, offset: Any) -> Rough:
            gradients = self._gradients(point[None])
            return Rough(
                self._field(point[None], 0, 0, 0, gradients)[0], self._doubt(point, offset, gradients)
            )

        def residual(shares: Array) -> Array:
            return self._field(start.center + shares @ rows, 0, 0, 0) @ rows.T / (self._steepness * len(rows))

        shares, calls = root(residual, 0 * lengths[is_known], self._scale) if len(rows) else (lengths[:0], 1)
        point, first = start.center + shares @ rows, slope(*start)
        if not modulus > 0:
            return Solution(point, math.inf, calls=calls)
        # The result is no higher than the start, which keeps it near.
        radius = (
            start.radius + sizes(point - start.center) + 2 * (sizes(first.center) + first.radius) / modulus
        )
        if is_known.all() and len(rows) <= len(point):
            turn = sizes(directions.radius / lengths) + len(rows) * spacing(point)
            spread = np.linalg.svd(rows.astype(float), compute_uv=False)[-1] - float(turn) - 1e-13
            offset = start.radius + sizes(shares) * turn + spacing(point) * sizes(point)
            gradient, doubt = slope(point, offset)
            if spread > 0:
                left = (sizes(rows @ gradient) + turn * sizes(gradient)) / spread + doubt
                radius = min(radius, offset + left / modulus)
        return Solution(point, radius * (1 + 1e-9), calls=calls)

    def _vanishes_at(self, point: Array) -> bool:
        """Exactly. One term may take up whatever is left, if that is among its subgradients."""
        sets = [pair for pair in self._cornered if isinstance(pair[0], Region)]
        free = sets[-1:] or self._cornered * (len(self._cornered) == 1)
        exact, left = rational(point), rational(0 * point)
        for term, weight in self._terms:
            if free and term.loss is free[0][0]:
                continue
            if isinstance(term.loss, Region):
                if not term.loss.has_subgradient(exact, 0 * exact):
                    return False
            elif (gradient := _exact_gradient(term.loss, point)) is None or (
                weight.radius and gradient.any()
            ):
                return False
            else:
                left = left - rational(weight.center) * gradient
        if not free:
            return not left.any()
        loss, weight = free[0]
        return not (weight.radius and left.any()) and loss.has_subgradient(
            exact, left / rational(weight.center)
        )

    def zero(self) -> Solution:
        """With no pull and no push, in float64. It need not be the only one."""
        centers = {known[0].tobytes(): known[0] for term, _ in self._terms if (known := anchor(term.loss))}
        for center in centers.values():
            if self._vanishes_at(center):
                return Solution(center, 0.0)
        return self.solve(next(iter(centers.values()), np.zeros(self._terms[0][0].d)))


def _in_floats(rough: Rough) -> Rough:
    return Rough(np.asarray(rough.center, dtype=float)[()], float(rough.radius))
