"""Sets, functions with corners, operators and errors on R^d.

Each takes the dimension and the scale of a problem that the claim drew before. It is placed so that the sum of all has
a minimum or a zero: at their common center, or else anywhere, with a trace of curvature that makes it unique.
"""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from riskbounds.losses import (
    Ball,
    Box,
    Cornered,
    Errors,
    Instance,
    Polytope,
    Restricted,
    VectorField,
    whole_space,
)
from riskbounds.losses.composite.base import Nonsmooth, sizes
from riskbounds.losses.composite.inclusions import anchor
from riskbounds.losses.composite.sets import Region
from riskbounds.losses.families.rounded_maxima import rational
from riskbounds.numerics.arrays import Array
from riskbounds.strategies import parts
from riskbounds.strategies.choices import Chooser, searchable
from riskbounds.strategies.functions import TRACE, checked_condition, dimension, pieces
from riskbounds.strategies.sharing import shared_instance
from riskbounds.support.errors import InvalidInput

SHAPES = ("ball", "box", "polytope", "l1 ball", "simplex")
_MOST_SIGNS = 4
# Keeps a rounded root inside the class.
_JUST_BELOW = 1 - 2.0**-44


class _Place(NamedTuple):
    center: Array
    width: float
    curvature: float
    """What the earlier problems, or a rescaling, have made of a curvature of 1."""
    tilt: Array
    is_moved: bool = False
    is_pinned: bool = False
    """Whether an earlier term has corners, so that the sum's minimum is known only at the common center."""


def _center_of(problem: Instance) -> Array:
    if known := anchor(problem.loss):
        return known[0]
    return problem.minima.points[0] if problem.loss.convex else np.zeros(problem.d)


def _place(choose: Chooser, min_d: int, max_d: int | None, may_move: bool = True) -> _Place:
    d = dimension(choose, min_d, max_d)
    earlier = [one for one in choose.beside if one.d == d]
    if not earlier:
        height, width = parts.rescaling(choose)
        center = parts.point(choose, "shift", whole_space(d)) if choose.flag("shifted", 3) else np.zeros(d)
        return _Place(center * width, width, height / width**2, np.zeros(d))
    first, is_pinned = earlier[0], any(isinstance(one.loss, Nonsmooth) for one in earlier)
    width, center = first.domain.radius, _center_of(first)
    curvature = first.L1 if 0 < first.L1 < math.inf else 1.0
    if is_moved := may_move and not is_pinned and choose.flag("apart"):
        center = center + width * choose.scale("far", 1 / 16, 16) * parts.direction(choose, "away", d)
    if is_pinned:
        center = next(_center_of(one) for one in earlier if isinstance(one.loss, Nonsmooth))
    tilt = 0.0 - sum((known[1] for one in earlier if (known := anchor(one.loss))), np.zeros(d))
    return _Place(center, width, curvature, tilt, is_moved, is_pinned)


def _tilted(choose: Chooser, place: _Place) -> _Place:
    if place.is_pinned or not choose.flag("tilted", 3):
        return place
    size = place.curvature * place.width * choose.scale("tilt size", 1 / 16, 4)
    return place._replace(tilt=size * parts.direction(choose, "tilt", len(place.center)), is_moved=True)


def _polytope(choose: Chooser, center: Array, size: float) -> Array:
    """The simplest is a segment from the center. Mirrored, a flat one is like a subspace."""
    d = len(center)
    axes = np.vstack([np.eye(d), -np.eye(d)])
    arms = np.array(
        [choose.array(f"vertex {i}", axes[i % (2 * d)]) for i in range(choose.integer("arms", 1, 4))]
    )
    return center + size * np.vstack([np.zeros(d), arms, *[-arms] * choose.flag("mirrored")])


