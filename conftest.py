from pathlib import Path

import pytest

_CIFAR_TESTS = Path(__file__).parent / "verify/experiments/test_cifar.py"


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    """The other tests import cvxpy and the engine, which a machine for training need not have."""
    elsewhere = config.option.markexpr == "gpu" and not _CIFAR_TESTS.is_relative_to(collection_path)
    return True if elsewhere else None
