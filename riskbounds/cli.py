"""The `riskbounds` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from riskbounds.options import FLAGS, add_flags

AS_DECLARED, NOT_AS_DECLARED, BAD_USAGE, INTERRUPTED = 0, 1, 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_USAGE, f"riskbounds: error: {message}\n")


def _parser() -> _Parser:
    parser = _Parser(prog="riskbounds", description="Find out whether a bound is false, empty or sharp.")
    commands = parser.add_subparsers(dest="command", required=True)
    verify = commands.add_parser("verify", help="give a verdict on each claim")
    explain = commands.add_parser("explain", help="one claim in depth: units, bite, rates, needed hypotheses")
    explain.add_argument("id", metavar="ID")
    for command in (verify, explain):
        command.add_argument(
            "paths",
            nargs="*",
            type=Path,
            metavar="PATH",
            help="files or folders of claims (default: the paper)",
        )
        add_flags(command.add_argument)
    verify.add_argument(
        "--workers", type=int, metavar="N", help="processes to use (for the paper: one per core, up to 4)"
    )
    replay = commands.add_parser("replay", help="confirm a saved counterexample again")
    replay.add_argument("witness", type=Path, metavar="WITNESS.json")
    replay.add_argument(
        "source", nargs="?", type=Path, metavar="PATH", help="the claim's file, if it has moved"
    )
    return parser


def _pytest_arguments(args: argparse.Namespace) -> list[str]:
    from riskbounds.locations import bundled_claims, claims_for_any_convex_loss

    arguments = ["-p", "no:cacheprovider", "--no-header", "-rN", "--tb=short", "--assert=plain"]
    if args.paths:
        arguments += [str(path.absolute()) for path in args.paths]
    else:
        # The paper is checked the same way from every folder, whatever pytest settings that has.
        paper = str(bundled_claims())
        arguments += [str(folder) for folder in claims_for_any_convex_loss()] if args.data else [paper]
        arguments += [
            "-c",
            os.devnull,
            "--rootdir",
            paper,
            "--confcutdir",
            paper,
            "--import-mode=importlib",
        ]
    for name, settings in FLAGS.items():
        value = getattr(args, name.replace("-", "_"))
        if settings.get("action") == "store_true":
            arguments += [f"--riskbounds-{name}"] * value
        elif value is not None:
            arguments += [
                f"--riskbounds-{name}={one}" for one in (value if isinstance(value, list) else [value])
            ]
    workers = getattr(args, "workers", None)
    return arguments + ([] if workers is None else ["-n", str(workers if workers > 1 else 0)])


def _verify(parser: _Parser, args: argparse.Namespace) -> int:
    for path in args.paths:
        if not path.exists():
            parser.error(f"cannot find {path}")
    if args.command == "explain":
        args.claim, args.diagnose = [args.id, *args.claim], True
    elif args.workers is not None and args.workers < 1:
        parser.error(f"--workers must be at least 1, not {args.workers}")
    import pytest

    from riskbounds.progress import Progress

    progress = Progress()
    status = pytest.main([*_pytest_arguments(args), "-qq"], plugins=[progress])
    if progress.interrupted:
        return INTERRUPTED
    if status == pytest.ExitCode.NO_TESTS_COLLECTED:
        parser.error("no claims found; in a folder, only files named test_*.py are read")
    return {pytest.ExitCode.OK: AS_DECLARED, pytest.ExitCode.TESTS_FAILED: NOT_AS_DECLARED}.get(
        pytest.ExitCode(status), BAD_USAGE
    )


def _replay(parser: _Parser, args: argparse.Namespace) -> int:
    from riskbounds import witnesses
    from riskbounds.judging import Status
    from riskbounds.losses import InvalidInput
    from riskbounds.narration import narrate

    try:
        witness = witnesses.read(args.witness, args.source)
        outcome = witnesses.replay(witness)
    except InvalidInput as error:
        parser.error(" ".join(str(error).split()))
    if outcome.status is not Status.MEASURED:
        cause = "it does not meet the hypothesis " * (outcome.status is Status.EXCLUDED) + outcome.reason
        print(f"{witness.claim.id}: not confirmed: {cause}")
        return NOT_AS_DECLARED
    print(*narrate(witness.arguments, outcome), sep="\n")
    print(
        f"{witness.claim.id}: {'counterexample confirmed' if outcome.ratio > 1 else 'not a counterexample'}"
    )
    return AS_DECLARED if outcome.ratio > 1 else NOT_AS_DECLARED


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    args = parser.parse_args(argv)
    return _replay(parser, args) if args.command == "replay" else _verify(parser, args)


if __name__ == "__main__":
    sys.exit(main())
