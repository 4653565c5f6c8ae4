"""The one dimension that a claim's problem, vectors and matrices share."""

from collections.abc import Iterable
from typing import Any

from hypothesis.strategies import SearchStrategy

from riskbounds.losses import Entries, Instance
from riskbounds.strategies import arrays
from riskbounds.strategies.choices import builder, searchable
from riskbounds.support.errors import InvalidInput

_USUAL_RANGE = (1, 8)


def shared_dimension(values: Iterable[Any]) -> int | None:
    """That of the first of a claim's arguments that has one."""
    return next((value.d for value in values if isinstance(value, Instance | Entries)), None)


def in_dimension(strategy: SearchStrategy[Any], earlier: Iterable[Any]) -> SearchStrategy[Any]:
    """A strategy for vectors or matrices that was given no dimension gets that of the `earlier` arguments."""
    call = builder(strategy)
    if not (call and call.function.__module__ == arrays.__name__ and (d := shared_dimension(earlier))):
        return strategy
    settings = call.settings
    inner = arrays.element_builder(settings["elements"]).settings if "elements" in settings else settings
    if settings["d"] or inner["d"]:
        return strategy
    least, most = inner["min_d"], inner["max_d"]
    if (least, most) != _USUAL_RANGE and not least <= d <= most:
        raise InvalidInput(
            f"{call.function.__name__} takes the dimension {d} from an earlier argument; "
            "give min_d and max_d to that one, or give this one a d of its own"
        )
    return searchable(call.function)(*call.args, **call.kwargs | {"d": d})
