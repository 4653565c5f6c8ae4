"""`riskbounds bench`."""

import ast
from argparse import ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from riskbounds.cli.statuses import AS_DECLARED
from riskbounds.support.errors import Refusal
from riskbounds.support.options import DEFAULT_REPORT, count

_MAX_STEPS = 100_000
_PLOT = "figures/convergence.svg"


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        raise ArgumentTypeError(
            f"must be NAME=VALUE with a Python literal, such as lr=0.1, not {text!r}"
        ) from None


def add_to(commands: Any) -> None:
    bench = commands.add_parser(
        "bench", help="time verdicts and kernels against their peers, or your optimizer against ours"
    )
    add = bench.add_argument
    add(
        "parts",
        nargs="*",
        metavar="PART",
        help="only workloads with one of these in their name, such as minima/",
    )
    add("--report", type=Path, default=DEFAULT_REPORT, metavar="DIR", help=f"(default {DEFAULT_REPORT})")
    add("--device", default="cpu", help="for the CIFAR step and for a torch optimizer, such as cuda")
    add("--optimizer", metavar="FILE.py:NAME", help="a step function, or a class such as torch.optim.Adam")
    add("--set", type=_setting, action="append", default=[], metavar="NAME=VALUE", help="an argument for it")
    add("--dimension", type=count, default=32, metavar="D", help="of its logistic regression (default 32)")
    add("--steps", type=count, default=1000, metavar="N", help="the most steps that it takes (default 1000)")
    add("--gap", type=float, default=1e-8, metavar="X", help="the gap to reach (default 1e-8)")
    bench.set_defaults(run=lambda args: _compare(args) if args.optimizer else _ratios(args))


def _ratios(args: Namespace) -> int:
    from tabulate import tabulate
    from tqdm import tqdm

    from riskbounds.bench.suite import all_workloads, measure
    from riskbounds.report_folder import prepare_for_benchmarks, refresh

    workloads = all_workloads(args.device)
    if unknown := [part for part in args.parts if not any(part in one.name for one in workloads)]:
        raise Refusal(
            f"no workload has {unknown[0]!r} in its name; "
            "try verdict/, optimizer/, minima/, worst-case/, cifar/, own/ or scaling/"
        )
    chosen = [one for one in workloads if any(part in one.name for part in args.parts or [""])]
    prepare_for_benchmarks(args.report)
    timings = measure(tqdm(chosen, unit="workload"))
    rows = [(row.name, 1000 * row.ours, row.peer, 1000 * row.theirs, row.ratio) for row in timings.kernels()]
    headers = ("workload", "riskbounds, ms", "fastest peer", "its ms", "ratio")
    tables = [tabulate(timings.verdicts(), "firstrow", disable_numparse=True)] if timings.found else []
    tables += [tabulate(rows, headers, floatfmt=("", ".4g", "", ".4g", ".2f"))] if rows else []
    print(*tables, timings.headline, sep="\n\n")
    if missing := sorted(
        {name for one in chosen for name in one.implementations if name not in one.installed()}
    ):
        print(f"Left out: {', '.join(missing)}. Install riskbounds with its [bench] extra.")
    # A few workloads must not take the place of all.
    if not (args.parts and (args.report / "benchmarks.json").exists()):
        timings.save(args.report)
        print(f"Report: {refresh(args.report)}")
    return AS_DECLARED


def _compare(args: Namespace) -> int:
    from tabulate import tabulate

    from riskbounds.bench import compare_optimizer
    from riskbounds.bench.problems import Setup
    from riskbounds.bench.report.figures import convergence_figure
    from riskbounds.losses.domains import MAX_DIMENSION
    from riskbounds.report.drawing import styled
    from riskbounds.report_folder import prepare_folder
    from riskbounds.support.files import write_together

    if not (0 < args.gap < 1 and args.steps <= _MAX_STEPS and args.dimension <= MAX_DIMENSION):
        raise Refusal(
            f"--gap must be between 0 and 1, --steps at most {_MAX_STEPS:,} and --dimension at most {MAX_DIMENSION}"
        )
    prepare_folder(args.report, [_PLOT])
    setup = Setup("logistic", "l2 ball", args.dimension, 1, radius=4.0, atoms_per_dimension=4)
    try:
        own = compare_optimizer.entrant(setup, args.optimizer, dict(args.set), args.device)
        standings = {
            f"{args.optimizer} on {args.device}": compare_optimizer.standing(setup, own, args.steps, args.gap)
        }
    except Refusal:
        raise
    except Exception as error:
        raise Refusal(f"{args.optimizer} failed: {type(error).__name__}: {error}") from error
    standings |= {
        name: compare_optimizer.standing(setup, one, args.steps, args.gap)
        for name, one in compare_optimizer.built_in(setup).items()
    }
    smoothness = compare_optimizer.smoothness(setup)
    print(f"Logistic regression on {setup.domain}, from 0. The risk's smoothness is {smoothness:.3g}.\n")
    rows = [
        (name, 1e6 * one.step_seconds, one.steps, one.seconds and 1000 * one.seconds, one.gaps.min())
        for name, one in standings.items()
    ]
    headers = ("optimizer", "microseconds a step", f"steps to {args.gap:g}", "ms to it", "least gap")
    print(tabulate(rows, headers, floatfmt=".3g", missingval="not reached"))
    with styled():
        plot = convergence_figure(
            {name: (one.gaps[1:], one.step_seconds) for name, one in standings.items()}, args.gap
        )
    write_together(args.report, {_PLOT: plot})
    print(f"\nPlot: {args.report / _PLOT}")
    return AS_DECLARED
