"""Long jobs on Dask: on the user's scheduler, or on a cluster that lives as long as the job."""

import contextlib
import logging
import threading
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from riskbounds.support.errors import Refusal

GPU = {"GPU": 1}
ONE_AT_A_TIME = threading.Lock()
"""Held by each task. cvxpy's compiled programs and torch's thread count belong to a whole process."""

_SECONDS_TO_CONNECT = 10
_LOCAL: dict[str, Any] = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # A compiled kernel, or a solver, can keep the worker from answering for a while.
    "distributed.scheduler.worker-ttl": None,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
}


def has_dask() -> bool:
    return all(map(find_spec, ("dask", "distributed")))


@contextlib.contextmanager
def connect(scheduler: str | None, workers: int, resources: dict[str, int] | None = None) -> Iterator[Any]:
    """A client. Without a scheduler's address, it has `workers` local processes with these resources."""
    import dask
    from distributed import Client, LocalCluster

    with contextlib.ExitStack() as stack:
        place: Any = scheduler
        if not scheduler:
            stack.enter_context(dask.config.set(_LOCAL))
            # Whoever reaches a scheduler can run code on it, so keys keep out the machine's other users.
            place = LocalCluster(
                n_workers=workers, threads_per_worker=1, resources=resources, memory_limit=0, host="127.0.0.1",
                protocol="tls://", security=True, silence_logs=logging.CRITICAL,
                dashboard_address=None, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            )  # fmt: skip
            stack.enter_context(place)
        try:
            client = stack.enter_context(Client(place, timeout=_SECONDS_TO_CONNECT, set_as_default=False))
        except (OSError, ValueError) as error:
            raise Refusal(f"cannot reach the Dask scheduler at {scheduler}: {error}") from error
        yield client
