"""The code in the README, the tutorial and the page on proofs, run as its reader would."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = {
    page: (ROOT / page).read_text(encoding="utf-8")
    for page in ("README.md", "docs/tutorial.md", "docs/proofs.md")
}
FILES = {
    name: code
    for text in PAGES.values()
    for name, code in re.findall(r"```python\n# (\S+)\n(.*?)```", text, re.S)
}
COMMANDS = [
    line for text in PAGES.values() for line in re.findall(r"^riskbounds (?!replay)(.*)$", text, re.M)
]


def test_every_block_of_python_is_a_named_file():
    assert sum(text.count("```python") for text in PAGES.values()) == len(FILES)


def test_the_claims_get_their_declared_verdicts(command, tmp_path):
    for name, code in FILES.items():
        (tmp_path / name).write_text(code)
    run = command("verify", ".")
    assert run.returncode == 0, run.stdout
    assert run.stdout.count(" s] ") == sum(
        code.count('claim(\n    "') + code.count('claim("') for code in FILES.values()
    )


def test_the_readme_shows_lines_that_are_really_printed(command, tmp_path):
    (tmp_path / "test_my_bound.py").write_text(FILES["test_my_bound.py"])
    (shown,) = re.findall(r"```text\n(.*?)```", PAGES["README.md"], re.S)
    run = command("verify", "test_my_bound.py")
    assert shown.startswith("my-bound: refuted")
    assert [line for line in run.stdout.splitlines() if line in shown.splitlines()] == shown.splitlines()


def test_the_script_names_the_assumption_that_fails(command, tmp_path, monkeypatch):
    (tmp_path / "paper_on_my_data.py").write_text(FILES["paper_on_my_data.py"])
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    run = command(module="paper_on_my_data")
    assert re.search(r"^lemma-1 vacuous .*linearly separable", run.stdout, re.M), run.stdout + run.stderr


@pytest.mark.parametrize("line", COMMANDS)
def test_a_command_runs(command, tmp_path, line):
    (tmp_path / "test_my_bound.py").write_text(FILES["test_my_bound.py"])
    (tmp_path / "trial.csv").write_text("dose,outcome\n1,yes\n2,no\n3,yes\n")
    run = command(*shlex.split(line, comments=True), "--effort", "quick")
    assert run.returncode == ("--scale-bound" in line), run.stdout + run.stderr
    assert "as declared" in run.stdout
