"""Where the claims that come with the package are."""

from importlib.util import find_spec
from pathlib import Path


def bundled_claims() -> Path:
    spec = find_spec("riskbounds.verify")
    assert spec and spec.origin
    return Path(spec.origin).resolve().parent


def claims_for_any_convex_loss() -> list[Path]:
    """The others need the full list of local minima, which only the built-in families have."""
    return [bundled_claims() / "preliminaries", bundled_claims() / "convex"]
