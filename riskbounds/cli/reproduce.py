"""`riskbounds reproduce`."""

import contextlib
import shlex
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from riskbounds.cli.statuses import AS_DECLARED, NOT_AS_DECLARED
from riskbounds.experiments import digits_record
from riskbounds.experiments.cifar import recipe
from riskbounds.experiments.optimizers import RATES, TITLES
from riskbounds.support.errors import Refusal
from riskbounds.support.machine import is_installed
from riskbounds.support.options import CIFAR_FLAGS, DEFAULT_REPORT, FLAGS, add_flags, count

_BAR = "{desc}{percentage:3.0f}%|{bar}| {n:.1f} of {total} epochs, {elapsed} so far, {remaining} left"
_MAX_SEEDS, _MAX_EPOCHS = 100, 1_000_000


def add_to(commands: Any) -> None:
    parts = commands.add_parser("reproduce", help="run the paper's experiments and draw its figures")
    parts = parts.add_subparsers(dest="experiment", required=True)
    digits = parts.add_parser("digits", help="logistic regression (Figure 1)")
    cifar = parts.add_parser("cifar", help="the ResNets (Figures 2 and 3): all 24, or those that you name")
    for command, epochs, run in ((digits, digits_record.EPOCHS, _digits), (cifar, recipe.EPOCHS, _cifar)):
        command.add_argument("--epochs", type=count, default=epochs, metavar="N", help=f"(default {epochs})")
        command.add_argument(
            "--report", type=Path, default=DEFAULT_REPORT, metavar="DIR", help=f"(default {DEFAULT_REPORT})"
        )
        command.set_defaults(run=run)
    digits.add_argument(
        "--seeds", type=count, default=digits_record.SEEDS, metavar="N", help="how many splits"
    )
    cifar.add_argument("--dataset", action="extend", nargs="+", type=str.lower, choices=list(recipe.CLASSES))
    cifar.add_argument("--depth", action="extend", nargs="+", type=int, choices=recipe.DEPTHS)
    cifar.add_argument("--optimizer", action="extend", nargs="+", type=str.lower, choices=list(RATES))
    cifar.add_argument(
        "--images", type=count, default=recipe.IMAGES, metavar="N", help="use only the first N"
    )
    cifar.add_argument(
        "--device", default="auto", help="such as cpu, cuda or cuda:1 (default: CUDA if there is)"
    )
    cifar.add_argument(
        "--threads", type=count, metavar="N", help="for each run on a CPU (default: the cores, up to 8)"
    )
    add_flags(
        cifar.add_argument, CIFAR_FLAGS | {name: FLAGS[name] for name in ("seed", "scheduler", "workers")}
    )


def _draw(folder: Path) -> None:
    """A machine for training may lack the report's libraries, or have a Python too old for its code."""
    if is_installed():
        with contextlib.suppress(ModuleNotFoundError):
            from riskbounds.report_folder import refresh

            print(f"Figures: {folder / 'figures'}\nReport: {refresh(folder)}")
            return
    later = shlex.join(["riskbounds", "report", str(folder)])
    print(
        f"The records are saved in {folder}. To draw them, run `{later}` where riskbounds is fully installed."
    )


@contextlib.contextmanager
def _cifar_progress(done: dict[recipe.Run, float]) -> Iterator[Callable[[recipe.Run, float], None]]:
    """A bar, or without tqdm a line for each epoch. `done` has the epochs that each run starts from."""
    if not find_spec("tqdm"):

        def print_line(run: recipe.Run, epochs: float) -> None:
            if int(epochs) > done[run]:
                done[run] = int(epochs)
                print(f"{run.name}: {done[run]} of {run.epochs} epochs", file=sys.stderr)

        yield print_line
        return
    from tqdm import tqdm

    total = sum(run.epochs for run in done)
    with tqdm(total=total, initial=sum(done.values()), bar_format=_BAR, smoothing=0.02, delay=1) as bar:

        def move_bar(run: recipe.Run, epochs: float) -> None:
            done[run] = epochs
            bar.set_description(run.name, refresh=False)
            bar.update(sum(done.values()) - bar.n)

        yield move_bar


def _digits(args: Namespace) -> int:
    if args.seeds > _MAX_SEEDS or args.epochs > _MAX_EPOCHS:
        raise Refusal(f"the limits are {_MAX_SEEDS} seeds and {_MAX_EPOCHS:,} epochs")
    from tqdm import tqdm

    from riskbounds.experiments.digits import run_digits
    from riskbounds.report_folder import prepare_for_digits

    prepare_for_digits(args.report, page=True)
    with tqdm(total=args.epochs * len(RATES), bar_format=_BAR) as bar:
        record = run_digits(args.epochs, args.seeds, bar.update)
    record.save(args.report)
    for domain, heading in digits_record.DOMAINS.items():
        for optimizer in RATES:
            print(
                f"{TITLES[optimizer]}, {heading} ({record.label})",
                *record.observations(domain, optimizer),
                sep="\n  ",
            )
    _draw(args.report)
    return AS_DECLARED


def _cifar(args: Namespace) -> int:
    runs = [
        recipe.Run(run.dataset, run.depth, run.optimizer, args.epochs, args.images, args.seed)
        for run in recipe.GRID
        if all(
            getattr(run, name) in (getattr(args, name) or [getattr(run, name)])
            for name in ("dataset", "depth", "optimizer")
        )
    ]
    from riskbounds.experiments.cifar.data import Store
    from riskbounds.experiments.cifar.records import saved_record
    from riskbounds.report_folder import prepare_for_cifar

    try:
        from riskbounds.experiments.cifar.grid import train_grid
        from riskbounds.experiments.cifar.training import Trainer
    except ModuleNotFoundError as error:
        raise Refusal(f"training needs {error.name}: install riskbounds with its [torch] extra") from error

    prepare_for_cifar(args.report, runs, page=True)
    store = Store(args.data and args.data.absolute(), args.mirror)
    trainer = Trainer(args.report.absolute(), store, args.device, args.plain, args.threads)
    done: dict[recipe.Run, float] = {run: len(saved_record(run, args.report).epochs) for run in runs}
    with _cifar_progress(done) as progress:
        records = train_grid(trainer, runs, progress, args.scheduler, args.workers)
    for record in records:
        print(f"{record.run.name} ({record.label})", *record.observations(), sep="\n  ")
    _draw(args.report)
    # A shortened run is too short to be held to what the paper says of a whole one.
    wrong = (
        one.failure or not (one.run.shortened or all(seen.seen for seen in one.observations()))
        for one in records
    )
    return NOT_AS_DECLARED if any(wrong) else AS_DECLARED
