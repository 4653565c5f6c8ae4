"""What a run found, and the folder that it is written to."""

import hashlib
import itertools
import json
import re
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from riskbounds.support.errors import Refusal
from riskbounds.support.files import as_json, require_format, write_together
from riskbounds.support.options import DEFAULT_REPORT, Options, Table

FORMAT = 1
_INSTANCES = ("witness", "sharpest")
Verdict = Literal["holds", "refuted", "vacuous", "inconclusive"]


@dataclass
class Result:
    """One claim's entry in results.json. docs/commands.md describes the fields."""

    id: str
    verdict: Verdict
    expected: str
    reason: str
    description: str
    fault: bool = False
    """Whether NaN, a solver or an exception made the claim inconclusive."""
    instances: int = 0
    generated: int = 0
    admissible: int = 0
    informative: int = 0
    searched: int = 0
    sharpness: float | None = None
    witness: Any = None
    """The smallest counterexample: a document in memory, and its path in results.json."""
    sharpest: Any = None
    """Likewise the instance with the largest confirmed ratio."""
    statement: list[str] = field(default_factory=list)
    hypotheses: list[str] = field(default_factory=list)
    constants: dict[str, str] = field(default_factory=dict)
    informative_shapes: list[dict[str, int]] = field(default_factory=list)
    diagnostics: dict[str, Any] = field(default_factory=dict)
    source: str | None = None
    latex: dict[str, str] = field(default_factory=dict)
    """For the lines of `statement` and `hypotheses`."""
    points: list[list[float | None]] = field(default_factory=list)
    """The measured value, the bound and the trivial bound, on some instances."""
    scene: dict[str, Any] | None = None

    @property
    def declared_constants(self) -> list[str]:
        return [name for name, source in self.constants.items() if "declared" in source]

    @property
    def as_declared(self) -> bool:
        if self.expected in ("not refuted", "any") and not self.fault:
            return self.expected == "any" or self.verdict != "refuted"
        return self.verdict == self.expected


def file_stem(claim_id: str) -> str:
    """A safe file name, different for each id even where the file system ignores case."""
    stem = re.sub(r"[^a-z0-9-]+", "_", claim_id.lower())[:80]
    return stem if stem == claim_id else f"{stem}_{hashlib.sha256(claim_id.encode()).hexdigest()[:8]}"


def witness_path(claim_id: str, kind: str = "witness") -> str:
    return f"witnesses/{file_stem(claim_id)}{'' if kind == 'witness' else '.' + kind}.json"


@dataclass
class Results:
    """A whole run, as in results.json."""

    claims: list[Result]
    options: Options = field(default_factory=Options)
    selection: list[str] = field(default_factory=list)
    table: Table | None = None
    not_run: list[str] = field(default_factory=list)
    failed: bool = False
    """Whether any test of the run failed, be it a claim or not."""
    subject: dict[str, Any] = field(default_factory=dict)
    environment: dict[str, Any] = field(default_factory=dict)


def result_files(results: Results) -> dict[str, str]:
    """By path. results.json comes last, so that it never names a witness that is not there."""
    document, files = asdict(results), {}
    entries, table = document.pop("claims"), {"table": table} if (table := document.pop("table")) else {}
    for entry in entries:
        for kind in _INSTANCES:
            if entry[kind] is not None:
                path = witness_path(entry["id"], kind)
                files[path], entry[kind] = as_json(entry[kind] | table), path
    options = document.pop("options")
    return files | {
        "results.json": as_json({"format": FORMAT, **options, **document, **table, "claims": entries})
    }


def prepare_folder(folder: Path) -> None:
    """Refuses a folder that cannot be written to, before the work that would be lost."""
    write_together(folder, {".gitignore": "*\n"} if folder.name == DEFAULT_REPORT.name else {})


def write_results(folder: Path, results: Results) -> None:
    prepare_folder(folder)
    write_together(folder, result_files(results))


def _known(kind: Any, document: dict[str, Any]) -> dict[str, Any]:
    return {field.name: document[field.name] for field in fields(kind) if field.name in document}


def read_results(folder: Path) -> Results:
    path = folder / "results.json"
    try:
        document = json.loads(path.read_bytes())
        require_format(document, FORMAT)
        claims = [Result(**_known(Result, entry)) for entry in document["claims"]]
        for result, kind in itertools.product(claims, _INSTANCES):
            if getattr(result, kind) is not None:
                setattr(result, kind, json.loads((folder / witness_path(result.id, kind)).read_bytes()))
        table = Table(**document["table"]) if "table" in document else None
        parsed: dict[str, Any] = {
            "claims": claims,
            "options": Options(**_known(Options, document)),
            "table": table,
        }
        return Results(**_known(Results, document) | parsed)
    except OSError as error:
        raise Refusal(f"cannot read {error.filename}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise Refusal(f"{path} is not a valid results file: {error}") from error
