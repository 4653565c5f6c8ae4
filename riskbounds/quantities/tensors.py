"""Vectors and matrices, each known up to a ball around an estimate."""

import math
from numbers import Real
from typing import Any, Self, overload

import numpy as np

from riskbounds.numerics.arrays import EPS, TINY, Array
from riskbounds.quantities import matrix_operators
from riskbounds.quantities.entrywise import across, entrywise, spend, summed, units_of_product
from riskbounds.quantities.floats import drawn_error
from riskbounds.quantities.intervals import Triple, combine
from riskbounds.quantities.joint_laws import aligned
from riskbounds.quantities.laws import ATOMS, CERTAIN, STEPS, Laws, joint
from riskbounds.quantities.nodes import (
    ALONG_STEPS,
    ALONG_Z,
    ATOMIC,
    LENGTH,
    POWER,
    PRODUCT,
    PURE,
    SECOND_GRADIENT,
    SECOND_STEP,
    Node,
    Span,
    Symbol,
    Units,
)
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import (
    Event,
    Formula,
    Number,
    Quantity,
    as_quantity,
    constant,
    gathered,
    is_many,
    measured,
    plain,
)
from riskbounds.quantities.ranges import certain_range
from riskbounds.quantities.sums import enclosed_sum
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.interruptions import Undecided

# Between these, squaring an entry loses nothing that matters to a norm.
_SAFE_NORMS = (1e-140, 1e140)
# Python adds so few numbers faster than NumPy starts to.
_FEW_ENTRIES = 32


def lengths(vectors: Array) -> Array:
    """Euclidean norms along the last axis, of any size."""
    result = np.sqrt(np.vecdot(vectors, vectors))
    least, most = (result.item(),) * 2 if result.size == 1 else (result.min(), result.max())
    if not (_SAFE_NORMS[0] < least and most < _SAFE_NORMS[1]):
        if not np.count_nonzero(vectors):
            return result
        extreme = ~((_SAFE_NORMS[0] < result) & (result < _SAFE_NORMS[1]))
        result[extreme] = np.hypot.reduce(np.abs(vectors[extreme]), axis=-1)
    return result


def unless_nan(radius: Any) -> Any:
    """An infinite radius times zero is NaN, and must stay infinite."""
    return (
        np.fmin(radius, math.inf) if type(radius) is not float else math.inf if math.isnan(radius) else radius
    )


