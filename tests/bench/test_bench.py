"""That the benchmarks compare like with like. Nothing here depends on how long anything takes."""

import json
from dataclasses import replace

import numpy as np
import pytest

from riskbounds.bench.suite import all_workloads, measure
from riskbounds.bench.timings import OURS, Timings
from riskbounds.bench.verdict_peers import SIDES, SIZE
from riskbounds.report_folder import refresh

WORKLOADS = {workload.name: workload for workload in all_workloads()}
SMALL = [name for name in WORKLOADS if name.endswith(("-batch32", "-batch16")) and "d128" not in name]


def agree(name, *peers):
    workload = WORKLOADS[name]
    for peer in peers:
        workload.check(peer, workload.first_call(peer)[1], workload.first_call(OURS)[1])


@pytest.mark.parametrize("name", SMALL)
def test_ours_agrees_with_the_peers_that_compile_quickly(name):
    agree(name, *WORKLOADS[name].implementations.keys() - {OURS, "torch.compile"})


def test_minima_agree_with_cvxpy_and_scipy():
    agree("minima/logistic-l1-d4-boundary", "cvxpy", "SciPy")


@pytest.mark.parametrize("name", [name for name in WORKLOADS if name.endswith("-t5")])
def test_worst_cases_agree_with_pepit(name):
    agree(name, "PEPit with Clarabel")


def test_the_workloads_cover_every_method_loss_domain_and_size():
    cells = [
        name.removeprefix("optimizer/").split("-") for name in WORKLOADS if name.startswith("optimizer/")
    ]
    for method in ("gd", "sgd", "adam"):
        _, losses, domains, sizes, _ = map(
            set, zip(*(cell for cell in cells if cell[0] == method), strict=True)
        )
        assert (len(losses), len(domains), sizes) == (3, 3, {"d2", "d8", "d32", "d128"})


def test_a_peer_that_disagrees_stops_the_run():
    wrong = replace(
        WORKLOADS[SMALL[0]], implementations={OURS: lambda: lambda: 1.0, "NumPy": lambda: lambda: 1.000001}
    )
    with pytest.raises(AssertionError, match="NumPy and riskbounds disagree"):
        measure([wrong])


def test_ratios_are_against_the_fastest_peer_and_averaged_geometrically():
    seconds = {"optimizer/a": {OURS: 1, "JAX": 8, "NumPy": 9}, "optimizer/b": {OURS: 2, "JAX": 5, "NumPy": 1}}
    timings = Timings("a computer", {}, seconds, {})
    assert [(row.peer, row.ratio) for row in timings.compared()] == [("JAX", 8), ("NumPy", 0.5)]
    assert "2.0 times as fast" in timings.headline
    assert "from 0.50 to 8.0" in timings.headline


def test_the_command_prints_and_saves_ratios(command, tmp_path):
    run = command("bench", "scaling/n-1e15")
    assert "scaling/n-1e15" in run.stdout, run.stderr
    saved = json.loads((tmp_path / ".riskbounds/benchmarks.json").read_text())
    assert set(saved["seconds"]["scaling/n-1e15"]) == {OURS, "n = 1,000"}


def steps_to_gap(run, name):
    (line,) = (line for line in run.stdout.splitlines() if line.startswith(name))
    return int(line.split()[-3])


def test_the_same_method_as_a_step_function_and_in_torch_takes_the_same_steps(command, tmp_path):
    (tmp_path / "mine.py").write_text(
        "def step(w, loss, state, k, lr):\n    return w - lr * loss.gradient(w)\n"
    )
    settings = ("--set", "lr=1.5", "--dimension", 4, "--steps", 300)
    runs = {
        name: command("bench", "--optimizer", name, *settings) for name in ("mine.py:step", "torch.optim.SGD")
    }
    assert len({steps_to_gap(run, name) for name, run in runs.items()}) == 1
    assert "torch.optim.SGD on cpu" in (tmp_path / ".riskbounds/figures/convergence.svg").read_text()
    for arguments, cause in ((["mine.py:stop"], "cannot load"), (["mine.py:step"], "missing 1 required")):
        run = command("bench", "--optimizer", *arguments)
        assert (run.returncode, cause in run.stderr) == (2, True)


def test_a_false_claim_is_timed_by_its_median_over_seeds_and_reaches_the_report(tmp_path):
    timings = measure([replace(WORKLOADS["verdict/false/adam-lemma"], seeds=2)])
    shares = timings.found["verdict/false/adam-lemma"]
    assert shares.keys() == {OURS, "Hypothesis", "differential evolution"}
    assert shares[OURS] == 1
    timings.save(tmp_path)
    refresh(tmp_path)
    for name in ("README.md", "index.html"):
        assert "verdict/false/adam-lemma" in (tmp_path / name).read_text()


@pytest.mark.parametrize("name", ["short-gd", "least-gradient", "cantelli"])
def test_a_peer_never_breaks_the_true_bound(name):
    sides = map(SIDES[name], np.random.default_rng(0).random((300, SIZE)))
    assert 0.5 < max(0.95 * left / right for left, right in sides if right > 1e-9) <= 1 + 1e-9
