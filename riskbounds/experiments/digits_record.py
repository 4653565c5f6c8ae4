"""The curves of the digits experiment, the file that they are kept in, and what they show."""

import itertools
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

from riskbounds.experiments.observations import Observation, levels_off
from riskbounds.experiments.optimizers import RATES
from riskbounds.support.documents import as_json, blaming, read_json, require_format, typed
from riskbounds.support.files import write_together

FORMAT = 1
NAMES = ("digits.json", "digits-shortened.json")
EPOCHS, SEEDS, RADIUS = 3000, 5, 16.0
DOMAINS = {"free": "without a constraint", "ball": f"on the ball of radius {RADIUS:g}"}
_CONVERGED = 0.01


@dataclass
class Digits:
    epochs: list[int]
    """Those after which the losses were read."""
    curves: dict[str, dict[str, dict[str, list[list[float]]]]]
    """By domain, optimizer and "train_loss" or "test_loss": a row for each seed."""
    least_on_ball: list[float]

    @property
    def shortened(self) -> bool:
        return self.epochs[-1] < EPOCHS or len(self.least_on_ball) < SEEDS

    @property
    def label(self) -> str:
        return (
            f"{'shortened to ' * self.shortened}{self.epochs[-1]:,} epochs, {len(self.least_on_ball)} seeds"
        )

    def by_seed(self, domain: str, optimizer: str, name: str) -> list[list[float]]:
        own = self.curves[domain][optimizer]
        if name != "generalization_error":
            return own[name]
        pairs = zip(own["train_loss"], own["test_loss"], strict=True)
        return [[test - train for train, test in zip(*pair, strict=True)] for pair in pairs]

    def _between(self, domain: str, optimizer: str, name: str, first: float, last: float) -> list[float]:
        """The readings of all seeds between two shares of the run, or the last before that if there are none."""
        until = [i for i, epoch in enumerate(self.epochs) if epoch <= max(last * self.epochs[-1], 1)]
        chosen = [i for i in until if self.epochs[i] > first * self.epochs[-1]] or until[-1:]
        return [row[i] for row in self.by_seed(domain, optimizer, name) for i in chosen]

    def observations(self, domain: str, optimizer: str) -> list[Observation]:
        """A loss that grows like log t moves ever more slowly, so levelling off is judged over a doubling of t."""
        train, test = (
            fmean(self._between(domain, optimizer, name, 0.9, 1)) for name in ("train_loss", "test_loss")
        )
        least = fmean(self.least_on_ball) if domain == "ball" else 0.0
        criterion = "the training loss above its infimum, over the last tenth of the run,"
        found = [Observation("training-loss-converges", criterion, train - least, _CONVERGED)]
        for name in ("generalization_error", "test_loss"):
            early, late = (self._between(domain, optimizer, name, *span) for span in ((0.4, 0.5), (0.9, 1)))
            id = f"{name.replace('_', '-')}-levels-off"
            found.append(levels_off(id, early, late, test, "over the second half of the run"))
        return found

    def save(self, folder: Path) -> Path:
        """A shortened run never takes the place of a full one."""
        name = NAMES[self.shortened]
        write_together(folder, {name: as_json({"format": FORMAT, **asdict(self)})})
        return folder / name


def _read(path: Path) -> Digits:
    with blaming(path, "a record of the digits experiment", "move it away"):
        require_format(document := read_json(path), FORMAT)
        digits = typed(Digits, document)
        shape = [len(digits.epochs)] * len(digits.least_on_ball)
        for domain, optimizer in itertools.product(DOMAINS, RATES):
            if list(map(len, digits.by_seed(domain, optimizer, "generalization_error"))) != shape:
                raise ValueError("its curves do not match its epochs and seeds")
            digits.observations(domain, optimizer)
    return digits


def saved_digits(folder: Path) -> Digits | None:
    return next((_read(folder / name) for name in NAMES if (folder / name).exists()), None)