class Tensor(Formula):
    __slots__ = ("center", "inside", "limits", "radius", "size", "span", "units")

    def __init__(
        self,
        center: Array,
        radius: Any,
        symbol: Symbol | str | None,
        units: Units | None,
        size: float,
        laws: Laws = CERTAIN,
        args: tuple[Any, ...] = (),
        op: Op = Op.OPAQUE,
        detail: Any = None,
        axes: int | None = None,
    ) -> None:
        Node.__init__(
            self, op, args, Symbol(symbol) if isinstance(symbol, str) else symbol, laws, detail, axes
        )
        self.center = center
        """The four axes of a quantity, then the coordinates."""
        self.radius, self.units = radius, units
        self.size = size
        """A bound on the norm for every outcome."""
        self.inside: Any = None
        """A domain that it is known to lie in."""
        self.limits: tuple[Array, Array] | None = None
        """A lower and an upper limit of each entry, where those say more than the radius does."""
        self.span: Span = (-size, size)
        """Limits of all entries, for every outcome."""

    @classmethod
    def from_entries(
        cls,
        triple: Triple,
        span: Span,
        symbol: Symbol | str | None,
        units: Units | None,
        *origin: Any,
        **more: Any,
    ) -> Self:
        """From an interval for each entry. `origin` and `more` are the constructor's arguments from `laws` on."""
        low, center, high = triple
        count = math.prod(center.shape[4:])
        radius = unless_nan((high - low).sum(axis=(4, 5)[: cls.rank]) * (1 + (count + 4) * EPS))
        size = max(map(abs, span)) * math.sqrt(count) * (1 + 4 * EPS)
        result = cls(center, radius, symbol, units, size, *origin, **more)
        result.limits, result.span = (low, high), span
        return result

    @property
    def entries(self) -> Triple:
        """An interval for each entry."""
        if self.limits:
            return self.limits[0], self.center, self.limits[1]
        radii = self.radii[(..., *(None,) * self.rank)]
        radii = radii * (1 + 2 * EPS) + EPS * np.abs(self.center) * (radii > 0)
        return np.fmax(self.center - radii, -math.inf), self.center, np.fmin(self.center + radii, math.inf)

    def size_beside(self, laws: Laws) -> float:
        """`size`, for a result with these laws. In a random one, a fixed part is as large as it happens to be."""
        if self.size < math.inf or any(self.laws) or not any(laws):
            return self.size
        return unless_nan(float(np.max(magnitude(self.center) + self.radius)) * (1 + 1e-9))

    def span_beside(self, laws: Laws) -> Span:
        """Likewise `span`."""
        if any(self.laws) or not any(laws):
            return max(self.span[0], -self.size), min(self.span[1], self.size)
        low, _, high = self.entries
        return float(low.min()), float(high.max())

    @property
    def d(self) -> Quantity:
        """The number of coordinates of a vector, or of columns of a matrix."""
        return constant(self.center.shape[-1], "d", PURE, detail=type(self))

    @property
    def shape_in_words(self) -> str:
        sizes = self.center.shape[4:]
        return f"a vector of {sizes[0]}" if self.rank == 1 else "{} by {}".format(*sizes)

    def require_shape_of(self, other: Tensor) -> None:
        if self.center.shape[4:] != other.center.shape[4:]:
            if self.rank == 1:
                require_fit(self, other)
            raise InvalidInput(f"{self} is {self.shape_in_words}, but {other} is {other.shape_in_words}")

    @property
    def steps(self) -> int:
        return int(self.center.shape[STEPS])

    def has_axis(self, axis: int) -> bool:
        return bool(self.axes & (ALONG_STEPS if axis == STEPS else ALONG_Z)) or self.center.shape[axis] > 1

    def extent(self, axis: int) -> int:
        return int(self.center.shape[axis])

    def _gathered(self, template: str, laws: Laws, args: Any, op: Op, detail: Any, axes: int) -> Self:
        radius = self.radius if type(self.radius) is float else gathered(self.radii, *detail)
        center, symbol = gathered(self.center, *detail), Symbol(template, needs=ATOMIC)
        result = type(self)(center, radius, symbol, self.units, self.size, laws, args, op, detail, axes)
        result.inside, result.span = self.inside, self.span
        result.limits = self.limits and (gathered(self.limits[0], *detail), gathered(self.limits[1], *detail))
        return result

    def _without_steps(self) -> str:
        return "use .coordinate(i), .d, .sum() or .max() for entries, and trajectory(...) or sequence([...]) for steps"

    @property
    def value(self) -> Array:
        """The estimate as a NumPy array, for your own code. Any steps, z or random outcomes are its leading axes."""
        radii = self.radii[(..., *(None,) * (self.center.ndim - 4))]
        return self._as_plain(self.center, radii, radii)

    @property
    def radii(self) -> Array:
        """The radius, on all four axes."""
        shape = self.center.shape[:4]
        return (
            self.radius
            if getattr(self.radius, "shape", None) == shape
            else np.broadcast_to(self.radius, shape)
        )

    def _plus(self, other: Any, op: Op) -> Self:
        if type(other) is not type(self):
            if _is_plain_zero(other):
                return self
            if isinstance(other, np.ndarray):
                # NumPy then hands it back, and `numpy_functions` makes a vector or a matrix of it.
                return NotImplemented
            if isinstance(other, Quantity | Real):
                return entrywise(op, self, other)
            raise InvalidInput(
                f"cannot combine {self} with {other!r}; make vectors with array(...) or problem.point(...)"
            )
        if self.limits and other.limits and self.rank == 1:
            return entrywise(op, self, other, is_linear=True)
        self, other = aligned(self, other)
        laws = joint(self.laws, other.laws)
        self.require_shape_of(other)
        require_fit(self, other)
        center = self.center + other.center if op is Op.ADD else self.center - other.center
        radius = unless_nan(self.radius + other.radius + EPS * magnitude(center))
        units, size = self.units or other.units, self.size_beside(laws) + other.size_beside(laws)
        result = type(self)(center, radius, None, units, size, laws, (self, other), op)
        if result.axes & SECOND_GRADIENT and units == LENGTH:
            result.axes |= SECOND_STEP
        return result

    def __add__(self, other: Self | Number) -> Self:
        return self._plus(other, Op.ADD)

    def __sub__(self, other: Self | Number) -> Self:
        return self._plus(other, Op.SUBTRACT)

    def copy(self) -> Self:
        """Itself, as it never changes. This lets a step that was written for NumPy run on it."""
        return self

    def __radd__(self, other: Number) -> Self:
        """A plain 0 stands for the origin, as at the start of `sum` or of a momentum."""
        return self if _is_plain_zero(other) else entrywise(Op.ADD, other, self)

    def __rsub__(self, other: Number) -> Self:
        return -self if _is_plain_zero(other) else entrywise(Op.SUBTRACT, other, self)

    def __mul__(self, number: Self | Number) -> Self:
        if isinstance(number, np.ndarray):
            return NotImplemented
        if isinstance(number, Tensor):
            return entrywise(Op.MULTIPLY, self, number)
        if self.limits and self.rank == 1:
            return entrywise(Op.MULTIPLY, number, self, is_linear=True)
        self, factor = aligned(self, as_quantity(number))
        laws, (low, value, high) = joint(self.laws, factor.laws), factor.triple
        if type(value) is float:
            most, center = max(abs(low), abs(high)), self.center * value
        else:
            require_fit(self, factor)
            most = np.maximum(np.abs(low), np.abs(high))
            center = self.center * value.reshape(value.shape + (1,) * (self.center.ndim - 4))
        before = magnitude(self.center)
        underflow = (4 * math.prod(center.shape[4:]) * TINY * (most > 0)) * (before + self.radius > 0)
        radius = unless_nan(most * self.radius + (high - low) * before + EPS * (most * before) + underflow)
        largest, size = max(map(abs, certain_range(factor))), self.size_beside(laws)
        size = largest and size and largest * size * (1 + 2 * EPS) + TINY
        return type(self)(center, radius, None, None, size, laws, (factor, self), Op.MULTIPLY)

    __rmul__ = __mul__

    def __truediv__(self, number: Self | Number) -> Self:
        if isinstance(number, np.ndarray):
            return NotImplemented
        if isinstance(number, Tensor) or (self.limits and self.rank == 1):
            return entrywise(Op.DIVIDE, self, number)
        return self * (1 / as_quantity(number))

    def __rtruediv__(self, number: Number) -> Self:
        return entrywise(Op.DIVIDE, number, self)

    def __pow__(self, exponent: Self | Number) -> Self:
        if self.rank == 2 and not isinstance(exponent, Tensor):
            return matrix_operators.power(self, exponent)
        return entrywise(Op.POWER, self, exponent)

    def __rpow__(self, base: Number) -> Self:
        return entrywise(Op.POWER, base, self)

    def through(self, op: Op) -> Self:
        """An elementary function of each entry of a vector, or of each eigenvalue of a matrix."""
        return entrywise(op, self) if self.rank == 1 else matrix_operators.function(op, self)

    def __abs__(self) -> Self:
        return self.through(Op.ABS)

    def __le__(self, other: Self | Number) -> Event:
        return matrix_operators.ordered(Op.AT_MOST, self, other)

    def __lt__(self, other: Self | Number) -> Event:
        return matrix_operators.ordered(Op.BELOW, self, other)

    def __ge__(self, other: Self | Number) -> Event:
        return matrix_operators.ordered(Op.AT_MOST, other, self)

    def __gt__(self, other: Self | Number) -> Event:
        return matrix_operators.ordered(Op.BELOW, other, self)

    def __eq__(self, other: Any) -> Event:  # type: ignore[override]
        return matrix_operators.equal(self, other) if isinstance(other, Formula | Real) else NotImplemented

    def __ne__(self, other: Any) -> Event:  # type: ignore[override]
        return ~(self == other) if isinstance(other, Formula | Real) else NotImplemented

    __hash__ = Formula.__hash__

    def __neg__(self) -> Self:
        if self.limits and self.rank == 1:
            return self * -1
        args = (as_quantity(-1), self)
        return type(self)(
            -self.center, self.radius, None, self.units, self.size, self.laws, args, Op.MULTIPLY
        )

    def __getitem__(self, steps: slice | int | Quantity) -> Self:
        """Some steps of a trajectory."""
        if is_many(steps):
            return self.picked(steps)
        index, template, axes = self._slicing(steps)
        result = self._within(
            self.center[index], self.radii[index], Symbol(template, needs=ATOMIC), Op.SLICE, index, axes
        )
        result.limits = self.limits and (self.limits[0][index], self.limits[1][index])
        return result

    def average(self) -> Self:
        """The mean over the steps, such as a trajectory's averaged iterate."""
        self._require_steps("mean")
        size = magnitude(self.center)
        radii = (
            self.radii
            + EPS * (self.steps + 1) * size
            + self.steps * max(self.center.shape[4:]) * TINY * (size > 0)
        )
        center, radius = (part.mean(axis=STEPS, keepdims=True) for part in (self.center, radii))
        radius = np.where(magnitude(center) < math.inf, radius * (1 + self.steps * EPS), math.inf)
        result = self._within(
            center, radius, Symbol("mean_k({})"), Op.MEAN, [STEPS], self.axes & ~ALONG_STEPS
        )
        if self.limits:
            low, _, high = enclosed_sum(self.entries, STEPS, 1 / self.steps, EPS)
            result.limits = np.minimum(low, center), np.maximum(high, center)
        return result

    def _within(self, center: Array, radius: Array, symbol: Symbol, op: Op, detail: Any, axes: int) -> Self:
        """A result that lies in the convex hull of this one's steps."""
        result = type(self)(
            center, radius, symbol, self.units, self.size, self.laws, (self,), op, detail, axes
        )
        result.inside, result.span = self.inside, self.span
        return result

    def scalar(self, symbol: Symbol, value: Array, rounding: Any, op: Op, detail: Any = None) -> Quantity:
        """A number that moves no faster than the tensor does, computed with an error of d roundings of that size."""
        error = self.radius + (self.center.shape[-1] + 2) * (EPS * rounding + TINY * (rounding > 0))
        return measured(value, error, symbol, self.laws, (self,), op, detail)

    def __float__(self) -> float:
        raise InvalidInput(f"{self} is not one number, which the functions of math need; use .coordinate(i)")

    def __bool__(self) -> bool:
        raise InvalidInput(f"{self} has no truth value; compare its norm with something")

    def __repr__(self) -> str:
        single = self.center.shape[:4] == (1, 1, 1, 1)
        return f"<{self} = {self.center[0, 0, 0, 0].tolist() if single else 'many values'}>"


