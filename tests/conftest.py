import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def paper():
    # pytest loads this file for `-m gpu` too, which must run without the engine's libraries.
    from riskbounds.claims.loading import load_claims
    from riskbounds.claims.locations import bundled_claims

    return load_claims(bundled_claims())


@pytest.fixture
def command(tmp_path):
    """Run `riskbounds`, or another module, as a user would, in an empty folder."""

    def run(*arguments, module="riskbounds"):
        # -P keeps the folder off the import path, as it is for an installed command.
        line = [sys.executable, "-P", "-m", module, *map(str, arguments)]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


@pytest.fixture
def impatient_clarabel(monkeypatch):
    """Clarabel gives up before its first step."""
    import clarabel

    from riskbounds.losses.solvers import cvxpy_check

    settings = clarabel.DefaultSettings()
    settings.max_iter = 0
    monkeypatch.setattr(clarabel, "DefaultSettings", lambda: settings)
    cvxpy_check._solution.cache_clear()
