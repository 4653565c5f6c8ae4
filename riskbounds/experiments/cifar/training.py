"""Training runs to their end on one device, from wherever they stopped."""

import functools
import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from riskbounds.experiments.cifar import checkpoints
from riskbounds.experiments.cifar.batches import Resident, epoch_plan
from riskbounds.experiments.cifar.conformance import require_agreement
from riskbounds.experiments.cifar.data import Store
from riskbounds.experiments.cifar.graphs import GraphedLearner
from riskbounds.experiments.cifar.learner import Learner, has_bf16
from riskbounds.experiments.cifar.recipe import Run
from riskbounds.experiments.cifar.records import Record, saved_record
from riskbounds.support.errors import Refusal

AT_ONCE = 6
"""Runs that share a GPU."""
Progress = Callable[[Run, float], None]
"""Told how many epochs a run has done, with the fraction of the current one."""


def device_named(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise Refusal(f"cannot use the device {name!r}: {str(error).splitlines()[0]}") from error


def fast_learner(run: Run, data: Resident) -> Learner:
    build = GraphedLearner if data.device.type == "cuda" else Learner
    make = functools.partial(build, run, data, fast=True, bf16=has_bf16(data.device))
    if data.device.type != "cpu":
        torch.backends.cudnn.benchmark = True
        require_agreement(make())
    return make()


@dataclass(frozen=True)
class Trainer:
    folder: Path
    store: Store
    device: str = "auto"
    plain: bool = False
    threads: int | None = None

    def train(self, runs: Sequence[Run], progress: Progress = lambda run, epochs: None) -> list[Record]:
        """On a GPU, runs take turns to queue a step on their own streams, and the GPU overlaps them."""
        device, threads = device_named(self.device), torch.get_num_threads()
        resident = functools.cache(lambda dataset, images: Resident(self.store.load(dataset), images, device))
        waiting = deque(run for run in runs if not saved_record(run, self.folder).finished)
        active: deque[Iterator[bool]] = deque()
        room = AT_ONCE if device.type == "cuda" and not self.plain else 1
        try:
            while waiting or active:
                if waiting and len(active) < room:
                    run = waiting.popleft()
                    data = resident(run.dataset, run.images)
                    active.append(self._steps(run, data, self.threads or threads, progress))
                steps = active.popleft()
                if next(steps, False):
                    active.append(steps)
        finally:
            torch.set_num_threads(threads)
        return [saved_record(run, self.folder) for run in runs]

    def _steps(self, run: Run, data: Resident, threads: int, progress: Progress) -> Iterator[bool]:
        """Train one run, and pause after each step."""
        checkpoint = checkpoints.load(run, self.folder)
        record, threads = (checkpoint.record, checkpoint.threads) if checkpoint else (Record(run), threads)
        torch.set_num_threads(threads)
        learner = Learner(run, data) if self.plain else fast_learner(run, data)
        if checkpoint:
            learner.restore(checkpoint.state)
        record.devices = list(dict.fromkeys([*record.devices, learner.description]))
        while not record.finished:
            epoch, started = len(record.epochs), time.monotonic()
            with learner.turn():
                learner.set_rate(run.rate(epoch))
                learner.totals.zero_()
                plans = epoch_plan(run.seed, epoch, len(data.labels)).to(data.device).split(run.batch)
            for taken, plan in enumerate(plans):
                progress(run, epoch + taken / len(plans))
                with learner.turn():
                    learner.step(plan)
                yield True
            with learner.turn():
                _note_epoch(learner, record, started)
                checkpoints.save(checkpoints.Checkpoint(record, learner.state(), threads), self.folder)
            record.save(self.folder)
        # A kill may have come between the last checkpoint and the last record.
        record.save(self.folder)
        checkpoints.discard(run, self.folder)
        progress(run, run.epochs)


def _note_epoch(learner: Learner, record: Record, started: float) -> None:
    values = torch.cat([learner.totals.cpu().double() / len(learner.data.labels), learner.test()]).tolist()
    if not all(map(math.isfinite, values)):
        record.failure = f"the loss was not finite in epoch {len(record.epochs) + 1}"
        return
    names = ("train_loss", "train_error", "test_loss", "test_error")
    timing = {"rate": record.run.rate(len(record.epochs)), "seconds": round(time.monotonic() - started, 2)}
    record.epochs.append(dict(zip(names, values, strict=True)) | timing)
