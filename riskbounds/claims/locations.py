"""Where claims come from: the package, or the user's files."""

import ast
import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from riskbounds.support.machine import commit


def bundled_claims() -> Path:
    spec = find_spec("riskbounds.verify")
    assert spec and spec.origin
    return Path(spec.origin).resolve().parent


def claims_for_any_convex_loss() -> list[Path]:
    """The others need the full list of local minima, which only the built-in families have."""
    return [bundled_claims() / "preliminaries", bundled_claims() / "convex"]


def source_name(file: Path) -> str | None:
    """How results name a claim's file: from the current folder, or not at all if it is the paper's."""
    return None if file.resolve().is_relative_to(bundled_claims()) else Path(os.path.relpath(file)).as_posix()


def subject_of(files: set[Path]) -> dict[str, Any]:
    """What these claims are about, from the docstring of their one file or of their folder's `__init__.py`."""
    paper = not any(map(source_name, files))
    place = bundled_claims() if paper else Path(os.path.commonpath(list(files)))
    file = place / "__init__.py" if place.is_dir() else place
    docstring = ast.get_docstring(ast.parse(file.read_bytes())) if file.exists() else None
    title, _, note = (docstring or f"The claims of {place.name}").partition("\n\n")
    return {
        "title": " ".join(title.split()),
        "note": " ".join(note.split()),
        "paper": paper,
        "commit": commit(file.parent),
    }
