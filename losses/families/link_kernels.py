"""Any link by its number, for kernels. All of this is built from the declarations in links.py."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from riskbounds.losses.families.links import LINKS, PROFILE
from riskbounds.numerics.arrays import Array
from riskbounds.numerics.jit import inlined, portable


def _switch() -> Callable[[int, int, float, Array], float]:
    """Written out as source, because Numba can neither inline nor cache a call through a list of functions."""
    names: dict[str, Any] = {"__name__": __name__, "nan": math.nan}
    lines = ["def link(kind, order, u, table):"]
    for one in LINKS.values():
        names[f"link_{one.kind}"] = one.derivatives
        lines.append(f"    if kind == {one.kind}: return link_{one.kind}(order, u, table)")
    exec("\n".join([*lines, "    return nan"]), names)
    return names["link"]


link = inlined(_switch())
"""`link(kind, order, u, table)` is the derivative of that order, 0 to 3, at u. It is NaN for an unknown kind."""

_PERIODS = np.array([one.period or 0.0 for one in LINKS.values()])
_TURNS = np.full((len(LINKS), 1 + max(len(one.turning_points or ()) for one in LINKS.values())), math.inf)
for _row, _link in zip(_TURNS, LINKS.values(), strict=True):
    _row[: len(_link.turning_points or ())] = _link.turning_points or ()


@inlined
def _turning_point(kind: int, index: int, low: float, table: Array) -> float:
    """The points at which some derivative may have an extremum, by index, and then infinity."""
    quarter = _PERIODS[kind] / 4
    if quarter:
        return (math.ceil(low / quarter) + index) * quarter if index < 4 else math.inf
    if kind == PROFILE and index:
        return table[index, 0] if index < len(table) else math.inf
    return _TURNS[kind, index]


@portable
def link_range(kind: int, order: int, low: float, high: float, table: Array) -> tuple[float, float]:
    """The least and greatest value of a derivative on [low, high], which are finite."""
    if 0 < 2 * _PERIODS[kind] < high - low:
        # Any two periods have the same range, and far from zero a double cannot find their extremes.
        low, high = 0.0, 2 * _PERIODS[kind]
    least, greatest = math.inf, -math.inf
    index, point = -2, low
    while point < math.inf:
        if low <= point <= high:
            value = link(kind, order, point, table)
            least, greatest = min(least, value), max(greatest, value)
        index += 1
        point = high if index < 0 else _turning_point(kind, index, low, table)
    return least, greatest
