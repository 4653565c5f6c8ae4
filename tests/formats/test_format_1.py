"""Files that version 0.1.0 wrote must open whole. They are never written again: a new format gets a new folder."""

import json
import lzma
import shutil
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from riskbounds.bench.timings import saved_timings
from riskbounds.claims.loading import load_claims
from riskbounds.experiments.cifar import checkpoints
from riskbounds.experiments.cifar.data import Dataset, Images
from riskbounds.experiments.cifar.recipe import Run
from riskbounds.experiments.cifar.records import path_of, saved_records
from riskbounds.experiments.cifar.training import Trainer
from riskbounds.experiments.digits_record import saved_digits
from riskbounds.results import witnesses
from riskbounds.results.records import read_results

FILES = Path(__file__).parent / "format-1"
REPORT = FILES / "report"
RUN = Run("cifar10", 8, "sgd", epochs=2, images=8, batch=4)


def stored(path):
    return json.loads(path.read_bytes())


@pytest.fixture(scope="module")
def claims():
    return load_claims(FILES / "stored_claims.py")


@pytest.mark.parametrize("path", sorted(REPORT.glob("witnesses/*.json")), ids=lambda path: path.stem)
def test_a_witness_replays_to_the_ratio_that_it_had(path, claims):
    document = stored(path)
    outcome = witnesses.replay(witnesses.read(path, claims[document["claim"]]))
    assert outcome.ratio == pytest.approx(document["ratio"], rel=1e-9)


def test_a_witness_finds_its_claim_and_its_table(monkeypatch):
    monkeypatch.chdir(FILES)
    path = FILES / "on-a-table/witnesses/on-a-table.json"
    assert witnesses.replay(witnesses.read(path)).ratio == pytest.approx(stored(path)["ratio"], rel=1e-9)


@pytest.mark.parametrize("folder", [REPORT, FILES / "on-a-table"], ids=lambda folder: folder.name)
def test_results_open_whole(folder):
    document, results = stored(folder / "results.json"), asdict(read_results(folder))
    for entry, result in zip(document.pop("claims"), results["claims"], strict=True):
        entry |= {kind: stored(folder / entry[kind]) for kind in ("witness", "sharpest")}
        assert entry.items() <= result.items()
    assert document.items() <= (results | results["options"] | {"format": 1}).items()


def test_digits_and_benchmarks_open_whole():
    assert {"format": 1} | asdict(saved_digits(REPORT)) == stored(REPORT / "digits-shortened.json")
    assert {"format": 1} | asdict(saved_timings(REPORT)) == stored(REPORT / "benchmarks.json")


def test_a_cifar_record_opens_whole():
    (record,) = saved_records(REPORT)
    assert record.document() == stored(path_of(RUN, REPORT))


def test_a_checkpoint_resumes_as_it_did(tmp_path):
    """Its weights were given a repeating pattern before it was saved, so that it packs small."""
    folder = shutil.copytree(REPORT, tmp_path / "report")
    (path := checkpoints.path_of(RUN, folder)).parent.mkdir()
    path.write_bytes(lzma.decompress((FILES / "checkpoint.pt.xz").read_bytes()))
    images = Images((np.arange(8 * 3072) ** 2 % 251).astype(np.uint8).reshape(8, 3, 32, 32), np.arange(8))
    store = SimpleNamespace(load=lambda _name: Dataset(images, images))
    (record,) = Trainer(folder, store, "cpu", plain=True).train([RUN])
    assert record.epochs[0] == stored(path_of(RUN, REPORT))["epochs"][0]
    assert record.curve("train_loss")[1] == pytest.approx(2.332175, rel=1e-3)
    assert record.curve("test_loss")[1] == pytest.approx(2.313000, rel=1e-3)
    assert not path.exists()
