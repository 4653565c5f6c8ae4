"""Training sets as a claim sees them: one, or a batch that stands for their whole distribution."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.losses import Instance, Replacement, TrainingSet, local_minima, minimize
from riskbounds.losses.drawn.counts import sample_size
from riskbounds.losses.families.ridge_loss import bounded_ridge_loss
from riskbounds.losses.instance import CONSTANT_ROUNDING
from riskbounds.losses.solvers.local_minima import MAX_CELLS, Landscape
from riskbounds.model.risks import AtIndex, Risk
from riskbounds.numerics.arrays import Array
from riskbounds.quantities.graph import is_arithmetic, parts_first
from riskbounds.quantities.laws import (
    CERTAIN,
    MIN_ROWS,
    SETS,
    Draw,
    Law,
    Laws,
    along,
    enumerate_counts,
    on_axis,
)
from riskbounds.quantities.nodes import LENGTH, PURE, Symbol
from riskbounds.quantities.operations import Op
from riskbounds.quantities.quantity import Event, Number, Quantity, constant, indices, observed, plain, whole
from riskbounds.quantities.tensors import Vector, norm
from riskbounds.support.errors import InvalidInput
from riskbounds.trials import costs
from riskbounds.trials.interruptions import NoProgram
from riskbounds.trials.trial import current, is_tracing

# How much thinner than the full list a coarse one may be. A confirmation can still afford the full one.
COARSEST = 256
_FEW_ATOMS = 32


@dataclass(eq=False)
class Coupling:
    """What neighbouring sets share: all points but one, and the indices that a random algorithm draws."""

    common: Array
    orders: dict[Any, Any] = field(default_factory=dict)


class Sample(Risk):
    """A training set S with its empirical risk R_S, or a random one that stands for all sets of its size `n`.

    It has `risk`, `gradient`, `hessian`, `gap` and `minimum`, and optimizers run on it. Get one from
    `problem.samples(n)`, `problem.neighbours(n)` or `problem.training_set(*counts)`, or draw it with `training_sets`.
    """

    def __init__(
        self,
        instance: Instance,
        coupling: Coupling,
        extra: Array | None,
        n: Quantity,
        laws: Laws = CERTAIN,
        subscript: str = "_S",
    ) -> None:
        """Each training set has the points of a row of the `coupling`, and one `extra` atom if that is given."""
        counts = coupling.common
        if counts.shape[1] != instance.loss.atoms:
            raise InvalidInput(f"a training set needs {instance.loss.atoms} counts, not {counts.shape[1]}")
        if extra is not None:
            counts = counts + (extra[:, None] == np.arange(counts.shape[1]))
        super().__init__(instance, counts, subscript, laws)
        self.coupling, self.extra, self.orders = coupling, extra, coupling.orders
        self.n = n
        """The number of points in the training set."""

    def __getitem__(self, index: Number) -> AtIndex:
        """The loss at the point with this `index`, which may be random. Neighbouring sets differ at the index 0."""
        return AtIndex(self, index)

    def __iter__(self) -> Iterator[AtIndex]:
        return map(self.__getitem__, range(self.n))

    def atoms_at(self, index: Quantity) -> Array:
        n, source = whole(self.n), index
        while source.op in (Op.SLICE, Op.SPREAD):
            source = source.args[0]
        if self.laws[SETS] and not (source.op is Op.DRAW and source.detail.uniform_on == n):
            raise InvalidInput(
                "the points of a random training set have no order, so its index must come straight from "
                "random_index(S.n) or random_indices(S.n)"
            )
        current().findings.visits_points = True
        place, (sizes, atoms) = indices(index, n, "the training set"), self.slots
        ends = np.cumsum(sizes, axis=1)
        if len(ends) == 1:
            return atoms[0, np.searchsorted(ends[0], place, side="right")]
        current().budget.charge(costs.sampling(len(ends) * place[0].size, ends.shape[1]) / 16)
        slot = (on_axis(SETS, ends) <= place[..., None]).sum(axis=-1, keepdims=True)
        return np.take_along_axis(on_axis(SETS, atoms), slot, axis=-1)[..., 0]

    @cached_property
    def slots(self) -> tuple[Array, Array]:
        """Coupled sets have the same sizes, and the slots in which they differ come first."""
        sizes = self.coupling.common
        used = np.flatnonzero(sizes.any(axis=0))
        sizes, atoms = sizes[:, used], np.broadcast_to(used, (len(sizes), len(used)))
        if self.extra is None:
            return sizes, atoms
        return np.column_stack([np.ones_like(self.extra), sizes]), np.column_stack([self.extra, atoms])

    def minimum_near(self, center: Vector, within: Number) -> Vector:
        """The global minimum on the part of W within a distance of a fixed point."""
        self._charge_solving()
        points, radii, _ = minimize(
            bounded_ridge_loss(self.instance.loss), self.frequencies, center.center.ravel(), plain(within)
        )
        return self._points(
            points, radii + np.max(center.radius), f"w*{self.subscript}({{}})", args=(center,)
        )

    def is_local_minimum(self, w: Vector, center: Vector, within: Number) -> Event:
        """Whether w, the result of `minimum_near(center, within)`, is interior and stationary."""
        inside = (norm(w - center) < within).low * (self.instance.domain.depth(w.center) > w.radius)
        flat = norm(self.gradient(w)).low <= 0
        return observed("{} is a local minimum", inside, np.maximum(inside, flat), self.laws, (w,))

    @cached_property
    def landscape(self) -> Landscape:
        trial, loss = current(), bounded_ridge_loss(self.instance.loss)
        cell = costs.landscape_cell(loss)
        affordable = min(trial.budget.left / cell / 2, MAX_CELLS * len(self.masses))
        found = local_minima(loss, self.frequencies, int(affordable))
        trial.budget.record(cell * found.cells)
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
        symbol = Symbol(f"dist({{}}, minima of {self.name})", LENGTH, (0.0, np.inf), (0.0, 2 * w.size))
        return Quantity((low, value, high), symbol, self.laws, (w,))


def draw_counts(chances: Array, n: int, size: int, copies: int = 1) -> tuple[Array, Law | None]:
    """Count vectors for n points: fewer for a loss of a larger `size`. A listed one is used `copies` times."""
    trial = current()
    if len(chances) == 1:
        return np.array([[n]]), None
    rows = max(trial.settings.rows * 16 // max(size, 16), MIN_ROWS)
    limit = max(2 * rows // max(copies // 4, 1), 1)
    can_list = len(chances) <= max(limit, _FEW_ATOMS) and copies <= _FEW_ATOMS**2
    draw = Draw(n, tuple(chances.tolist()), rows, limit * can_list)
    if (stand_in := trial.settings.stand_in) and stand_in[1].draw == draw:
        return stand_in
    coarsest = COARSEST if trial.settings.coarse else 1
    if not (listed := can_list and enumerate_counts(n, draw.chances, limit, coarsest)):
        trial.budget.charge(costs.sampling(rows, len(chances)))
        return trial.rng.multinomial(n, chances, rows), Law(draw=draw)
    counts, law, thinned = listed
    trial.findings.approximate |= thinned
    trial.findings.enumerated = True
    return counts, replace(law, draw=draw)


def _draw(instance: Instance, n: int, copies: int = 1) -> tuple[Array, Law | None]:
    return draw_counts(instance.loss.probabilities, n, instance.loss.terms * instance.d, copies)


def set_laws(law: Law | None, weights: Array | None = None) -> Laws:
    """A law of count vectors, on the axis of training sets, with other `weights` if they are given."""
    if law is None or law.weights is None:
        return along(SETS, law)
    weights = on_axis(SETS, law.weights if weights is None else weights)
    return along(SETS, Law(weights, law.tail, 2 * law.rounding, draw=law.draw))


def size_of_sample(n: Number) -> Quantity:
    """n as a quantity. The trial notes what it is made from, whatever the claim calls that."""
    size = sample_size(plain(n))
    quantity = n if isinstance(n, Quantity) else constant(size, "n", PURE)
    parts = parts_first([quantity], is_arithmetic) if quantity.args else ()
    leaves = (node for node in parts if node.op is Op.ARGUMENT)
    current().findings.sample_sizes += list(leaves) or [quantity]
    return quantity


def all_samples(instance: Instance, n: Quantity) -> Sample:
    counts, law = _draw(instance, whole(n))
    return Sample(instance, Coupling(counts), None, n, set_laws(law))


def _pair(
    instance: Instance, common: Array, removed: Array, added: Array | None, n: Quantity, laws: Laws
) -> tuple[Sample, Sample]:
    if added is None and not common[0].any():
        raise InvalidInput("n must be at least 2 for a point to be removed")
    coupling = Coupling(common)
    # A shorter set has other indices, so random runs on it cannot be coupled.
    other = Coupling(common) if added is None else coupling
    size = n - 1 if added is None else n
    return Sample(instance, coupling, removed, n, laws), Sample(instance, other, added, size, laws, "_S'")


def all_neighbours(instance: Instance, n: Quantity, remove: bool = False) -> tuple[Sample, Sample]:
    """S and S' share n - 1 points. By symmetry it does not matter which index is replaced."""
    atoms, chances = instance.loss.atoms, instance.loss.probabilities
    extras = (atoms,) if remove else (atoms, atoms)
    common, law = _draw(instance, whole(n) - 1, math.prod(extras))
    if law is not None and law.weights is None:
        chosen, laws = current().rng.choice(atoms, (len(extras), len(common)), p=chances), set_laws(law)
    else:
        indices = np.indices((len(common), *extras)).reshape(len(extras) + 1, -1)
        rows, chosen = indices[0], indices[1:]
        weights = (
            None if law is None or law.weights is None else law.weights[rows] * chances[chosen].prod(axis=0)
        )
        common, laws = common[rows], set_laws(law, weights)
    return _pair(instance, common, chosen[0], None if remove else chosen[1], n, laws)