def _region(choose: Chooser, place: _Place, shape: str | None) -> Region:
    """It contains the place's center, unless it is the simplex."""
    (center, width, *_), d = place, len(place.center)
    if place.is_pinned and place.tilt.any() and shape in (None, "polytope"):
        # The tilt that the other terms leave must be a normal at the center.
        arms = _polytope(choose, 0 * center, width * choose.scale("size", 1 / 16, 16))
        return Polytope(center + arms * np.where(arms @ place.tilt > 0, -1, 1)[:, None], width)
    usual = (*SHAPES[:3], "line", *SHAPES[3 : 4 if place.is_pinned or d == 1 else 5])
    if (shape := shape or choose.option("shape", usual)) == "simplex":
        return Polytope(np.eye(d), width)
    size = width * choose.scale("size", 1 / 16, 16)
    if shape == "line":
        # Projections go slowest between two lines that meet at a small angle.
        arm = np.eye(1, d) + np.eye(1, d, 1) * (choose.scale("slant", 2.0**-6, 1) if place.is_pinned else 0)
        return Polytope(center + 4 * size * np.vstack([0 * arm, arm, -arm]), width)
    if shape == "polytope":
        return Polytope(_polytope(choose, center, size), width)
    if shape == "l1 ball":
        return Polytope(center + size * np.vstack([np.zeros(d), np.eye(d), -np.eye(d)]), width)
    middle = center + size * np.eye(d)[0] * choose.option("touching", (0, 1, -1))
    sides = size * choose.scale("last side", 1 / 16, 1) ** parts.ramp(d) if shape == "box" else None
    kept = (Ball(at, size, width) if sides is None else Box(at, sides, width) for at in (middle, center))
    return next(one for one in kept if one.has_subgradient(rational(center), rational(0 * center)))


@searchable
def convex_sets(
    choose: Chooser, *, shape: str | None = None, min_d: int = 1, max_d: int | None = None
) -> Instance:
    """Closed convex sets in R^d: balls, boxes and polytopes. The sets of one claim have a point in common.

    `shape` picks one of "ball", "box", "polytope", "l1 ball" and "simplex". The last is the set of probability
    vectors, which need not meet another set. `min_d` and `max_d` limit the dimension, as for `convex_functions`.
    """
    if shape not in (None, *SHAPES):
        raise InvalidInput(f"unknown shape {shape!r}; try {', '.join(SHAPES)}")
    return shared_instance(_region(choose, _place(choose, min_d, max_d), shape))


@searchable
def closed_convex_functions(
    choose: Chooser, *, strongly: bool = False, min_d: int = 1, max_d: int | None = None
) -> Instance:
    """Closed convex functions on R^d, which may have corners, as the l1 norm does, or be infinite outside a set.

    With `strongly`, they are mu-strongly convex. `min_d` and `max_d` limit the dimension, as for `convex_functions`.
    """
    place = _tilted(choose, _place(choose, min_d, max_d))
    center, width, unit, tilt, *_ = place
    is_curved, d = strongly or choose.flag("curved", 3), len(center)
    curvature = unit * (choose.scale("curvature", 2.0**-10, 4) if is_curved else TRACE * place.is_moved)
    height = unit * width**2 * choose.option("raised", (0, 0, 0, 0, 1, -1))
    kind = choose.option("kind", ("norm", "norm", "pieces", "pieces", "set", "set", "flat"))
    if kind == "set":
        region = _region(choose, place._replace(is_pinned=True, tilt=0 * tilt), None)
        return shared_instance(Restricted(center, tilt, region, curvature, height))
    if kind == "pieces":
        slopes, drops = pieces(choose, d)
    else:
        signs = np.array(list(itertools.product((1.0, -1.0), repeat=min(d, _MOST_SIGNS))))
        slopes, drops = np.pad(signs, [(0, 0), (0, d - signs.shape[1])]), np.zeros(len(signs))
    size = 0.0 if kind == "flat" else unit * width * choose.scale("slope", 2.0**-8, 4)
    return shared_instance(
        Cornered(center, tilt, size * slopes, size * width * drops, curvature, height, width)
    )


def _eigenvalue(choose: Chooser, name: str, least: float, middle: float, radius: float) -> complex:
    """In the disc around `middle`, with a real part of at least `least`. The simplest turns as far as it can."""
    share = choose.scale(f"{name} stretch", 2.0**-12, 1) if choose.flag(f"{name} stretched") else 0.0
    real = least + share * (middle + radius - least)
    most = math.sqrt(max((middle + radius - real) * (real - middle + radius), 0))
    most *= 1 if most == radius else _JUST_BELOW
    return complex(real, most * choose.scale(f"{name} turn", 2.0**-8, 1))


