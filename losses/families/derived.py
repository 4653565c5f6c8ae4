"""What all built-in losses have in common."""

from abc import abstractmethod

import numpy as np

from riskbounds.losses.base import Constants, Loss
from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import InvalidInput


class DerivedLoss(Loss):
    """Its constants and its rounding errors follow from its fields, and it runs in high precision."""

    has_high_precision = True
    measured_rounding = None

    def provenance(self, name: str) -> str:
        return "derived"

    def audit(self, points: Array) -> None:
        """Nothing is declared, so nothing can be false."""


class WholeSpaceLoss(DerivedLoss):
    _allows_whole_space = True

    @property
    def global_constants(self) -> Constants:
        return self.constants


class SingleFunction(WholeSpaceLoss):
    """It has no data."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.domain.bounded or self.atoms != 1:
            raise InvalidInput(
                f"{type(self).__name__} is one function on R^d: give it whole_space(d) and the masses [1]"
            )

    @abstractmethod
    def _at(self, order: int, points: Array) -> Array: ...

    def derivative(self, order: int, frequencies: Array, points: Array) -> Array:
        return frequencies.reshape(frequencies.shape[:-1] + (1,) * order) * self._at(order, points)

    def at_atoms(self, order: int, atoms: Array, points: Array) -> Array:
        return self.derivative(order, np.ones((*np.shape(atoms), 1)), points)
