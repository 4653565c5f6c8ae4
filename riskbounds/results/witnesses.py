"""A confirmed instance as a JSON document, and confirming it again."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from riskbounds.claims import own_problem
from riskbounds.claims.declaration import Claim
from riskbounds.claims.evaluate import Outcome
from riskbounds.claims.loading import load_claims
from riskbounds.claims.locations import bundled_claims, source_name
from riskbounds.losses import Instance
from riskbounds.results.counterexample_text import narrate
from riskbounds.results.storage import decode, encode
from riskbounds.search.cases import Case, fixed_value
from riskbounds.search.evaluator import Evaluator, Found
from riskbounds.support.errors import InvalidInput
from riskbounds.support.files import require_format
from riskbounds.support.options import Options, Table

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


def _stored(claim: Claim, name: str, value: Any) -> Any:
    large = isinstance(value, Instance) and value.loss.atoms * value.d > _MAX_COPIED
    return _AS_IN_CLAIM if large and fixed_value(claim, name) is value else encode(value, claim.function)


def document(claim: Claim, found: Found, scale_bound: float) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "claim": claim.id,
        "source": source_name(claim.source),
        "ratio": found.outcome.ratio,
        "text": narrate(found.case.arguments, found.outcome),
        "scale_bound": scale_bound,
        "seed": found.outcome.trial.settings.seed,
        "arguments": {name: _stored(claim, name, value) for name, value in found.case.arguments.items()},
    }


def _claim_of(data: dict[str, Any], source: Path | None) -> Claim:
    claims = load_claims(source or (Path(data["source"]) if data["source"] else bundled_claims()))
    if data["claim"] not in claims:
        raise InvalidInput(f"it is for the unknown claim {data['claim']!r}")
    claim = claims[data["claim"]]
    return (
        own_problem.on_problem(claim, own_problem.load(Table(**data["table"]))) if "table" in data else claim
    )


def _witness(data: dict[str, Any], claim: Claim) -> Witness:
    if set(data["arguments"]) != set(claim.draws):
        raise InvalidInput(f"it gives {list(data['arguments'])}, but {claim.id} takes {list(claim.draws)}")
    arguments = {
        name: fixed_value(claim, name) if value == _AS_IN_CLAIM else decode(value, claim.function)
        for name, value in data["arguments"].items()
    }
    witness = Witness(claim, arguments, float(data["scale_bound"]), int(data["seed"]))
    if not (0 <= witness.scale_bound < math.inf and witness.seed >= 0):
        raise InvalidInput("its scale_bound and seed must be finite and not negative")
    return witness


def read(path: Path, source: Path | Claim | None = None) -> Witness:
    """`source` is the claim or its file, if that is not where the witness says."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InvalidInput(f"it is larger than {_MAX_BYTES >> 20} MB")
        data = json.loads(path.read_bytes())
        require_format(data, FORMAT)
        return _witness(data, source if isinstance(source, Claim) else _claim_of(data, source))
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from error
    except KeyError as error:
        raise InvalidInput(f"{path} is not a valid witness: the field {error} is missing") from error
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InvalidInput(f"{path} is not a valid witness: {error}") from error


def replay(witness: Witness) -> Outcome:
    """Derive the constants again, check every hypothesis, and evaluate as a confirmation does."""
    claim = witness.claim
    evaluator = Evaluator(claim, Options(scale_bound=witness.scale_bound))
    try:
        return evaluator.confirm(Case(witness.arguments), witness.seed).outcome
    except (TypeError, AttributeError, IndexError, ValueError) as error:
        raise InvalidInput(f"the witness does not fit {claim.id}: {error}") from error
