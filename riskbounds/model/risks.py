"""A risk is a mixture of the loss's atoms: the population's, a training set's, or each atom's own."""

import copy
import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from riskbounds.losses import Instance, MaxTangents, RidgeLoss
from riskbounds.losses.base import Minima
from riskbounds.losses.instance import CONSTANT_ROUNDING
from riskbounds.losses.solvers import cvxpy_check, tangent_minima
from riskbounds.losses.solvers.global_minima import global_minima
from riskbounds.model import queries
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.numerics.precision import precise
from riskbounds.quantities.floats import drawn_error, plain_error
from riskbounds.quantities.joint_laws import aligned
from riskbounds.quantities.laws import ATOMS, CERTAIN, RUNS, SETS, Law, Laws, along, joint, on_axis
from riskbounds.quantities.nodes import (
    ALONG_Z,
    CURVATURE,
    GRADIENT,
    LENGTH,
    LOSS,
    SECOND_GRADIENT,
    SUM,
    Symbol,
    unspread,
)
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Number, Quantity, as_quantity, indices, measured
from riskbounds.quantities.tensors import Matrix, Vector, require_fit, unless_nan
from riskbounds.support.errors import InvalidInput
from riskbounds.trials import costs
from riskbounds.trials.trial import active, current, is_tracing

_SAFE = 1 + CONSTANT_ROUNDING


def point(
    instance: Instance, center: Array, radius: Any, template: str, laws: Laws = CERTAIN, **origin: Any
) -> Vector:
    """A vector that is known to lie in W. `origin` says how it was made, as for any node."""
    vector = Vector(center, radius, template, LENGTH, instance.derived("D") / 2 * _SAFE, laws, **origin)
    vector.inside = instance.domain
    return vector


def as_point(instance: Instance, w: Any, name: str = "w", drawn: bool = False) -> Vector:
    """A vector as it is, or coordinates. Either must lie in the domain."""
    domain = instance.domain
    if isinstance(w, Vector):
        if w.center.shape[-1] != instance.d:
            raise InvalidInput(f"{w} must have {instance.d} coordinates, not {w.center.shape[-1]}")
        if w.inside is not domain and domain.bounded and domain.gauge(w.center).max() > 1 + 1e-12:
            raise InvalidInput(f"{w} is outside W = {domain}; use problem.project(...)")
        return w
    coordinates = np.atleast_1d(np.asarray(w, dtype=float))
    if coordinates.shape != (instance.d,):
        raise InvalidInput(f"{name} must have {instance.d} coordinates, not the shape {coordinates.shape}")
    listed, limit = coordinates.tolist(), 1 + 4 * (instance.d + 2) * EPS if domain.bounded else 1e100
    if any(listed) and not domain.gauge(coordinates) <= limit:
        raise InvalidInput(f"{name} = {listed} is outside W = {domain}")
    error = sum(map(drawn_error, listed))
    # The claim's own code may have computed them.
    if error and not drawn and (trial := active()) and trial.findings.plain_inputs:
        error = sum(map(plain_error, listed), error)
    return point(instance, coordinates.reshape(1, 1, 1, 1, -1), error, name, op=Op.ARGUMENT)


