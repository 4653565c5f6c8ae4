"""Every claim that a collected file declares gets a verdict, or is named."""

import json
import sys
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

import pytest

from riskbounds import verdicts
from riskbounds.claims.loading import load_claims
from riskbounds.cli import __main__ as parser
from riskbounds.results.records import Result

HEAD = """
import functools
import numpy as np
import pytest
from riskbounds import check, claim
from riskbounds.strategies import reals

A = reals(0, 1)

def bare(function):
    return lambda *args, **kwargs: function(*args, **kwargs)

def square(a):
    return a * a <= a
"""
TRUE = "@claim('true', a=A)\ndef test_true(a): return a * a <= a\n"
FALSE = "@claim('false', a=A)\n{}\ndef test_false(a): return a <= a * a\n"


def write(name, code):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(HEAD + dedent(code))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(parser, "collect_garbage_rarely", lambda: None)
    (tmp_path / "pytest.ini").write_text("[pytest]\nmarkers = slow\n")
    yield tmp_path
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def run(folder, capfd):
    """pytest, or the command, in this process."""

    def run(*arguments, command=False):
        try:
            if command:
                status = parser.main(["verify", "--effort=quick", *arguments])
            else:
                status = pytest.main(["--riskbounds-effort=quick", "-p", "no:cacheprovider", *arguments])
        except SystemExit as exit:
            status = exit.code
        file = folder / ".riskbounds/results.json"
        saved = json.loads(file.read_text()) if file.exists() else {"claims": [], "not_run": []}
        return SimpleNamespace(
            status=status,
            text="".join(capfd.readouterr()),
            verdicts={entry["id"]: entry["verdict"] for entry in saved["claims"]},
            saved=saved,
        )

    return run


@pytest.fixture
def checked(monkeypatch):
    """The ids that reach the search, which is left out where only the choice of claims is in question."""
    ids = []

    def note(claim, options):
        ids.append(claim.id)
        return Result(claim.id, "holds", claim.expected, "", "")

    monkeypatch.setattr(verdicts, "check", note)
    return ids


def test_a_false_claim_is_refuted_however_it_is_declared(run):
    write(
        "helper.py",
        """
        def false(a): return a <= a * a
        def make(id): return claim(id, a=A)(false)
        claim("in-helper", a=A)(false)
        """,
    )
    write(
        "test_all.py",
        """
        from helper import false, make

        @claim("wrapped", a=A)
        @np.errstate(all="ignore")
        def test_wrapped(a): return false(a)

        @claim("bare", a=A)
        @bare
        def test_bare(a): return false(a)

        @pytest.mark.filterwarnings("default")
        @claim("marked", a=A)
        def test_again(a): return false(a)

        @claim("again", a=A)
        @claim("stacked", a=A)
        def test_again(a): return false(a)

        @claim("no-prefix", a=A)
        def lemma(a): return false(a)

        class Callable:
            def __call__(self, a): return false(a)

        class TestClass:
            @staticmethod
            @claim("in-class", a=A)
            def test_method(a): return false(a)

        LIST = [claim("callable", a=A)(Callable()), claim("imported", a=A)(false), make("factory")]
        claim("partial", a=A)(functools.partial(lambda k, a: a <= a**k, 2))
        for k in (2, 3):
            claim(f"loop-{k}", a=A)(lambda a, k=k: a <= a**k)
        """,
    )
    ids = {"in-helper", "wrapped", "bare", "marked", "again", "stacked", "no-prefix", "in-class"}
    ids |= {"callable", "imported", "factory", "partial", "loop-2", "loop-3"}
    assert set(load_claims(Path("test_all.py"))) == ids
    del sys.modules["helper"]
    outcome = run("-W", "error")
    assert outcome.verdicts == dict.fromkeys(ids, "refuted")
    assert "14 failed in" in outcome.text
    for entry in outcome.saved["claims"]:
        assert entry["source"] == ("helper.py" if entry["id"] == "in-helper" else "test_all.py")
        assert parser.main(["replay", f".riskbounds/{entry['witness']}"]) == 0


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("@np.errstate(all='ignore')\n" + TRUE, "true has a decorator above @claim"),
        ("@bare\n" + TRUE.replace("test_true", "lemma"), "true has a decorator above @claim"),
        ("@functools.cache\n@bare\n" + TRUE, "true has a decorator above @claim"),
        (TRUE.replace("@", ""), "claim('true', ...) is not applied"),
        ("@claim\ndef test_true(a): return a <= a", "@claim above test_true needs an id"),
        (TRUE + TRUE, "two claims have the id 'true'"),
        ("claim('other', a=A)(square)", "two claims have the id 'other', in test_it.py and test_other.py"),
        ("@pytest.mark.parametrize('a', [1])\n" + TRUE, "true cannot be parametrized"),
        ("@pytest.mark.parametrize('k', [1])\n" + TRUE.replace("(a)", "(a, k)"), "true draws ['a']"),
    ],
)
def test_a_claim_that_cannot_run_as_written_stops_the_run(run, code, cause):
    write("test_it.py", code)
    write("test_other.py", "claim('other', a=A)(square)")
    outcome = run(".", command=True)
    assert (outcome.status, outcome.verdicts) == (2, {})
    assert cause in outcome.text


