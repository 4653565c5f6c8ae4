import functools
import http.server
import pickle
import shutil
import threading
from dataclasses import replace

import numpy as np
import pytest

from riskbounds.support.errors import Refusal


def assert_same(one, other):
    for split, twin in zip(one, other, strict=True):
        np.testing.assert_array_equal(split.pixels, twin.pixels)
        np.testing.assert_array_equal(split.labels, twin.labels)


@pytest.mark.parametrize("dataset", ["cifar10", "cifar100"])
def test_every_layout_gives_the_same_images(store, dataset):
    root, source, expected = store.folder.parent, store.sources[dataset], store.load(dataset)
    assert expected.train.pixels.shape == (150, 3, 32, 32)
    assert set(expected.train.labels) == set(range(10)), "the fine labels, not the coarse ones"
    inner = (root / "binary" / source.binary.folder, root / "pickled" / source.pickled.folder)
    for folder in (root / "pickled", root / "archives", *inner):
        assert_same(replace(store, folder=folder).load(dataset), expected)


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("binary/cifar-10-batches-bin/data_batch_3.bin", lambda old: old[:-1], "is truncated or altered"),
        (
            "binary/cifar-10-batches-bin/test_batch.bin",
            lambda old: b"\x0b" + old[1:],
            "is truncated or altered",
        ),
        ("binary/cifar-10-batches-bin/data_batch_1.bin", None, ": No such file"),
        ("pickled/cifar-10-batches-py/data_batch_2", lambda old: pickle.dumps({}), "is truncated or altered"),
        ("archives/cifar-10-binary.tar.gz", lambda old: old[:1000], "is truncated or altered"),
    ],
)
def test_a_damaged_file_is_refused_by_name(store, tmp_path, name, damage, cause):
    path = shutil.copytree(store.folder.parent, tmp_path / "copy") / name
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    with pytest.raises(Refusal, match=f"{path.name} ?{cause}"):
        replace(store, folder=tmp_path / "copy" / name.split("/")[0]).load("cifar10")


def test_an_empty_folder_is_told_what_it_lacks(store, tmp_path):
    with pytest.raises(Refusal, match="holds none of cifar-100-binary, cifar-100-python and"):
        replace(store, folder=tmp_path).load("cifar100")


@pytest.fixture
def mirror(store, tmp_path, monkeypatch):
    """The archives on a loopback server, with an empty cache."""
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    served = shutil.copytree(store.folder.parent / "archives", tmp_path / "served")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield replace(store, folder=None, mirror=f"http://127.0.0.1:{server.server_port}/")
        server.shutdown()


def test_a_download_is_made_once(store, mirror, tmp_path):
    assert_same(mirror.load("cifar10"), store.load("cifar10"))
    shutil.rmtree(tmp_path / "served")
    assert_same(mirror.load("cifar10"), store.load("cifar10"))
    with pytest.raises(Refusal, match=r"cannot get .*cifar-100-binary.tar.gz.*404"):
        mirror.load("cifar100")


def test_a_truncated_download_is_refused_and_not_kept(mirror, tmp_path):
    archive = tmp_path / "served/cifar-10-binary.tar.gz"
    archive.write_bytes(archive.read_bytes()[:-10])
    with pytest.raises(Refusal, match=r"cifar-10-binary.tar.gz.*does not match"):
        mirror.load("cifar10")
    assert not list((tmp_path / "cache").iterdir())
