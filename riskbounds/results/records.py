"""What a run found, and the folder that it is written to."""

import hashlib
import itertools
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from riskbounds.support.documents import as_json, blaming, read_json, require_format, typed
from riskbounds.support.files import write_together
from riskbounds.support.options import Options, Table
from riskbounds.support.ownership import is_free, is_read_only

FORMAT = 1
RESULTS = "results.json"
SETTINGS = ("seed", "effort", "scale_bound", "search_only", "diagnose")
"""The options that results depend on."""
Verdict = Literal["holds", "refuted", "vacuous", "inconclusive"]


@dataclass
class Origin:
    """The run that gave a verdict."""

    seed: int
    effort: str
    scale_bound: float
    search_only: bool
    diagnose: bool
    table: Table | None
    commit: str | None
    environment: dict[str, Any]


@dataclass
class Covered:
    """What a verdict is about."""

    classes: dict[str, str]
    """For each argument that is a problem, the class that its strategy stands for."""
    ranges: dict[str, list[int]]
    """The least and greatest d, n, t and other counts at which the inequality was evaluated."""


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
    informative_sharpness: float | None = None
    """The largest confirmed ratio where the bound beats the trivial one."""
    covered: Covered | None = None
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
    notes: list[str] = field(default_factory=list)
    code: str | None = None
    """The claim as it is written, with its decorator."""
    arguments: dict[str, str] = field(default_factory=dict)
    """What each argument stands for, in words."""
    proof: dict[str, Any] | None = None
    """What is proved of a claim that holds. Its "certificate" is a document in memory, and a path in results.json."""
    kept_from: Origin | None = None
    """Set if the verdict is stale: an earlier run gave it, and the latest did not check the claim."""

    @property
    def declared_constants(self) -> list[str]:
        return [name for name, source in self.constants.items() if "declared" in source]

    @property
    def as_declared(self) -> bool:
        if self.expected in ("not refuted", "any") and not self.fault:
            return self.expected == "any" or self.verdict != "refuted"
        return self.verdict == self.expected


def documents_of(entry: dict[str, Any]) -> dict[str, tuple[dict[str, Any], str]]:
    """Where a result's fields have each kind of document that is saved as a file of its own: a dict and its key."""
    places = {
        "witness": (entry, "witness"),
        "sharpest": (entry, "sharpest"),
        "proof": (entry["proof"], "certificate"),
    }
    return {
        kind: (holder, key) for kind, (holder, key) in places.items() if holder and holder[key] is not None
    }


def natural_order(claim_id: str) -> list[Any]:
    """A key that sorts eq-5 before eq-32."""
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"([0-9]+)", claim_id))]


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
    witness_paths: dict[str, dict[str, str]] = field(default_factory=dict)
    """Where in the folder the witnesses are, by claim and kind. Reading or saving the results sets it."""

    @property
    def kept(self) -> list[Result]:
        return [result for result in self.claims if result.kept_from]

    @property
    def settings(self) -> dict[str, Any]:
        return {name: getattr(self.options, name) for name in SETTINGS}

    def origin_of(self, result: Result) -> Origin:
        return result.kept_from or Origin(
            **self.settings, table=self.table, commit=self.subject.get("commit"), environment=self.environment
        )


def may_declare_claims(file: Path) -> bool:
    try:
        return file.is_file() and b"claim" in file.read_bytes()
    except OSError:
        return True


def _place(folder: Path, usual: str, text: str, beside_claims: bool) -> str:
    """Beside a file of claims, a witness under its usual name is the user's regression test, whoever wrote it."""

    def is_open(name: str) -> bool:
        return is_free(folder, name) and not is_read_only(folder / name)

    path = folder / usual
    if is_open(usual) and not (beside_claims and path.exists() and path.read_bytes() != text.encode()):
        return usual
    suffixes = itertools.chain(["latest"], (f"latest-{number}" for number in itertools.count(2)))
    names = (f"{usual.removesuffix('.json')}.{suffix}.json" for suffix in suffixes)
    return next(name for name in names if is_open(name))


def result_files(folder: Path, results: Results) -> dict[str, str]:
    """By path. results.json comes last, so that it never names a witness that is not there."""
    homes = {folder, (folder / "witnesses").resolve().parent}
    beside_claims = any(may_declare_claims(file) for home in homes for file in home.glob("*.py"))
    document, files = asdict(results), {}
    entries, table = document.pop("claims"), {"table": table} if (table := document.pop("table")) else {}
    for entry in entries:
        for kind, (holder, key) in documents_of(entry).items():
            paths = results.witness_paths.setdefault(entry["id"], {})
            if not entry["kept_from"]:
                text = as_json(holder[key] | table)
                paths[kind] = _place(folder, witness_path(entry["id"], kind), text, beside_claims)
                files[paths[kind]] = text
            holder[key] = paths[kind]
    del document["options"], document["witness_paths"]
    return files | {
        RESULTS: as_json({"format": FORMAT, **results.settings, **document, **table, "claims": entries})
    }


def write_results(folder: Path, results: Results) -> None:
    write_together(folder, result_files(folder, results))


def read_verdicts(folder: Path) -> Results:
    """results.json alone, so each witness is a path and not yet a document."""
    with blaming(folder / RESULTS, "a valid results file", "restore it, or move it away to start afresh"):
        document = read_json(folder / RESULTS)
        require_format(document, FORMAT)
        results = typed(Results, document | {"options": document, "witness_paths": {}})
        for result in results.claims:
            for kind, (holder, key) in documents_of(vars(result)).items():
                path = typed(str, holder[key], key)
                if not re.fullmatch(rf"witnesses/{file_stem(result.id)}(\.[a-z0-9-]+)*\.json", path):
                    raise ValueError(f"{path!r} is no place for a witness of {result.id!r}")
                results.witness_paths.setdefault(result.id, {})[kind] = path
    return results


def require_readable(witness: Any) -> None:
    """What the terminal and the page show of a witness."""
    typed(list[str], witness["text"], "text")


def read_witness(folder: Path, path: str) -> Any:
    with blaming(folder / path, "a valid witness", "check that claim again"):
        require_readable(document := read_json(folder / path))
    return document


def read_results(folder: Path) -> Results:
    results = read_verdicts(folder)
    for result in results.claims:
        for holder, key in documents_of(vars(result)).values():
            holder[key] = read_witness(folder, holder[key])
    return results
