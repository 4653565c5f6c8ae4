"""The `riskbounds` command. Each subcommand imports what it needs only when it runs."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from riskbounds.cli import bench, cluster, replay, report, reproduce, verify
from riskbounds.cli.statuses import BAD_USAGE, INTERRUPTED
from riskbounds.support.errors import Refusal
from riskbounds.support.machine import collect_garbage_rarely


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_USAGE, f"riskbounds: error: {' '.join(message.split())}\n")


def main(argv: Sequence[str] | None = None) -> int:
    parser = _Parser(prog="riskbounds", description="Find out whether a bound is false, empty or sharp.")
    commands = parser.add_subparsers(dest="command", required=True)
    for module in (verify, replay, report, reproduce, bench, cluster):
        module.add_to(commands)
    args = parser.parse_args(argv)
    collect_garbage_rarely()
    try:
        return args.run(args)
    except Refusal as refusal:
        parser.error(str(refusal))
    except (KeyboardInterrupt, BrokenPipeError):
        return INTERRUPTED


if __name__ == "__main__":
    raise SystemExit(main())
