"""All writing of files. It never harms a user's file, and never leaves half of one of ours."""

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from riskbounds.support.errors import Refusal
from riskbounds.support.ownership import IGNORE_ALL, is_free, is_ours, is_read_only

_DRAFTS = ".writing-"


@contextlib.contextmanager
def _writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(f"cannot write to {folder}: {error.strerror}") from error


def _require_unprotected(path: Path) -> None:
    if is_read_only(path):
        raise Refusal(f"cannot write to {path}: it is read-only")


def _require_folder(folder: Path) -> None:
    """That files can be made in it, once it has been made itself."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise Refusal(f"{nearest} is {'a file' if nearest.exists() else 'a broken link'}, not a folder")
    with _writing_to(nearest):
        _require_unprotected(nearest)
        tempfile.TemporaryDirectory(dir=nearest, prefix=_DRAFTS).cleanup()


def require_room(folder: Path, names: Iterable[str]) -> None:
    """Refuse, and change nothing, unless all these files can be written. A name that ends in / is a folder."""
    names = list(names)
    for parent in sorted({folder / name.rpartition("/")[0] for name in names}):
        _require_folder(parent)
    for name in (name for name in names if not name.endswith("/")):
        if not is_free(folder, name):
            raise Refusal(
                f"{folder / name} is in the way: riskbounds did not write it, or it has been changed or damaged; "
                "move it, or use another report folder"
            )
        _require_unprotected(folder / name)


def make_folder(folder: Path) -> None:
    with _writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)


def _write(folder: Path, files: Mapping[str, str | bytes]) -> None:
    paths = {folder / name: content for name, content in files.items()}
    with contextlib.ExitStack() as stack:
        # One in each folder, as a linked folder may be on another disk.
        drafts = {}
        for parent in {path.parent for path in paths}:
            parent.mkdir(parents=True, exist_ok=True)
            drafts[parent] = Path(
                stack.enter_context(tempfile.TemporaryDirectory(dir=parent, prefix=_DRAFTS))
            )
        for path, content in paths.items():
            (drafts[path.parent] / path.name).write_bytes(
                content.encode() if isinstance(content, str) else content
            )
        for path in paths:
            (drafts[path.parent] / path.name).replace(path)


def write_together(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """All are drafted before the first is replaced, in a thread, which Ctrl-C cannot stop halfway."""
    require_room(folder, files)
    with _writing_to(folder), ThreadPoolExecutor(1) as pool:
        pool.submit(_write, folder, files).result()


def write_cached(path: Path, content: bytes) -> None:
    """A file in a cache of our own, where whatever is there may be replaced."""
    with _writing_to(path.parent):
        _write(path.parent, {path.name: content})


def write_scratch(folder: Path, name: str, content: str | bytes) -> None:
    """A file that lasts only until its job is done. Its subfolder is hidden from git, unless the user made it."""
    subfolder = name.rpartition("/")[0]
    hiding = {} if os.path.lexists(folder / subfolder) else {f"{subfolder}/.gitignore": IGNORE_ALL}
    write_together(folder, hiding | {name: content})


def remove(folder: Path, names: Iterable[str]) -> None:
    """Delete those of these files that riskbounds wrote."""
    with _writing_to(folder):
        for name in names:
            if is_ours(folder, name):
                (folder / name).unlink(missing_ok=True)


def remove_scratch_folder(folder: Path, subfolder: str) -> None:
    """If `write_scratch` made it, and nothing is left in it."""
    hiding = f"{subfolder}/.gitignore"
    # Another run may be using it, and an empty folder does no harm.
    with contextlib.suppress(OSError):
        if is_ours(folder, hiding) and list((folder / subfolder).iterdir()) == [folder / hiding]:
            remove(folder, [hiding])
            (folder / subfolder).rmdir()
