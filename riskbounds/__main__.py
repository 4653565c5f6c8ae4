"""`python -m riskbounds`, which also trains on CIFAR from a checkout that is not installed."""

import sys

from riskbounds.cli.__main__ import main
from riskbounds.cli.statuses import BAD_USAGE
from riskbounds.support.machine import is_installed

if __name__ == "__main__":
    if not is_installed() and sys.argv[1:3] != ["reproduce", "cifar"] and not {"-h", "--help"} & {*sys.argv}:
        print(
            "riskbounds: error: only `reproduce cifar` runs without installing; see README.md",
            file=sys.stderr,
        )
        sys.exit(BAD_USAGE)
    sys.exit(main())
