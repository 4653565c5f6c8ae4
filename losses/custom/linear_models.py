"""Losses of a linear prediction, phi(<x, w> + b), on any number of atoms."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from riskbounds.losses.base import Constants, Loss, penalty
from riskbounds.losses.custom.limits import check_size
from riskbounds.losses.custom.separability import separable
from riskbounds.losses.custom.torch_links import Ridge
from riskbounds.losses.domains import Domain
from riskbounds.losses.families.link_kernels import link, link_range
from riskbounds.losses.families.links import LINKS
from riskbounds.losses.families.profiles import NO_TABLE
from riskbounds.losses.validation import finite_array
from riskbounds.numerics.arrays import Array
from riskbounds.numerics.jit import compiled
from riskbounds.support.errors import InvalidInput

BUILT_IN = tuple(name for name, one in LINKS.items() if one.for_tables)


@compiled
def _apply_link(kind: int, order: int, arguments: Array, table: Array) -> Array:
    result = np.empty_like(arguments)
    for i in range(len(arguments)):
        result[i] = link(kind, order, arguments[i], table)
    return result


@compiled
def _link_ranges(kind: int, lows: Array, highs: Array, table: Array) -> Array:
    result = np.empty((2, 4, len(lows)))
    for order in range(4):
        for i in range(len(lows)):
            result[0, order, i], result[1, order, i] = link_range(kind, order, lows[i], highs[i], table)
    return result


@dataclass(eq=False)
class LinearModel(Loss):
    """f(w, z) = link(<features[z], w> + offsets[z]) + l2 |w|^2 / 2. `linear_model` makes one from a table.

    `link` is "square", "logistic", "pseudo_huber" or a `ridge(...)` of your own. `features` has a row, and `offsets`
    and `masses` a number, for each atom. The `domain` must be bounded. `feature_names` lists the table's columns
    that were used, and `left_out` those that hold no numbers.
    """

    _fixed_function = True

    link: str | Ridge
    features: Array
    offsets: Array
    domain: Domain
    masses: Array
    l2: float = 0.0
    feature_names: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        check_size(self.atoms, self.d)
        if not isinstance(self.link, Ridge) and self.link not in BUILT_IN:
            raise InvalidInput(
                f"the loss must be a ridge(...) or one of {', '.join(BUILT_IN)}, not {self.link!r}"
            )
        if not 0 <= self.l2 < math.inf:
            raise InvalidInput(f"l2 must be finite and not negative, not {self.l2}")
        self.features = finite_array(self.features, "features", (self.atoms, self.d))
        self.offsets = finite_array(self.offsets, "offsets", (self.atoms,))
        self.terms = self.atoms // 2 + (4096 if isinstance(self.link, Ridge) else 256)
        if isinstance(self.link, Ridge):
            self.rounding += self.link.rounding

    def _phi(self, order: int, arguments: Array) -> Array:
        if isinstance(self.link, Ridge):
            return self.link(order, arguments)
        return _apply_link(LINKS[self.link].kind, order, arguments.ravel(), NO_TABLE).reshape(arguments.shape)

    @property
    def convex(self) -> bool:
        return "mu" in self.link.declared if isinstance(self.link, Ridge) else LINKS[self.link].convex

    def provenance(self, name: str) -> str:
        if not isinstance(self.link, Ridge):
            return "derived"
        return "derived from declared ones" if math.isfinite(getattr(self.constants, name)) else "unknown"

    def why_on_boundary(self, minimum: Array) -> str:
        if self.link == "logistic" and not self.l2 and separable(self.features, minimum):
            return "the data is linearly separable, so the minimum is on the boundary of any W; add an l2 penalty"
        return super().why_on_boundary(minimum)

    @cached_property
    def measured_rounding(self) -> tuple[float, float, float] | None:
        if not isinstance(self.link, Ridge):
            return None
        longest, (value, slope, bend) = (
            float(np.linalg.norm(self.features, axis=1).max()),
            self.link.measured_rounding,
        )
        return value, slope * longest, bend * longest**2

    def audit(self, points: Array) -> None:
        if isinstance(self.link, Ridge):
            self.link.audit((self.features[:256] @ points.T + self.offsets[:256, None]).reshape(-1, 1))

    @cached_property
    def constants(self) -> Constants:
        spans, radius = self.domain.support(self.features), self.domain.radius
        lows, highs = self.offsets - spans, self.offsets + spans
        if isinstance(self.link, Ridge):
            ranges = self.link.ranges(lows, highs)
        else:
            ranges = _link_ranges(LINKS[self.link].kind, lows, highs, NO_TABLE)
        lengths = np.maximum(np.linalg.norm(self.features, axis=1), 1e-100)
        M, L0, L1, L2 = (np.abs(ranges).max(axis=0) * lengths ** np.arange(4)[:, None]).max(axis=1).tolist()
        # Above one dimension an atom is flat across its feature vector.
        least = min(float((ranges[0, 2] * lengths**2).min()), math.inf if self.d == 1 else 0.0)
        return Constants(
            M + self.l2 * radius**2 / 2, L0 + self.l2 * radius, L1 + self.l2, L2, least + self.l2
        )

    def at_atoms(self, order: int, atoms: Array, points: Array) -> Array:
        rows = self.features[atoms]
        phi = self._phi(order, np.einsum("...i,...i->...", rows, points) + self.offsets[atoms])
        if order > 0:
            phi = phi[..., None] * rows
        if order > 1:
            phi = phi[..., None] * rows[..., None, :]
        return phi + penalty(self.l2, order, points)

    def _mixtures(self, order: int, frequencies: Array, points: Array) -> Array:
        used: Any = np.flatnonzero(frequencies.any(axis=0))
        used = used if 2 * len(used) < self.atoms else slice(None)
        features = self.features[used]
        weighted = frequencies[:, used] * self._phi(order, points @ features.T + self.offsets[used])
        if order < 2:
            return (weighted @ features if order else weighted.sum(axis=1)) + penalty(self.l2, order, points)
        return np.array([(features.T * row) @ features for row in weighted]) + penalty(self.l2, 2, points)

    def describe(self) -> str:
        shown = f"{self.link.function}({{}})" if isinstance(self.link, Ridge) else LINKS[self.link].formula
        penalty = f" + {self.l2:g} |w|^2/2" if self.l2 else ""
        atoms = f"{self.atoms:,} atoms z = (x, b)"
        if self.features.size <= 12:
            listed = zip(self.features.tolist(), self.offsets.tolist(), self.probabilities, strict=True)
            atoms = ", ".join(
                f"(x, b) = ({x}, {b:g}) with probability {chance:.6g}" for x, b, chance in listed
            )
        if self.feature_names:
            atoms += f"; features: {', '.join(self.feature_names)}"
        if self.left_out:
            atoms += f"; left out, as they do not hold numbers: {', '.join(self.left_out)}"
        return f"f(w, z) = {shown.format('<x, w> + b')}{penalty}, on {atoms}"
