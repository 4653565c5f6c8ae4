"""The arithmetic on plain floats in a claim's own code, with thousands of bits.

Rounding it differently shows most errors, but not one that always ends in the same wrong place, as an unstable
recurrence does.
"""

import ast
import operator
from types import CodeType
from typing import Any

import gmpy2

from riskbounds.quantities.floats import meant

_CONTEXT = gmpy2.context(precision=8192)
_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Pow: "pow"}
_HOOK = "riskbounds: apply an operator"
# A power with so many bits takes milliseconds, and is no part of a recurrence that cancels.
_MAX_POWER = 64


class _Wide(float):
    """To all other code, it is the nearest float."""

    exact: Any

    def __neg__(self) -> float:
        return _rounded(_CONTEXT.minus(self.exact))

    def __abs__(self) -> float:
        return -self if self < 0 else self


def _rounded(exact: Any) -> float:
    if (value := float(exact)) == exact:
        return value
    wide = _Wide(value)
    wide.exact = exact
    return wide


def _exact(number: Any) -> Any:
    if type(number) is _Wide:
        return number.exact
    written = meant(number) if type(number) is float and gmpy2.is_finite(number) else None
    return number if written is None else gmpy2.mpfr(gmpy2.mpq(written), _CONTEXT.precision)


def _apply(name: str, left: Any, right: Any, in_place: bool) -> Any:
    usual = getattr(operator, "i" * in_place + name)(left, right)
    if type(usual) is not float or not {type(left), type(right)} <= {int, float, _Wide}:
        return usual
    if name == "pow" and not (right == 0.5 or (type(right) is int and abs(right) <= _MAX_POWER)):
        return usual
    if name == "pow" and right == 0.5:
        return _rounded(_CONTEXT.sqrt(_exact(left)))
    return _rounded(getattr(_CONTEXT, name.removeprefix("true"))(_exact(left), _exact(right)))


class Widening(ast.NodeTransformer):
    """Turns each operator into a call. `hooked` then puts the function into the compiled code."""

    def _call(self, op: ast.operator, left: ast.expr, right: ast.expr, in_place: bool = False) -> ast.expr:
        hook = ast.Subscript(ast.List([ast.Constant(_HOOK)], ast.Load()), ast.Constant(0), ast.Load())
        return ast.Call(hook, [ast.Constant(_OPERATORS[type(op)]), left, right, ast.Constant(in_place)], [])

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        return self._call(node.op, node.left, node.right) if type(node.op) in _OPERATORS else node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        self.generic_visit(node)
        if not (isinstance(node.target, ast.Name) and type(node.op) in _OPERATORS):
            return node
        value = self._call(node.op, ast.Name(node.target.id, ast.Load()), node.value, in_place=True)
        return ast.copy_location(ast.Assign([node.target], value), node)


def hooked(code: CodeType) -> CodeType:
    def replaced(constant: Any) -> Any:
        if isinstance(constant, CodeType):
            return hooked(constant)
        return _apply if type(constant) is str and constant == _HOOK else constant

    return code.replace(co_consts=tuple(map(replaced, code.co_consts)))
