"""A user's files are never replaced or deleted, and an unusable folder is refused before the work."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from riskbounds.cli.__main__ import main
from riskbounds.experiments.cifar.recipe import GRID
from riskbounds.report_folder import prepare_for_cifar, prepare_for_claims, publish, refresh
from riskbounds.results.records import Result, Results, read_results
from riskbounds.support.errors import Refusal
from riskbounds.support.files import remove, remove_scratch_folder, write_scratch, write_together

OLD_REPORT = Path(__file__).parents[1] / "formats/format-1/report"
RECORD = "cifar/shortened/cifar10-resnet8-sgd-epochs2-images8-batch4.json"


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def link(path):
    path.parent.mkdir(exist_ok=True)
    path.symlink_to("nowhere")


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("out/results.json", lambda path: put(path, '{"format": 1, "claims": [], "accuracy": 0.9}')),
        ("out/results.json", link),
        ("out/results.json", lambda path: path.mkdir(parents=True)),
        ("out/figures/overview.svg", lambda path: put(path, "<svg/>")),
        ("out/badges/errata.json", put),
        ("out/badges/statements.svg", put),
        ("out/benchmarks.json", put),
        ("out/figures", put),
        ("out/witnesses", put),
        ("out/witnesses", link),
        ("out/badges", lambda path: path.mkdir(0o555, parents=True)),
        ("out", lambda path: path.mkdir(0o555)),
        (".riskbounds", put),
        (".riskbounds/results.json", put),
    ],
)
def test_what_is_in_the_way_is_named_before_the_search_and_left_as_it_is(run_pytest, tmp_path, name, make):
    make(tmp_path / name)
    before = snapshot(tmp_path)
    run = run_pytest(**({"report": "out"} if name.startswith("out") else {}))
    (line,) = (line for line in run.output.splitlines() if "ERROR" in line)
    assert (run.status, name in line) == (pytest.ExitCode.USAGE_ERROR, True)
    assert before.items() <= snapshot(tmp_path).items()
    assert {path.parts[len(tmp_path.parts)] for path in snapshot(tmp_path).keys() - before} <= {".hypothesis"}


def test_workers_refuse_a_folder_too(run_pytest, command, tmp_path):
    put(tmp_path / ".riskbounds/results.json")
    run = command("verify", "suite", "--workers", 2)
    assert (run.returncode, run.stdout.count("results.json is in the way")) == (2, 1), run.stdout
    assert not (tmp_path / "searched").exists()


def test_a_run_without_claims_does_not_look_at_the_folder(run_pytest):
    put(Path(".riskbounds"))
    put(Path("another/test_plain.py"), "def test_plain(): pass")
    assert run_pytest("another").status == 0


def test_a_folder_is_shared_with_a_users_other_files(run_pytest, tmp_path):
    names = (
        "figures/loss.svg",
        "unfinished/draft.tex",
        "cifar/config.json",
        "witnesses/false.json",
        ".gitignore",
    )
    for name in names:
        put(tmp_path / "paper" / name)
    before = snapshot(tmp_path / "paper")
    assert [run_pytest(report="paper", seed=seed).status for seed in (0, 1)] == [0, 0]
    assert before.items() <= snapshot(tmp_path / "paper").items()
    assert 'href="witnesses/false.latest.json"' in Path("paper/index.html").read_text()


@pytest.mark.parametrize("copied", [True, False], ids=["copied there", "written there"])
def test_a_witness_beside_its_claim_is_never_replaced(run_pytest, copied):
    run_pytest(**({} if copied else {"report": "suite"}))
    if copied:
        shutil.copytree(".riskbounds/witnesses", "suite/witnesses")
    kept = snapshot(Path("suite/witnesses"))
    for scale in (0.5, 0.25):
        run = run_pytest(report="suite", claim="false", scale_bound=scale)
        assert "replay suite/witnesses/false.latest.json" in run.output
        assert read_results(Path("suite")).claims[0].witness["scale_bound"] == scale
    assert kept.items() <= snapshot(Path("suite/witnesses")).items()


def test_scratch_files_neither_hide_nor_delete_a_users_folder(tmp_path):
    name = f"unfinished/{'0' * 32}.json"
    put(tmp_path / "paper/unfinished/notes.json")
    (tmp_path / "empty/unfinished").mkdir(parents=True)
    (tmp_path / "fresh").mkdir()
    before = snapshot(tmp_path)
    for folder in tmp_path.iterdir():
        write_scratch(folder, name, "{}")
        assert (folder / "unfinished/.gitignore").exists() == (folder.name == "fresh")
        remove(folder, [name, "unfinished/notes.json"])
        remove_scratch_folder(folder, "unfinished")
    assert snapshot(tmp_path) == before


def test_a_linked_folder_is_used_but_a_linked_or_read_only_file_is_not_replaced(tmp_path):
    folder = shutil.copytree(OLD_REPORT, tmp_path / "out")
    (folder / "badges").rename(tmp_path / "elsewhere")
    (folder / "badges").symlink_to(tmp_path / "elsewhere")
    write_together(folder, {"badges/errata.json": "new"})
    assert (tmp_path / "elsewhere/errata.json").read_text() == "new"
    (folder / "digits.json").symlink_to("digits-shortened.json")
    (folder / "results.json").chmod(0o444)
    for name, cause in (("digits.json", "in the way"), ("results.json", "read-only")):
        with pytest.raises(Refusal, match=cause):
            write_together(folder, {name: "new"})


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("digits.json", ["reproduce", "digits"]),
        ("figures/digits.svg", ["reproduce", "digits"]),
        ("results.json", ["reproduce", "digits"]),
        ("figures/cifar100.svg", ["reproduce", "cifar", "--data", "."]),
        ("checkpoints/cifar100-resnet56-adam.pt", ["reproduce", "cifar", "--data", "."]),
        ("cifar", ["reproduce", "cifar", "--data", "."]),
        ("benchmarks.json", ["bench", "scaling/"]),
        ("figures/convergence.svg", ["bench", "--optimizer", "torch.optim.SGD"]),
    ],
)
def test_the_other_commands_refuse_before_their_work(tmp_path, capsys, monkeypatch, name, arguments):
    monkeypatch.setattr("riskbounds.cli.__main__.collect_garbage_rarely", lambda: None)
    put(tmp_path / name)
    before = snapshot(tmp_path)
    with pytest.raises(SystemExit, match="2"):
        main([*arguments, "--report", str(tmp_path)])
    (line,) = capsys.readouterr().err.splitlines()
    assert str(tmp_path / name) in line
    assert snapshot(tmp_path) == before


def edit(path, change):
    document = json.loads(path.read_bytes())
    change(document)
    path.write_text(json.dumps(document))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("results.json", lambda d: d["claims"][0].update(verdict="fine")),
        ("results.json", lambda d: d["claims"][0].update(sharpness="high")),
        ("results.json", lambda d: d["claims"][0].update(witness="../secret.json")),
        ("results.json", lambda d: d["claims"][0]["diagnostics"].update(units=float("nan"))),
        ("results.json", lambda d: d.update(claims=7)),
        ("results.json", lambda d: d.update(format=2)),
        ("digits-shortened.json", lambda d: d["curves"].pop("ball")),
        ("digits-shortened.json", lambda d: d["epochs"].pop()),
        ("benchmarks.json", lambda d: [times.update(riskbounds=0) for times in d["seconds"].values()]),
        ("benchmarks.json", lambda d: d.update(seconds=[])),
        (RECORD, lambda d: d["epochs"][0].pop("test_error")),
        (RECORD, lambda d: d["run"].update(depth=9)),
    ],
)
def test_a_damaged_file_is_named_before_the_search(tmp_path, name, change):
    edit((folder := shutil.copytree(OLD_REPORT, tmp_path / "out")) / name, change)
    for job in (refresh, lambda folder: prepare_for_claims(folder, page=True, on_dask=False)):
        with pytest.raises(Refusal, match=f"{name} is not"):
            job(folder)


def test_damaged_scratch_results_and_witnesses_are_rebuilt(run_pytest):
    run_pytest()
    sound = snapshot(Path(".riskbounds"))
    for name in ("results.json", "witnesses/false.json"):
        path = Path(".riskbounds", name)
        path.write_bytes(path.read_bytes()[:200])
    assert run_pytest().status == 0
    assert snapshot(Path(".riskbounds")) == sound


def test_results_are_saved_even_if_the_page_cannot_be_made(tmp_path):
    put(tmp_path / "digits.json")
    with pytest.raises(Refusal, match="The results are saved"):
        publish(tmp_path, Results([Result("a", "holds", "holds", "", "")]))
    assert read_results(tmp_path).claims[0].id == "a"


def test_a_file_of_another_name_in_a_cifar_folder_is_no_obstacle(tmp_path):
    put(tmp_path / "checkpoints/model.pt")
    before = snapshot(tmp_path)
    prepare_for_cifar(tmp_path, GRID, page=True)
    assert snapshot(tmp_path) == before


def test_preparing_needs_no_heavy_library_and_the_report_no_experiment():
    code = f"""
import sys, pathlib, shutil, tempfile
from riskbounds.report_folder import prepare_for_claims
with tempfile.TemporaryDirectory() as folder:
    shutil.copytree({str(OLD_REPORT)!r}, folder, dirs_exist_ok=True)
    prepare_for_claims(pathlib.Path(folder), page=True, on_dask=False)
assert not {{"matplotlib", "jinja2", "numba", "cvxpy", "distributed", "torch"}} & set(sys.modules)
for name in [name for name in sys.modules if name.startswith("riskbounds.")]:
    del sys.modules[name]
import riskbounds.report.rendering
assert not {{"riskbounds.experiments", "riskbounds.bench"}} & set(sys.modules)
"""
    run = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
