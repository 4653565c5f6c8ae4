"""Finding the claims of a file or folder. pytest, `replay` and Dask's workers all find them this way."""

import functools
import gc
import inspect
import runpy
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from riskbounds.claims import registry
from riskbounds.claims.declaration import Claim
from riskbounds.support.errors import InvalidInput


def by_id(claims: Iterable[Claim], same_file_again: bool = False) -> dict[str, Claim]:
    """Refuses two claims with one id. `same_file_again` allows for the copies that a second import of a file makes."""
    found: dict[str, Claim] = {}
    for claim in claims:
        first = found.setdefault(claim.id, claim)
        if first is not claim and not (same_file_again and first.source.resolve() == claim.source.resolve()):
            files = " and ".join(dict.fromkeys((first.source.name, claim.source.name)))
            raise InvalidInput(f"two claims have the id {claim.id!r}, in {files}")
    return found


def _wrapped_by(value: object) -> list[object]:
    """What a decorator's result may call, whether or not the decorator used functools.wraps."""
    if isinstance(value, functools.partial):
        return [value.func, *value.args]
    if inspect.isfunction(value):
        return [getattr(value, "__wrapped__", None), *gc.get_referents(*value.__closure__ or ())]
    return [*getattr(value, "__dict__", {}).values()] if callable(value) else []


def _refuse_decorator_above(claim: Claim, namespace: dict[str, Any]) -> None:
    seen, waiting = set(), _wrapped_by(namespace.get(claim.__name__))
    while waiting:
        if (value := waiting.pop()) is claim:
            raise InvalidInput(
                f"{claim.id} has a decorator above @claim, where it does nothing; move it below"
            )
        if id(value) not in seen:
            seen.add(id(value))
            waiting += _wrapped_by(value)


def claims_in(namespace: dict[str, Any]) -> dict[str, Claim]:
    """Those that a file declared, those of the helper modules that it imported, and any that it imports by name."""
    declarations = registry.recorded_in(namespace)
    for declaration in declarations:
        if not declaration.applied:
            raise InvalidInput(
                f"claim({declaration.id!r}, ...) is not applied to a function; is an @ missing?"
            )
    declared = [declaration.claim for declaration in declarations if declaration.claim]
    claims = by_id(declared + [value for value in namespace.values() if isinstance(value, Claim)])
    for claim in claims.values():
        if not isinstance(namespace.get(claim.__name__), Claim):
            _refuse_decorator_above(claim, namespace)
    return claims


def _run(file: Path, module: str | None) -> dict[str, Any]:
    """As under pytest, a claim's file can import its neighbours, and the package that it is in."""
    file = file.absolute()
    root = next(folder for folder in file.parents if not (folder / "__init__.py").exists())
    folders = [str(folder) for folder in dict.fromkeys((file.parent, root)) if str(folder) not in sys.path]
    sys.path += folders
    try:
        name = module or ".".join(file.relative_to(root).with_suffix("").parts)
        return runpy.run_path(str(file), run_name=name)
    finally:
        for folder in folders:
            sys.path.remove(folder)


def files_of_claims(folder: Path) -> list[Path]:
    return sorted(filter(registry.is_test_file, folder.rglob("*.py")))


def load_claims(path: Path, module: str | None = None) -> dict[str, Claim]:
    """The claims of a Python file, or of the test files below a folder. `module` is the file's full name."""
    if not path.exists():
        raise InvalidInput(f"cannot find {path}; name the file that declares the claim")
    claims: list[Claim] = []
    for file in files_of_claims(path) if path.is_dir() else [path]:
        try:
            namespace = _run(file, module)
        except Exception as error:
            raise InvalidInput(f"running {file} raised {type(error).__name__}: {error}") from error
        claims += claims_in(namespace).values()
    return by_id(claims, same_file_again=True)
