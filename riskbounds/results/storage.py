"""A claim's arguments as plain JSON data. Only parameters are stored: constants are derived again."""

import dataclasses
import math
from typing import Any

import numpy as np

from riskbounds import algorithms, losses
from riskbounds.support.errors import InvalidInput

_TYPES: dict[str, type] = {
    name: kind
    for package in (losses, algorithms)
    for name in package.__all__
    if isinstance(kind := getattr(package, name), type)
    and dataclasses.is_dataclass(kind)
    and name not in ("Run", "Trace", "Oracle")
}


def encode(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"type": "float", "value": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [encode(item) for item in value]
    if isinstance(value, tuple):
        return {"type": "tuple", "value": encode(list(value))}
    if isinstance(value, np.ndarray):
        finite = value.dtype != object and np.isfinite(value).all()
        return {"type": "array", "value": value.tolist() if finite else encode(value.tolist())}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"type": "dict", "value": {key: encode(item) for key, item in value.items()}}
    if dataclasses.is_dataclass(value) and type(value) in _TYPES.values():
        fields = {field.name: encode(getattr(value, field.name)) for field in dataclasses.fields(value)}
        return {"type": type(value).__name__, "value": fields}
    raise InvalidInput(
        f"cannot store a {type(value).__name__} in a witness; draw the numbers that it is made from"
    )


def decode(data: Any) -> Any:
    if isinstance(data, list):
        return [decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    kind, value = data["type"], data["value"]
    if kind == "float":
        return float(value)
    if kind == "tuple":
        return tuple(decode(value))
    if kind == "array":
        return np.array(decode(value), dtype=float)
    if kind != "dict" and kind not in _TYPES:
        raise InvalidInput(f"unknown type {kind!r}")
    return _TYPES.get(kind, dict)(**{name: decode(item) for name, item in value.items()})
