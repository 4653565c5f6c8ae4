"""The pytest entry point. It imports nothing heavy, and does nothing in a run without claims."""

from collections.abc import Generator
from typing import Any

import pytest

from riskbounds.support.options import CIFAR_FLAGS, FLAGS, add_flags, uses_dask


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("riskbounds")
    add_flags(group.addoption, FLAGS, prefix="riskbounds-")
    add_flags(group.addoption, CIFAR_FLAGS, prefix="riskbounds-cifar-")


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, Any]:
    option = config.option
    if (option.riskbounds_workers or 1) > 1 and not (uses_dask(option) or hasattr(config, "workerinput")):
        option.numprocesses, option.dist = option.riskbounds_workers, "worksteal"
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    from riskbounds.pytest_plugin.collection import Collection
    from riskbounds.pytest_plugin.notices import Notices
    from riskbounds.pytest_plugin.selection import Selection
    from riskbounds.pytest_plugin.session import Session

    collection = Collection(config)
    selection = Selection(config, collection)
    config.pluginmanager.register(collection, "riskbounds-collection")
    config.pluginmanager.register(selection, "riskbounds-selection")
    config.pluginmanager.register(Session(config, selection), "riskbounds-session")
    config.pluginmanager.register(Notices(config, selection), "riskbounds-notices")
