"""A training set as a vector of counts, one per atom."""

from dataclasses import dataclass
from typing import Any

from riskbounds.losses.errors import InvalidInput

MAX_SAMPLE_SIZE = 10**15


def _is_count(value: Any) -> bool:
    try:
        return bool(value >= 0 and value == int(value))
    except (TypeError, ValueError, OverflowError):
        return False


def sample_size(n: Any) -> int:
    """n as an integer. Beyond the limit, doubles soon stop telling n from n + 1."""
    if not (_is_count(n) and 1 <= n <= MAX_SAMPLE_SIZE):
        raise InvalidInput(f"n must be a whole number from 1 to 1e15, not {n}")
    return int(n)


@dataclass(frozen=True)
class TrainingSet:
    counts: tuple[int, ...]

    def __post_init__(self) -> None:
        if not all(map(_is_count, self.counts)):
            raise InvalidInput(f"counts must be whole numbers and not negative, not {self.counts}")
        sample_size(sum(self.counts))

    def __str__(self) -> str:
        members = ", ".join(f"{count} x z{atom + 1}" for atom, count in enumerate(self.counts) if count)
        return f"{{{members}}}"


@dataclass(frozen=True)
class Replacement:
    """A training set, and the same with one copy of the atom `removed` replaced by the atom `added`."""

    original: TrainingSet
    removed: int
    added: int

    def __post_init__(self) -> None:
        atoms = range(len(self.original.counts))
        if self.removed not in atoms or self.added not in atoms or not self.original.counts[self.removed]:
            raise InvalidInput(f"cannot replace z{self.removed + 1} by z{self.added + 1} in {self.original}")

    def __str__(self) -> str:
        return f"S = {self.original}, and S' has z{self.added + 1} for one z{self.removed + 1}"
