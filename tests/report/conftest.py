import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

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
    line = [sys.executable, "-P", "-m", "riskbounds", "verify", "test_mine.py", "--report", "out"]
    run = subprocess.run(line, cwd=folder, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
    return folder / "out"


SUITE = {
    "__init__.py": '"""My suite"""',
    "test_one.py": """
from pathlib import Path
from riskbounds import claim, sqrt
from riskbounds.strategies import scales


@claim("true", x=scales(1, 1000))
def test_true(x):
    Path("searched").touch()
    return sqrt(x) <= x


@claim("false", expect="refuted", x=scales(0.01, 100))
def test_false(x):
    return sqrt(x) <= x
""",
    "test_two.py": """
from riskbounds import claim
from riskbounds.strategies import scales


@claim("other", x=scales(2, 1000))
def test_other(x):
    return 2 * x <= x**2
""",
}


@pytest.fixture
def run_pytest(tmp_path, monkeypatch, capsys):
    """Run pytest in this process, in a folder with three claims under suite/. A search leaves the file `searched`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("suite").mkdir()
    for name, text in SUITE.items():
        Path("suite", name).write_text(text)

    def run(*arguments, plugins=(), **options):
        flags = [f"--riskbounds-{name.replace('_', '-')}={value}" for name, value in options.items()]
        line = ["--import-mode=importlib", "--riskbounds-effort=quick", "-q"]
        line += [f"-pno:{name}" for name in ("cacheprovider", "benchmark", "unraisableexception")]
        status = pytest.main([*line, *arguments, *flags], plugins=list(plugins))
        for name in [name for name in sys.modules if name.split(".")[0] in ("suite", "another")]:
            del sys.modules[name]
        return SimpleNamespace(status=status, output="".join(capsys.readouterr()))

    return run