@pytest.mark.parametrize(
    "code",
    [
        "@pytest.mark.skip\n" + FALSE.format(""),
        FALSE.format("@pytest.mark.skipif(True, reason='slow')"),
        FALSE.format("@pytest.mark.xfail(run=False)"),
        "pytestmark = pytest.mark.skip\n" + FALSE.format(""),
        "pytest.importorskip('no_such_library')\n" + FALSE.format("") + "def test_it(): claim('inner')",
        "@pytest.mark.skip\nclass TestIt:\n    test_false = claim('false', a=A)(square)",
    ],
)
def test_a_skipped_claim_is_named_and_counts_as_not_run(run, checked, code):
    write("test_false.py", code)
    write("test_true.py", TRUE)
    outcome = run()
    assert (checked, outcome.saved["not_run"]) == (["true"], ["false"])
    assert "\nfalse: " in outcome.text.partition("claims not run")[2]


def test_a_claim_in_a_conftest_is_named(run, checked):
    write("inner/conftest.py", FALSE.format(""))
    write("inner/test_true.py", TRUE)
    outcome = run("--import-mode=importlib")
    assert outcome.saved["not_run"] == ["false"]
    assert "false: it is declared on behalf of a conftest.py" in outcome.text


def test_xfail_does_not_make_the_badge_green(run, folder):
    write("test_it.py", TRUE + "@pytest.mark.xfail\n" + FALSE.format(""))
    assert run("--riskbounds-report=.riskbounds").verdicts == {"true": "holds", "false": "refuted"}
    assert "failed" in json.loads((folder / ".riskbounds/badges/statements.json").read_text())["message"]


def test_fixtures_and_warning_filters_apply(run):
    write(
        "test_it.py",
        """
        import warnings
        POWER = [0.5]

        @pytest.fixture
        def squared(): POWER[0] = 2

        @pytest.mark.usefixtures("squared")
        @claim("power", a=A)
        @pytest.mark.filterwarnings("ignore:noise")
        def test_power(a):
            warnings.warn("noise")
            return a ** POWER[0] <= a
        """,
    )
    assert run("-W", "error").verdicts == {"power": "holds"}


@pytest.mark.parametrize(
    ("arguments", "ids"),
    [
        (["test_it.py::test_first"], ["one"]),
        (["test_it.py::one", "test_it.py::test_first"], ["one"]),
        (["test_it.py::test_second"], ["two"]),
        (["test_it.py::TestIt::test_third"], ["three"]),
        (["-k", "first or two"], ["one", "two"]),
        (["-m", "slow"], ["one", "three"]),
        (["--keep-duplicates", "test_it.py", "test_it.py"], ["one", "three", "two"]),
        ([], ["one", "three", "two"]),
        (["--import-mode=importlib"], ["one", "three", "two"]),
        (["test_imports.py"], ["one"]),
    ],
)
def test_each_selected_claim_runs_once(run, checked, monkeypatch, folder, arguments, ids):
    monkeypatch.syspath_prepend(folder)
    write("test_imports.py", "from test_it import test_first")
    write(
        "test_it.py",
        """
        @pytest.mark.slow
        @claim("one", a=A)
        def test_first(a): return square(a)

        test_second = claim("two", a=A)(square)

        @pytest.mark.slow
        class TestIt:
            test_third = claim("three", a=A)(square)
        """,
    )
    assert run(*arguments).status == 0
    assert sorted(checked) == ids


