"""Checking claims on Dask. Each result is kept as it arrives, so that an interrupted run resumes."""

import contextlib
import functools
import hashlib
import os
import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pytest

from riskbounds.claims import own_problem
from riskbounds.claims.declaration import Claim
from riskbounds.claims.loading import load_claims
from riskbounds.claims.locations import bundled_claims, source_name
from riskbounds.losses import Instance
from riskbounds.results.records import Result, documents_of, require_readable, witness_path
from riskbounds.results.storage import encode
from riskbounds.search.cases import fixed_value
from riskbounds.support import cluster
from riskbounds.support.documents import as_json, blaming, read_json, typed
from riskbounds.support.errors import Refusal
from riskbounds.support.files import remove, remove_scratch_folder, write_scratch
from riskbounds.support.machine import cores, versions
from riskbounds.support.options import Options, Table
from riskbounds.verdicts import check

_UNFINISHED = "unfinished"


def _on_worker(
    claim_id: str,
    source: Path,
    module: str,
    surroundings: tuple[Path, list[str]],
    options: Options,
    table: Table | None,
) -> Result:
    """A claim holds closures, so the worker reads it again from its file."""
    folder, search_path = surroundings if source.is_absolute() or table else (Path.cwd(), [])
    with cluster.ONE_AT_A_TIME, contextlib.chdir(folder):
        # Dask's other threads use `random`, and Hypothesis would blame the strategy that is drawing.
        warnings.filterwarnings("ignore", "Do not use the `random` module")
        sys.path += [entry for entry in search_path if entry not in sys.path]
        claim = load_claims(bundled_claims() / source, module)[claim_id]
        return check(own_problem.on_problem(claim, own_problem.load(table)) if table else claim, options)


def _code_digest() -> bytes:
    """Of this package and of the user's modules. Installed libraries count by their versions."""
    installed = tuple(f"{prefix}{os.sep}" for prefix in (sys.prefix, sys.base_prefix))
    files = (getattr(module, "__dict__", {}).get("__file__") or "" for module in list(sys.modules.values()))
    own = {Path(file) for file in files if file.endswith(".py") and not file.startswith(installed)}
    paths = sorted(
        path
        for path in own | {*Path(__file__).parents[1].rglob("*.py"), *bundled_claims().rglob("*.py")}
        if path.is_file()
    )
    return hashlib.sha256(b"".join(map(Path.read_bytes, paths)) + repr(versions()).encode()).digest()


def _fingerprint(claim: Claim, settings: bytes) -> str:
    """Changes with anything that a saved result depends on, down to the data of a problem that the claim fixes."""
    digest, stored = (
        hashlib.sha256(settings + claim.id.encode()),
        claim.source.parent / witness_path(claim.id),
    )
    digest.update(claim.source.read_bytes() + (stored.read_bytes() if stored.exists() else b""))
    for name in claim.draws:
        if isinstance(value := fixed_value(claim, name), Instance):
            digest.update(repr(encode(value)).encode())
    return digest.hexdigest()[:32]


def _saved(path: Path) -> Result | None:
    """None if it is missing or damaged, so that the claim is checked again."""
    with contextlib.suppress(Refusal), blaming(path, "a result"):
        result = typed(Result, read_json(path))
        for holder, key in documents_of(vars(result)).values():
            require_readable(holder[key])
        return result
    return None


class RemoteChecks:
    def __init__(self, claims: Sequence[Claim], options: Options, table: Table | None, folder: Path) -> None:
        self._claims = list({claim.id: claim for claim in claims}.values())
        self._options, self._table, self._folder = options, table, folder
        settings = _code_digest() + repr((options, table)).encode()
        self._names = {
            claim.id: f"{_UNFINISHED}/{_fingerprint(claim, settings)}.json" for claim in self._claims
        }
        self._outcomes: dict[str, Result | BaseException] = {
            id: result for id, name in self._names.items() if (result := _saved(folder / name))
        }
        self.resumed = len(self._outcomes)
        self._open = contextlib.ExitStack()

    def start(self, scheduler: str | None, workers: int | None) -> None:
        from distributed import as_completed

        waiting = [claim for claim in self._claims if claim.id not in self._outcomes]
        if not waiting:
            return
        # While a test runs, pytest points the usual descriptor at a file of its own.
        stderr = self._open.enter_context(os.fdopen(os.dup(2), "w"))
        tell = functools.partial(print, file=stderr, flush=True)
        size = min(workers or cores(), len(waiting))
        client = self._open.enter_context(cluster.connect(scheduler, size, tell=tell))
        self._ids = {}
        for rank, claim in enumerate(waiting):
            source = (
                claim.source
                if source_name(claim.source)
                else claim.source.resolve().relative_to(bundled_claims())
            )
            place = source, claim.module, (Path.cwd(), sys.path)
            future = client.submit(
                _on_worker, claim.id, *place, self._options, self._table, pure=False, priority=-rank
            )
            self._ids[future] = claim.id
        self._arrivals = as_completed(self._ids, loop=client.loop)

    def result(self, claim: Claim) -> Result:
        while claim.id not in self._outcomes:
            self._keep(next(self._arrivals))
        outcome = self._outcomes[claim.id]
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def _keep(self, future: Any) -> None:
        id = self._ids.pop(future)
        try:
            result = self._outcomes[id] = future.result()
        except CancelledError:
            # No fault of the claim's, so it gets no verdict, and the results that have arrived stay saved.
            pytest.exit(
                "lost the Dask scheduler; run the command again to check the remaining claims",
                pytest.ExitCode.USAGE_ERROR,
            )
        except Exception as error:
            self._outcomes[id] = error
        else:
            # A result that cannot be saved for a resumed run is still good for this one.
            with contextlib.suppress(Refusal):
                write_scratch(self._folder, self._names[id], as_json(asdict(result)))
        # Dask computes a result again if it is still wanted when its worker leaves.
        future.release()

    def close(self) -> None:
        self._open.close()

    def forget(self) -> None:
        """Once the results are in the report. Those of another interrupted run stay."""
        remove(self._folder, self._names.values())
        remove_scratch_folder(self._folder, _UNFINISHED)
