"""The choices that all families of losses share."""

import contextlib
import functools
from collections.abc import Sequence

import numpy as np

from riskbounds.losses import Assumption, Domain, Instance
from riskbounds.losses.domains import MAX_DIMENSION, SHAPES
from riskbounds.numerics.arrays import Array
from riskbounds.strategies.choices import Chooser
from riskbounds.support.errors import InvalidInput, SolverFailure

_DIMENSIONS = (1,) * 10 + (2,) * 10 + (3, 3, 3, 3, 4, 4, 5, 6, 8, 8, 16, 32)
_FREE_COORDINATES = 4
"""A longer direction is drawn whole, from a seed."""
SCALES = (2.0**-10, 2.0**10)


@functools.cache
def dimensions(least: int, most: int) -> Sequence[int]:
    if not 1 <= least <= most <= MAX_DIMENSION:
        raise InvalidInput(f"need 1 <= min_d <= max_d <= {MAX_DIMENSION}, not {least} and {most}")
    usual = [d for d in _DIMENSIONS if least <= d <= most]
    return sorted(usual + [d for d in {least, most} if d not in usual])


def dimension(choose: Chooser, least: int, most: int) -> int:
    return choose.option("d", dimensions(least, most))


def masses(choose: Chooser) -> Array:
    """Unnormalized probabilities of up to six atoms, the last of which may be rare."""
    atoms = choose.option("atoms", (1, 2, 2, 2, 2, 2, 3, 3, 4, 6))
    values = np.ones(atoms)
    if atoms > 1 and choose.flag("unequal masses"):
        values[0] = choose.integer("first mass", 1, 7)
        values[-1] = choose.scale("last mass", 2.0**-14, 1) if choose.flag("rare atom") else 1
    return values


def domain(choose: Chooser, d: int) -> Domain:
    shape = choose.option("domain", SHAPES, matters=d > 1)
    extent = np.ones(d)
    if shape == "box" and d > 1:
        extent[-1] = choose.scale("last side", 1 / 8, 1)
    return Domain(shape, extent)


def direction(choose: Chooser, name: str, d: int) -> Array:
    """Any vector but zero."""
    if d == 1:
        return np.array([choose.option(name, (1.0, -1.0))])
    if d > _FREE_COORDINATES and choose.flag(f"{name} diagonal"):
        return np.ones(d)
    drawn = choose.array(name, np.eye(1, d)[0])
    return drawn if np.abs(drawn).max() > 1e-6 else np.eye(1, d)[0]


def point(choose: Chooser, name: str, within: Domain, farthest: float = 1.0, usual: float = 0.0) -> Array:
    """A point at most `farthest` of the way from the centre to the boundary, and often just that far."""
    share = min(choose.real(f"{name} radius", 0, 1.25, usual=usual), 1.0) * farthest
    if not share:
        return np.zeros(within.d)
    # In a thin box, most directions would otherwise end near the middle of a long side.
    heading = direction(choose, f"{name} direction", within.d) * (within.extent / within.extent[0])
    return heading * (share / within.gauge(heading))


def rotation(choose: Chooser, d: int, of: str = "") -> Array:
    """An orthogonal matrix: the identity, or a reflection that couples the coordinates."""
    if not choose.flag(f"{of}rotated", matters=d > 1):
        return np.eye(d)
    normal = direction(choose, f"{of}mirror", d)
    return np.eye(d) - 2 * np.outer(normal, normal) / (normal @ normal)


@functools.cache
def ramp(d: int) -> Array:
    """Evenly spaced numbers from 0 to 1."""
    return np.linspace(0, 1, d)


@functools.cache
def alternating(atoms: int, d: int) -> Array:
    """The simplest noise: +1, -1, +1, ... on the first coordinate."""
    return np.outer((-1.0) ** np.arange(atoms), np.eye(1, d))


def noise(choose: Chooser, name: str, atoms: int, d: int, low: float, high: float, one_in: int = 2) -> Array:
    """A row per atom: zero once in `one_in` draws, and otherwise of a size between low and high."""
    if not choose.option(f"{name} present", [False] + [True] * (one_in - 1)):
        return np.zeros((atoms, d))
    pattern = alternating(atoms, d)
    if pattern.size > 1 and choose.flag(f"{name} uneven"):
        pattern = choose.array(name, pattern)
    return choose.scale(f"{name} size", low, high) * pattern


def rescaling(choose: Chooser) -> tuple[float, float]:
    """Factors for f and for w, each over six orders of magnitude."""
    if not choose.option("rescaled", (False, True, True)):
        return 1.0, 1.0
    return choose.scale("height", *SCALES), choose.scale("width", *SCALES)


def loosened(choose: Chooser, instance: Instance) -> Instance:
    """Declare constants weaker than the derived ones. L1 is always positive, as step sizes divide by it."""
    natural = (instance.L0 or 1.0) / instance.domain.radius
    declared = {}
    if instance.L1 <= 1e-9 * natural:
        declared["L1"] = natural * choose.scale("L1", 1 / 16, 256)
    if instance.L2 == 0 and choose.flag("positive L2"):
        declared["L2"] = (
            declared.get("L1", instance.L1) / instance.domain.radius * choose.scale("L2", 2.0**-10, 4)
        )
    if choose.flag("loosened", 3):
        for name in ("L0", "L1", "L2", "M", "D"):
            factor = 2 ** max(choose.real(f"{name} slack", -4, 4), 0)
            if factor > 1 and (value := declared.get(name, instance.constant(name))):
                declared[name] = value * factor
        if choose.flag("far looser", 4):
            # A run of t steps at 1 / L1 is slowest where L1 is about t times what the loss needs.
            declared["L1"] = declared.get("L1", instance.L1) * choose.scale("far L1 slack", 1, 2.0**16)
        factor = 2 ** max(choose.real("lambda slack", -4, 4), 0)
        # A solver failure is for whoever uses the minimum to report, and must not stop the draw.
        with contextlib.suppress(SolverFailure):
            if factor > 1 and instance.meets(Assumption.NONDEGENERATE):
                declared["lam"] = instance.lam / factor
    return instance.declare(**declared)


def lengthen(choose: Chooser, draws: int) -> None:
    """Idle draws for a loss that has few choices but is not simple, as Hypothesis shrinks towards fewer draws."""
    for _ in range(draws):
        choose.flag("idle", matters=False)


def require_known(families: Sequence[str], known: Sequence[str]) -> None:
    if unknown := set(families) - set(known):
        raise InvalidInput(f"unknown family {unknown.pop()!r}; try {', '.join(dict.fromkeys(known))}")
