import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

# Each worker holds its own copy of the libraries, and pays for importing them.
_MAX_WORKERS = 4


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, Any]:
    """Spread whole folders of claims over the cores, unless the user chose a number with -n."""
    option = config.option
    narrowed = any(
        getattr(option, name, None) for name in ("keyword", "usepdb", "riskbounds_claim", "riskbounds_data")
    )
    whole = all(Path(argument).is_dir() for argument in config.args)
    if (
        getattr(option, "numprocesses", 0) is None
        and whole
        and not (narrowed or hasattr(config, "workerinput"))
    ):
        workers = min(os.cpu_count() or 1, _MAX_WORKERS)
        if workers > 1:
            option.numprocesses, option.dist = workers, "worksteal"
    return (yield)