def _field(
    choose: Chooser, place: _Place, least: float, disc: tuple[float, float], of_map: bool = False
) -> Instance:
    """Rotations in planes, mixed with a bent map. The discs are those in which the class's eigenvalues lie."""
    d, (middle, radius) = len(place.center), disc
    matrix = np.zeros((d, d))
    for i in range(0, d, 2):
        value = _eigenvalue(choose, f"plane {min(i // 2, 2)}", least, middle, radius)
        block = np.array([[value.real, -value.imag], [value.imag, value.real]])
        matrix[i : i + 2, i : i + 2] = block[: d - i, : d - i]
    gain, table = 0.0, dict[str, Any]()
    if choose.flag("bent", 3):
        share, rows = choose.real("bent share", 0.125, 1, 1), choose.integer("rows", 1, 3)
        gain = share * (middle + radius - least) / 2
        matrix = (1 - share) * matrix + (share * least + gain) * np.eye(d)
        inputs = np.array(
            [choose.array(f"input {i}", (-1) ** i * np.eye(d)[i // 2 % d]) for i in range(rows)]
        )
        outputs = np.array([choose.array(f"output {i}", inputs[i]) for i in range(rows)])
        size = place.width * choose.scale("table size", 2.0**-8, 2)
        table = {"inputs": size * inputs, "outputs": size * outputs}
    unit = 1.0 if of_map else place.curvature
    tilt = 0 * place.tilt if of_map else place.tilt
    return shared_instance(
        VectorField(place.center, tilt, unit * matrix, unit * gain, scale=place.width, of_map=of_map, **table)
    )


@searchable
def monotone_operators(
    choose: Chooser,
    *,
    strongly: bool = False,
    cocoercive: bool = False,
    condition: float | None = None,
    min_d: int = 1,
    max_d: int | None = None,
) -> Instance:
    """Monotone, L1-Lipschitz operators on R^d that have a zero, such as rotations.

    With `strongly`, they are mu-strongly monotone, and `condition` fixes L1 / mu. With `cocoercive`, they are
    (1 / L1)-cocoercive. `min_d` and `max_d` limit the dimension, as for `convex_functions`.
    """
    place = _place(choose, min_d, max_d)
    place = _tilted(choose, place) if choose.beside else place
    if choose.beside:
        place = place._replace(curvature=place.curvature * choose.scale("steepness", 1 / 64, 64))
    is_strong = strongly or condition is not None
    least = 1 / checked_condition(choose, condition) if is_strong else TRACE * place.is_moved
    instance = _field(choose, place, least, (0.5, 0.5) if cocoercive else (0.0, 1.0))
    L1 = max(place.curvature, instance.L1)
    return instance.declare(L1=L1, **({"mu": min(least * L1, instance.mu)} if is_strong else {}))


@searchable
def nonexpansive_maps(
    choose: Chooser, factor: float = 1.0, *, min_d: int = 1, max_d: int | None = None
) -> Instance:
    """Maps T from R^d to R^d with |T(x) - T(y)| <= `factor` |x - y| that have a fixed point.

    A `factor` below 1 makes them contractions. `min_d` and `max_d` limit the dimension, as for `convex_functions`.
    """
    if not 0 < factor <= 1:
        raise InvalidInput(f"the factor of a nonexpansive map must be above 0 and at most 1, not {factor}")
    place = _place(choose, min_d, max_d, may_move=False)
    return _field(choose, place, 1 - factor, (1.0, factor), of_map=True)


@searchable
def errors(choose: Chooser, problem: Instance) -> Instance:
    """The errors of an inexact method on `problem`. In a claim, write `e=errors`, with no call.

    Each call `e(limit)` then gives a new vector that is at most that long.
    """
    first = np.eye(1, problem.d)[0]
    rows = np.array(
        [choose.array(f"error {i}", (-1) ** i * first) for i in range(choose.integer("period", 1, 4))]
    )
    lengths = sizes(rows)[:, None]
    return Instance(Errors(np.where(lengths > 1, rows * _JUST_BELOW / np.maximum(lengths, 1), rows)))
