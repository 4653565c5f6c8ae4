"""Convex functions whose minimum need not be at their center: with corners, on a set, or smooth."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.losses.base import Constants, Minima
from riskbounds.losses.composite.base import Nonsmooth, Rough, exact_beside, sizes, spacing
from riskbounds.losses.composite.sets import Region, envelope_slope, highest_piece
from riskbounds.losses.families.derived import WholeSpaceLoss
from riskbounds.losses.families.interpolants import Interpolant
from riskbounds.losses.families.rounded_maxima import RoundedMaximum, rational
from riskbounds.losses.formulas import table_text, vector, weighted_sum
from riskbounds.losses.validation import finite_array
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.support.errors import InvalidInput


class _OverParabola(Nonsmooth):
    """core(w) + <tilt, v> + curvature |v|^2 / 2 + height, where v = w - center and the core is least at the center."""

    noun = "a function with corners"
    curvature: float
    height: float

    @abstractmethod
    def _core_prox(self, points: Array, step: Any) -> Rough: ...

    @abstractmethod
    def _core(self, order: int, at: Rough, is_inside: bool) -> Rough: ...

    def _place(self, center: Any, tilt: Any = None) -> None:
        super()._place(center, tilt)
        self.curvature, self.height = finite_array(
            [self.curvature, self.height], "curvature and height", (2,)
        ).tolist()
        if self.curvature < 0:
            raise InvalidInput(f"a convex function cannot have the curvature {self.curvature}")

    @property
    def constants(self) -> Constants:
        return Constants(mu=self.curvature)

    def _steps(self, at: Rough) -> Rough:
        steps = at.center - exact_beside(at.center, self.center)
        return Rough(steps, at.radius + spacing(steps) * sizes(steps))

    def prox(self, points: Array, step: Any) -> Rough:
        center, tilt, curvature = (exact_beside(points, x) for x in (self.center, self.tilt, self.curvature))
        shrink = 1 / (1 + step * curvature)
        nearest = self._core_prox(center + (points - center - step * tilt) * shrink, step * shrink)
        reach = sizes(points) + sizes(nearest.center) + (self._offset + step * shrink * self._steepness)
        return Rough(nearest.center, nearest.radius + 2 * spacing(points) * reach)

    def value(self, at: Rough, is_inside: bool) -> Rough:
        (steps, radii), core = self._steps(at), self._core(0, at, is_inside)
        slope = self._steepness + self.curvature * (sizes(steps) + radii)
        bowl = steps @ self.tilt + self.curvature * (steps * steps).sum(axis=1) / 2 + self.height
        moved = np.where((slope > 0).astype(bool), 2 * slope * radii, 0.0)
        return Rough(core.center + bowl, core.radius + moved + spacing(steps) * abs(self.height))

    def subgradient(self, at: Rough) -> Rough:
        (steps, radii), core = self._steps(at), self._core(1, at, False)
        slopes = core.center + exact_beside(steps, self.tilt) + self.curvature * steps
        rounding = spacing(steps) * (sizes(slopes) + self._steepness)
        error = core.radius + rounding + (self.curvature and 2 * self.curvature * radii)
        is_center = ((steps == 0).all(axis=1) & (at.radius == 0)).astype(bool)
        return Rough(np.where(is_center[:, None], self.tilt, slopes), np.where(is_center, 0.0, error))

    def _formula(self, core: str) -> str:
        tilted = (float(self.tilt.any()), f"<{vector(self.tilt)}, v>")
        terms = [(1, core), tilted, (self.curvature, "|v|^2/2"), (self.height, "")]
        return f"f(w) = {weighted_sum(terms[not core :])}\nv = w - ({vector(self.center).strip('()')}); "


@dataclass(eq=False)
class Cornered(_OverParabola):
    """A convex function on R^d with true corners.

    With v = w - center, let m(v) be the largest of 0 and all <slopes[i], v> - drops[i]. No drop is negative. Then

        f(w) = m(v) + <tilt, v> + curvature |v|^2 / 2 + height.

    So `Cornered([0], [0], [[1], [-1]], [0, 0])` is |w|. Points are drawn within `scale` of 0.
    """

    center: Array
    tilt: Array
    slopes: Array
    drops: Array
    curvature: float = 0.0
    height: float = 0.0
    scale: float = 1.0

    def __post_init__(self) -> None:
        self._place(self.center, self.tilt)
        self.slopes = finite_array(self.slopes, "slopes", (None, self.d))
        self.drops = finite_array(self.drops, "drops", (len(self.slopes),))
        if self.drops.min() < 0:
            raise InvalidInput("drops must not be negative")
        self._pieces = np.vstack([np.zeros(self.d), self.slopes]), np.append(0.0, self.drops)
        self._last = RoundedMaximum(*self._pieces, 1.0, 0.0)
        self._steepest, self.terms = self._last.steepest, 4 * (len(self.drops) + 1)

    def _rounded(self, step: Any) -> RoundedMaximum:
        """A run mostly keeps its step size."""
        stiffness, last = 1 / step, self._last
        if not (type(stiffness) is type(last.stiffness) and stiffness == last.stiffness):
            last = self._last = RoundedMaximum(*self._pieces, stiffness, 0.0)
        return last

    def _core_prox(self, points: Array, step: Any) -> Rough:
        slope = envelope_slope(self._rounded(step), points - exact_beside(points, self.center))
        return Rough(points - step * slope.center, step * slope.radius)

    def _core(self, order: int, at: Rough, is_inside: bool) -> Rough:
        steps = self._steps(at)
        if order:
            return highest_piece(*self._pieces, steps)
        slopes, drops = self._pieces
        error = (self._steepest and 2 * self._steepest * steps.radius) + spacing(at.center) * drops.max()
        return Rough((steps.center @ slopes.T - drops).max(axis=1), error)

    def describe(self) -> str:
        return self._formula("m(v)") + f"m(u) = max({', '.join(dict.fromkeys(self._last.piece_formulas()))})"


@dataclass(eq=False)
class Restricted(_OverParabola):
    """<tilt, v> + curvature |v|^2 / 2 + height on the set `region`, and infinite outside, where v = w - center.

    The set must contain `center`. So `Restricted([0], [0], Box([0], [1]))` is the indicator function of [-1, 1].
    """

    center: Array
    tilt: Array
    region: Region
    curvature: float = 0.0
    height: float = 0.0

    def __post_init__(self) -> None:
        if not isinstance(self.region, Region):
            raise InvalidInput(f"region must be a Ball, a Box or a Polytope, not {self.region!r}")
        self.scale = self.region.scale
        self._place(finite_array(self.center, "center", (self.region.d,)), self.tilt)
        is_own = np.array_equal(self.center, self.region.center)
        if not (is_own or self.region.has_subgradient(rational(self.center), rational(0 * self.center))):
            raise InvalidInput(f"the center {vector(self.center)} is outside {self.region.words()}")
        self.terms = self.region.terms

    def _core_prox(self, points: Array, step: Any) -> Rough:
        return self.region.project(points)

    def _core(self, order: int, at: Rough, is_inside: bool) -> Rough:
        return self.region.subgradient(at) if order else self.region.value(at, is_inside)

    def describe(self) -> str:
        return self._formula("") + f"f is infinite outside {self.region.words()}"


@dataclass(eq=False)
class Tilted(WholeSpaceLoss):
    """The `Interpolant` `base` plus <tilt, w - center>, where the center is its first point.

    It is the smooth term in a counterexample about a sum, at whose minimum a term's gradient need not be 0.
    """

    _fixed_function = True

    base: Interpolant
    tilt: Array

    def __post_init__(self) -> None:
        if not isinstance(self.base, Interpolant):
            raise InvalidInput(f"base must be an Interpolant, not {self.base!r}")
        self.domain, self.masses, self.terms = self.base.domain, self.base.masses, self.base.terms
        super().__post_init__()
        self.center, self.rounding = self.base.points[0], self.base.rounding
        self.tilt = finite_array(self.tilt, "tilt", (self.d,))

    @cached_property
    def constants(self) -> Constants:
        # The base has faint pieces besides those of its table.
        base, steepest = self.base.constants, float(sizes(self.base.gradients + self.tilt).max()) * (1 + 1e-9)
        return base._replace(L0=steepest if math.isfinite(base.L0) else math.inf)

    @cached_property
    def noise(self) -> tuple[float, ...]:
        (value, gradient, hessian), far = self.base.noise, self.domain.radius + float(sizes(self.center))
        added = (self.d + 16) * EPS * float(sizes(self.tilt))
        return (
            value + added * far,
            max(gradient + added, self.rounding * float(sizes(self.tilt))) * 2,
            hessian,
        )

    def at_atoms(self, order: int, atoms: Array, points: Array) -> Array:
        added = ((points - self.center) @ self.tilt, self.tilt, 0.0)[order]
        return self.base.at_atoms(order, atoms, points) + added

    def derivative(self, order: int, frequencies: Array, points: Array) -> Array:
        return self.at_atoms(order, np.zeros(frequencies.shape[:-1], dtype=int), points)

    def known_minima(self, frequencies: Array) -> Minima:
        doubt = np.full(len(frequencies), math.inf if self.tilt.any() else 0.0)
        return Minima(np.tile(self.center, (len(frequencies), 1)), doubt, doubt)

    def describe(self) -> str:
        points = self.base.points
        found = (self.derivative(order, self.probabilities, points) for order in (1, 0))
        return f"{self.base.describe().partition('\n')[0]}\n{table_text(points, *found)}"
