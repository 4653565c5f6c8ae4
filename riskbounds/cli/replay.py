"""`riskbounds replay`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from riskbounds.cli.statuses import AS_DECLARED, NOT_AS_DECLARED
from riskbounds.support.errors import Refusal


def add_to(commands: Any) -> None:
    replay = commands.add_parser("replay", help="confirm a saved counterexample again")
    replay.add_argument("witness", type=Path, metavar="WITNESS.json")
    replay.add_argument(
        "source",
        nargs="?",
        type=Path,
        metavar="PATH",
        help="the claim's file, if moved or outside this folder",
    )
    replay.add_argument("--data", type=Path, metavar="FILE", help="likewise, the table that it was found on")
    replay.set_defaults(run=_run)


def _run(args: Namespace) -> int:
    from riskbounds.claims.outcomes import Status
    from riskbounds.results import witnesses
    from riskbounds.results.counterexample_text import narrate
    from riskbounds.support.errors import InvalidInput

    try:
        witness = witnesses.read(args.witness, args.source, args.data)
        outcome = witnesses.replay(witness)
    except InvalidInput as error:
        raise Refusal(str(error)) from error
    if outcome.status is not Status.MEASURED:
        cause = "it lies outside the claim: " * (outcome.status is Status.EXCLUDED) + outcome.reason
        cause += " is not met" * (outcome.unmet is not None)
        print(f"{witness.claim.id}: not confirmed: {cause}")
        return NOT_AS_DECLARED
    print(*narrate(witness.claim, witness.arguments, outcome), sep="\n")
    print(
        f"{witness.claim.id}: {'counterexample confirmed' if outcome.ratio > 1 else 'not a counterexample'}"
    )
    return AS_DECLARED if outcome.ratio > 1 else NOT_AS_DECLARED
