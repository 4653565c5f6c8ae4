"""A confirmed instance as a JSON document, and confirming it again."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from riskbounds.claims import own_problem
from riskbounds.claims.declaration import Claim
from riskbounds.claims.loading import load_claims
from riskbounds.claims.locations import bundled_claims, source_name
from riskbounds.claims.outcomes import Outcome, Status
from riskbounds.losses import Instance
from riskbounds.results.counterexample_text import narrate
from riskbounds.results.found_instance import FoundInstance
from riskbounds.results.provenance import origin_of, why_outside
from riskbounds.results.storage import decode, encode
from riskbounds.search.cases import Case, fixed_value
from riskbounds.search.evaluator import CONFIRM, Evaluator, Found
from riskbounds.support.documents import blaming, require_format, typed
from riskbounds.support.errors import InvalidInput
from riskbounds.support.options import Options, Table
from riskbounds.support.ownership import is_local
from riskbounds.trials.trial import Trial

FORMAT = 1
_MAX_BYTES = 64 * 2**20
# A larger problem that the claim itself fixes is not copied into each witness.
_MAX_COPIED = 10_000
_AS_IN_CLAIM = {"type": "as in the claim", "value": None}


@dataclass
class Witness:
    claim: Claim
    arguments: dict[str, Any]
    scale_bound: float
    seed: int
    origin: dict[str, Any] | None

    @property
    def why_outside(self) -> str:
        """Empty if the claim's strategies still cover it."""
        return why_outside(self.claim, self.arguments, self.origin)


@dataclass
class _Fields:
    """Those of a witness file that a replay uses."""

    claim: str
    arguments: dict[str, Any]
    scale_bound: float
    seed: int
    source: str | None = None
    table: Table | None = None
    origin: dict[str, Any] | None = None


def _stored(claim: Claim, name: str, value: Any) -> Any:
    large = isinstance(value, Instance) and value.loss.atoms * value.d > _MAX_COPIED
    return _AS_IN_CLAIM if large and fixed_value(claim, name) is value else encode(value, claim.function)


def _where_stored(case: Case) -> list[str]:
    return [f"This instance was stored in {case.stored_in}."] if case.stored_in else []


def document(claim: Claim, found: Found, scale_bound: float) -> FoundInstance:
    instance = FoundInstance(
        {
            "format": FORMAT,
            "claim": claim.id,
            "source": source_name(claim.source),
            "ratio": found.outcome.ratio,
            "text": narrate(claim, found.case.arguments, found.outcome) + _where_stored(found.case),
            "scale_bound": scale_bound,
            "seed": found.outcome.trial.settings.seed,
            "arguments": {name: _stored(claim, name, value) for name, value in found.case.arguments.items()},
            "origin": origin_of(claim, found.case),
        }
    )
    instance.arguments = found.case.arguments
    return instance


def _require_stored_form(value: Any) -> None:
    """The form alone: what a type means may be known only once the claim's file has been run."""
    if isinstance(value, dict):
        typed(str, value["type"], "a type")
        inner = value["value"]
        value = list(inner.values()) if isinstance(inner, dict) else [inner]
    for item in value if isinstance(value, list) else ():
        _require_stored_form(item)


def read_document(path: Path) -> Any:
    if path.stat().st_size > _MAX_BYTES:
        raise InvalidInput(f"it is larger than {_MAX_BYTES >> 20} MB")
    return json.loads(path.read_bytes())


def _checked_fields(path: Path) -> _Fields:
    require_format(data := read_document(path), FORMAT)
    fields = typed(_Fields, data)
    if fields.scale_bound < 0 or fields.seed < 0:
        raise InvalidInput("its scale_bound and seed must not be negative")
    _require_stored_form(list(fields.arguments.values()))
    return fields


def _local_file(witness: Path, name: str, suffix: str, advice: str) -> Path:
    """A witness may come from anyone, so the files that it names must lie under the current folder."""
    with blaming(witness, "a valid witness", error=InvalidInput):
        real = Path(name).resolve()
    if not is_local(name):
        fault = "is outside the current folder"
    elif not real.name.endswith(suffix):
        fault = f"is not a {suffix} file"
    elif not real.is_file():
        fault = "cannot be found"
    else:
        return Path(name)
    raise InvalidInput(f"{witness} names {name!r}, which {fault}; {advice}")


def named_claim(path: Path, claim_id: str, named: str | None, source: Path | None) -> Claim:
    """The claim that the file at `path` is for, from the user's `source` or else from the file that it has `named`."""
    if not source and named:
        source = _local_file(path, named, ".py", "if you trust the claim's file, name it after the witness")
    claims = load_claims(source or bundled_claims())
    if claim_id not in claims:
        raise InvalidInput(f"{path} is for the unknown claim {claim_id!r}")
    return claims[claim_id]


def _claim_of(path: Path, fields: _Fields, source: Path | None, data: Path | None) -> Claim:
    if table := fields.table:
        table = replace(
            table, data=str(data or _local_file(path, table.data, "", "name the table with --data"))
        )
    elif data:
        raise InvalidInput(f"{path} was not found on a table, so --data does not apply")
    claim = named_claim(path, fields.claim, fields.source, source)
    return own_problem.on_problem(claim, own_problem.load(table)) if table else claim


def _witness(fields: _Fields, claim: Claim) -> Witness:
    if set(fields.arguments) != set(claim.draws):
        raise InvalidInput(f"it gives {list(fields.arguments)}, but {claim.id} takes {list(claim.draws)}")
    arguments = {
        name: fixed_value(claim, name) if value == _AS_IN_CLAIM else decode(value, claim.function)
        for name, value in fields.arguments.items()
    }
    return Witness(claim, arguments, float(fields.scale_bound), fields.seed, fields.origin)


def read(path: Path, source: Path | Claim | None = None, data: Path | None = None) -> Witness:
    """No code is run until the file has been found sound.

    `source` is the claim or its file, and `data` the table. Without them, the witness says where they are.
    """
    with blaming(path, "a valid witness", error=InvalidInput):
        fields = _checked_fields(path)
    claim = source if isinstance(source, Claim) else _claim_of(path, fields, source, data)
    with blaming(path, "a valid witness", error=InvalidInput):
        return _witness(fields, claim)


def replay(witness: Witness) -> Outcome:
    """Derive the constants again, check every hypothesis, and evaluate as a confirmation does."""
    claim = witness.claim
    evaluator = Evaluator(claim, Options(scale_bound=witness.scale_bound))
    try:
        if outside := witness.why_outside:
            return Outcome(Status.EXCLUDED, Trial(CONFIRM), cause=outside)
        return evaluator.confirm(Case(witness.arguments), witness.seed).outcome
    except (TypeError, AttributeError, IndexError, ValueError) as error:
        raise InvalidInput(f"the witness does not fit {claim.id}: {error}") from error
