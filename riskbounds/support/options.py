"""The options of a run, defined once for the command line and for pytest."""

import argparse
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

DEFAULT_REPORT = Path(".riskbounds")
CIFAR_MIRROR = "https://www.cs.toronto.edu/~kriz"


class Effort(NamedTuple):
    generated: int
    """Instances drawn by Hypothesis."""
    evaluations: int
    """The search's budget, in evaluations of a small instance."""


EFFORTS = {"quick": Effort(50, 200), "default": Effort(200, 900), "thorough": Effort(1000, 90_000)}


@dataclass(frozen=True)
class Options:
    seed: int = 0
    effort: str = "default"
    scale_bound: float = 1.0
    search_only: bool = False
    diagnose: bool = False


@dataclass(frozen=True)
class Table:
    """A CSV file and the linear model to fit on it, which takes the place of each claim's problem."""

    data: str
    target: str
    loss: str
    radius: float
    l2: float
    standardize: bool
    features: str | None


def _factor(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a finite number that is not negative, not {text!r}")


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
    "data": {"metavar": "FILE", "help": "check the claims on a linear model of this CSV file"},
    "target": {"metavar": "COLUMN", "help": "with --data: the column to predict"},
    "features": {
        "metavar": "A,B,...",
        "help": "with --data: the columns to predict from (default: all others)",
    },
    "loss": {"choices": ["square", "logistic", "pseudo_huber"], "default": "square", "help": "with --data"},
    "radius": {
        "type": _factor,
        "default": 1.0,
        "metavar": "R",
        "help": "with --data: of the ball W (default 1)",
    },
    "l2": {
        "type": _factor,
        "default": 0.0,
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
    "plain": {"action": "store_true", "help": "train with the plain fp32 step"},
}


def add_flags(add: Callable[..., Any], flags: dict[str, dict[str, Any]], prefix: str = "") -> None:
    for name, settings in flags.items():
        add(f"--{prefix}{name}", **settings)


def uses_dask(option: argparse.Namespace) -> bool:
    """From pytest's options. With -n, the user has chosen xdist."""
    long = option.riskbounds_effort == "thorough" and len(option.riskbounds_claim) != 1
    return bool(option.riskbounds_scheduler or long) and getattr(option, "numprocesses", None) is None
