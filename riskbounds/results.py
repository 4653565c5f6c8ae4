"""What a run found, and the folder that it is written to."""

import hashlib
import json
import re
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from riskbounds.options import DEFAULT_REPORT, Options, Table

FORMAT = 1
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


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
        draft = Path(folder, path.name)
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)


def _json(document: Any) -> str:
    return json.dumps(document, indent=1, allow_nan=False, ensure_ascii=False) + "\n"


def write_results(
    folder: Path, results: list[Result], options: Options, selection: list[str], table: Table | None
) -> None:
    """results.json comes last, so that it never names a witness that is not there."""
    entries, source = [asdict(result) for result in results], {"table": asdict(table)} if table else {}
    for entry in entries:
        for kind in ("witness", "sharpest"):
            if entry[kind] is not None:
                write_atomically(folder / witness_path(entry["id"], kind), _json(entry[kind] | source))
                entry[kind] = witness_path(entry["id"], kind)
    if folder.name == DEFAULT_REPORT.name:
        write_atomically(folder / ".gitignore", "*\n")
    document = {"format": FORMAT, **asdict(options), "selection": selection, **source, "claims": entries}
    write_atomically(folder / "results.json", _json(document))
