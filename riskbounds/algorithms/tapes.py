"""Recording a step function: it runs once on stand-ins for w, and its arithmetic is then played on every run."""

import functools
import math
from collections.abc import Callable, Hashable
from types import FunctionType
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from riskbounds.algorithms import tape_kernel as ops
from riskbounds.losses.custom.fingerprints import fingerprint
from riskbounds.numerics.arrays import Array

_MAX_REGISTERS, _MAX_LINES = 256, 2**19


class Tape(NamedTuple):
    """See `tape_kernel.play`."""

    lines: Array
    numbers: Array
    registers: int


class _Unrecordable(Exception):
    pass


class _Recorder:
    """It stands in for the loss. What it lacks raises an error, which ends the recording."""

    def __init__(self, d: int) -> None:
        self.vector = (d,)
        self.free = list(reversed(range(_MAX_REGISTERS)))
        self.lines: list[tuple[int, int, int, int, float]] = []

    def number(self, value: Any, shape: tuple[int, ...] = ()) -> _Value:
        if type(value) is np.ndarray and value.shape == self.vector and (value == value[0]).all():
            value, shape = value[0], self.vector
        if not isinstance(value, float | int | np.floating | np.integer):
            raise _Unrecordable
        result = _Value(self, shape)
        self.lines.append((ops.NUMBER, result._register, 0, 0, float(value)))
        return result

    def apply(self, op: int, *operands: Any) -> _Value:
        values = [one if isinstance(one, _Value) else self.number(one) for one in operands]
        left, right = values[0], values[-1]
        if len(self.lines) > _MAX_LINES or (op >= ops.DOT and not (left.shape and right.shape)):
            raise _Unrecordable
        result = _Value(self, () if op == ops.DOT else left.shape or right.shape)
        self.lines.append((op, result._register, left._register, right._register, 0.0))
        return result

    def gradient(self, w: Any) -> _Value:
        return self.apply(ops.GRADIENT, w)

    def project(self, w: Any) -> _Value:
        return self.apply(ops.PROJECT, w)


class _Value(NDArrayOperatorsMixin):
    """A vector or a number that depends on w. It has its register for as long as it lives."""

    def __init__(self, recorder: _Recorder, shape: tuple[int, ...]) -> None:
        self._recorder, self.shape = recorder, shape
        self._register = recorder.free.pop() if recorder.free else -1
        if self._register < 0:
            raise _Unrecordable

    def __del__(self) -> None:
        self._recorder.free.append(self._register)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, out: Any = None) -> _Value:
        if method != "__call__":
            raise _Unrecordable
        if ufunc is np.power and type(inputs[1]) in (int, float) and inputs[1] in (2, 0.5):
            ufunc, inputs = np.square if inputs[1] == 2 else np.sqrt, inputs[:1]
        result = self._recorder.apply(_BASIC[ufunc], *inputs) if ufunc in _BASIC else _DERIVED[ufunc](*inputs)
        if out is None or not out[0].shape:
            return result
        # Every name for a vector sees an update in place.
        result._register, out[0]._register = out[0]._register, result._register
        return out[0]

    def __array_function__(self, function: Any, _types: Any, arguments: Any, settings: Any) -> _Value:
        if settings:
            raise _Unrecordable
        return _DERIVED[function](*arguments)

    def _unknown(self, *_arguments: Any, **_settings: Any) -> NoReturn:
        raise _Unrecordable

    __array__ = __bool__ = __repr__ = __format__ = _unknown

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def filled(self, number: float) -> _Value:
        return self._recorder.number(number, self.shape)

    def copy(self) -> _Value:
        return 1.0 * self

    def dot(self, other: _Value) -> _Value:
        return self @ other

    def sum(self) -> _Value:
        return self @ self.filled(1)


_BASIC: dict[Any, int] = {
    np.add: ops.ADD,
    np.subtract: ops.SUBTRACT,
    np.multiply: ops.MULTIPLY,
    np.divide: ops.DIVIDE,
    np.power: ops.POWER,
    np.maximum: ops.MAXIMUM,
    np.minimum: ops.MINIMUM,
    np.absolute: ops.ABS,
    np.sqrt: ops.SQRT,
    np.sign: ops.SIGN,
    np.matmul: ops.DOT,
    np.vecdot: ops.DOT,
}
_DERIVED: dict[Any, Callable[..., _Value]] = {
    np.negative: lambda x: -1.0 * x,
    np.square: lambda x: x * x,
    np.clip: lambda x, low, high: np.minimum(np.maximum(x, low), high),
    np.linalg.norm: lambda x: np.sqrt(x @ x),
    np.zeros_like: lambda x: x.filled(0),
    np.ones_like: lambda x: x.filled(1),
    np.copy: _Value.copy,
    np.dot: _Value.dot,
    np.sum: _Value.sum,
}


def _extreme(built_in: Any, ufunc: Any, *values: Any, **settings: Any) -> Any:
    if len(values) == 2 and not settings and any(isinstance(one, _Value) for one in values):
        result = ufunc(*values)
        if not result.shape:
            return result
    return built_in(*values, **settings)


_EXTREMES = {
    "min": functools.partial(_extreme, min, np.minimum),
    "max": functools.partial(_extreme, max, np.maximum),
}


def _without_branches(step: FunctionType) -> FunctionType:
    """A copy in which `min` and `max` of two numbers are recorded, as in a clipped gradient."""
    names = _EXTREMES | step.__globals__
    copy = FunctionType(step.__code__, names, None, step.__defaults__, step.__closure__)
    copy.__kwdefaults__ = step.__kwdefaults__
    return copy


@functools.lru_cache(maxsize=8)
def _record(step: Any, settings: Any, steps: int, d: int, _fingerprint: Hashable) -> Tape | None:
    recorder, state, named = _Recorder(d), dict[str, Any](), dict(settings)
    w = _Value(recorder, recorder.vector)
    try:
        step = _without_branches(step)
        for k in range(steps):
            w = recorder.apply(ops.END_STEP, step(w, recorder, state, k, **named))
    except Exception:
        # If the fault is the user's, running the step on real arrays will name it.
        return None
    table = np.array(recorder.lines)
    lines = table[:, :4].astype(np.int32)
    return Tape(lines, table[:, 4].copy(), int(lines[:, 1].max()) + 1)


def record(step: Callable[..., Any], settings: dict[str, Any], steps: int, d: int) -> Tape | None:
    """None if the step reads anything that can change, branches on w, or uses an operation that tapes lack."""
    items = tuple(settings.items())
    known = fingerprint(step, items)
    return _record(step, items, steps, d, known) if known and steps else None