@pytest.mark.parametrize("name", ["true", "test_true"])
def test_the_command_selects_by_id_or_name(run, checked, name):
    write("mine.py", TRUE + FALSE.format(""))
    outcome = run(f"mine.py::{name}", command=True)
    assert (outcome.status, checked, outcome.saved["not_run"]) == (0, ["true"], ["false"])


def test_a_claim_declared_inside_a_test_stays_there(run, checked):
    write("test_it.py", TRUE + "def test_inner(): claim('inner', a=A)(square), claim('unused')")
    for _ in range(2):
        outcome = run()
        assert (outcome.status, list(outcome.verdicts), outcome.saved["not_run"]) == (0, ["true"], [])


def test_a_paper_gives_its_title_and_the_claims_for_data(run, checked):
    write("paper/test_general.py", FALSE.format(""))
    write("paper/shared.py", "from riskbounds.strategies import convex_problems")
    write(
        "paper/test_convex.py",
        "from .shared import convex_problems\nclaim('convex', problem=convex_problems())(lambda problem: None)",
    )
    Path("paper/__init__.py").write_text('"""On squares"""\nFOR_DATA = ["test_convex.py"]')
    Path("data.csv").write_text("x,y\n1,2\n2,3\n3,5\n")
    assert run("paper", "--data=data.csv", "--target=y", command=True).status == 0
    assert checked == ["convex"]
    assert run("paper", command=True).saved["subject"]["title"] == "On squares"
    assert set(load_claims(Path("paper"))) == {"convex", "false"}


@pytest.mark.parametrize("flag", ["target=y", "features=x", "loss=square", "radius=1", "l2=0", "standardize"])
def test_a_table_option_needs_data(run, flag):
    name = flag.partition("=")[0]
    in_command, in_pytest = run(f"--{flag}", command=True), run(f"--riskbounds-{flag}")
    assert (in_command.status, in_pytest.status) == (2, pytest.ExitCode.USAGE_ERROR)
    assert f"--{name} needs --data" in in_command.text
    assert f"--riskbounds-{name} needs --riskbounds-data" in in_pytest.text


@pytest.mark.parametrize("command", [True, False])
def test_an_endless_claim_is_named_and_stopped_and_the_others_go_on(run, command):
    write("test_it.py", "@claim('endless', a=A)\ndef test_endless(a):\n    while True: pass\n" + TRUE)
    outcome = run(".", "--time-limit=2" if command else "--riskbounds-time-limit=2", command=command)
    assert (outcome.status, outcome.verdicts) == (1, {"endless": "inconclusive", "true": "holds"})
    assert "endless: still running after 1 s (its limit is 2 s)" in outcome.text
    assert "stopped at the time limit of 2 s (test_it.py, line " in outcome.text


@pytest.mark.parametrize(("default", "status"), [("", 2), (", c=c", 1)])
def test_claims_of_a_loop_never_share_its_last_value(run, default, status):
    code = f"""
    for c in (0.5, 2):
        @claim(f"loop-{{c}}", x=reals(0, 1))
        def test_scaled(x{default}):
            return x <= c * x
    """
    write("test_loop.py", code)
    done = run("test_loop.py", command=True)
    assert done.status == status
    assert done.verdicts.get("loop-0.5") == "refuted" if default else "c=c" in done.text


@pytest.mark.parametrize("option", ["--ignore=test_false.py", "--ignore-glob=*false.py"])
def test_an_ignored_file_of_claims_counts_as_not_run(run, option):
    write("test_true.py", 'test_true = claim("true", x=reals(0, 1))(lambda x: x * x <= x)')
    write("test_false.py", 'test_false = claim("false", x=reals(0, 1))(lambda x: x <= x * x)')
    assert run(option).saved["not_run"] == ["test_false.py"]
