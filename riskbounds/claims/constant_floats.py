"""Floats that Python computes before a claim runs: as it compiles a function, or at the top of the file.

No rounding mode reaches them, so `math.sqrt(1e16 + 1) - 1e8` is always 0. Here they are computed anew.
"""

import ast
import contextlib
import functools
import linecache
import math
import operator
from collections.abc import Callable, Iterator
from fractions import Fraction
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from riskbounds.claims import wide_floats
from riskbounds.claims.mentions import mentioned
from riskbounds.numerics.arrays import EPS
from riskbounds.quantities import floats

_ARITHMETIC = (ast.BinOp, ast.UnaryOp, ast.Constant, ast.operator, ast.unaryop)
_EXACT: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_MAX_POWER = 2000
_PERIODIC = ("sin", "cos", "tan")


class _Unfolding(ast.NodeTransformer):
    """Writes a + b as [a][0] + b if that loses digits, which the compiler leaves to run time."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.BinOp:
        parts = list(ast.walk(node))
        if not all(isinstance(part, _ARITHMETIC) for part in parts):
            self.generic_visit(node)
        elif _loses_digits(node):
            for part in (part for part in parts if isinstance(part, ast.BinOp)):
                part.left = ast.Subscript(ast.List([part.left], ast.Load()), ast.Constant(0), ast.Load())
        return node


def _exactly(node: Any) -> Any:
    """With each literal as the decimal that was typed. Raises an error for anything but rational arithmetic."""
    if isinstance(node, ast.Constant):
        return Fraction(repr(node.value))
    if isinstance(node, ast.UnaryOp):
        return _EXACT[type(node.op)](_exactly(node.operand))
    left, right = _exactly(node.left), _exactly(node.right)
    if isinstance(node.op, ast.Pow) and not (right.denominator == 1 and abs(right) <= _MAX_POWER):
        raise ValueError(right)
    return _EXACT[type(node.op)](left, right)


def _loses_digits(constant: ast.BinOp) -> bool:
    """Whether its float differs from the true value by more than its digits show."""
    try:
        exact, value = _exactly(constant), _evaluated(constant, {})
        return type(value) is float and exact not in (Fraction(value), floats.meant(value))
    except ArithmeticError, LookupError, ValueError:
        return _has_sum(constant)


def _has_sum(expression: ast.AST) -> bool:
    """Digits are lost only in a sum or a difference."""
    return any(isinstance(part, ast.Add | ast.Sub) for part in ast.walk(expression))


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        yield from _codes(constant) if isinstance(constant, CodeType) else ()


@functools.lru_cache(maxsize=64)
def _recompiled(source: str, file: str, rewriting: type[ast.NodeTransformer]) -> dict[CodeType, CodeType]:
    """For each function of the file that the rewriting changes. One that was edited since it was run is not found."""
    try:
        trees = ast.parse(source), ast.fix_missing_locations(rewriting().visit(ast.parse(source)))
        pairs = zip(*(_codes(compile(tree, file, "exec", dont_inherit=True)) for tree in trees), strict=True)
        return {
            old: new for old, new in pairs if (old.co_code, old.co_consts) != (new.co_code, new.co_consts)
        }
    except SyntaxError, ValueError:
        return {}


@functools.lru_cache(maxsize=32)
def _assignments(source: str) -> list[tuple[str, ast.expr]]:
    """Those at the top of the file, unfolded."""
    try:
        lines = ast.fix_missing_locations(_Unfolding().visit(ast.parse(source))).body
    except SyntaxError:
        return []
    return [
        (target.id, line.value)
        for line in lines
        if isinstance(line, ast.Assign | ast.AnnAssign) and line.value
        for target in (line.targets if isinstance(line, ast.Assign) else [line.target])
        if isinstance(target, ast.Name)
    ]


def _evaluated(expression: ast.expr, scope: dict[str, Any]) -> Any:
    return eval(compile(ast.Expression(expression), "<constant>", "eval"), scope)


def _is_pure(expression: ast.expr, scope: dict[str, Any]) -> bool:
    """Whether it calls only functions of `math` and NumPy's ufuncs, so that running it again does no harm."""

    def is_elementary(name: ast.expr) -> bool:
        if not all(isinstance(part, ast.Name | ast.Attribute | ast.Load) for part in ast.walk(name)):
            return False
        function = _evaluated(name, scope)
        return (
            isinstance(function, np.ufunc)
            or function in (float, abs)
            or getattr(function, "__module__", "") == "math"
        )

    return all(is_elementary(part.func) for part in ast.walk(expression) if isinstance(part, ast.Call))


