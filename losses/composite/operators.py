"""Operators from R^d to R^d: a matrix plus any nonexpansive map through a table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskbounds.losses.base import Constants
from riskbounds.losses.composite.base import Part, exact_beside, sizes
from riskbounds.losses.composite.sets import envelope_slope
from riskbounds.losses.families.rounded_maxima import RoundedMaximum, at_rows
from riskbounds.losses.formulas import vector, weighted_sum
from riskbounds.losses.validation import finite_array
from riskbounds.numerics.arrays import EPS, Array
from riskbounds.support.errors import InvalidInput


@dataclass(eq=False)
class VectorField(Part):
    """The operator A(w) = tilt + matrix v + gain N(v), where v = w - center. Points are drawn within `scale` of 0.

    N is a nonexpansive map with N(0) = 0 that takes each row of `inputs` to that row of `outputs`. If no such map
    exists, N is still nonexpansive, and differs from the table. L1 is a Lipschitz constant of A, and A is mu-strongly
    monotone. With `of_map`, a claim receives the map w - A(w).

        VectorField([0, 0], [0, 0], [[0, -1], [1, 0]])  # a rotation by a right angle
    """

    noun = "an operator"

    center: Array
    tilt: Array
    matrix: Array
    gain: float = 0.0
    inputs: Array | None = None
    outputs: Array | None = None
    scale: float = 1.0
    of_map: bool = False

    def __post_init__(self) -> None:
        self._place(self.center, self.tilt)
        self.matrix = finite_array(self.matrix, "matrix", (self.d, self.d))
        self.gain, self.terms = finite_array(self.gain, "gain", ()).item(), self.d
        if self.gain < 0:
            raise InvalidInput(f"gain must not be negative, as {self.gain} is")
        if self.gain:
            self.inputs = finite_array(self.inputs, "inputs", (None, self.d))
            self.outputs = finite_array(self.outputs, "outputs", self.inputs.shape)
            # Kirszbraun's extension: half of the gradient of an envelope on R^2d, which is 1/2-cocoercive.
            slopes = np.vstack([np.zeros(2 * self.d), np.hstack([self.inputs, self.outputs])])
            drops = np.maximum(slopes**2 @ np.repeat([0.25, -0.25], self.d), 0)
            self._envelope = RoundedMaximum(slopes, drops, 2.0, 0.0)
            self.terms += 8 * len(slopes)

    def distance_from(self, multiple: float) -> float:
        """A Lipschitz constant of A(w) - multiple w."""
        return float(np.linalg.norm(self.matrix - multiple * np.eye(self.d), 2)) + self.gain

    @cached_property
    def constants(self) -> Constants:
        least = float(np.linalg.eigvalsh((self.matrix + self.matrix.T) / 2)[0])
        return Constants(L1=self.distance_from(0), mu=least - self.gain)

    @cached_property
    def noise(self) -> tuple[float, ...]:
        far = self.scale + self._offset
        size = (float(np.linalg.norm(self.matrix)) + self.gain) * far + self._steepness
        table = self.gain and self.gain * self._envelope.noise(far)[1]
        return np.inf, (self.d + 16) * EPS * size + table, np.inf

    def _at(self, _order: int, points: Array) -> Array:
        center, tilt, matrix, gain = (
            exact_beside(points, part) for part in (self.center, self.tilt, self.matrix, self.gain)
        )
        values = tilt + (steps := points - center) @ matrix.T
        if gain:
            values += gain * envelope_slope(self._envelope, np.hstack([steps, 0 * steps])).center[:, self.d :]
        return values

    def derivative(self, order: int, frequencies: Array, points: Array) -> Array:
        return at_rows(self._at, 1, points) if order == 1 else self.at_atoms(order, frequencies, points)

    def describe(self) -> str:
        name, sign = ("T", -1) if self.of_map else ("A", 1)
        matrix, start = (
            (np.eye(self.d) - self.matrix, self.center - self.tilt)
            if self.of_map
            else (self.matrix, self.tilt)
        )
        terms = [
            (float(start.any()), vector(start)),
            (float(matrix.any()), "B v"),
            (sign * self.gain, "N(v)"),
        ]
        lines = [
            f"{name}(w) = {weighted_sum(terms)}",
            f"v = w - ({vector(self.center).strip('()')}); B has the rows {', '.join(map(vector, matrix))}",
        ]
        if self.gain and self.inputs is not None:
            points = self.center + np.vstack([np.zeros(self.d), self.inputs])
            values = self._at(1, points)
            rows = zip(points, points - values if self.of_map else values, strict=True)
            shown = ", ".join(
                dict.fromkeys(f"{name}({vector(w).strip('()')}) = {vector(a)}" for w, a in rows)
            )
            lines.append(f"N is a nonexpansive map for which {shown}")
        return "\n".join(lines)


@dataclass(eq=False)
class Errors(Part):
    """The rows of `directions`, in turn and repeated, as the errors of an inexact method. None is longer than 1."""

    noun = "a sequence of errors"

    scale = 1.0

    directions: Array

    def __post_init__(self) -> None:
        self.directions = finite_array(self.directions, "directions", (None, None))
        self._place(0 * self.directions[0])
        if sizes(self.directions).max() > 1:
            raise InvalidInput("no direction of an error may be longer than 1")

    def describe(self) -> str:
        return f"the errors are their limits times {', '.join(map(vector, self.directions))}, in turn"
