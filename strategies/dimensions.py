"""The one dimension that a claim's problem, vectors and matrices share."""

from collections.abc import Iterable
from typing import Any

from hypothesis.strategies import SearchStrategy

from riskbounds.losses import Entries, Instance, LearningRule
from riskbounds.strategies import arrays
from riskbounds.strategies.choices import builder, searchable
from riskbounds.support.errors import InvalidInput

_USUAL_RANGE = (1, 8)


def has_dimension(value: Any) -> bool:
    return isinstance(value, (Instance, Entries, LearningRule))


def in_dimension(strategy: SearchStrategy[Any], earlier: Iterable[Any]) -> SearchStrategy[Any]:
    """A strategy for vectors or matrices that was given no dimension gets that of the `earlier` arguments."""
    call = builder(strategy)
    if not (call and arrays.draws_arrays(strategy)):
        return strategy
    sized, settings = list(filter(has_dimension, earlier)), call.settings
    inner = arrays.element_builder(settings["elements"]).settings if "elements" in settings else settings
    if not sized:
        return strategy
    d, least, most = inner["d"] or settings["d"] or sized[0].d, inner["min_d"], inner["max_d"]
    if (least, most) != _USUAL_RANGE and not least <= d <= most:
        raise InvalidInput(
            f"{call.function.__name__} takes the dimension {d} from an earlier argument; "
            "give min_d and max_d to that one, or give this one a d of its own"
        )
    shared: dict[str, Any] = {"d": d}
    if settings.get("beside", ...) is None:
        shared["beside"] = next(filter(arrays.is_symmetric, reversed(sized)), None)
    return searchable(call.function)(*call.args, **call.kwargs | shared)
