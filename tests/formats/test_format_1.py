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
from riskbounds.experiments.cifar.records import path_of, saved_record, saved_records
from riskbounds.experiments.cifar.station import Station
from riskbounds.experiments.cifar.training import Trainer
from riskbounds.experiments.digits_record import saved_digits
from riskbounds.report_folder import prepare_for_cifar, refresh
from riskbounds.results import witnesses
from riskbounds.results.records import read_results
from riskbounds.support.errors import Refusal
from riskbounds.support.ownership import is_ours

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
    assert outcome.ratio == pytest.approx(document["ratio"], rel=1e-4)


def test_a_witness_finds_its_claim_and_its_table(monkeypatch):
    monkeypatch.chdir(FILES)
    path = FILES / "on-a-table/witnesses/on-a-table.json"
    assert witnesses.replay(witnesses.read(path)).ratio == pytest.approx(stored(path)["ratio"], rel=1e-4)


@pytest.mark.parametrize("saved", [REPORT, FILES / "on-a-table"], ids=lambda saved: saved.name)
def test_results_open_whole(saved):
    document, results = stored(saved / "results.json"), asdict(read_results(saved))
    for entry, result in zip(document.pop("claims"), results["claims"], strict=True):
        entry |= {kind: stored(saved / entry[kind]) for kind in ("witness", "sharpest")}
        assert entry.items() <= result.items()
    assert document.items() <= (results | results["options"] | {"format": 1}).items()


def test_digits_and_benchmarks_open_whole():
    added = {"least_penalized": [], "scheduled_epochs": []}
    assert {"format": 1} | asdict(saved_digits(REPORT)) == stored(REPORT / "digits-shortened.json") | added
    assert {"format": 1} | asdict(saved_timings(REPORT)) == stored(REPORT / "benchmarks.json") | {"found": {}}


def test_a_cifar_record_opens_whole():
    (record,) = saved_records(REPORT)
    assert record.document() == stored(path_of(RUN, REPORT))


@pytest.fixture
def folder(tmp_path):
    """The checkpoint's weights were given a repeating pattern before it was saved, so that it packs small."""
    folder = shutil.copytree(REPORT, tmp_path / "report")
    (path := checkpoints.path_of(RUN, folder)).parent.mkdir()
    path.write_bytes(lzma.decompress((FILES / "checkpoint.pt.xz").read_bytes()))
    return folder


def test_every_file_is_known_as_ours_and_the_report_is_refreshed(folder):
    names = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]
    assert [name for name in names if not is_ours(folder, name)] == []
    page = refresh(folder).read_text()
    assert all(text in page for text in ("own-losses", "shortened to 2 epochs", "times as fast"))


def test_one_changed_byte_of_a_checkpoint_is_named_before_training(folder):
    content = bytearray((path := checkpoints.path_of(RUN, folder)).read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)
    with pytest.raises(Refusal, match=f"{path.name} is damaged"):
        prepare_for_cifar(folder, [RUN])


def test_a_checkpoint_resumes_as_it_did(folder):
    images = Images((np.arange(8 * 3072) ** 2 % 251).astype(np.uint8).reshape(8, 3, 32, 32), np.arange(8))
    store = SimpleNamespace(load=lambda _name: Dataset(images, images))
    Station(Trainer(folder, store, "cpu", plain=True)).work([RUN], seconds=600)
    record = saved_record(RUN, folder)
    assert record.epochs[0] == stored(path_of(RUN, REPORT))["epochs"][0]
    assert record.curve("train_loss")[1] == pytest.approx(2.332175, rel=1e-3)
    assert record.curve("test_loss")[1] == pytest.approx(2.313000, rel=1e-3)
    assert not checkpoints.path_of(RUN, folder).exists()