def _with_literals_moved(code: CodeType) -> CodeType:
    def moved(constant: Any) -> Any:
        if isinstance(constant, CodeType):
            return _with_literals_moved(constant)
        if type(constant) is tuple:
            return tuple(map(moved, constant))
        return (
            math.nextafter(constant, math.inf)
            if type(constant) is float and floats.drawn_error(constant)
            else constant
        )

    return code.replace(co_consts=tuple(map(moved, code.co_consts)))


def _with_exact_zeros(value: Any) -> Any:
    """A sine, cosine or tangent that is 0 where its result is only the rounding of the angle, or its module."""
    if value is math or value is np:
        module = ModuleType(value.__name__)
        vars(module).update(
            vars(value), **{name: _with_exact_zeros(getattr(value, name)) for name in _PERIODIC}
        )
        return module
    if not any(value is getattr(library, name) for library in (math, np) for name in _PERIODIC):
        return value
    return lambda angle: (result := value(angle)) * (abs(result) > 8 * EPS * abs(angle))


class ConstantFloats:
    """Those of a claim's function, and of what it can reach in its file."""

    def __init__(self, function: Callable[..., Any]) -> None:
        reached = list(mentioned(function))
        self._scope = reached[0].__globals__ if reached else {}
        self._functions = [
            one for one in reached if isinstance(one, FunctionType) and one.__globals__ is self._scope
        ]
        file = reached[0].__code__.co_filename if reached else ""
        self._source = "".join(linecache.getlines(file)), file
        self._codes = _recompiled(*self._source, _Unfolding)
        self._assignments: list[tuple[str, ast.expr]] = []
        wanted = {name for code in reached if isinstance(code, CodeType) for name in code.co_names}
        self._names = frozenset(wanted)
        for name, expression in reversed(_assignments(self._source[0])):
            with contextlib.suppress(Exception):
                is_float = name in wanted and isinstance(self._scope.get(name), float)
                if (
                    is_float
                    and _is_pure(expression, self._scope)
                    and _evaluated(expression, self._scope) == self._scope[name]
                ):
                    self._assignments.insert(0, (name, expression))
                    wanted |= {part.id for part in ast.walk(expression) if isinstance(part, ast.Name)}

    @property
    def may_have_cancelled(self) -> bool:
        is_folded = any(one.__code__ in self._codes for one in self._functions)
        return (
            is_folded
            or not self._names.isdisjoint(_PERIODIC)
            or any(_has_sum(one) for _, one in self._assignments)
        )

    @contextlib.contextmanager
    def _with_code(self, change: Callable[[CodeType], CodeType]) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for function in self._functions:
                stack.callback(setattr, function, "__code__", function.__code__)
                function.__code__ = change(function.__code__)
            yield

    def widened(self) -> contextlib.AbstractContextManager[None]:
        codes = _recompiled(*self._source, wide_floats.Widening)
        return self._with_code(lambda code: wide_floats.hooked(codes.get(code, code)))

    @contextlib.contextmanager
    def nudged(self) -> Iterator[None]:
        """Each inexact float in the code moves by its last bit, and the sine of a multiple of math.pi is 0.

        An unstable loop can blow up the rounding of 1 / 3, and a sign or a branch that of pi.
        """
        usual = {name: self._scope[name] for name in self._names if name in self._scope}
        changed = {
            name: exact for name, value in usual.items() if (exact := _with_exact_zeros(value)) is not value
        }
        try:
            self._scope.update(changed)
            with self._with_code(_with_literals_moved):
                yield
        finally:
            self._scope.update({name: usual[name] for name in changed})

    @contextlib.contextmanager
    def recomputed(self) -> Iterator[None]:
        """In the present rounding mode."""
        usual = {name: self._scope[name] for name, _ in self._assignments}
        try:
            for name, expression in self._assignments:
                with contextlib.suppress(ArithmeticError, ValueError):
                    self._scope[name] = _evaluated(expression, self._scope)
            with self._with_code(lambda code: self._codes.get(code, code)):
                yield
        finally:
            self._scope.update(usual)
