"""`riskbounds verify` and `riskbounds explain`, which run pytest."""

import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from riskbounds.claims.locations import bundled_claims, claims_for_any_convex_loss
from riskbounds.cli.statuses import AS_DECLARED, BAD_USAGE, INTERRUPTED, NOT_AS_DECLARED
from riskbounds.support.errors import Refusal
from riskbounds.support.options import FLAGS, add_flags


def add_to(commands: Any) -> None:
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
        add_flags(command.add_argument, FLAGS)
        command.set_defaults(run=_run)


def _pytest_arguments(args: Namespace) -> list[str]:
    arguments = ["-p", "no:cacheprovider", "--no-header", "-rN", "--tb=short", "--assert=plain", "-qq"]
    # That plugin collects garbage five times over.
    arguments += ["-p", "no:unraisableexception"]
    if args.paths:
        arguments += [str(path.absolute()) for path in args.paths]
    else:
        # The paper is checked the same way from every folder, whatever pytest settings that has.
        paper = str(bundled_claims())
        arguments += [str(folder) for folder in claims_for_any_convex_loss()] if args.data else [paper]
        arguments += ["-c", os.devnull, "--rootdir", paper, "--confcutdir", paper, "--import-mode=importlib"]
    for name, settings in FLAGS.items():
        value = getattr(args, name.replace("-", "_"))
        if settings.get("action") == "store_true":
            arguments += [f"--riskbounds-{name}"] * value
        elif value is not None:
            arguments += [
                f"--riskbounds-{name}={one}" for one in (value if isinstance(value, list) else [value])
            ]
    return arguments


def _run(args: Namespace) -> int:
    for path in args.paths:
        if not path.exists():
            raise Refusal(f"cannot find {path}")
    if args.command == "explain":
        args.claim, args.diagnose = [args.id, *args.claim], True
    import pytest

    from riskbounds.pytest_plugin.progress import Progress

    progress = Progress()
    status = pytest.main(_pytest_arguments(args), plugins=[progress])
    if progress.interrupted:
        return INTERRUPTED
    if status == pytest.ExitCode.NO_TESTS_COLLECTED:
        raise Refusal("no claims found; in a folder, only files named test_*.py are read")
    statuses = {pytest.ExitCode.OK: AS_DECLARED, pytest.ExitCode.TESTS_FAILED: NOT_AS_DECLARED}
    return statuses.get(pytest.ExitCode(status), BAD_USAGE)