class Differentiable(ABC):
    """Values, gradients and Hessians with their error bounds."""

    instance: Instance
    laws: Laws
    name: str
    _rows: int
    _axes = 0

    @abstractmethod
    def evaluate(self, order: int, points: Array) -> Array: ...

    @property
    def _template(self) -> str:
        return f"{self.name}({{}})"

    @property
    def runs_in_high_precision(self) -> bool:
        return self.instance.loss.has_high_precision

    @cached_property
    def value_range(self) -> float:
        """min(2M, L0 D), by the tightest constants: how far apart two values of one risk can be."""
        derived = self.instance.derived
        return min(2 * derived("M"), derived("L0") and derived("L0") * derived("D")) * _SAFE

    @cached_property
    def _identity(self) -> object:
        """Stands for this risk in a formula, without keeping its arrays alive."""
        return object()

    def error(self, order: int, at: Vector) -> Any:
        """How far a computed derivative at the estimate of a point can be from the true one at the point."""
        loss, lipschitz = self.instance.loss, self.instance.derived(f"L{order}")
        noise: Any = loss.noise[order]
        if loss.measured_rounding:
            current().findings.own_code = True
        if not loss.domain.bounded:
            # No loss on R^d grows faster than a quadratic, so bounds on the drawing ball scale up.
            growth = np.maximum((at.length + at.radius) / loss.domain.radius, 1)
            noise = noise * growth ** max(2 - order, 1)
            lipschitz = (
                np.minimum(lipschitz, loss.noise[1] / loss.rounding * growth) if order == 0 else lipschitz
            )
        elif math.isinf(lipschitz):
            # Without a Lipschitz constant there is no bound: at a kink, the computed subgradient stands.
            lipschitz, current().findings.estimated = 0.0, True
        flat = type(lipschitz) is float and lipschitz == 0
        return noise if flat else unless_nan(noise + lipschitz * at.radius)

    def _derivative(self, order: int, w: Any) -> tuple[Array, Any, dict[str, Any]]:
        """The estimate, its error, and the rest of its node."""
        loss, at, trial = self.instance.loss, as_point(self.instance, w), current()
        if self.laws[SETS] and not self.laws[RUNS]:
            (at,) = aligned(at, beside=self.laws, sets=self._rows)
        laws = joint(self.laws, at.laws)
        work = costs.derivative(loss, order, max(at.center.size // loss.d, self._rows))
        values = self.evaluate(order, trial.numbers(at.center, work, self.runs_in_high_precision))
        trial.note_points(at.center)
        origin = {"args": (at,), "op": Op.DERIVATIVE, "detail": (self, order), "axes": at.axes | self._axes}
        return values.astype(float, copy=False), self.error(order, at), origin | {"laws": laws}

    def risk(self, w: Any) -> Quantity:
        """The value at the point `w`, a vector or a list of coordinates."""
        values, error, origin = self._derivative(0, w)
        M = self.instance.derived("M") * _SAFE
        symbol = Symbol(self._template, LOSS, (-M, M), None, (self._identity, self.value_range))
        return measured(values, error, symbol, **origin)

    def gradient(self, w: Any) -> Vector:
        """The gradient at the point `w`."""
        values, error, origin = self._derivative(1, w)
        size = self.instance.derived("L0") * _SAFE
        if self._axes & origin["args"][0].axes & ALONG_Z:
            origin["axes"] |= SECOND_GRADIENT
        return Vector(values, error, f"grad {self._template}", GRADIENT, size, **origin)

    def hessian(self, w: Any) -> Matrix:
        """The matrix of second derivatives at the point `w`."""
        values, error, origin = self._derivative(2, w)
        size = self.instance.derived("L1") * _SAFE
        return Matrix(values, error, f"Hess {self._template}", CURVATURE, size, **origin)


class EachAtom(Differentiable):
    """The loss f(w, z) at every z."""

    _template, _axes = "f({}, z)", ALONG_Z

    def __init__(self, instance: Instance) -> None:
        loss = instance.loss
        law = Law(on_axis(ATOMS, loss.probabilities), rounding=loss.rounding) if loss.atoms > 1 else None
        self.instance, self.laws, self._rows = instance, along(ATOMS, law), min(loss.atoms, 8)

    def evaluate(self, order: int, points: Array) -> Array:
        loss = self.instance.loss
        current().budget.charge(costs.derivative_of_each_atom(loss, order, points.size // loss.d))
        return loss.at_atoms(order, on_axis(ATOMS, np.arange(loss.atoms)), points)


class AtAtoms(Differentiable):
    """The loss at one point of the risk `S` for each outcome. `atoms` has those, on the four axes."""

    def __init__(self, S: Risk, atoms: Array, laws: Laws, name: str = "f({}, z_k)", axes: int = 0) -> None:
        self.S, self.instance, self.atoms, self.laws, self.name = S, S.instance, atoms, laws, name
        self._rows, self._axes = atoms.size, axes

    @property
    def _template(self) -> str:
        return self.name

    def evaluate(self, order: int, points: Array) -> Array:
        return self.instance.loss.at_atoms(order, self.atoms, points)


class AtIndex:
    """One term of a finite sum, or the loss at one point of a training set. Its index may be random."""

    def __init__(self, S: Risk, index: Number) -> None:
        self.S, self.index = S, as_quantity(index)
        if self.index.op is Op.DRAW and not (noted := current().findings.random_runs):
            noted.append(S.instance.loss.atoms > 1)

    def _at(self, w: Any) -> tuple[AtAtoms, Vector]:
        S, name = self.S, str(unspread(self.index))
        index, at = aligned(self.index, as_point(S.instance, w), beside=S.laws, sets=len(S.masses))
        require_fit(at, index)
        template = f"f_{name if name.isalnum() else f'{{{name}}}'}({{}})"
        return AtAtoms(S, S.atoms_at(index), joint(S.laws, index.laws), template, index.axes), at

    def risk(self, w: Any) -> Quantity:
        """The value at the point `w`."""
        return Differentiable.risk(*self._at(w))

    def gradient(self, w: Any) -> Vector:
        """The gradient at the point `w`."""
        return Differentiable.gradient(*self._at(w))

    def hessian(self, w: Any) -> Matrix:
        """The matrix of second derivatives at the point `w`."""
        return Differentiable.hessian(*self._at(w))

    def prox(self, w: Any, step: Number = 1) -> Vector:
        """The point u with the least value plus |u - `w`|^2 / (2 `step`). The problem must be on R^d."""
        if self.S.instance.domain.bounded:
            raise InvalidInput("a prox needs a problem on R^d, such as those of finite_sums")
        term, at = self._at(w)
        center, radius, origin = queries.ProxOfTerm([self.S]).evaluated(at, self.index, queries.as_step(step))
        name = term.name.removesuffix("({})")
        return Vector(center, radius, f"prox_{{{name}}}({{}})", LENGTH, math.inf, **origin)

    @property
    def minimum(self) -> NoReturn:
        raise InvalidInput(
            "one term need not have a minimum or a gap; with finite_sums(interpolating=True), "
            "each convex term is lowest at f.minimum"
        )

    gap = minimum


class Risk(Differentiable):
    """`masses` has a row of unnormalized frequencies for each training set."""

    n: Any
    """The number of points or terms."""

    def __init__(self, instance: Instance, masses: Array, subscript: str = "", laws: Laws = CERTAIN) -> None:
        self.instance, self.masses, self.laws, self._rows = instance, masses, laws, len(masses)
        self.name, self.subscript = f"R{subscript}", subscript
        self.orders: dict[Any, Any] = {}
        """The random visiting orders drawn so far, which later runs share."""

    @cached_property
    def frequencies(self) -> Array:
        return self.masses / self.masses.sum(axis=1, keepdims=True)

    def frequencies_like(self, numbers: Array) -> Array:
        if numbers.dtype != object:
            return self.frequencies
        exact = precise(self.masses.astype(float))
        return exact / exact.sum(axis=1, keepdims=True)

    def evaluate(self, order: int, points: Array) -> Array:
        return self.instance.loss.derivative(order, on_axis(SETS, self.frequencies_like(points)), points)

    @cached_property
    def slots(self) -> tuple[Array, Array]:
        """For each set, its groups of equal points in their order: the sizes, and the atoms."""
        used = np.flatnonzero(self.masses.any(axis=0))
        return self.masses[:, used], np.broadcast_to(used, (len(self.masses), len(used)))

    def atoms_at(self, index: Quantity) -> Array:
        return indices(index, self.instance.loss.atoms, "the sum")

    def _charge_solving(self) -> None:
        current().budget.charge(costs.solving(self.instance.loss, len(self.masses)))

    def _solve(self, l2: float = 0.0) -> Minima:
        self._charge_solving()
        loss = self.instance.loss
        near = 0.0 if isinstance(loss, RidgeLoss | MaxTangents) else self.instance.minima.points[0]
        return global_minima(loss, self.frequencies, near, l2)

    @cached_property
    def _solved(self) -> Minima:
        return self._solve()

    @property
    def _minima(self) -> Minima:
        loss, what = self.instance.loss, type(self).__name__
        if (
            isinstance(loss, RidgeLoss)
            and loss.convex
            and loss.domain.bounded
            and current().wants_check(what)
        ):
            cvxpy_check.cross_check(loss, self.frequencies, self._solved, len(self.masses) // 2)
        elif isinstance(loss, MaxTangents) and current().wants_check(what):
            tangent_minima.cross_check(loss, self.frequencies, self._solved, len(self.masses) // 2)
        return self._solved

    def penalized_minimum(self, l2: Number) -> Vector:
        points, radii, _ = self._solve((weight := as_quantity(l2)).estimate)
        origin = {"args": (weight,), "op": Op.PENALIZED_MINIMIZER, "detail": self._twin}
        return self._points(points, radii, f"w*{self.subscript}(l2)", **(origin if is_tracing() else {}))

    def _points(self, points: Array, radii: Array, template: str, **origin: Any) -> Vector:
        domain, trial = self.instance.domain, current()
        if trial.settings.watch_boundary and domain.bounded and domain.gauge(points).max() > 1 - 1e-9:
            some = " for some training sets" if any(self.laws) else ""
            trial.findings.remark(
                f"The minimum of {self.name} lies on the boundary of W{some}, where its gradient need not be 0."
            )
        return point(
            self.instance, on_axis(SETS, points), on_axis(SETS, radii), template, self.laws, **origin
        )

    @cached_property
    def _twin(self) -> Risk:
        """The same risk, for the formulas that this one keeps. In a cycle, their arrays would not be freed at once."""
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__ | {"_identity": self._identity}
        return twin

    @cached_property
    def minimum(self) -> Vector:
        """The global minimum on W, or the first of several isolated ones. Else its radius covers the domain."""
        points, radii, _ = self._minima
        return self._points(points, radii, f"w*{self.subscript}", op=Op.MINIMIZER, detail=self._twin)

    @cached_property
    def _least(self) -> Quantity:
        """The risk at the computed minimum, which is at most `excess` above the least."""
        computed = copy.copy(self.minimum)
        computed.radius = 0.0
        return self._twin.risk(computed)

    def gap(self, w: Any) -> Quantity:
        """The risk at the point `w` minus the least risk on W."""
        symbol = Symbol("{} - {}", LOSS, (0.0, self.value_range), binds=SUM)
        if isinstance(w, Vector) and w.op is Op.MINIMIZER and w.detail is self._twin:
            # Zero for every training set, which no number of samples could show.
            zero = symbol._replace(certain=(0.0, 0.0), free=symbol.certain)
            return Quantity((0.0,) * 3, zero, args=(self._least, self._least))
        best, here, excess = self._least, self.risk(w), on_axis(SETS, self._minima.excess)
        error = here.high - here.low + best.high - best.low + excess
        value = here.estimate - best.estimate + np.zeros_like(error)
        return measured(value, error, symbol, joint(here.laws, self.laws), (here, best), Op.GAP, excess)

    def least_curvature(self, near: Vector, within: Number) -> Quantity:
        """The smallest eigenvalue of the Hessian on the part of W that is `within` a distance of the point `near`."""
        loss, reach = self.instance.loss, as_quantity(within)
        hessian = self.hessian(near := as_point(self.instance, near))
        shape = hessian.center.shape[:4]
        frequencies, centers = (
            np.broadcast_to(part, (*shape, part.shape[-1])).reshape(-1, part.shape[-1])
            for part in (on_axis(SETS, self.frequencies), near.center)
        )
        reaches = np.broadcast_to(reach.high + near.radius, shape).ravel()
        low = loss.least_curvature(frequencies, centers, reaches).reshape(shape)
        high = hessian.spectrum[..., 0] + hessian.radius + loss.rounding * hessian.size
        name = f"inf sigma_min(Hess {self.name}) on B({{}}, {{}})"
        symbol = Symbol(name, CURVATURE, (-hessian.size, hessian.size))
        return Quantity((low, (low + high) / 2, high), symbol, hessian.laws, (near, reach))
