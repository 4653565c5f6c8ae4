"""A claim's arguments as plain JSON data. Only parameters are stored: constants are derived again."""

import dataclasses
import inspect
import math
from collections.abc import Callable
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from riskbounds import algorithms, losses
from riskbounds.results import subclasses
from riskbounds.support.errors import InvalidInput

_TYPES: dict[str, type] = {
    name: kind
    for package in (losses, algorithms)
    for name in package.__all__
    if isinstance(kind := getattr(package, name), type)
    and dataclasses.is_dataclass(kind)
    and not inspect.isabstract(kind)
    and name not in ("Run", "Trace", "Oracle")
}
_ENTRIES = {"f": float, "i": int, "b": bool}
"""The arrays that keep their kind of entry, by NumPy's letter for it. Any other is read as floats."""

ClaimFunction = Callable[..., Any] | None


def encode(value: Any, beside: ClaimFunction = None) -> Any:
    """`beside` is the claim's function, whose file may define classes of its own."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"type": "float", "value": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [encode(item, beside) for item in value]
    if isinstance(value, tuple):
        return {"type": "tuple", "value": encode(list(value), beside)}
    if isinstance(value, np.ndarray):
        finite = value.dtype != object and np.isfinite(value).all()
        entries = {"entries": value.dtype.kind} if value.dtype.kind in "ib" else {}
        return {"type": "array", "value": value.tolist() if finite else encode(value.tolist())} | entries
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"type": "dict", "value": {key: encode(item, beside) for key, item in value.items()}}
    if type(value) in _TYPES.values():
        return {"type": type(value).__name__, "value": _encode_fields(value, beside)}
    if dataclasses.is_dataclass(value) and isinstance(value, subclasses.EXTENSIBLE):
        fields = _encode_fields(value, beside)
        _require_rebuilding(value, fields, beside)
        # Replay would fail in the same way, and too late.
        subclasses.named(name := subclasses.name_of(type(value), beside), beside)
        return {"type": "subclass", "class": name, "value": fields}
    raise InvalidInput(
        f"cannot store a {type(value).__name__} in a witness; draw the numbers that it is made from"
    )


def _encode_fields(value: Any, beside: ClaimFunction) -> dict[str, Any]:
    encoded = {}
    for field in dataclasses.fields(value):
        # A function cannot be stored, but one that is the default comes back with the class.
        if field.init and not (callable(item := getattr(value, field.name)) and item is field.default):
            try:
                encoded[field.name] = encode(item, beside)
            except InvalidInput as error:
                raise InvalidInput(f"{type(value).__name__}.{field.name}: {error}") from error
    return encoded


def _decode_fields(fields: dict[str, Any], beside: ClaimFunction) -> dict[str, Any]:
    return {name: decode(item, beside) for name, item in fields.items()}


def _require_rebuilding(value: Any, fields: dict[str, Any], beside: ClaimFunction) -> None:
    """A user's constructor may take other arguments than the fields, or change them. Replay would then differ."""
    kind, names = type(value), {field.name for field in dataclasses.fields(value)}
    refusal = f"cannot store a {kind.__name__} in a witness"
    for name, parameter in inspect.signature(kind.__init__).parameters.items():
        if name not in {"self", *names} and parameter.kind not in (
            parameter.VAR_POSITIONAL,
            parameter.VAR_KEYWORD,
        ):
            raise InvalidInput(f"{refusal}: its argument {name} is not a dataclass field; make it one")
    try:
        rebuilt = _encode_fields(twin := kind(**_decode_fields(fields, beside)), beside)
    except TypeError as error:
        raise InvalidInput(f"{refusal}: its constructor must take all of its fields, but {error}") from error
    for name, setting in getattr(value, "__dict__", {}).items():
        derived = (
            name in names or name.startswith("_") or isinstance(getattr(kind, name, None), cached_property)
        )
        plain = isinstance(setting, Real | str | np.ndarray)
        if not derived and (
            name not in vars(twin) or (plain and not np.array_equal(setting, vars(twin)[name]))
        ):
            raise InvalidInput(
                f"{refusal}: its attribute {name} is not a dataclass field; give it a type annotation"
            )
    if changed := [name for name in fields if rebuilt.get(name) != fields[name]]:
        raise InvalidInput(
            f"{refusal}: its constructor changes the field {changed[0]}; keep it as it is given"
        )


def decode(data: Any, beside: ClaimFunction = None) -> Any:
    """Builds only the library's types and existing subclasses of them. It imports nothing."""
    if isinstance(data, list):
        return [decode(item, beside) for item in data]
    if not isinstance(data, dict):
        return data
    kind, value = data["type"], data["value"]
    if kind == "float":
        return float(value)
    if kind == "tuple":
        return tuple(decode(value, beside))
    if kind == "array":
        return np.array(decode(value), dtype=_ENTRIES[data.get("entries", "f")])
    if kind == "subclass":
        return subclasses.named(data["class"], beside)(**_decode_fields(value, beside))
    if kind != "dict" and kind not in _TYPES:
        raise InvalidInput(f"unknown type {kind!r}")
    return _TYPES.get(kind, dict)(**_decode_fields(value, beside))