class Vector(Tensor):
    """A point or a gradient inside a claim, known up to a small ball.

    It has `u + v`, `u - v`, `c * v`, `v / c` and `u @ v`, so an algorithm can be a plain loop:
    `x = x - eta * f.gradient(x)`. Indexing goes along the steps of a trajectory, and `coordinate(i)` gives an entry.

    `u * v`, `u / v`, `v + c`, `v**p`, `abs`, `sqrt`, `log`, `exp`, `minimum` and `maximum` go entry by entry.
    `u <= v` says that each entry of u is at most that of v.
    """

    __slots__ = ()
    rank = 1

    def coordinate(self, i: Number) -> Quantity:
        """The entry with index i, counting from 0. The index may be random."""
        if is_many(i):
            return dot(self, unit_vectors(self.center.shape[-1])[i])
        index, d = int(plain(i)), self.center.shape[-1]
        if not -d <= index < d:
            raise InvalidInput(f"{self} has {d} coordinates, so none has the index {index}")
        symbol = Symbol(f"{{}}[{index}]", self.units, (-self.size, self.size), needs=ATOMIC)
        if self.limits:
            low, value, high = (side[..., index] for side in self.entries)
            symbol = symbol._replace(certain=self.span)
            return Quantity((low, value, high), symbol, self.laws, (self,), Op.COORDINATE, index)
        value = self.center[..., index]
        return self.scalar(symbol, value, np.abs(value) * (self.radius > 0), Op.COORDINATE, index)

    @property
    def T(self) -> Vector:
        """Itself, as in NumPy, so that `x.T @ A @ x` works."""
        return self

    def sum(self) -> Quantity:
        """The sum of the entries."""
        return across(Op.ADD, self)

    def max(self) -> Quantity:
        """The largest entry."""
        return across(Op.MAXIMUM, self)

    def min(self) -> Quantity:
        """The least entry."""
        return across(Op.MINIMUM, self)

    @overload
    def __matmul__(self, other: Vector) -> Quantity: ...
    @overload
    def __matmul__(self, other: Matrix) -> Vector: ...
    def __matmul__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        return matrix_operators.product(self, other) if isinstance(other, Matrix) else dot(self, other)

    @property
    def length(self) -> Array:
        return lengths(self.center)


