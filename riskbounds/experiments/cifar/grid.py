"""Many runs, on Dask if it is there. Workers keep checkpoints in the report's folder, so all must see the same one."""

import time
import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from riskbounds.experiments.cifar.recipe import Run
from riskbounds.experiments.cifar.records import Record, saved_record
from riskbounds.experiments.cifar.training import AT_ONCE, Progress, Trainer, device_named
from riskbounds.support import cluster
from riskbounds.support.errors import Refusal
from riskbounds.support.machine import cores

# More threads than this do little for a batch of 128 small images, and are better spent on other runs.
_MAX_THREADS = 8


def _on_worker(trainer: Trainer, runs: Sequence[Run], topic: str) -> list[Record]:
    from distributed import get_worker

    worker, told = get_worker(), 0.0
    task = worker.state.tasks[worker.get_current_task()]

    def progress(run: Run, epochs: float) -> None:
        nonlocal told
        # Dask cannot stop a thread, and this one would hold its GPU for hours after an interrupt.
        if task.state == "cancelled":
            raise Refusal("the job was cancelled")
        if time.monotonic() > told + 0.5 or epochs == run.epochs:
            told = time.monotonic()
            worker.log_event(topic, (run.stem, epochs))

    if trainer.device == "cuda" and isinstance(worker.name, int):
        trainer = replace(trainer, device=f"cuda:{worker.name % torch.cuda.device_count()}")
    with cluster.ONE_AT_A_TIME:
        return trainer.train(runs, progress)


def _has_gpus(client: Any) -> bool:
    client.wait_for_workers(1)
    return any(
        "GPU" in worker["resources"] for worker in client.scheduler_info(n_workers=-1)["workers"].values()
    )


def train_grid(
    trainer: Trainer,
    runs: Sequence[Run],
    progress: Progress,
    scheduler: str | None = None,
    workers: int | None = None,
) -> list[Record]:
    """One local run needs no cluster. The threads of a run never depend on the number of workers."""
    waiting = [run for run in runs if not saved_record(run, trainer.folder).finished]
    threads = trainer.threads or min(cores(), _MAX_THREADS)
    trainer, resources = replace(trainer, threads=threads), None
    if len(waiting) <= (0 if scheduler else 1):
        return trainer.train(runs, progress)
    if not cluster.has_dask() and (scheduler or (workers or 1) > 1):
        raise Refusal("--scheduler and --workers need Dask; without them, this process trains all the runs")
    for dataset in dict.fromkeys(run.dataset for run in waiting):
        trainer.store.load(dataset)
    # Runs that share a GPU should end together, and the longest should start first.
    waiting.sort(key=lambda run: -run.depth)
    if not cluster.has_dask():
        trainer.train(waiting, progress)
        return [saved_record(run, trainer.folder) for run in runs]
    room = max(cores() // threads, 1)
    if not scheduler and (kind := device_named(trainer.device).type) != "cpu":
        room = torch.cuda.device_count() if kind == "cuda" and ":" not in trainer.device else 1
        resources = cluster.GPU if kind == "cuda" else None
    if not scheduler and (workers or 0) > room:
        raise Refusal(
            f"there is room for {room} workers: one for each GPU, or for each {threads} cores (--threads)"
        )

    from distributed import KilledWorker, as_completed

    with cluster.connect(scheduler, min(workers or room, len(waiting)), resources) as client:
        if trainer.device == "auto":
            trainer = replace(trainer, device="cuda" if _has_gpus(client) else "cpu")
        on_gpu = trainer.device.startswith("cuda")
        if on_gpu and not _has_gpus(client):
            raise Refusal("no worker has a GPU; start them with --resources GPU=1")
        topic, named, size = uuid.uuid4().hex, {run.stem: run for run in runs}, AT_ONCE if on_gpu else 1
        client.subscribe_topic(topic, lambda event: progress(named[event[1][0]], event[1][1]))
        groups = [waiting[first : first + size] for first in range(0, len(waiting), size)]
        needs = cluster.GPU if on_gpu else None
        futures = [
            client.submit(_on_worker, trainer, group, topic, resources=needs, pure=False) for group in groups
        ]
        try:
            for future in as_completed(futures, loop=client.loop):
                for record in future.result():
                    record.save(trainer.folder)
        except KilledWorker as error:
            raise Refusal("workers died again and again on one run, perhaps for lack of memory") from error
    return [saved_record(run, trainer.folder) for run in runs]
