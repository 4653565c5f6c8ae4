"""The peers' gradients, projections and steps, written for these problems alone and in any array library.

They share no code with our kernels, so that agreement between the two is a check of both.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import interpolate

from riskbounds.bench.problems import KNOTS, LEVELS, Setup

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


class ArrayCode:
    """Each method takes one run or a batch of them. `xp` is numpy, jax.numpy or torch."""

    def __init__(self, setup: Setup, xp: Any, sigmoid: Callable[[Any], Any], **placement: Any) -> None:
        self.setup, self.xp, self._sigmoid = setup, xp, sigmoid
        self.array = lambda values: xp.asarray(values, **placement)
        self.A, self.b, self._ranks = map(self.array, (setup.A, setup.b, np.arange(1.0, setup.d + 1)))
        self._origin = float(interpolate.make_interp_spline(KNOTS, LEVELS, k=1).integrate(KNOTS[0], 0))
        self._pieces = np.column_stack(
            [KNOTS[:-1], np.diff(KNOTS), LEVELS[:-1], np.diff(LEVELS) / np.diff(KNOTS) / 2]
        ).tolist()
        self._ends = [float(x) for x in (KNOTS[0], LEVELS[0], KNOTS[-1], LEVELS[-1])]

    def _profile_slope(self, w: Any) -> Any:
        clip, (first, before, last, after) = self.xp.clip, self._ends
        slope = before * clip(w - first, None, 0.0) + after * clip(w - last, 0.0, None) - self._origin
        for knot, width, level, bend in self._pieces:
            part = clip(w - knot, 0.0, width)
            slope = slope + part * (level + bend * part)
        return slope

    def _slope(self, u: Any) -> Any:
        return u * u * u if self.setup.family == "polynomial" else self._sigmoid(u)

    def mixture(self, frequencies: Any) -> Any:
        """What `gradient` needs of a training set, which is computed once."""
        return frequencies @ self.A if self.setup.family == "profile" else frequencies

    def gradient(self, w: Any, mixture: Any) -> Any:
        if self.setup.family == "profile":
            return self._profile_slope(w) + mixture
        if self.setup.family == "saddle":
            return self.setup.d * w * w * w - (mixture * (w @ self.A.T)) @ self.A
        return (mixture * self._slope(w @ self.A.T + self.b)) @ self.A

    def atom_gradient(self, w: Any, atom: Any) -> Any:
        a = self.A[atom]
        if self.setup.family == "profile":
            return self._profile_slope(w) + a
        return self._slope((a * w).sum(-1) + self.b[atom])[..., None] * a

    def l1_threshold(self, sizes: Any) -> Any:
        falling = -self.xp.sort(-sizes) if self.xp.__name__ != "torch" else sizes.sort(descending=True).values
        return self.xp.amax((falling.cumsum(-1) - self.setup.extent) / self._ranks, -1)

    def project(self, w: Any) -> Any:
        xp, extent = self.xp, self.setup.extent
        if self.setup.shape == "box":
            return xp.clip(w, -extent, extent)
        if self.setup.shape == "l2 ball":
            return w * (extent / xp.clip(xp.sqrt((w * w).sum(-1)), extent, None))[..., None]
        threshold = xp.clip(self.l1_threshold(xp.abs(w)), 0.0, None)[..., None]
        return w - xp.clip(w, -threshold, threshold)

    def step(self, method: str, rate: float, state: Any, data: Any, biases: Any) -> Any:
        """`state` is w, and for Adam its two means. `data` is a mixture, or for SGD an atom."""
        w = state[0]
        g = self.atom_gradient(w, data) if method == "sgd" else self.gradient(w, data)
        if method != "adam":
            return (self.project(w - rate * g),)
        m, v = BETA1 * state[1] + (1 - BETA1) * g, BETA2 * state[2] + (1 - BETA2) * g * g
        return self.project(w - (rate * biases[0]) * m / (self.xp.sqrt(v * biases[1]) + EPSILON)), m, v

    def seeking_step(self, settings: Any, w: Any, on_sphere: Any, mixture: Any) -> tuple[Any, Any, Any]:
        """A step of Algorithm 1 where the gradient is large, and which runs took one."""
        xp, g = self.xp, self.gradient(w, mixture)
        steep = (g * g).sum(-1) >= settings.flat**2
        moved = xp.where(on_sphere[..., None], settings.shrink * w, w - settings.rate * g)
        touches = xp.abs(moved).sum(-1) >= self.setup.extent
        return xp.where(steep[..., None], self.project(moved), w), touches & steep, steep


def adam_biases(steps: int) -> Any:
    return 1 / (1 - np.array([BETA1, BETA2]) ** np.arange(1, steps + 1)[:, None])
