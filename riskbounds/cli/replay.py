"""`riskbounds replay`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from riskbounds.cli.statuses import AS_DECLARED, NOT_AS_DECLARED
from riskbounds.support.documents import blaming
from riskbounds.support.errors import Refusal


def add_to(commands: Any) -> None:
    replay = commands.add_parser(
        "replay", help="confirm a saved counterexample again, or check a saved proof"
    )
    replay.add_argument("witness", type=Path, metavar="FILE.json", help="a witness or a certificate")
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
    from riskbounds.results.witnesses import read_document
    from riskbounds.worst_case.certificates import is_certificate

    with blaming(args.witness, "a valid witness"):
        data = read_document(args.witness)
    return _check_proof(args) if is_certificate(data) else _confirm(args)


def _check_proof(args: Namespace) -> int:
    from riskbounds.support.errors import InvalidInput
    from riskbounds.worst_case import certificates

    if args.data:
        raise Refusal(f"{args.witness} is a proof for a whole class, so --data does not apply")
    try:
        certificate = certificates.read(args.witness, args.source)
        covers = certificate.check()
    except InvalidInput as error:
        raise Refusal(str(error)) from error
    except certificates.Rejected as rejection:
        print(f"{certificate.claim.id}: certificate rejected: {rejection}")
        return NOT_AS_DECLARED
    print(f"{certificate.claim.id}: proved {covers}")
    return AS_DECLARED


def _confirm(args: Namespace) -> int:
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
