"""`riskbounds verify` and `riskbounds explain`, which run pytest."""

import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from riskbounds.claims.locations import bundled_claims, parts_for_data
from riskbounds.cli.statuses import AS_DECLARED, BAD_USAGE, INTERRUPTED, NOT_AS_DECLARED
from riskbounds.support.errors import Refusal
from riskbounds.support.options import FLAGS, add_flags, table_of


def add_to(commands: Any) -> None:
    verify = commands.add_parser("verify", help="give a verdict on each claim")
    explain = commands.add_parser("explain", help="one claim in depth: units, bite, rates, needed hypotheses")
    explain.add_argument("id", metavar="ID")
    for command in (verify, explain):
        command.add_argument(
            "paths",
            nargs="*",
            metavar="PATH",
            help="files or folders of claims, or FILE::NAME for one claim (default: the paper)",
        )
        add_flags(command.add_argument, FLAGS)
        command.set_defaults(run=_run)


def _targets(path: str, on_data: bool) -> list[str]:
    """What pytest is to collect for a file, a folder or FILE::NAME."""
    file, separator, name = path.partition("::")
    place = Path(file).absolute()
    if not place.exists():
        raise Refusal(f"cannot find {file}")
    parts = parts_for_data(place) if on_data and place.is_dir() else [place]
    return [f"{part}{separator}{name}" for part in parts]


def _pytest_arguments(args: Namespace) -> list[str]:
    arguments = ["-p", "no:cacheprovider", "--no-header", "-rN", "--tb=short", "--assert=plain", "-qq"]
    # That plugin collects garbage five times over.
    arguments += ["-p", "no:unraisableexception"]
    paper, on_data = str(bundled_claims()), table_of(args) is not None
    arguments += [target for path in args.paths or [paper] for target in _targets(path, on_data)]
    if not args.paths:
        # The paper is checked the same way from every folder, whatever pytest settings that has.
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
    if args.command == "explain":
        args.claim, args.diagnose = [args.id, *args.claim], True
    arguments = _pytest_arguments(args)
    import pytest

    from riskbounds.pytest_plugin.progress import Progress

    progress = Progress()
    status = pytest.main(arguments, plugins=[progress])
    if progress.interrupted:
        return INTERRUPTED
    if status == pytest.ExitCode.NO_TESTS_COLLECTED:
        raise Refusal("no claims found; in a folder, only files named test_*.py or *_test.py are read")
    statuses = {pytest.ExitCode.OK: AS_DECLARED, pytest.ExitCode.TESTS_FAILED: NOT_AS_DECLARED}
    return statuses.get(pytest.ExitCode(status), BAD_USAGE)
