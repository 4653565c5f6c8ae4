"""Convex losses with data that are hard for long runs, or for bounds that leave out the dimension or the noise."""

import math

import numpy as np

from riskbounds.losses import Domain, Loss, MaxTangents, l2_ball, linear, quadratic
from riskbounds.numerics.arrays import Array
from riskbounds.strategies import parts, timed_pieces
from riskbounds.strategies.choices import Chooser
from riskbounds.strategies.curvatures import CORNER

FAMILY_OF = {
    "maxima": "maximum",
    "piece for each step": "maximum",
    "pushed back": "maximum",
    "noise": "quadratic",
    "spread": "linear",
}
"""The kinds of loss here, and the family that each belongs to."""

_MOST_PIECES, _FREE_D, _MOST_STEPS = 3, 4, 4096
# A curvature that changes no worst case, and makes the minimum unique.
_TRACE = 2.0**-16
# Keeps the corners off the minimum, which is then certified to many more digits.
_CLEARANCE = 2.0**-24

Pieces = tuple[Array, Array]


def _free_pieces(choose: Chooser, atom: int, d: int) -> Pieces:
    count, axes = choose.integer(f"pieces {atom}", 1, _MOST_PIECES), np.vstack([np.eye(d), -np.eye(d)])
    slopes = np.array([choose.array(f"slope {atom} {i}", axes[(atom + i) % (2 * d)]) for i in range(count)])
    drops = np.array([max(choose.real(f"drop {atom} {i}", -1, 1), 0) ** 2 for i in range(count)])
    return slopes / np.maximum(np.linalg.norm(slopes, axis=1, keepdims=True), 1), drops


def _maxima(
    choose: Chooser, domain: Domain, masses: Array, each: list[Pieces], stiffness: float, **needs: bool
) -> MaxTangents:
    """Each atom is flat at one point, and rises from there by its pieces. Then the atoms are tilted."""
    d, atoms, (height, width) = domain.d, len(masses), parts.rescaling(choose)
    center = parts.point(choose, "minimum", domain, 15 / 16 if needs["interior"] else 1.0)
    tilts = parts.noise(choose, "slopes", atoms, d, 2.0**-6, 16)
    if needs["interior"] or not choose.flag("minimum moved", 4):
        tilts = tilts - masses @ tilts / masses.sum()
    mu = choose.scale("curvature", 2.0**-8, 4) if needs["strict"] else _TRACE
    gradients, values = [], []
    for tilt, (slopes, drops) in zip(tilts, each, strict=True):
        gradients.append(tilt + np.vstack([np.zeros(d), slopes]))
        values.append(np.append(0, -drops - np.vecdot(slopes, slopes) / (2 * stiffness) - _CLEARANCE))
    owners, unit = np.repeat(np.arange(atoms), list(map(len, values))), height / width**2
    return MaxTangents(
        Domain(domain.shape, domain.extent * width), masses, owners, np.tile(center * width, (len(owners), 1)),
        np.vstack(gradients) * (height / width), np.concatenate(values) * height, mu * unit, (stiffness + mu) * unit,
    )  # fmt: skip


def _spread(choose: Chooser, min_d: int, max_d: int) -> tuple[int, Array]:
    """Unit vectors whose mean is 0, and that point every way: the corners of a regular simplex."""
    d = choose.integer("spread d", least := max(min_d, min(2, max_d)), max(least, min(max_d, 8)))
    corners = np.linalg.qr(np.eye(d + 1) - 1 / (d + 1))[0][:, :d]
    return d, corners * math.sqrt(1 + 1 / d)


def _noisy_parabola(choose: Chooser, min_d: int) -> Loss:
    """The estimate of a mean. W just holds the iterates at the end of a run, so that L0 is nearly all noise."""
    noise = math.sqrt(choose.size("steps", 1, _MOST_STEPS)) / 4 * choose.scale("loudness", 1 / 8, 8)
    hessians = np.tile(np.eye(min_d), (2, 1, 1))
    loss = quadratic(l2_ball(min_d), np.ones(2), hessians, noise * parts.alternating(2, min_d))
    return loss.rescaled(*parts.rescaling(choose))


def extreme_loss(choose: Chooser, kind: str, min_d: int, max_d: int, **needs: bool) -> Loss:
    """`needs` says whether the minimum must be `interior`, and whether each atom must be `strict`ly convex."""
    parts.lengthen(choose, 24)
    if kind == "noise":
        return _noisy_parabola(choose, min_d)
    if kind == "spread":
        d, slopes = _spread(choose, min_d, max_d)
        slopes = (
            slopes + choose.scale("drift", 2.0**-12, 1) * slopes[0] if choose.flag("drifting") else slopes
        )
        return linear(l2_ball(d), np.ones(d + 1), slopes).rescaled(*parts.rescaling(choose))
    if kind == "maxima" or max_d < 3:
        domain = parts.domain(choose, parts.dimension(choose, min_d, min(max_d, max(min_d, _FREE_D))))
        masses, stiffness = parts.masses(choose), 1 / CORNER
        if choose.flag("rounded"):
            stiffness = choose.scale("stiffness", 1, 256)
        each = [_free_pieces(choose, atom, domain.d) for atom in range(len(masses))]
        return _maxima(choose, domain, masses, each, stiffness, **needs)
    steps, masses = choose.size("steps", max(min_d - 1, 1), max_d - 1), np.ones(1 + choose.flag("two atoms"))
    if kind == "pushed back":
        pieces = timed_pieces.pushed_back(choose, max(min(steps, max_d - 2), min_d - 2))
    else:
        pieces = timed_pieces.piece_for_each_step(steps + 1)
    return _maxima(choose, l2_ball(pieces[0].shape[1]), masses, [pieces] * len(masses), 1 / CORNER, **needs)
