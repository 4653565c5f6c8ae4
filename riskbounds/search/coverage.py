"""The dimensions, sample sizes and numbers of steps that a search has measured, and its best at each."""

import math
from typing import Any

import numpy as np

from riskbounds.losses import Entries, Instance, Replacement, TrainingSet
from riskbounds.search.cases import Case, Key
from riskbounds.strategies.choices import size_at

_SIZELESS = (float, np.ndarray)


def _sizes(name: str, value: Any) -> tuple[str, int] | None:
    if isinstance(value, Entries) and value.along == "steps":
        return f"len({name})", len(value.values)
    if isinstance(value, Instance):
        return "d", value.d
    if isinstance(value, Replacement):
        value = value.original
    if isinstance(value, TrainingSet):
        return "n", int(sum(value.counts) if isinstance(value.counts, tuple) else value.counts.sum())
    if isinstance(value, list):
        return f"len({name})", len(value)
    return (name, value) if type(value) is int else None


def extents(case: Case) -> dict[Key, tuple[str, int]]:
    """The choices that set a dimension or a count, each with the name and the value of that."""
    found = {}
    for key in (*case.sizes, *((name, "d") for name in case.arguments if (name, "d") in case.choices)):
        value = case.arguments[key[0]]
        if key[1] == "d" and isinstance(value, Entries):
            found[key] = "d", value.d
        elif (key[1] == "d") == isinstance(value, Instance):
            found[key] = _sizes(key[0], value) or (
                " ".join(key).strip(),
                round(size_at(case.choices[key][0])),
            )
    return found


class Coverage[Kept]:
    def __init__(self) -> None:
        self.ranges: dict[str, list[int]] = {}
        """The least and the greatest of each, by the name that a reader knows it by."""
        self.peaks: dict[Key, dict[int, tuple[float, Kept]]] = {}
        """For each choice of a size and each `band`, the highest ratio and where it was seen."""

    def _reach(self, name: str, size: int) -> None:
        limits = self.ranges.setdefault(name, [size, size])
        if not limits[0] <= size <= limits[1]:
            limits[size > limits[1]] = size

    def add(self, case: Case, ratio: float, found: Kept) -> None:
        for argument, value in case.arguments.items():
            if type(value) is Entries:
                self._reach("d", value.d)
            if type(value) not in _SIZELESS and (sized := _sizes(argument, value)):
                self._reach(*sized)
        for key, (_, size) in extents(case).items() if ratio else ():
            peaks = self.peaks.setdefault(key, {})
            if ratio > peaks.get(level := band(size), (0.0,))[0]:
                peaks[level] = ratio, found


def band(size: int) -> int:
    """Sizes above one power of 2, and up to the next, share a band."""
    return math.ceil(math.log2(max(size, 1)))
