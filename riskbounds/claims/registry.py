"""A record of each claim at the moment it is declared, so that finding it never depends on a name in its file."""

import sys
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any

TEST_FILES = ("test_*.py", "*_test.py")
_KEY = "__riskbounds_declarations__"
_used = False


@dataclass
class Declaration:
    """One call of `claim(...)`, or one use of its result on a function."""

    id: str
    applied: bool = False
    claim: Any = None
    bindings: Any = None
    """What the claim's code read from outside when it was declared."""


def is_test_file(path: Path) -> bool:
    return any(map(path.match, TEST_FILES))


def _files_being_imported(frame: FrameType | None) -> list[dict[str, Any]]:
    """Their namespaces, innermost first. A test file answers for its own claims, so the list ends with one."""
    namespaces = []
    while frame:
        names = frame.f_globals
        if frame.f_code.co_name == "<module>" and names.get("__file__") and names["__name__"] != "__main__":
            namespaces.append(names)
            if is_test_file(Path(names["__file__"])):
                break
        frame = frame.f_back
    return namespaces


def record(declaration: Declaration) -> tuple[Path, str]:
    """Note it in the files that are being imported, if any are. Gives the declaring file and its module's name."""
    global _used
    _used = True
    # Two frames up is the user's code that called `claim`, or applied it.
    caller = sys._getframe(2)
    namespaces = _files_being_imported(caller)
    for earlier in recorded_in(namespaces[0]) if namespaces and declaration.applied else ():
        if earlier.bindings:
            earlier.bindings.require_unchanged()
    for names in namespaces:
        names.setdefault(_KEY, []).append(declaration)
    names = namespaces[0] if namespaces else caller.f_globals
    return Path(names.get("__file__") or caller.f_code.co_filename).absolute(), names.get("__name__", "")


def recorded_in(namespace: dict[str, Any]) -> list[Declaration]:
    return namespace.get(_KEY, [])


def used() -> bool:
    """Whether this process has declared any claim. Until then, nobody need import the engine to look for one."""
    return _used
