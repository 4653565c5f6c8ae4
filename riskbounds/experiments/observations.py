"""What is said of training curves in words, as criteria that a run meets or does not."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

LEVEL = 0.05
"""A curve that changes by no more than this share counts as level."""


@dataclass(frozen=True)
class Observation:
    id: str
    criterion: str
    value: float
    limit: float

    @property
    def seen(self) -> bool:
        return self.value <= self.limit

    def __str__(self) -> str:
        answer = "seen" if self.seen else "NOT seen"
        return f"{self.id}: {answer}: {self.criterion} is {self.value:.3g}, against a limit of {self.limit:g}"


def levels_off(id: str, early: Sequence[float], late: Sequence[float], size: float, span: str) -> Observation:
    """`size` is the final test loss: a generalization error near zero would be no yardstick for itself."""
    change = abs(fmean(late) - fmean(early)) / size
    return Observation(id, f"the change {span}, as a share of the final test loss,", change, LEVEL)
