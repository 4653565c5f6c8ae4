"""Property-based verification for learning theory: is a bound false, empty or sharp?"""

import importlib.util
from typing import TYPE_CHECKING, Any

from riskbounds.claims import locations as _locations

_locations.set_default_paper("riskbounds.verify")

if TYPE_CHECKING:
    from riskbounds.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        # Importing the engine takes a second, which `--help` and unrelated pytest runs must not pay.
        if name != "__all__" and (name.startswith("_") or importlib.util.find_spec(f"{__name__}.{name}")):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        api = importlib.import_module("riskbounds.api")
        if name != "__all__" and name not in api.__all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(api, name)