class Matrix(Tensor):
    """A matrix inside a claim, such as a Hessian, known up to a small ball.

    It has `A + B`, `A - B`, `c * A`, `A @ B`, `A @ v`, `A.T` and `A**p`. `sqrt`, `log`, `exp` and `abs` apply to the
    eigenvalues of a symmetric matrix. `A <= B` says that B - A is semidefinite, and a number there stands for that
    multiple of the identity.
    """

    __slots__ = ()
    rank = 2

    def __matmul__[Other: Tensor](self, other: Other) -> Other:
        if isinstance(other, np.ndarray):
            return NotImplemented
        require(Tensor, "a matrix's @", other)
        return matrix_operators.product(self, other)

    @property
    def T(self) -> Matrix:
        """The transpose."""
        symbol = Symbol("{}^T", binds=POWER, needs=ATOMIC)
        return Matrix(
            self.center.mT, self.radius, symbol, self.units, self.size, self.laws, (self,), Op.TRANSPOSE
        )

    def identity_like(self) -> Matrix:
        return matrix_operators.constant_like(Matrix, np.eye(self.center.shape[-1]), "I")

    @property
    def is_hessian(self) -> bool:
        """Or a difference of two. Those come in large batches, so their eigenvalues get LAPACK's own error bound."""
        return all(part.op is Op.DERIVATIVE for part in (self.args if self.op is Op.SUBTRACT else [self]))

    @property
    def spectrum(self) -> Array:
        if self.center.shape[-1] == 1:
            return self.center[..., 0]
        if not np.isfinite(self.center).all():
            raise FloatingPointError(f"{self} is NaN or infinite")
        return np.linalg.eigvalsh(self.center)


