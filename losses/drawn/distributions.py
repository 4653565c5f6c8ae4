"""Data for claims with no loss: a random number, or a sequence."""

from dataclasses import dataclass

from riskbounds.losses.validation import checked_masses, finite_array
from riskbounds.numerics.arrays import Array


@dataclass(eq=False)
class Distribution:
    """A random number that takes each of `values` with a probability proportional to its entry of `masses`.

    Distribution([0, 1], [3, 1])  # 1 with probability 1/4
    """

    values: Array
    masses: Array

    def __post_init__(self) -> None:
        self.values = finite_array(self.values, "values", (None,))
        self.masses = checked_masses(self.masses, len(self.values))

    def __str__(self) -> str:
        chances = self.masses / self.masses.sum()
        return ", ".join(
            f"{value:.6g} with probability {chance:.6g}"
            for value, chance in zip(self.values, chances, strict=True)
        )
