"""Writing files so that neither a reader nor an interrupt ever meets half of one."""

import json
import re
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from riskbounds.support.errors import Refusal


def _write(folder: Path, files: Mapping[str, str | bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as drafts:
        for number, (name, content) in enumerate(files.items()):
            (folder / name).parent.mkdir(exist_ok=True)
            Path(drafts, str(number)).write_bytes(content.encode() if isinstance(content, str) else content)
        for number, name in enumerate(files):
            Path(drafts, str(number)).replace(folder / name)


def write_together(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """All are drafted before the first is replaced, in a thread, which Ctrl-C cannot stop halfway."""
    try:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(_write, folder, files).result()
    except OSError as error:
        raise Refusal(f"cannot write to {folder}: {error.strerror}") from error


def write_atomically(path: Path, content: str | bytes) -> None:
    write_together(path.parent, {path.name: content})


def as_json(document: Any) -> str:
    """Indented, but with each list of numbers on one line."""
    text = json.dumps(document, indent=1, allow_nan=False, ensure_ascii=False)
    return (
        re.sub(r"\[(\n +(-?[0-9][0-9.e+-]*|null),?)+\n *\]", lambda found: "".join(found[0].split()), text)
        + "\n"
    )


def require_format(document: Mapping[str, Any], known: int) -> None:
    if document["format"] != known:
        raise ValueError(f"its format is {document['format']!r}, and this version reads format {known}")


def hide_from_git(folder: Path) -> None:
    write_atomically(folder / ".gitignore", "*\n")
