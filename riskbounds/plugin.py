"""The pytest entry point. It imports nothing heavy, and does nothing in a run without claims."""

import sys
from typing import Any

import pytest

from riskbounds.options import add_flags


def pytest_addoption(parser: pytest.Parser) -> None:
    add_flags(parser.getgroup("riskbounds").addoption, prefix="riskbounds-")


def pytest_configure(config: pytest.Config) -> None:
    from riskbounds.session import Session

    config.pluginmanager.register(Session(config), "riskbounds-session")


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: pytest.Collector, name: str, obj: object) -> Any:
    claims = sys.modules.get("riskbounds.claims")
    if claims is None or not isinstance(obj, claims.Claim):
        return None
    from riskbounds.items import ClaimItem

    # A claim that this file only imports belongs to the file that declares it.
    return ClaimItem.from_parent(collector, name=obj.id, claim=obj) if obj.source == collector.path else []
