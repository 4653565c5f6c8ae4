"""A Numba type for the same number in several runs, held in vector registers.

Code that is written for one number also compiles for a pack, if it chooses with `where` and not with `if`.
The compiler's own vectorizer would need a loop over the runs around each operation, and memory between them.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

WIDTH = 16 if "+avx512f" in codegen.get_host_cpu_features() else 8
"""Two registers, whose operations overlap."""


class PackType(types.Type):
    """A plain number stands for a pack that has it in every lane."""

    def __init__(self, element: Any, machine_type: Any) -> None:
        self.element, self.vector = element, ir.VectorType(machine_type, WIDTH)
        super().__init__(f"pack({element})")

    def can_convert_from(self, _typing: Any, other: Any) -> Any:
        plain = types.Boolean if self.element == types.boolean else (types.Float, types.Integer)
        return Conversion.safe if isinstance(other, plain) else None

    def unify(self, typing: Any, other: Any) -> Any:
        return self if self.can_convert_from(typing, other) else None


PACK = PackType(types.float64, ir.DoubleType())
MASK = PackType(types.boolean, ir.IntType(1))
INDICES = PackType(types.int64, ir.IntType(64))
register_model(PackType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def assembled(builder: Any, kind: PackType, lanes: list[Any]) -> Any:
    pack = kind.vector(ir.Undefined)
    for lane, value in enumerate(lanes):
        pack = builder.insert_element(pack, value, cgutils.int32_t(lane))
    return pack


@lower_cast(types.Boolean, PackType)
@lower_cast(types.Number, PackType)
def _broadcast(context: Any, builder: Any, source: Any, kind: PackType, value: Any) -> Any:
    one = assembled(builder, kind, [context.cast(builder, value, source, kind.element)])
    return builder.shuffle_vector(one, one, ir.VectorType(cgutils.int32_t, WIDTH)(None))


def define(function: Any, arity: int, operand: PackType, result: Any, build: Callable[..., Any]) -> None:
    """Let `function` take packs, or packs and plain numbers. `build` gets an IR builder and the operands."""

    def typed(*given: Any) -> Any:
        return result(*[operand] * arity) if operand in given else None

    type_callable(function)(lambda _typing: (lambda x: typed(x)) if arity == 1 else lambda x, y: typed(x, y))
    lower_builtin(function, *[operand] * arity)(
        lambda _context, builder, _sign, values: build(builder, *values)
    )


def llvm_function(name: str) -> Callable[..., Any]:
    def build(builder: Any, *values: Any) -> Any:
        signature = ir.FunctionType(PACK.vector, [PACK.vector] * len(values))
        function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(function, values)

    return build


def _instruction(name: str, *leading: str, **settings: Any) -> Callable[..., Any]:
    return lambda builder, *values: getattr(builder, name)(*leading, *values, **settings)


def _define_operators() -> None:
    for name, code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
        for prefix in ("", "i"):
            define(getattr(operator, prefix + name), 2, PACK, PACK, _instruction(code, flags=["contract"]))
    for name, sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
        define(getattr(operator, name), 2, PACK, MASK, _instruction("fcmp_ordered", sign))
    define(operator.ne, 2, PACK, MASK, _instruction("fcmp_unordered", "!="))
    for name in ("and_", "or_", "xor"):
        define(getattr(operator, name), 2, MASK, MASK, _instruction(name))
    define(operator.neg, 1, PACK, PACK, _instruction("fneg"))
    define(operator.pow, 2, PACK, PACK, llvm_function("pow"))
    define(abs, 1, PACK, PACK, llvm_function("fabs"))


_define_operators()