def one_sample(instance: Instance, training_set: TrainingSet) -> Sample:
    counts = np.array([training_set.counts], dtype=np.int64)
    return Sample(instance, Coupling(counts), None, size_of_sample(int(counts.sum())))


def coupled(one: Sample, other: Sample) -> tuple[Sample, Sample]:
    if not all(isinstance(S, Sample) and not any(S.laws) for S in (one, other)):
        raise InvalidInput(
            "coupled needs two fixed training sets; for random ones, use problem.neighbours(n)"
        )
    if one.instance is not other.instance or whole(one.n) != whole(other.n):
        raise InvalidInput("coupled needs two training sets of one problem, with the same number of points")
    if is_tracing():
        raise NoProgram("it couples two training sets")
    common, orders = np.minimum(one.masses, other.masses)[0], dict[Any, Any]()
    # The points that differ are paired off in the order of their atoms.
    ends = [np.cumsum(S.masses[0] - common) for S in (one, other)]
    cuts, shared = np.union1d(0, ends), np.flatnonzero(common)
    pair = [
        Sample(S.instance, Coupling(S.masses, orders), None, S.n, subscript=subscript)
        for S, subscript in ((one, "_S"), (other, "_S'"))
    ]
    for S, own in zip(pair, ends, strict=True):
        atoms = np.append(np.searchsorted(own, cuts[:-1], side="right"), shared)
        S.slots = np.append(np.diff(cuts), common[shared])[None], atoms[None]
    return pair[0], pair[1]


def one_pair(instance: Instance, replacement: Replacement) -> tuple[Sample, Sample]:
    common = np.array([replacement.original.counts], dtype=np.int64)
    common[0, replacement.removed] -= 1
    added = None if replacement.added is None else np.array([replacement.added])
    return _pair(
        instance,
        common,
        np.array([replacement.removed]),
        added,
        size_of_sample(int(common.sum()) + 1),
        CERTAIN,
    )
