"""Reading our options from pytest's configuration."""

from dataclasses import fields
from pathlib import Path

import pytest

from riskbounds.support.options import DEFAULT_REPORT, Options


def options_of(config: pytest.Config) -> Options:
    return Options(**{field.name: config.getoption(f"riskbounds_{field.name}") for field in fields(Options)})


def report_folder(config: pytest.Config) -> Path:
    return config.invocation_params.dir / (config.getoption("riskbounds_report") or DEFAULT_REPORT)
