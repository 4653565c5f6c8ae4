"""A confirmed instance as a JSON document, and confirming it again."""

import json
import math
import os
import runpy
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from riskbounds.claims import Claim
from riskbounds.judging import Outcome, judge
from riskbounds.locations import bundled_claims
from riskbounds.losses import InvalidInput
from riskbounds.narration import narrate
from riskbounds.search.probing import CONFIRM, Found, needs_precision
from riskbounds.storage import decode, encode

FORMAT = 1
_MAX_BYTES = 64 * 2**20


@dataclass
class Witness:
    claim: str
    source: str | None
    """The claim's file, relative to where the run started. None for the claims that come with the package."""
    arguments: dict[str, Any]
    scale_bound: float
    seed: int


def document(claim: Claim, found: Found, scale_bound: float) -> dict[str, Any]:
    bundled = claim.source.resolve().is_relative_to(bundled_claims())
    return {
        "format": FORMAT,
        "claim": claim.id,
        "source": None if bundled else Path(os.path.relpath(claim.source)).as_posix(),
        "ratio": found.outcome.ratio,
        "text": narrate(found.case.arguments, found.outcome),
        "scale_bound": scale_bound,
        "seed": found.outcome.trial.seed,
        "arguments": {name: encode(value) for name, value in found.case.arguments.items()},
    }


def read(path: Path) -> Witness:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InvalidInput(f"it is larger than {_MAX_BYTES >> 20} MB")
        data = json.loads(path.read_bytes())
        if data["format"] != FORMAT:
            raise InvalidInput(f"its format is {data['format']!r}, and this version reads format {FORMAT}")
        arguments = {name: decode(value) for name, value in data["arguments"].items()}
        witness = Witness(
            str(data["claim"]),
            data["source"] and str(data["source"]),
            arguments,
            float(data["scale_bound"]),
            int(data["seed"]),
        )
        if not (0 <= witness.scale_bound < math.inf and witness.seed >= 0):
            raise InvalidInput("its scale_bound and seed must be finite and not negative")
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from error
    except KeyError as error:
        raise InvalidInput(f"{path} is not a valid witness: the field {error} is missing") from error
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InvalidInput(f"{path} is not a valid witness: {error}") from error
    return witness


def load_claims(path: Path) -> dict[str, Claim]:
    """The claims of a Python file, or of the test files below a folder."""
    if not path.exists():
        raise InvalidInput(f"cannot find {path}; name the file that declares the claim")
    claims: dict[str, Claim] = {}
    for file in sorted(path.rglob("test_*.py")) if path.is_dir() else [path]:
        # As under pytest, a claim's file can import its neighbours.
        sys.path.append(str(file.resolve().parent))
        try:
            names = runpy.run_path(str(file), run_name=file.stem)
        finally:
            sys.path.remove(str(file.resolve().parent))
        claims |= {value.id: value for value in names.values() if isinstance(value, Claim)}
    return claims


def check_arguments(witness: Witness, claim: Claim) -> None:
    if set(witness.arguments) != set(claim.draws):
        raise InvalidInput(
            f"the witness gives {list(witness.arguments)}, but {claim.id} takes {list(claim.draws)}"
        )


def replay(witness: Witness, source: Path | None = None) -> Outcome:
    """Derive the constants again, check every hypothesis, and evaluate in high precision."""
    claims = load_claims(source or (Path(witness.source) if witness.source else bundled_claims()))
    if witness.claim not in claims:
        raise InvalidInput(f"the witness is for the unknown claim {witness.claim!r}")
    claim = claims[witness.claim]
    check_arguments(witness, claim)
    plan = CONFIRM.repeat(seed=witness.seed)
    try:
        outcome = judge(claim, witness.arguments, plan, witness.scale_bound)
        if needs_precision(outcome):
            outcome = judge(claim, witness.arguments, plan.repeat(precise=True), witness.scale_bound)
    except (TypeError, AttributeError, IndexError, ValueError) as error:
        raise InvalidInput(f"the witness does not fit {claim.id}: {error}") from error
    return outcome
