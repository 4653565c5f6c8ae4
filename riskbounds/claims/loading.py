"""Finding the claims of a file or folder without pytest."""

import runpy
import sys
from pathlib import Path

from riskbounds.claims.declaration import Claim
from riskbounds.support.errors import InvalidInput


def load_claims(path: Path, module: str | None = None) -> dict[str, Claim]:
    """The claims of a Python file, or of the test files below a folder. `module` is the file's full name."""
    if not path.exists():
        raise InvalidInput(f"cannot find {path}; name the file that declares the claim")
    claims: dict[str, Claim] = {}
    for file in sorted(path.rglob("test_*.py")) if path.is_dir() else [path]:
        # As under pytest, a claim's file can import its neighbours.
        sys.path.append(str(file.resolve().parent))
        try:
            names = runpy.run_path(str(file), run_name=module or file.stem)
        except Exception as error:
            raise InvalidInput(f"running {file} raised {type(error).__name__}: {error}") from error
        finally:
            sys.path.remove(str(file.resolve().parent))
        claims |= {value.id: value for value in names.values() if isinstance(value, Claim)}
    return claims
