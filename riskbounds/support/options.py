"""The options of a run, defined once for the command line and for pytest."""

import argparse
import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

from riskbounds.support.errors import InvalidInput, Refusal

DEFAULT_REPORT = Path(".riskbounds")
CIFAR_MIRROR = "https://www.cs.toronto.edu/~kriz"


class Effort(NamedTuple):
    generated: int
    """Instances that are drawn first."""
    evaluations: int
    """The search's budget, in evaluations of a small instance."""


EFFORTS = {"quick": Effort(50, 200), "default": Effort(200, 900), "thorough": Effort(1000, 90_000)}


class TimeLimits(NamedTuple):
    """In seconds. They stop a claim that hangs, and are far above what any other needs."""

    claim: float
    evaluation: float


_TIME_LIMITS = {
    "quick": TimeLimits(3600, 120),
    "default": TimeLimits(7200, 120),
    "thorough": TimeLimits(7 * 86_400, 600),
}


@dataclass(frozen=True)
class Options:
    """How a claim is checked, as in `check(my_claim, Options(effort="quick", seed=3))`.

    Args:
        seed: The seed of all draws.
        effort: How far to search: "quick", "default" or "thorough".
        scale_bound: A factor on each right-hand side. Below 1, it shows that a check can fail.
        search_only: Whether to leave out explicit examples and stored witnesses.
        diagnose: Whether to also measure rates and look for needed hypotheses, which is slow.
        time_limit: The seconds after which a claim is stopped as inconclusive. It replaces both default limits:
            2 minutes for one evaluation (10 if thorough), and 1 hour, 2 hours or a week in all, by effort.
    """

    seed: int = 0
    effort: str = "default"
    scale_bound: float = 1.0
    search_only: bool = False
    diagnose: bool = False
    time_limit: float | None = None

    def __post_init__(self) -> None:
        if self.effort not in EFFORTS:
            raise InvalidInput(f"effort must be one of {', '.join(EFFORTS)}, not {self.effort!r}")
        limit = self.time_limit
        if limit is not None and not (isinstance(limit, int | float) and 0 < limit < math.inf):
            raise InvalidInput(f"time_limit must be a positive number of seconds, not {limit!r}")

    @property
    def time_limits(self) -> TimeLimits:
        return TimeLimits(self.time_limit, self.time_limit) if self.time_limit else _TIME_LIMITS[self.effort]


@dataclass(frozen=True)
class Table:
    """A CSV file and the linear model to fit on it, which takes the place of each claim's problem."""

    data: str
    target: str
    loss: str = "square"
    radius: float = 1.0
    l2: float = 0.0
    standardize: bool = False
    features: str | None = None


def table_of(arguments: argparse.Namespace, prefix: str = "") -> Table | None:
    """From parsed flags, whose names start with `prefix`. Refuses a flag that would have no effect."""
    values = {
        field.name: getattr(arguments, prefix.replace("-", "_") + field.name) for field in fields(Table)
    }
    given = {name: value for name, value in values.items() if value is not None and value is not False}
    if not given:
        return None
    if "data" not in given:
        raise Refusal(f"--{prefix}{next(iter(given))} needs --{prefix}data, the table that it describes")
    if not given.get("target"):
        raise Refusal(f"--{prefix}data needs --{prefix}target, the column to predict")
    return Table(**given)


def _factor(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a finite number that is not negative, not {text!r}")


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"must be a positive number of seconds, not {text!r}")


def count(text: str) -> int:
    if not (text.isdecimal() and int(text) >= 1):
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1, not {text!r}")
    return int(text)


FLAGS: dict[str, dict[str, Any]] = {
    "claim": {
        "action": "append",
        "default": [],
        "metavar": "ID",
        "help": "check only this claim; may be repeated",
    },
    "seed": {"type": int, "default": 0, "metavar": "N", "help": "the seed of all draws (default 0)"},
    "effort": {"choices": list(EFFORTS), "default": "default", "help": "how far to search"},
    "scale-bound": {
        "type": _factor,
        "default": 1.0,
        "metavar": "F",
        "help": "multiply each right-hand side by F",
    },
    "search-only": {"action": "store_true", "help": "leave out stored witnesses and explicit examples"},
    "diagnose": {"action": "store_true", "help": "also measure rates and look for needed hypotheses (slow)"},
    "time-limit": {
        "type": _seconds,
        "metavar": "SECONDS",
        "help": "stop a claim after this long (default: when one evaluation takes 2 minutes, or 10 if thorough)",
    },
    "data": {"metavar": "FILE", "help": "check the claims on a linear model of this CSV file"},
    "target": {"metavar": "COLUMN", "help": "with --data: the column to predict"},
    "features": {
        "metavar": "A,B,...",
        "help": "with --data: the columns to predict from (default: all others that hold numbers)",
    },
    "loss": {"choices": ["square", "logistic", "pseudo_huber"], "help": "with --data (default square)"},
    "radius": {
        "type": _factor,
        "metavar": "R",
        "help": "with --data: of the ball W (default 1)",
    },
    "l2": {
        "type": _factor,
        "metavar": "X",
        "help": "with --data: add the penalty X |w|^2 / 2",
    },
    "standardize": {"action": "store_true", "help": "with --data: give each column mean 0 and variance 1"},
    "report": {
        "type": Path,
        "metavar": "DIR",
        "help": f"write the results, a page and badges there (default: only the results, in {DEFAULT_REPORT})",
    },
    "workers": {"type": count, "metavar": "N", "help": "how many processes to use on this machine"},
    "scheduler": {"metavar": "ADDRESS", "help": "run on this Dask scheduler's workers"},
}
CIFAR_FLAGS: dict[str, dict[str, Any]] = {
    "data": {
        "type": Path,
        "metavar": "DIR",
        "help": "a folder with the CIFAR files (default: download them)",
    },
    "mirror": {
        "default": CIFAR_MIRROR,
        "metavar": "URL",
        "help": "where to download the CIFAR archives from",
    },
    "plain": {
        "action": "store_true",
        "help": "train with torch's plain step: fp32, with TF32 convolutions on recent GPUs",
    },
}


def add_flags(add: Callable[..., Any], flags: dict[str, dict[str, Any]], prefix: str = "") -> None:
    for name, settings in flags.items():
        add(f"--{prefix}{name}", **settings)


def uses_dask(option: argparse.Namespace) -> bool:
    """From pytest's options. With -n, the user has chosen xdist."""
    long = option.riskbounds_effort == "thorough" and len(option.riskbounds_claim) != 1
    return bool(option.riskbounds_scheduler or long) and getattr(option, "numprocesses", None) is None
