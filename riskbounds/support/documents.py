"""JSON documents: writing them, and reading them back with a check of every field."""

import contextlib
import dataclasses
import functools
import json
import math
import re
import reprlib
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from riskbounds.support.errors import Refusal

_field_types = functools.cache(get_type_hints)


def as_json(document: Any) -> str:
    """Indented, but with each list of numbers on one line."""
    text = json.dumps(document, indent=1, allow_nan=False, ensure_ascii=False)
    return (
        re.sub(r"\[(\n +(-?[0-9][0-9.e+-]*|null),?)+\n *\]", lambda found: "".join(found[0].split()), text)
        + "\n"
    )


def read_json(path: Path) -> Any:
    """A document that `as_json` can write again, so one without NaN or infinity."""
    document = json.loads(path.read_bytes())
    json.dumps(document, allow_nan=False, ensure_ascii=False).encode()
    return document


def require_format(document: Any, known: int) -> None:
    if (found := typed(dict[str, Any], document)["format"]) != known:
        raise ValueError(f"its format is {found!r}, and this version reads format {known}")


def typed(kind: Any, value: Any, name: str = "the document") -> Any:
    """JSON data as the annotation `kind`, or a ValueError. Fields that a dataclass lacks are passed over."""
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if kind is Any:
        return value
    if origin in (Union, types.UnionType):
        for part in parts[:-1]:
            with contextlib.suppress(ValueError):
                return typed(part, value, name)
        return typed(parts[-1], value, name)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(value, dict):
        return _instance(kind, value)
    if origin is list and isinstance(value, list):
        return [typed(parts[0], item, f"an item of {name}") for item in value]
    if origin is dict and isinstance(value, dict):
        return {key: typed(parts[1], item, f"{key!r} in {name}") for key, item in value.items()}
    if origin is Literal:
        fits = value in parts
    elif kind is float:
        fits = type(value) in (int, float) and math.isfinite(value)
    else:
        fits = type(value) is kind
    if not fits:
        raise ValueError(f"{name} cannot be {reprlib.repr(value)}")
    return value


def _instance(kind: Any, data: dict[str, Any]) -> Any:
    names = [
        field.name
        for field in dataclasses.fields(kind)
        if field.name in data or field.default is field.default_factory is dataclasses.MISSING
    ]
    return kind(**{name: typed(_field_types(kind)[name], data[name], name) for name in names})


@contextlib.contextmanager
def blaming(path: Path, what: str, advice: str = "", error: type[Exception] = Refusal) -> Iterator[None]:
    """Turn whatever goes wrong in reading `path`, which should be `what`, into one line that names it."""
    try:
        yield
    except OSError as cause:
        raise error(f"cannot read {path}: {cause.strerror}") from cause
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as cause:
        reason = f"the field {cause} is missing" if isinstance(cause, KeyError) else cause
        raise error(f"{path} is not {what}: {reason}{advice and '; ' + advice}") from cause
