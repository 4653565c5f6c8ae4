"""A training set as a vector of counts, one per atom."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import InvalidInput

MAX_SAMPLE_SIZE = 10**15
_MAX_SHOWN = 12


def _is_count(value: Any) -> bool:
    try:
        return bool(value >= 0 and value == int(value))
    except TypeError, ValueError, OverflowError:
        return False


def sample_size(n: Any) -> int:
    """n as an integer. Beyond the limit, doubles soon stop telling n from n + 1."""
    if not (_is_count(n) and 1 <= n <= MAX_SAMPLE_SIZE):
        raise InvalidInput(f"n must be a whole number from 1 to 1e15, not {n}")
    return int(n)


@dataclass(frozen=True)
class TrainingSet:
    """A training set, as the `counts` of its atoms. `TrainingSet((2, 0, 1))` is {z1, z1, z3}."""

    counts: tuple[int, ...] | Array
    """A tuple, or for many atoms an array."""

    def __post_init__(self) -> None:
        distinct = np.unique(self.counts) if isinstance(self.counts, np.ndarray) else self.counts
        if not all(map(_is_count, distinct)):
            raise InvalidInput(f"counts must be whole numbers and not negative, not {self.counts}")
        sample_size(np.sum(self.counts, dtype=float))

    def __str__(self) -> str:
        present = np.flatnonzero(self.counts)
        members = [f"{int(self.counts[atom])} x z{atom + 1}" for atom in present[:_MAX_SHOWN]]
        more = [f"... {np.sum(self.counts, dtype=int)} points in all"] if len(present) > _MAX_SHOWN else []
        return f"{{{', '.join(members + more)}}}"


@dataclass(frozen=True)
class Replacement:
    """Two training sets that differ in one point. A claim receives them as a pair.

    The second is `original` with one copy of the atom `removed` replaced by the atom `added`, or by nothing if that
    is None. Atoms count from 0.

        Replacement(TrainingSet((2, 1)), removed=0, added=1)  # {z1, z1, z2} and {z1, z2, z2}
    """

    original: TrainingSet
    removed: int
    added: int | None

    def __post_init__(self) -> None:
        atoms = range(len(self.original.counts))
        known = self.removed in atoms and (self.added is None or self.added in atoms)
        if not (known and self.original.counts[self.removed]):
            raise InvalidInput(f"cannot replace z{self.removed + 1} by {self._newcomer} in {self.original}")

    @property
    def _newcomer(self) -> str:
        return "nothing" if self.added is None else f"z{self.added + 1}"

    def __str__(self) -> str:
        return f"S = {self.original}, and S' has {self._newcomer} for one z{self.removed + 1}"
