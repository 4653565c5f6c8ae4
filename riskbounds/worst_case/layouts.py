"""Forms and symmetric matrices as rows of floats."""

import functools
import math
from typing import Any

import numpy as np

from riskbounds.numerics.arrays import Array
from riskbounds.worst_case.forms import Form


class Layout:
    """A form as one row of floats: a triangle of its matrix, scaled to keep inner products, and then its numbers."""

    def __init__(self, vectors: int, numbers: int) -> None:
        self.vectors, self.numbers = vectors, numbers
        self.columns, self.rows = np.tril_indices(vectors)
        self.products = len(self.rows)
        self.diagonal = np.flatnonzero(self.rows == self.columns)
        self._scale = np.where(self.rows == self.columns, 1.0, math.sqrt(2))
        self._places = np.empty((vectors, vectors), dtype=int)
        self._places[self.rows, self.columns] = self._places[self.columns, self.rows] = np.arange(
            self.products
        )

    def row(self, form: Form) -> Array:
        row = np.zeros(self.products + self.numbers)
        for key, coefficient in form.terms.items():
            row[self.products + key[0] if len(key) == 1 else key[1] * (key[1] + 1) // 2 + key[0]] = (
                coefficient
            )
        row[: self.products] /= self._scale
        return row

    def packed(self, matrices: Array) -> Array:
        return matrices[..., self.rows, self.columns] * self._scale

    def matrices(self, rows: Array) -> Array:
        return (rows[..., : self.products] / self._scale)[..., self._places]

    def identity(self, axes: Any = slice(None)) -> Array:
        row = np.zeros(self.products + self.numbers)
        row[self.diagonal[axes]] = 1
        return row


layout_of = functools.cache(Layout)


def as_floats(parts: list[Any], size: int) -> Array:
    """The coefficients of vectors, or of forms that have numbers only."""
    floats = np.zeros((len(parts), size))
    for row, part in enumerate(parts):
        for key, coefficient in part.terms.items():
            floats[row, key if type(key) is int else key[0]] = coefficient
    return floats
