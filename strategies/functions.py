"""Single functions on all of R^d with their minimum at the origin, for claims about optimizers."""

import numpy as np

from riskbounds.losses import Instance, RidgeLoss, whole_space
from riskbounds.numerics.arrays import Array
from riskbounds.strategies import parts
from riskbounds.strategies.choices import Chooser, searchable

# Worst cases switch between extreme curvatures at once. A ramp this short is as good as a jump.
_RAMP = 2.0**-20
_CORNER = 2.0**-12


def _staircase(choose: Chooser, least: float) -> tuple[Array, Array]:
    """A curvature in [least, 1] that is constant between log-scaled breaks, and mostly one of the two ends."""
    middle = least if least and choose.flag("flat at the minimum") else 1.0
    knots, levels = [0.0], [middle]
    for side in (1, -1):
        edge, level = 0.0, middle
        for i in range(choose.option(f"breaks {side}", (0, 1, 1, 2, 2, 3))):
            edge += choose.scale(f"break {side} {i}", 2.0**-8, 1) / 2
            share = (
                choose.real(f"share {side} {i}", 0.125, 1, 1) if choose.flag(f"partial {side} {i}", 4) else 1
            )
            following = level + share * ((least if level > (1 + least) / 2 else 1) - level)
            knots += [side * edge, side * edge * (1 + _RAMP)]
            levels += [level, level := following]
    order = np.argsort(knots)
    return np.array(knots)[order], np.array(levels)[order]


def _along_axes(choose: Chooser, d: int, knots: Array, levels: Array) -> RidgeLoss:
    """The profile along each of d orthogonal axes, stretched differently but with the same curvatures."""
    stretch = choose.scale("stretch", 1 / 16, 16) ** np.linspace(0, 1, d) if d > 1 else np.ones(1)
    directions, weights = stretch[:, None] * parts.rotation(choose, d), stretch[None] ** -2.0
    if len(knots) == 1:
        return RidgeLoss(
            whole_space(d), np.ones(1), ("square",) * d, directions, np.zeros(d), levels * weights
        )
    return RidgeLoss(
        whole_space(d), np.ones(1), ("profile",) * d, directions, np.zeros(d), weights, knots, levels
    )


def _finished(choose: Chooser, loss: RidgeLoss, least: float = 0.0) -> Instance:
    height, width = parts.rescaling(choose)
    instance = Instance(loss.rescaled(height, width))
    # The class is what is declared: a function may stay well inside it.
    declared = {"L1": max(height / width**2, instance.L1)}
    return instance.declare(**declared | ({"mu": min(least * declared["L1"], instance.mu)} if least else {}))


@searchable
def convex_functions(choose: Chooser, *, strongly: bool = False, min_d: int = 1, max_d: int = 4) -> Instance:
    """Convex and L1-smooth on R^d. With `strongly`, also mu-strongly convex, with L1 / mu up to 1024.

    The dimension is from `min_d` to `max_d`.
    """
    d = parts.dimension(choose, min_d, max_d)
    least = 1 / choose.scale("condition number", 1, 1024) if strongly else 0.0
    return _finished(choose, _along_axes(choose, d, *_staircase(choose, least)), least)


@searchable
def smooth_functions(choose: Chooser, *, min_d: int = 1, max_d: int = 4) -> Instance:
    """L1-smooth on R^d and not convex: ripples on a convex function, all lowest at the origin.

    The dimension is from `min_d` to `max_d`.
    """
    d = parts.dimension(choose, min_d, max_d)
    base, share = _along_axes(choose, d, *_staircase(choose, 0.0)), choose.real("ripple share", 0.125, 1, 1)
    ripples = choose.scale("frequency", 1, 64) * parts.rotation(choose, d)
    weights = np.hstack([(1 - share) * base.weights, share / np.vecdot(ripples, ripples)[None]])
    kinds, directions = base.links + ("cosine",) * d, np.vstack([base.directions, ripples])
    return _finished(
        choose,
        RidgeLoss(
            base.domain, base.masses, kinds, directions, np.zeros(2 * d), weights, base.knots, base.levels
        ),
    )


@searchable
def lipschitz_functions(choose: Chooser, *, min_d: int = 1, max_d: int = 4) -> Instance:
    """Convex and L0-Lipschitz on R^d: piecewise linear, with corners rounded within 1/4096 of the scale.

    The dimension is from `min_d` to `max_d`.
    """
    d = parts.dimension(choose, min_d, max_d)
    corners = [(0.0, 1.0)]
    if choose.flag("second corner"):
        place = choose.option("side", (1, -1)) * choose.scale("corner", 2.0**-6, 1)
        corners.append((place, choose.scale("jump", 1 / 16, 16)))
    knots = np.ravel([[place - _CORNER, place, place + _CORNER] for place, _ in sorted(corners)])
    levels = np.ravel([[0, 2 * jump / _CORNER, 0] for _, jump in sorted(corners)])
    return Instance(_along_axes(choose, d, knots, levels).rescaled(*parts.rescaling(choose)))