def _is_plain_zero(value: Any) -> bool:
    """0, or a quantity times 0, as a momentum is at its first step."""
    if isinstance(value, Quantity):
        return value.op is Op.MULTIPLY and any(
            part.op is Op.NUMBER and part.estimate == 0 for part in value.args
        )
    return type(value) in (int, float) and value == 0


def magnitude(center: Array) -> Any:
    """At least the norm of each vector or matrix, and free of underflow. For a single one, a float."""
    if center.shape[:4] == (1, 1, 1, 1) and center.size <= _FEW_ENTRIES:
        return sum(map(abs, center.ravel().tolist()))
    if center.ndim == 5:
        return np.abs(center[..., 0]) if center.shape[-1] == 1 else np.add.reduce(np.abs(center), axis=-1)
    return np.abs(center).sum(axis=(-2, -1))


def require_fit(one: Tensor, other: Formula) -> None:
    """NumPy would broadcast a vector of one coordinate without a word."""
    if isinstance(other, Tensor) and one.center.shape[-1] != other.center.shape[-1]:
        sizes = one.center.shape[-1], other.center.shape[-1]
        raise InvalidInput(f"{one} has {sizes[0]} coordinates, but {other} has {sizes[1]}")
    if 1 != one.steps != other.steps != 1:
        raise InvalidInput(f"{one} has {one.steps} steps, but {other} has {other.steps}; slice one of them")


def require(kind: type | Any, function: str, *given: Any) -> None:
    for one in given:
        if not isinstance(one, kind):
            advice = (
                "use abs on a number"
                if isinstance(one, Quantity)
                else "make one with array(...) or problem.point(...)"
            )
            raise InvalidInput(
                f"{function} needs a {'matrix' if kind is Matrix else 'vector'}, not {one!r}; {advice}"
            )


def norm(tensor: Vector | Matrix) -> Quantity:
    """The Euclidean norm of a vector, or the spectral norm of a matrix `tensor`, as in `norm(f.gradient(x))`."""
    require(Tensor, "norm", tensor)
    symbol = Symbol("|{}|", tensor.units, (0.0, tensor.size))
    if isinstance(tensor, Vector):
        return tensor.scalar(symbol, length := tensor.length, length, Op.NORM)
    if not tensor.is_hessian:
        return matrix_operators.spectral_norm(tensor)
    largest = np.abs(tensor.spectrum).max(axis=-1)
    return tensor.scalar(symbol, largest, 4 * largest, Op.OPAQUE)


def distance(one: Vector, other: Vector) -> Quantity:
    """The Euclidean norm of `one - other`."""
    require(Tensor, "distance", one, other)
    return norm(one - other)


