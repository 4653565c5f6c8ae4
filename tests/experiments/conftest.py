import hashlib
import pickle
import tarfile

import numpy as np
import pytest

from riskbounds.experiments.cifar.data import SOURCES, Store


def _images(rng, count):
    """Each class has a colour, which a few steps can learn. Half of the labels are random, so the loss has a floor."""
    classes, colours = rng.integers(10, size=count), np.random.default_rng(1).uniform(40, 215, (10, 3, 1))
    pixels = colours[classes] + rng.uniform(-40, 40, (count, 3, 1024))
    labels = np.where(rng.random(count) < 0.5, classes, rng.integers(10, size=count))
    return labels, pixels.astype(np.uint8).reshape(count, -1)


def _written(folder, layout, contents):
    (folder / layout.folder).mkdir(parents=True)
    digests = {}
    for name, content in zip(layout.digests, contents, strict=True):
        (folder / layout.folder / name).write_bytes(content)
        digests[name] = hashlib.new(layout.algorithm, content).hexdigest()
    return layout._replace(digests=digests)


def _source(root, source, label_key):
    rng = np.random.default_rng(0)
    files = [_images(rng, 150 // (len(source.binary.digests) - 1)) for _ in source.binary.digests]
    records = [np.column_stack([labels // 5, labels, pixels]).astype(np.uint8) for labels, pixels in files]
    binary = _written(
        root / "binary", source.binary, [one[:, 2 - source.label_bytes :].tobytes() for one in records]
    )
    batches = [pickle.dumps({"data": pixels, label_key: labels.tolist()}) for labels, pixels in files]
    (root / "archives").mkdir(exist_ok=True)
    with tarfile.open(root / "archives" / source.archive, "w:gz") as archive:
        archive.add(root / "binary" / binary.folder, binary.folder)
    sha256 = hashlib.sha256((root / "archives" / source.archive).read_bytes()).hexdigest()
    return source._replace(
        sha256=sha256, binary=binary, pickled=_written(root / "pickled", source.pickled, batches)
    )


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    """Small made-up data sets in the binary layout. Beside that folder are `pickled` and `archives`."""
    root = tmp_path_factory.mktemp("cifar")
    keys = {"cifar10": "labels", "cifar100": "fine_labels"}
    return Store(
        root / "binary", sources={name: _source(root, SOURCES[name], key) for name, key in keys.items()}
    )
