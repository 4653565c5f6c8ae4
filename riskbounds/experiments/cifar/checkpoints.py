"""What a run needs to go on after its last whole epoch."""

import io
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import torch

from riskbounds.experiments.cifar.recipe import Run
from riskbounds.experiments.cifar.records import Record, from_document
from riskbounds.support.errors import Refusal
from riskbounds.support.files import remove, write_scratch


class Checkpoint(NamedTuple):
    record: Record
    state: dict[str, Any]
    threads: int
    """Sums on a CPU round differently for each number of threads, so a run keeps the one that it began with."""


def name_of(run: Run) -> str:
    return f"checkpoints/{run.stem}.pt"


def path_of(run: Run, folder: Path) -> Path:
    return folder / name_of(run)


def save(checkpoint: Checkpoint, folder: Path) -> None:
    content = io.BytesIO()
    torch.save(checkpoint._asdict() | {"record": checkpoint.record.document()}, content)
    write_scratch(folder, name_of(checkpoint.record.run), content.getvalue())


def discard(run: Run, folder: Path) -> None:
    remove(folder, [name_of(run)])


def load(run: Run, folder: Path) -> Checkpoint | None:
    path = path_of(run, folder)
    if not path.exists():
        return None
    try:
        # torch does not compare the checksums, and would go on from damaged weights.
        with zipfile.ZipFile(path) as archive:
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(damaged)
        saved = torch.load(path, map_location="cpu", weights_only=True)
        checkpoint = Checkpoint(from_document(saved["record"]), saved["state"], saved["threads"])
    except Exception as error:
        raise Refusal(
            f"the checkpoint {path} is damaged, or not ours; move it away to start that run again"
        ) from error
    if checkpoint.record.run != run:
        raise Refusal(
            f"the checkpoint {path} is of another configuration; move it away to start that run again"
        )
    return checkpoint
