"""Sums and multiples of functions, sets and operators, as a claim writes them."""

import functools
import math
import operator
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.losses.composite.base import Nonsmooth
from riskbounds.losses.composite.operators import Errors, VectorField
from riskbounds.losses.composite.sets import Region
from riskbounds.model import queries
from riskbounds.model.risks import as_point
from riskbounds.quantities.nodes import LENGTH, LOSS, PRODUCT, SUM, Symbol
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Number, Quantity, as_quantity, measured
from riskbounds.quantities.tensors import Vector
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.interruptions import Excluded
from riskbounds.trials.trial import current

_ONE = as_quantity(1)


def _weighted(weight: Quantity, value: Any) -> Any:
    return value if weight is _ONE else weight * value


class Summand:
    """A function, a set or an operator on R^d. It has `+`, `-`, and `*` and `/` by a number, which give a `Sum`."""

    __array_ufunc__ = None

    @property
    def as_sum(self) -> Sum:
        raise NotImplementedError

    def __add__(self, other: Summand | int) -> Sum:
        if type(other) is int and other == 0:
            return self.as_sum
        if not isinstance(other, Summand):
            raise InvalidInput(f"only a function, a set or an operator can be added to {self.as_sum.name}")
        weights = dict(self.as_sum.weights)
        for term, weight in other.as_sum.weights.items():
            weights[term] = weights[term] + weight if term in weights else weight
        return Sum(weights)

    __radd__ = __add__

    def __mul__(self, factor: Number) -> Sum:
        factor = queries.one_number(factor, "a term's weight")
        return Sum({term: _weighted(weight, factor) for term, weight in self.as_sum.weights.items()})

    __rmul__ = __mul__

    def __truediv__(self, divisor: Number) -> Sum:
        return self * (1 / as_quantity(divisor))

    def __neg__(self) -> Sum:
        return self * -1

    def __sub__(self, other: Summand) -> Sum:
        return self + -other

    def __call__(self, x: Vector) -> Any:
        """The value at the point `x`: a number for a function, and a vector for an operator."""
        return self.as_sum.at(x)

    def prox(self, x: Vector, step: Number = 1) -> Vector:
        """The point u with the least f(u) + |u - x|^2 / (2 `step`), as in `h.prox(x - eta * f.gradient(x), eta)`."""
        whole, step = self.as_sum, queries.as_step(step)
        template = f"{'J' if whole.is_operator else 'prox'}_{whole.index}({{}}, {{}})"
        return whole.solved(queries.Prox(list(whole.weights)), template, whole.own(x), step)

    def resolvent(self, x: Vector, step: Number = 1) -> Vector:
        """The point u at which u + `step` A(u) is `x`. For a function, that is its prox."""
        return self.prox(x, step)

    def argmin(self, g: Vector) -> Vector:
        """The point u with the least f(u) + <`g`, u>.

        For a set, `C.argmin(g)` is linear minimization. A step of mirror descent with the mirror map h is
        `(h + C).argmin(eta * g - h.gradient(x))`.
        """
        whole = self.as_sum
        whole.require_function("argmin")
        return whole.solved(queries.Argmin(list(whole.weights)), f"argmin_{whole.index}({{}})", whole.own(g))

    def line_search(self, x: Vector, *directions: Vector) -> Vector:
        """The lowest point that differs from `x` by multiples of the `directions`, as in `f.line_search(x, g)`."""
        whole = self.as_sum
        whole.require_function("line_search")
        if whole.cornered or not directions:
            raise InvalidInput("line_search needs a smooth function and at least one direction")
        template = f"linesearch_{whole.index}({', '.join(['{}'] * (1 + len(directions)))})"
        query = queries.LineSearch(list(whole.weights), len(directions))
        return whole.solved(query, template, *map(whole.own, (x, *directions)))


