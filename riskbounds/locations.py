"""Where the claims that come with the package are."""

from importlib.util import find_spec
from pathlib import Path


def bundled_claims() -> Path:
    spec = find_spec("riskbounds.verify")
    assert spec and spec.origin
    return Path(spec.origin).resolve().parent
