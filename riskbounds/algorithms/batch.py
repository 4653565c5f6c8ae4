"""All runs of one optimizer, as the rows of one array."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.algorithms.orders import Visits
from riskbounds.losses import RidgeLoss
from riskbounds.losses.families.gradients import TermLayout
from riskbounds.model.risks import Risk
from riskbounds.numerics.arrays import Array
from riskbounds.quantities.laws import STEPS, Laws
from riskbounds.quantities.nodes import ALONG_STEPS
from riskbounds.quantities.tensors import Vector

_SHADOW_MARGIN = 32
FLOOR = 1e-13
"""The relative error that each step is taken to have, where none is proved."""
STATE = "state: "
"""Among the recorded names, what sets those of the optimizer's state apart."""


@dataclass
class Batch:
    """All runs of one optimizer: a row of `points` for each training set, visiting order and shadow."""

    S: Risk
    steps: int
    points: Array
    visits: Visits
    copies: int
    recorded: dict[str, Array]
    """By name, an array with a row per step, which the optimizer fills. "w" starts with step 1."""
    start_error: float = 0.0
    """High precision does not remove it, so a run can still amplify it."""
    own_code: bool = False
    """Whether the steps are the user's, who may go through float64 even on high-precision points."""
    coarse_error: float = 0.0
    """What the user's steps lost by computing with fewer bits than float64 has, in all."""

    @property
    def exact(self) -> bool:
        return self.points.dtype == object

    @property
    def needs_shadow(self) -> bool:
        return self.copies > 1 and (self.start_error > 0 or self.own_code or not self.exact)

    @cached_property
    def risks(self) -> tuple[TermLayout, Array]:
        """For a built-in loss, the risks that `picks` chooses from."""
        loss = self.S.instance.loss
        assert isinstance(loss, RidgeLoss)
        frequencies = None if self.visits.atoms else self.S.frequencies_like(self.points)
        return loss.arranged(frequencies, self.points)

    @property
    def visited(self) -> Array | None:
        """The atoms of each step, with those of a minibatch on the axis of z. None unless they were recorded."""
        if "z" not in self.recorded or self.visits.atoms is None:
            return None
        return self.recorded["z"].swapaxes(0, 1).reshape(len(self.S.masses), self.visits.runs, self.steps, -1)

    def fall_back_to_float64(self) -> None:
        self.points = self.points.astype(float)
        self.recorded = {
            name: np.empty(rows.shape) if rows.dtype == object else rows
            for name, rows in self.recorded.items()
        }
        vars(self).pop("risks", None)

    def laid_out(self, values: Array) -> tuple[Array, Any]:
        """From steps by rows to the four axes, with the error that the shadow shows."""
        shape = (self.copies, len(self.S.masses), self.visits.runs, len(values), 1, values.shape[-1])
        both = values.astype(float).transpose(1, 0, 2).reshape(shape)
        if not self.needs_shadow:
            return both[0], 0.0
        apart = np.linalg.norm(both[1] - both[0], axis=-1)
        return both[0], _SHADOW_MARGIN * np.maximum.accumulate(apart, axis=STEPS)

    def state(self, laws: Laws) -> dict[str, Vector]:
        parts = {}
        for name in [key.removeprefix(STATE) for key in self.recorded if key.startswith(STATE)]:
            values, shadow = self.laid_out(self.recorded[STATE + name])
            floor = FLOOR * (self.steps + 1) * np.abs(values).max(initial=0)
            parts[name] = Vector(
                values,
                shadow + floor + self.coarse_error,
                f"{name}_k",
                None,
                math.inf,
                laws,
                axes=ALONG_STEPS,
            )
        return parts

    def picks(self, first: int, count: int) -> Array:
        """For each step and row, the atom visited, or for full gradients the training set. A minibatch adds an axis."""
        size = self.visits.batch_size
        one = (
            np.arange(len(self.S.masses)).repeat(self.visits.runs)[None]
            if self.visits.atoms is None
            else self.visits.atoms(first * size, count * size)
        )
        if size > 1:
            one = one.reshape(count, size, -1).swapaxes(1, 2)
        if "z" in self.recorded:
            self.recorded["z"][first : first + count] = one
        return np.concatenate([one] * self.copies, axis=1) if self.copies > 1 else one
