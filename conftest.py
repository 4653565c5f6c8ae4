import importlib
import sys
from pathlib import Path

import pytest

_ROOT = Path(__file__).parent
_CIFAR_TESTS = _ROOT / "verify/experiments/test_cifar.py"


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    """On a machine for training riskbounds need not be installed, and then its plugin comes from this checkout."""
    if not pluginmanager.has_plugin("riskbounds"):
        sys.path.insert(0, str(_ROOT))
        pluginmanager.register(importlib.import_module("riskbounds.pytest_plugin.plugin"), "riskbounds")


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    """The other tests import cvxpy and the engine, which a machine for training need not have."""
    elsewhere = config.option.markexpr == "gpu" and not _CIFAR_TESTS.is_relative_to(collection_path)
    return True if elsewhere else None
