"""The data points that SGD visits: every sequence where there are few, and random ones otherwise."""

from collections.abc import Callable

import numpy as np

from riskbounds.algorithms.kernels import pick_atoms
from riskbounds.losses.arithmetic import EPS, Array
from riskbounds.quantities.laws import SETS, Law
from riskbounds.samples import MIN_ROWS, Sample
from riskbounds.trial import current

Picker = Callable[[int, int], Array]
"""Given the first step and a number of steps, the atom for each step and each run of each set."""


def _slots(S: Sample) -> tuple[Array, Array]:
    """Each set's groups of equal points: their shares and atoms. Neighbouring sets have the same shares."""
    sizes = S.coupling.common
    atoms = np.broadcast_to(np.arange(sizes.shape[1]), sizes.shape)
    used = sizes.any(axis=0)
    sizes, atoms = sizes[:, used], atoms[:, used]
    if S.extra is not None:
        sizes, atoms = np.column_stack([np.ones_like(S.extra), sizes]), np.column_stack([S.extra, atoms])
    return sizes / float(S.n), np.ascontiguousarray(atoms)


def data_order(S: Sample, steps: int) -> tuple[int, Law | None, Picker]:
    """The number of runs on each set, their law, and their atoms. Neighbouring sets visit the same indices."""
    shares, atoms = _slots(S)
    sets, slots = shares.shape
    if S.instance.loss.atoms == 1 or slots == 1 or steps == 0:
        return 1, None, lambda _first, _count: atoms[:, :1].T.copy()
    trial, shared = current(), S.coupling.orders
    if steps <= 20 and sets * slots**steps <= 4 * trial.rows:
        paths = np.indices((slots,) * steps).reshape(steps, -1)
        chances = shares[:, paths].prod(axis=1)[:, :, None, None]
        law = shared.setdefault(steps, Law(chances, rounding=2 * steps * EPS))
        # An empty slot's paths have no weight, but must still be ones that could happen.
        possible = np.where(shares > 0, atoms, np.take_along_axis(atoms, shares.argmax(axis=1)[:, None], 1))
        picks = np.ascontiguousarray(possible[:, paths].transpose(1, 0, 2).reshape(steps, -1))
        trial.enumerated = True
        return paths.shape[1], law, lambda first, count: picks[first : first + count]

    sampled_sets = (set_law := S.laws[SETS]) is not None and set_law.weights is None
    runs = 1 if sampled_sets else max(trial.rows // sets, MIN_ROWS)
    seed, law = shared.setdefault(steps, (int(trial.rng.integers(2**63)), Law()))
    rng = np.random.default_rng(seed)
    thresholds, atoms = np.repeat(np.cumsum(shares, axis=1), runs, axis=0), np.repeat(atoms, runs, axis=0)
    return runs, law, lambda _first, count: pick_atoms(rng.random((count, sets * runs)), thresholds, atoms)
