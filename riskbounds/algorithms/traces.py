"""What a claim can read off a recorded run."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbounds.losses.solvers.global_minima import global_minima
from riskbounds.model.risks import Risk
from riskbounds.numerics.arrays import Array
from riskbounds.quantities.laws import ATOMS
from riskbounds.quantities.nodes import ALONG_STEPS, GRADIENT, LOSS, Symbol
from riskbounds.quantities.quantity import Quantity, measured
from riskbounds.quantities.reductions import total
from riskbounds.quantities.tensors import Vector


@dataclass
class Trace:
    """A recorded run on the risk `S`, from an optimizer's `trace(S, t)`.

    `w` has the iterates 0 to t, and step k goes from w[k] to w[k + 1]. `losses`, `gradients` and each vector of the
    dict `state` have an entry for each step, and `regret` sums them up.
    """

    S: Risk
    w: Vector
    """The iterates 0 to t."""
    state: dict[str, Vector]
    """The optimizer's state after each step."""
    _atoms: Array | None

    def _visited(self, order: int) -> tuple[Array, Any]:
        assert self._atoms is not None
        before = self.w[:-1]
        values = self.S.instance.loss.at_atoms(order, self._atoms, before.center)
        return values.mean(axis=ATOMS, keepdims=True), self.S.error(order, before) * values.shape[ATOMS]

    @property
    def losses(self) -> Quantity:
        """The loss that each step saw: that of its minibatch, or for full gradients the risk, at w[k]."""
        if self._atoms is None:
            return self.S.risk(self.w[:-1])
        M = self.S.instance.derived("M")
        return measured(*self._visited(0), Symbol("f({}, z_k)", LOSS, (-M, M)), self.w.laws, (self.w,))

    @property
    def gradients(self) -> Vector:
        """The gradient of that loss at w[k]."""
        if self._atoms is None:
            return self.S.gradient(self.w[:-1])
        size = self.S.instance.derived("L0")
        return Vector(*self._visited(1), "g_k", GRADIENT, size, self.w.laws, axes=ALONG_STEPS)

    @property
    def regret(self) -> Quantity:
        """The sum of `losses`, minus the least that a fixed point of W would have had."""
        if self._atoms is None:
            return total(self.S.gap(self.w[:-1]))
        loss, (*batch, steps, size) = self.S.instance.loss, self._atoms.shape
        seen = np.array(
            [np.bincount(row, minlength=loss.atoms) for row in self._atoms.reshape(-1, steps * size)]
        ) / (steps * size)
        points, _, excess = global_minima(loss, seen)
        incurred, shape = total(self.losses), (*batch, 1, 1)
        value = incurred.estimate - steps * loss.derivative(0, seen, points).reshape(shape)
        error = incurred.high - incurred.low + steps * (excess.reshape(shape) + loss.noise[0])
        most = steps * self.S.value_range
        return measured(value, error, Symbol("regret", LOSS, (-most, most)), self.w.laws)
