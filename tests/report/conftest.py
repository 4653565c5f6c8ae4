import subprocess
import sys

import pytest

CLAIMS = r'''
"""<script>alert(1)</script> | $x$ é *a* `b` [c](https://example.org) :smile:"""
from riskbounds import GD, claim, distance, sequence, sqrt
from riskbounds.strategies import convex_functions, points, scales, steps


@claim("../../<script>alert(1)</script> | $x$ é", expect="refuted", x=scales(0.01, 100))
def test_root(x):
    """</p><script>alert(2)</script> | $\\frac{1}{2$ é <img src="https://example.org/a.png">"""
    return sqrt(sequence(x.value, "<script>alert(3)</script>\\href{javascript:4}{$%&#é}")) <= x


@claim("descent", f=convex_functions(), x0=points, t=steps())
def test_descent(f, x0, t):
    """GD closes the gap as 1 / t."""
    return f.gap(GD(1 / f.L1, x0).run(f, t)) <= f.L1 * distance(x0, f.minimum) ** 2 / (2 * t + 1)
'''


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    """The report of two claims of a user's, one of which has markup in all its text."""
    folder = tmp_path_factory.mktemp("home") / "deep/down"
    folder.mkdir(parents=True)
    (folder / "test_mine.py").write_text(CLAIMS, encoding="utf-8")
    line = [sys.executable, "-P", "-m", "riskbounds.cli", "verify", "test_mine.py", "--report", "out"]
    run = subprocess.run(line, cwd=folder, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
    return folder / "out"
