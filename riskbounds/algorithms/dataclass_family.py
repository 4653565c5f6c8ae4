"""Subclasses whose settings mean what they say, with or without a @dataclass line of their own."""

import copy
import dataclasses
import functools
import itertools
from annotationlib import Format, get_annotations
from typing import Any, Self

from riskbounds.support.errors import InvalidInput


class DataclassFamily:
    """Every subclass is a dataclass, and `momentum = 0.5` in its body changes that default.

    Python would let the parent's `__init__` overwrite such a value without a word.
    """

    _writes_own_init = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for parent in cls.__bases__:
            _complete(parent)
        if not _is_decorated(cls):
            cls._writes_own_init = "__init__" in vars(cls)
            _declare_new_defaults(cls)

    def __new__(cls, *_arguments: Any, **_settings: Any) -> Self:
        # A decorator runs after `__init_subclass__`, so only now is it known that there is none.
        _complete(cls)
        return super().__new__(cls)


def _is_decorated(kind: type) -> bool:
    return "__dataclass_fields__" in vars(kind)


def _has_handwritten_init(kind: type) -> bool:
    owner = next(base for base in kind.__mro__ if "__init__" in vars(base))
    return vars(owner).get("_writes_own_init", not _is_decorated(owner))


def _complete(kind: type) -> None:
    if not _is_decorated(kind) and dataclasses.is_dataclass(kind) and not _has_handwritten_init(kind):
        dataclasses.dataclass(kind, eq=False, kw_only=True)


def _declare_new_defaults(kind: type) -> None:
    inherited = {
        field.name: field
        for parent in reversed(kind.__bases__)
        if dataclasses.is_dataclass(parent)
        for field in dataclasses.fields(parent)
    }
    mixins = itertools.takewhile(lambda base: not dataclasses.is_dataclass(base), kind.__mro__[1:])
    changed = [name for base in (kind, *mixins) for name in vars(base) if name in inherited]
    for name in dict.fromkeys(changed):
        if _has_handwritten_init(kind):
            raise InvalidInput(
                f"{kind.__name__} has a handwritten __init__, which would ignore its default for {name}; "
                f"pass {name} to super().__init__"
            )
        if not isinstance(value := getattr(kind, name), dataclasses.Field):
            default: Any = (
                {"default": value}
                if value.__hash__
                else {"default_factory": functools.partial(copy.copy, value)}
            )
            setattr(kind, name, dataclasses.field(**default, kw_only=inherited[name].kw_only))
        kind.__annotations__ = {name: Any} | get_annotations(kind, format=Format.FORWARDREF)
