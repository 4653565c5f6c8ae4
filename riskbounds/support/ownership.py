"""Telling the files that riskbounds wrote from a user's own files of the same name.

Each kind of file is known by what it holds near its start. So a folder needs no list of its files, which
several workers would have to share, and it can be moved, copied or committed.
"""

import os
import re
from pathlib import Path

PAGE_MARK = "<!-- Written by riskbounds, which replaces this file. -->"
IGNORE_ALL = "# Written by riskbounds.\n*\n"
_START = 2**16


def _keys(*names: str) -> list[str]:
    return [rf'"{name}"\s*:' for name in names]


# For each name in a report's folder, the patterns that our file of that name always has.
_MARKS = {
    r"results\.json": _keys("format", "seed", "effort", "scale_bound", "search_only"),
    r"witnesses/.+\.json": _keys("format", "claim", "source"),
    r"(riskbounds-)?(index\.html|README\.md)": [rf"\A{re.escape(PAGE_MARK)}"],
    r"figures/.+\.svg": [r'\A<svg font-family="DejaVu Sans, sans-serif" xmlns:xlink='],
    r"badges/.+\.svg": [r'<linearGradient id="b" ', r'<mask id="mask">'],
    r"badges/.+\.json": [*_keys("schemaVersion"), r'"color"\s*:\s*"#(2e7d32|c62828|6b7280|b45309)"'],
    r"digits(-shortened)?\.json": _keys("format", "epochs", "curves", "free"),
    r"benchmarks\.json": _keys("format", "hardware", "versions", "seconds"),
    r"cifar/.+\.json": _keys("format", "run", "dataset", "depth"),
    r"checkpoints/.+\.pt": [r"\APK", r"(?s)record.+format.+dataset.+shortened"],
    # This name is a digest of a run's code and settings, which no one else would choose.
    r"unfinished/[0-9a-f]{32}\.json": [],
    r"(.+/)?\.gitignore": [rf"\A{re.escape(IGNORE_ALL)}\Z"],
}


def is_ours(folder: Path, name: str) -> bool:
    """Whether `name`, a path from the report's folder, is a file that riskbounds wrote. A link never is."""
    marks = next((marks for pattern, marks in _MARKS.items() if re.fullmatch(pattern, name)), None)
    path = folder / name
    try:
        if marks is None or path.is_symlink() or not path.is_file():
            return False
        with path.open("rb") as file:
            # git may have changed the line ends.
            start = file.read(_START).replace(b"\r\n", b"\n")
    except OSError:
        return False
    return all(re.search(mark.encode(), start) for mark in marks)


def is_free(folder: Path, name: str) -> bool:
    """Whether writing there would lose nothing of the user's."""
    return not os.path.lexists(folder / name) or is_ours(folder, name)


def is_read_only(path: Path) -> bool:
    """By its mode, which renaming would get round for a file, and the superuser for a folder."""
    try:
        return not path.stat().st_mode & 0o222
    except FileNotFoundError:
        return False


def is_local(path: str) -> bool:
    """Whether it lies under the current folder, once links and .. are followed."""
    return Path(path).resolve().is_relative_to(Path.cwd().resolve())