class Sum(Summand):
    """A weighted sum of functions, sets and operators on R^d, such as `f + lam * h` or `A + C`.

    A set counts as its indicator function, which is 0 inside and infinite outside. If some term is an operator, so is
    the sum, and each function stands for its gradient. `L1` and `mu` are the weighted sums of the terms' constants.
    """

    def __init__(self, weights: Mapping[Any, Quantity]) -> None:
        self.weights = dict(weights)
        self.cornered = [term for term in weights if isinstance(term.instance.loss, Nonsmooth)]
        self.is_operator = any(isinstance(term.instance.loss, VectorField) for term in weights)
        self._first = next(iter(weights)).instance
        for term, weight in weights.items():
            self._require_fit(term, weight)
            if isinstance(term.instance.loss, Region):
                self.weights[term] = _ONE

    def _require_fit(self, term: Any, weight: Quantity) -> None:
        loss = term.instance.loss
        if loss.domain.bounded or isinstance(loss, Errors):
            raise InvalidInput(
                "sums, prox and argmin need functions, sets or operators on R^d, such as those of convex_functions"
            )
        if loss.d != self._first.d:
            raise InvalidInput(f"the terms of {self.name} have {self._first.d} and {loss.d} coordinates")
        if term in self.cornered and not weight.low > 0:
            if weight.high < 0:
                raise InvalidInput(f"{term.name} is not smooth, so its weight in a sum must be positive")
            raise Excluded(f"that the weight of {term.name} is positive")

    @property
    def as_sum(self) -> Sum:
        return self

    @cached_property
    def name(self) -> str:
        terms = (f"{weight} " * (weight is not _ONE) + term.name for term, weight in self.weights.items())
        return " + ".join(terms).replace("+ -1 ", "- ")

    @property
    def index(self) -> str:
        return self.name if self.name.isalnum() else f"{{{self.name}}}"

    def own(self, x: Any) -> Vector:
        return as_point(self._first, x)

    def require_function(self, wanted: str) -> None:
        if self.is_operator:
            raise InvalidInput(
                f"{self.name} is an operator, which has no {wanted}; it has a zero and a resolvent"
            )

    def solved(self, query: queries.Query, template: str, *args: Any) -> Vector:
        center, radius, origin = query.evaluated(*args, *self.weights.values())
        return self._noted(Vector(center, radius, template, LENGTH, math.inf, **origin))

    def _noted(self, point: Vector) -> Vector:
        if point.detail.is_solved:
            current().findings.solved_points.append(point)
        return point

    def _total(self, of_term: Callable[[Any], Any]) -> Any:
        return functools.reduce(
            operator.add, (_weighted(w, of_term(term)) for term, w in self.weights.items())
        )

    def at(self, x: Vector) -> Any:
        return self.gradient(x) if self.is_operator else self.risk(x)

    def risk(self, x: Vector) -> Quantity:
        """The value at the point `x`. `F(x)` is the same."""
        self.require_function("risk")
        return self._total(lambda term: term.risk(x))

    def gradient(self, x: Vector) -> Vector:
        """The sum of the terms' gradients or subgradients at the point `x`."""
        return self._total(lambda term: term.gradient(x))

    def _constant(self, name: str) -> Quantity:
        if not all(weight.low >= 0 for weight in self.weights.values()):
            raise InvalidInput(f"{self.name} has a negative weight; write its {name} with those of its terms")
        without = Nonsmooth if name == "L1" else Region
        return self._total(
            lambda term: as_quantity(0) if isinstance(term.instance.loss, without) else getattr(term, name)
        )

    @cached_property
    def L1(self) -> Quantity:
        """A Lipschitz constant of the gradient or operator, leaving out the terms that are not smooth."""
        return self._constant("L1")

    @cached_property
    def mu(self) -> Quantity:
        """How strongly convex or monotone it is."""
        return self._constant("mu")

    def _vanishing(self, radius: str) -> Vector:
        detail = self._zero
        center = detail.solution.point.reshape(1, 1, 1, 1, -1)
        origin: dict[str, Any] = {"args": tuple(self.weights.values()), "op": Op.ZERO, "detail": detail}
        error = float(getattr(detail.solution, radius))
        return self._noted(Vector(center, error, f"w*_{self.index}", LENGTH, math.inf, **origin))

    @cached_property
    def _zero(self) -> queries.Zero:
        return queries.Zero(list(self.weights), list(self.weights.values()))

    @cached_property
    def zero(self) -> Vector:
        """A point at which the operator, or the gradient, is 0. With a set, it solves a variational inequality."""
        return self._vanishing("radius")

    @cached_property
    def minimum(self) -> Vector:
        """A point with the least value. All terms must be convex, with weights that are not negative."""
        self.require_function("minimum")
        if not all(term.instance.loss.convex and weight.high >= 0 for term, weight in self.weights.items()):
            raise InvalidInput(
                f"{self.name} need not be convex, so its minimum cannot be certified; "
                "in place of its least value, use its value at the last point"
            )
        return self.zero

    @cached_property
    def _least(self) -> Quantity:
        """The value at a point that is at most `excess` above the least."""
        return self.risk(self._vanishing("offset") if self.minimum.radius else self.minimum)

    def gap(self, x: Vector) -> Quantity:
        """The value at the point `x` minus the least value."""
        best, here, excess = self._least, self.risk(x), self._zero.solution.excess
        symbol = Symbol("{} - {}", LOSS, (0.0, math.inf), binds=SUM, needs=PRODUCT)
        if not np.isfinite(here.estimate).all():
            return here - best
        error = here.high - here.low + best.high - best.low + excess
        value = np.asarray(here.estimate - best.estimate + np.zeros_like(error))
        return measured(value, error, symbol, here.laws, (here, best), Op.GAP, excess)
