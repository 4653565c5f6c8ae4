"""The hardware and software that a figure was measured with."""

import atexit
import gc
import os
import platform
import subprocess
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

_LIBRARIES = ("riskbounds", "hypothesis", "cvxpy", "numba", "numpy", "scipy")


def cores() -> int:
    """Those that this process may use, which under a job scheduler are fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def processor() -> str:
    details = Path("/proc/cpuinfo")
    lines = details.read_text().splitlines() if details.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


def hardware() -> str:
    return f"{processor()}, {cores()} cores"


def commit(folder: Path) -> str | None:
    """That of the repository around `folder`, if there is one."""
    line = ["git", "-C", str(folder), "describe", "--always", "--dirty", "--exclude=*"]
    try:
        return subprocess.run(line, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def versions() -> dict[str, str]:
    return {"Python": platform.python_version()} | {name: metadata.version(name) for name in _LIBRARIES}


def is_installed() -> bool:
    """In a bare checkout the engine is out of reach: only installing puts `losses/` inside the package."""
    return find_spec("riskbounds.losses") is not None


def _skip_last_collection() -> None:
    # Libraries built with nanobind, such as torch's Triton, report all that is not collected as leaked.
    if not any(kind.__module__ == "nanobind" for kind in object.__subclasses__()):
        gc.freeze()


def collect_garbage_rarely() -> None:
    """For a process of our own. Walking the libraries' objects would take a fifth of a short run or a compilation."""
    gc.set_threshold(200_000, 30)
    atexit.register(_skip_last_collection)
