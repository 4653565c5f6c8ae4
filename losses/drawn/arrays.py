"""Data for claims about vectors and matrices, and about the finite classes whose losses those hold."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from riskbounds.losses.domains import MAX_DIMENSION
from riskbounds.losses.formulas import number
from riskbounds.losses.validation import checked_masses, finite_array
from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import InvalidInput


def as_text(values: Array) -> str:
    """A vector, or a matrix as a list of rows."""
    return f"[{', '.join(map(number if values.ndim == 1 else as_text, values))}]"


@dataclass(eq=False)
class Entries:
    """A vector or a matrix with exactly these `values`. Strategies draw it, and an example can give it.

        Entries([[2, 1], [1, 2]])                  # a matrix
        Entries([[0, 1], [1, 0]], "steps")         # two vectors, one for each step
        Entries([[0, 1], [1, 0]], "z", [3, 1])     # a random vector, which is [1, 0] with probability 1/4

    With `along`, the first axis lists the steps or the data points. The chances of those are in proportion to `masses`.
    """

    values: Array
    along: Literal["steps", "z"] | None = None
    masses: Array | None = None

    def __post_init__(self) -> None:
        if self.along not in ("steps", "z", None) or (self.masses is not None and self.along != "z"):
            raise InvalidInput(f'along must be "steps", "z" or None, and "z" with masses, not {self.along!r}')
        depth, inner = 0, self.values
        while isinstance(inner, list | tuple | np.ndarray) and len(inner):
            depth, inner = depth + 1, inner[0]
        rank = 2 if depth - bool(self.along) > 1 else 1
        self.values = finite_array(self.values, "values", (None,) * (rank + bool(self.along)))
        if max(self.values.shape[-rank:]) > MAX_DIMENSION:
            raise InvalidInput(f"a dimension may be {MAX_DIMENSION}, not {max(self.values.shape[-rank:])}")
        if self.along == "z":
            count = len(self.values)
            self.masses = checked_masses(np.ones(count) if self.masses is None else self.masses, count)

    @property
    def d(self) -> int:
        return int(self.values.shape[-1])

    def __len__(self) -> int:
        """The number of steps or of z. Of a single vector or matrix, that of its rows."""
        return len(self.values)

    @property
    def elements(self) -> list[Entries]:
        """The vector or matrix at each step or z."""
        return [Entries(one) for one in self.values] if self.along else [self]

    @property
    def kind(self) -> str:
        single = "vector" if self.values.ndim - bool(self.along) == 1 else "matrix"
        return {None: f"a {single}", "steps": f"a {single} for each step", "z": f"a random {single}"}[
            self.along
        ]

    def __repr__(self) -> str:
        masses = None if self.masses is None else self.masses.tolist()
        return f"Entries({self.values.tolist()}, {self.along!r}, {masses})"

    def __str__(self) -> str:
        texts: Any = map(as_text, self.values if self.along else [self.values])
        if self.masses is not None:
            chances = map(number, self.masses / self.masses.sum())
            texts = map("{} with probability {}".format, texts, chances, strict=True)
        return f"({', '.join(texts)})" if self.along == "steps" else ", ".join(texts)


@dataclass(eq=False)
class LearningRule:
    """A rule that gives each hypothesis a chance, from the vector r of their empirical risks.

    The scores are `weights @ r + offsets`, and the chances are their softmax, or if it `is_hard` their hardmax.
    """

    weights: Array
    offsets: Array
    is_hard: bool = False

    def __post_init__(self) -> None:
        self.offsets = finite_array(self.offsets, "offsets", (None,))
        self.weights = finite_array(self.weights, "weights", (self.d, self.d))

    @property
    def d(self) -> int:
        return len(self.offsets)

    def __str__(self) -> str:
        kind = "hardmax" if self.is_hard else "softmax"
        return f"r -> {kind}({as_text(self.weights)} r + {as_text(self.offsets)})"
