import json
import shutil

import pytest

QUICK = ("--effort", "quick")
OWN_CLAIM = '''
from riskbounds import claim, sqrt
from riskbounds.strategies import scales


@claim("../<b>é|$", x=scales(0.01, 100))
def test_root(x):
    """A root is no larger than its argument."""
    return sqrt(x) <= x
'''


def results(folder):
    return json.loads((folder / "results.json").read_text())


def test_a_scaled_bound_fails_with_a_counterexample_that_replays(command, tmp_path):
    (tmp_path / "losses.py").write_text("raise SystemExit('the user has a losses.py of their own')")
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --no-such-option\n")
    run = command("verify", "--claim", "theorem-8", "--scale-bound", "0.25", "--report", "out")
    assert run.returncode == 1, run.stderr
    for expected in ("W = [-1, 1]", "f(w, z1) =", "<= D^2 * L1 / (2 * t)", "refuted (declared: holds)"):
        assert expected in run.stdout
    assert "warning" not in run.stdout.lower()
    document = results(tmp_path / "out")
    (entry,) = document["claims"]
    assert (document["format"], document["seed"], document["scale_bound"]) == (1, 0, 0.25)
    assert (entry["id"], entry["verdict"], entry["expected"]) == ("theorem-8", "refuted", "holds")
    assert entry["instances"] >= entry["generated"] >= 20
    assert command("replay", f"out/{entry['witness']}").returncode == 0


def test_one_worker_or_two_give_the_same_results_and_table(command, tmp_path):
    chosen = [
        f"--claim={name}" for name in ("eq-56", "lemma-1", "theorem-6", "theorem-9-above-one-dimension")
    ]
    runs = [command("verify", *chosen, *QUICK, "--seed", 7, "--workers", n, "--report", n) for n in (1, 2)]
    assert [run.returncode for run in runs] == [0, 0], runs[0].stdout
    assert results(tmp_path / "1") == results(tmp_path / "2")
    assert all("2 holds, 1 refuted, 1 vacuous; all as declared" in run.stdout for run in runs)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["verify", "--claim", "theorem-88"], "unknown claim id 'theorem-88'; did you mean theorem-8"),
        (["verify", "--scale-bound", "nan"], "--scale-bound"),
        (["verify", "--effort", "huge"], "--effort"),
        (["verify", "nowhere.py"], "cannot find nowhere.py"),
        (["verify", "--target", "y"], "--target needs --data"),
        (["verify", "--report", "cut.json"], "is a file"),
        (["replay", "nowhere.json"], "cannot read nowhere.json"),
        (["replay", "cut.json"], "cut.json is not a valid witness"),
    ],
)
def test_bad_usage_gets_one_line(command, tmp_path, arguments, cause):
    (tmp_path / "cut.json").write_text('{"format": 1, "cla')
    run = command(*arguments)
    assert run.returncode == 2
    (line,) = (run.stdout + run.stderr).strip().splitlines()
    assert cause in line


def test_a_claim_in_the_users_folder_runs_under_pytest_and_keeps_its_stored_witness(command, tmp_path):
    (tmp_path / "test_mine.py").write_text(OWN_CLAIM, encoding="utf-8")
    assert command("--riskbounds-effort=quick", module="pytest").returncode == 1
    (entry,) = results(tmp_path / ".riskbounds")["claims"]
    assert entry["id"] == "../<b>é|$"
    assert command("replay", f".riskbounds/{entry['witness']}").returncode == 0

    shutil.copytree(tmp_path / ".riskbounds/witnesses", tmp_path / "witnesses")
    (tmp_path / "test_mine.py").write_text(OWN_CLAIM.replace("0.01, 100", "1, 100000"), encoding="utf-8")
    run = command("verify", "test_mine.py", *QUICK)
    assert (run.returncode, "no longer applies: x is not between 1 and 100000" in run.stdout) == (0, True)


def test_an_unrelated_pytest_run_is_left_alone(command, tmp_path):
    check = (
        "import sys\ndef test_light(): assert not {'numba', 'cvxpy', 'riskbounds.api'} & set(sys.modules)\n"
    )
    (tmp_path / "test_other.py").write_text(check)
    run = command("-q", module="pytest")
    assert run.returncode == 0, run.stdout
    assert "verdict" not in run.stdout
    assert not (tmp_path / ".riskbounds").exists()


def test_the_paper_on_a_separable_table_names_the_assumption_and_its_witness_replays(command, tmp_path):
    (tmp_path / "data.csv").write_text(
        "x1,x2,y\n" + "".join(f"{i / 200},{i % 7 / 9},{i > 0}\n" for i in range(-99, 99, 2))
    )
    chosen = ("--claim=lemma-1", "--claim=eq-54", "--features=X1,x2")
    run = command("verify", "--data", "data.csv", "--target", "Y", "--loss", "logistic", *chosen, *QUICK)
    assert run.returncode == 0, run.stdout
    assert "non-degenerate minima: NOT met: the data is linearly separable" in run.stdout
    descent, lemma = results(tmp_path / ".riskbounds")["claims"]
    assert (descent["verdict"], lemma["verdict"]) == ("refuted", "vacuous")
    assert command("replay", f".riskbounds/{descent['witness']}").returncode == 0


def test_a_claim_that_waits_for_ever_on_a_worker_is_named_and_stopped(command, tmp_path):
    waits = OWN_CLAIM.replace("return", "threading.Event().wait()\n    return")
    (tmp_path / "mine.py").write_text(f"import threading{waits}", encoding="utf-8")
    run = command("verify", "mine.py::test_root", "--workers=2", "--time-limit=3", *QUICK)
    assert run.returncode == 1, run.stdout + run.stderr
    assert run.stderr.count("still running") == 1
    assert "time limit of 3 s" in results(tmp_path / ".riskbounds")["claims"][0]["reason"]


def test_a_claim_that_raises_shows_the_users_line(command, tmp_path):
    (tmp_path / "mine.py").write_text(OWN_CLAIM.replace("sqrt(x) <= x", "x <= {}['rate']"), encoding="utf-8")
    run = command("verify", "mine.py")
    assert run.returncode == 1
    assert "return x <= {}['rate']" in run.stdout
    assert "evaluate.py" not in run.stdout
    assert results(tmp_path / ".riskbounds")["claims"][0]["reason"] == "KeyError: 'rate'"
