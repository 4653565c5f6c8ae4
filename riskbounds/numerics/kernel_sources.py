"""The source files whose code or constants a kernel can contain."""

import ast
import functools
import hashlib
import importlib.util
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

_PACKAGE = __name__.partition(".")[0]
_JIT = f"{__package__}.jit"


@functools.cache
def _imports(module: ModuleType) -> tuple[str, ...]:
    """The modules that it imports at its top level, which are all loaded by the time it defines a kernel."""

    def names(statement: ast.stmt) -> Iterator[str]:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            relative = "." * statement.level + (statement.module or "")
            yield (source := importlib.util.resolve_name(relative, module.__package__))
            members = (vars(module).get(alias.asname or alias.name) for alias in statement.names)
            yield from (
                member.__name__
                for member in members
                if isinstance(member, ModuleType) and member.__name__.startswith(source)
            )

    body = ast.parse(Path(str(module.__file__)).read_bytes()).body
    return tuple(name for statement in body for name in names(statement))


@functools.cache
def _digest(source: Path) -> bytes:
    files = sorted(source.rglob("*.py")) if source.is_dir() else [source]
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).digest()


def sources(function: Callable[..., Any]) -> set[Path]:
    """Its own folder, and each file that its module imports, however indirectly, from its package or ours.

    A file that has compiled code stands for its whole folder, whose other files may add cases to that code.
    """
    packages = (_PACKAGE, function.__module__.partition(".")[0])
    pending, seen = [function.__module__], set[ModuleType]()
    found = {Path(__file__).parent, Path(function.__code__.co_filename).parent}
    while pending:
        module = sys.modules.get(pending.pop())
        if module and module not in seen and str(getattr(module, "__file__", "")).endswith(".py"):
            seen.add(module)
            file, imported = Path(str(module.__file__)), _imports(module)
            found.add(file.parent if _JIT in imported else file)
            pending += [name for name in imported if name.partition(".")[0] in packages]
    return {source for source in found if found.isdisjoint(source.parents)}


def source_digest(function: Callable[..., Any]) -> str:
    """It changes with any Python file among or below its sources."""
    return hashlib.sha256(b"".join(sorted(map(_digest, sources(function))))).hexdigest()[:16]
