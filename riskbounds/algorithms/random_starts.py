"""Pairing the outcomes of a random start with the runs that go on from it."""

import numpy as np

from riskbounds.algorithms.orders import Order, Visits, visits
from riskbounds.model.risks import Risk
from riskbounds.numerics.arrays import Array
from riskbounds.quantities.joint_laws import Listed, Sampled, aligned, runs_in
from riskbounds.quantities.laws import RUNS, joint, on_axis, with_law
from riskbounds.quantities.quantity import Quantity
from riskbounds.quantities.tensors import Vector


def visits_from(
    start: Vector, S: Risk, steps: int, order: Order, size: int, stream: int
) -> tuple[Vector, Visits]:
    """The start on the outcomes of the runs, and what those visit."""
    law, sets = start.laws[RUNS], len(S.masses)
    if law is None or not (
        isinstance(law, Listed | Sampled) or stream not in (one.number for one in law.streams)
    ):
        return start, visits(S, steps, order, law, start.extent(RUNS), size, stream)
    # The indices are those of a run from a fixed start, so that the two are coupled.
    alone = visits(S, steps, order, None, 1, size, stream, runs_in(law))
    numbers = on_axis(RUNS, np.arange(float(alone.runs)))
    start, run = aligned(start, Quantity((numbers,) * 3, None, with_law(RUNS, alone.law, S.laws)), sets=sets)
    own = np.broadcast_to(run.estimate, (sets, start.extent(RUNS), 1, 1))[None, :, :, 0, 0].astype(int)

    def atoms(first: int, count: int) -> Array:
        assert alone.atoms
        picks = alone.atoms(first, count)
        return np.take_along_axis(picks.reshape(len(picks), sets, -1), own, axis=2).reshape(len(picks), -1)

    return start, Visits(
        own.shape[2], joint(start.laws, run.laws)[RUNS], alone.atoms and atoms, None, alone.batch_size
    )
