"""What a run needs to go on after its last whole epoch."""

import io
import pickle
from pathlib import Path
from typing import Any, NamedTuple

import torch

from riskbounds.experiments.cifar.recipe import Run
from riskbounds.experiments.cifar.records import Record, from_document
from riskbounds.support.errors import Refusal
from riskbounds.support.files import hide_from_git, write_atomically


class Checkpoint(NamedTuple):
    record: Record
    state: dict[str, Any]
    threads: int
    """Sums on a CPU round differently for each number of threads, so a run keeps the one that it began with."""


def path_of(run: Run, folder: Path) -> Path:
    return folder / "checkpoints" / f"{run.stem}.pt"


def save(checkpoint: Checkpoint, folder: Path) -> None:
    content, path = io.BytesIO(), path_of(checkpoint.record.run, folder)
    torch.save(checkpoint._asdict() | {"record": checkpoint.record.document()}, content)
    hide_from_git(path.parent)
    write_atomically(path, content.getvalue())


def load(run: Run, folder: Path) -> Checkpoint | None:
    path = path_of(run, folder)
    if not path.exists():
        return None
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        checkpoint = Checkpoint(from_document(saved["record"]), saved["state"], saved["threads"])
    except (
        OSError,
        RuntimeError,
        EOFError,
        pickle.UnpicklingError,
        KeyError,
        ValueError,
        TypeError,
    ) as error:
        raise Refusal(f"the checkpoint {path} is damaged; delete it to start that run again") from error
    if checkpoint.record.run != run:
        raise Refusal(f"the checkpoint {path} is of another configuration; delete it to start that run again")
    return checkpoint
