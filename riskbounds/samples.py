"""Training sets as a claim sees them: one, or a batch that stands for their whole distribution."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.losses import Instance, InvalidInput, Replacement, TrainingSet, local_minima
from riskbounds.losses.arithmetic import Array
from riskbounds.losses.instance import CONSTANT_ROUNDING
from riskbounds.losses.landscape import MAX_CELLS, Landscape
from riskbounds.quantities.laws import CERTAIN, SETS, Law, Laws, along, enumerate_counts, on_axis
from riskbounds.quantities.quantity import (
    GRADIENT,
    LENGTH,
    PURE,
    Event,
    Number,
    Quantity,
    Symbol,
    constant,
    observed,
)
from riskbounds.quantities.tensors import Vector, norm
from riskbounds.risks import Risk
from riskbounds.trial import current

MIN_ROWS = 24
# How much thinner than the full list a coarse one may be. A confirmation can still afford the full one.
_COARSEST = 256


@dataclass(eq=False)
class Coupling:
    """What neighbouring sets share: all points but one, and the indices that a random algorithm draws."""

    common: Array
    orders: dict[int, Any] = field(default_factory=dict)


class Sample(Risk):
    """The empirical risk R_S. Each row of `masses` is a training set: the coupling's, plus one `extra` atom."""

    def __init__(
        self,
        instance: Instance,
        coupling: Coupling,
        extra: Array | None,
        laws: Laws = CERTAIN,
        name: str = "R_S",
    ) -> None:
        counts = coupling.common
        if counts.shape[1] != instance.loss.atoms:
            raise InvalidInput(f"a training set needs {instance.loss.atoms} counts, not {counts.shape[1]}")
        if extra is not None:
            counts = counts + (extra[:, None] == np.arange(counts.shape[1]))
        super().__init__(instance, counts, name, laws)
        self.coupling, self.extra = coupling, extra
        self.n = constant(counts[0].sum(), "n", PURE)

    def minimum_near(self, center: Vector, within: Number) -> Vector:
        """The global minimum on the part of W within a distance of a fixed point."""
        points, radii, _ = self._solve(center.center.ravel(), float(within))
        return self._points(
            points, radii + np.max(center.radius), f"w*{self.name[1:]},{center.name.removeprefix('w*_')}"
        )

    def is_local_minimum(self, w: Vector, center: Vector, within: Number) -> Event:
        """Whether w, the result of `minimum_near(center, within)`, is interior and stationary."""
        inside = (norm(w - center) < within).low * (self.instance.domain.depth(w.center) > w.radius)
        flat = norm(self.gradient(w)).low <= 0
        return observed(f"({w.name} is a local minimum)", inside, np.maximum(inside, flat), self.laws)

    @cached_property
    def landscape(self) -> Landscape:
        trial, loss = current(), self.instance.loss
        cell = 8 * loss.weights.shape[1] * (loss.d + 8) ** 2
        affordable = min((trial.max_work - trial.work) / cell / 2, MAX_CELLS * len(self.masses))
        found = local_minima(loss, self.frequencies, int(affordable))
        trial.work += cell * found.cells
        return found

    @property
    def minima_count(self) -> Quantity:
        """How many interior local minima the empirical risk has."""
        count = on_axis(SETS, self.landscape.counts.astype(float))
        most = np.where(on_axis(SETS, self.landscape.complete), count, np.inf)
        return Quantity((count, count, most), Symbol(f"#minima({self.name})", PURE, (0.0, np.inf)), self.laws)

    def distance_to_minima(self, w: Vector) -> Quantity:
        """The distance to the nearest interior local minimum, which is infinite if there is none."""
        points, radii, _, complete, _ = self.landscape
        apart = np.linalg.norm(on_axis(SETS, points) - w.center[..., None, :], axis=-1)
        error = on_axis(SETS, radii) + np.expand_dims(w.radius, -1) + CONSTANT_ROUNDING * w.size
        low, value, high = (
            np.fmin.reduce(apart + side * error, axis=-1, initial=np.inf) for side in (-1, 0, 1)
        )
        low = np.where(on_axis(SETS, complete), np.maximum(low, 0), 0.0)
        symbol = Symbol(f"dist({w.name}, minima of {self.name})", LENGTH, (0.0, np.inf), (0.0, 2 * w.size))
        return Quantity((low, value, high), symbol, self.laws)

    @property
    def outward_slope(self) -> Quantity:
        """A beta with <grad R_S(w), w> >= beta on the boundary of W, for every set of the batch."""
        rows = self.frequencies if self.laws is CERTAIN else np.eye(self.instance.loss.atoms)
        return constant(self.instance.outward_slope(rows).min(), "beta", GRADIENT, CONSTANT_ROUNDING)


def _draw(instance: Instance, n: int, copies: int) -> tuple[Array, Law | None]:
    """Count vectors for n points. An enumerated one will be used `copies` times."""
    loss, trial = instance.loss, current()
    if loss.atoms == 1:
        return np.array([[n]]), None
    rows = max(trial.rows * 16 // max(loss.directions.size, 16), MIN_ROWS)
    chances = tuple(loss.probabilities.tolist())
    listed = enumerate_counts(
        n, chances, max(2 * rows // max(copies // 4, 1), 1), _COARSEST if trial.coarse else 1
    )
    if listed is None:
        return trial.rng.multinomial(n, chances, rows), Law()
    counts, law, thinned = listed
    trial.approximate |= thinned
    trial.enumerated = True
    return counts, law


def _placed(weights: Array, law: Law) -> Laws:
    return along(SETS, Law(on_axis(SETS, weights), law.tail, 2 * law.rounding))


def all_samples(instance: Instance, n: int) -> Sample:
    counts, law = _draw(instance, n, 1)
    laws = along(SETS, law) if law is None or law.weights is None else _placed(law.weights, law)
    return Sample(instance, Coupling(counts), None, laws)


def _pair(
    instance: Instance, common: Array, removed: Array, added: Array, laws: Laws
) -> tuple[Sample, Sample]:
    coupling = Coupling(common)
    return Sample(instance, coupling, removed, laws), Sample(instance, coupling, added, laws, "R_S'")


def all_neighbours(instance: Instance, n: int) -> tuple[Sample, Sample]:
    """S and S' share n - 1 points. By symmetry it does not matter which index is replaced."""
    atoms, chances = instance.loss.atoms, instance.loss.probabilities
    common, law = _draw(instance, n - 1, atoms * atoms)
    if law is not None and law.weights is None:
        removed, added = current().rng.choice(atoms, (2, len(common)), p=chances)
        return _pair(instance, common, removed, added, along(SETS, law))
    rows, removed, added = np.indices((len(common), atoms, atoms)).reshape(3, -1)
    laws = CERTAIN
    if law is not None and law.weights is not None:
        laws = _placed(law.weights[rows] * chances[removed] * chances[added], law)
    return _pair(instance, common[rows], removed, added, laws)


def one_sample(instance: Instance, training_set: TrainingSet) -> Sample:
    return Sample(instance, Coupling(np.array([training_set.counts])), None)


def one_pair(instance: Instance, replacement: Replacement) -> tuple[Sample, Sample]:
    common = np.array([replacement.original.counts])
    common[0, replacement.removed] -= 1
    return _pair(instance, common, np.array([replacement.removed]), np.array([replacement.added]), CERTAIN)