def sigma_min(matrix: Matrix) -> Quantity:
    """The smallest eigenvalue of a symmetric matrix, such as `sigma_min(f.hessian(x))`. It may be negative."""
    require(Matrix, "sigma_min", matrix)
    if not matrix.is_hessian:
        return matrix_operators.eigenvalue(matrix, 0)
    spectrum = matrix.spectrum
    symbol = Symbol("sigma_min({})", matrix.units, (-matrix.size, matrix.size))
    return matrix.scalar(symbol, spectrum[..., 0], 4 * np.abs(spectrum).max(axis=-1), Op.OPAQUE)


def dot(one: Vector, other: Vector) -> Quantity:
    """The inner product of the vectors `one` and `other`. `one @ other` is the same."""
    require(Vector, "dot", one, other)
    one, other = aligned(one, other)
    laws = joint(one.laws, other.laws)
    require_fit(one, other)
    sizes = one.size_beside(laws), other.size_beside(laws)
    size = min(sizes) and sizes[0] * sizes[1] + TINY
    # A sampled mean of a loss that is weighted by chances gets its lower limit from this.
    least = 0.0 if any(laws) and min(one.span_beside(laws)[0], other.span_beside(laws)[0]) >= 0 else -size
    symbol = Symbol("<{}, {}>", units_of_product(one.units, other.units), (least, size))
    if one.op is Op.PRODUCT and one.args[0].rank == 1 and not one.label:
        # It prints as a row already.
        symbol = symbol._replace(template="{} {}", binds=PRODUCT, needs=PRODUCT)
    if one.limits and other.limits:
        spend(one.center.shape, other.center.shape)
        triple = summed(combine(Op.MULTIPLY, one.entries, other.entries))
        return Quantity(triple, symbol, laws, (one, other), Op.DOT)
    first, second = one.length, other.length
    underflow = TINY * ((first + one.radius > 0) & (second + other.radius > 0))
    error = first * other.radius + one.radius * (second + other.radius)
    error = error * (1 + 1e-12) + (one.center.shape[-1] + 4) * (EPS * (first * second) + underflow)
    return measured(np.vecdot(one.center, other.center), error, symbol, laws, (one, other), Op.DOT)


def log_mean_cosh(factor: Number, matrix: Matrix) -> Quantity:
    """The log of the largest eigenvalue of E_z cosh(factor * matrix), for a `matrix` such as `p.f.hessian(w)`.

    It is at most (factor * sigma)^2 / 2 for a matrix that is sub-Gaussian with the parameter sigma.
    """
    require(Matrix, "log_mean_cosh", matrix)
    law, scale = matrix.laws[ATOMS], as_quantity(factor)
    c, doubt = abs(plain(scale)), scale.high - scale.low
    spectra, bases = np.linalg.eigh(matrix_operators.symmetric_part(matrix)[0])
    if not c * np.abs(spectra).max() < 700:
        raise Undecided(f"cosh({scale} * {matrix}) overflows")
    excess = (bases * (2 * np.sinh(c * spectra / 2) ** 2)[..., None, :]) @ bases.mT
    chances = 1.0 if law is None or law.weights is None else law.weights[..., None, None]
    value = np.log1p(np.linalg.eigvalsh((excess * chances).sum(axis=ATOMS, keepdims=True))[..., -1])
    # A change of r in the matrix moves cosh by at most sinh(c size) c r, and the mean is at least I.
    top = (c + doubt) * matrix.size
    moved = c * float(np.max(matrix.radius)) + doubt * matrix.size + 64 * matrix.center.shape[-1] * EPS * top
    error = float(np.sinh(top)) * moved + 64 * TINY * (top > 0)
    symbol = Symbol("log sigma_max(E_z cosh({} * {}))", PURE, (0.0, top), (0.0, math.inf), needs=PRODUCT)
    laws = (*matrix.laws[:ATOMS], None)
    return measured(value, error, symbol, laws, (scale, matrix), axes=matrix.axes & ~ALONG_Z)


def unit_vectors(d: int) -> Vector:
    """One for each coordinate, along the steps."""
    return Vector.from_entries(
        (np.eye(d).reshape(1, 1, d, 1, d),) * 3, (0.0, 1.0), "e", PURE, axes=ALONG_STEPS
    )


def drawn_vector(coordinates: Array, name: str) -> Vector:
    """An argument of a claim that belongs to no domain."""
    center = np.reshape(coordinates, (1, 1, 1, 1, -1)).astype(float)
    return Vector(center, float(drawn_error(center).sum()), name, None, math.inf, op=Op.ARGUMENT)
