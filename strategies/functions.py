"""Single functions on all of R^d, for claims about optimizers.

Each is either a sum of functions of one number, which is fast on long runs, or a smoothed maximum of affine functions,
which can have any shape. It is made at the scale 1, and then moved, raised and rescaled.
"""

import math
from dataclasses import replace

import numpy as np

from riskbounds.losses import Instance, MaxAffine, RidgeLoss, plus_linear, whole_space
from riskbounds.numerics.arrays import Array
from riskbounds.strategies import curvatures, parts
from riskbounds.strategies.choices import KIND, Chooser, searchable
from riskbounds.strategies.sharing import shared_instance
from riskbounds.strategies.timed_pieces import piece_for_each_step, pushed_back
from riskbounds.support.errors import InvalidInput

_USUAL_D, _FARTHEST_D = 4, 32
_MOST_FREE_PIECES = 6
# A slope or curvature that changes no worst case, and makes the minimum unique.
TRACE = 2.0**-16
_MAX_CONDITION = 1e6


def dimension(choose: Chooser, min_d: int, max_d: int | None) -> int:
    if choose.beside and min_d <= (shared := choose.beside[0].d) <= (max_d or shared):
        return shared
    usual = max(min(_USUAL_D * choose.reach, _FARTHEST_D), min_d)
    return parts.dimension(choose, min_d, usual if max_d is None else max_d)


def along_axes(choose: Chooser, d: int, knots: Array, levels: Array, may_skew: bool = True) -> RidgeLoss:
    """The profile along d orthogonal axes, stretched differently but with the same curvatures, and maybe one more."""
    stretch = choose.scale("stretch", 1 / 16, 16) ** parts.ramp(d) if d > 1 else np.ones(1)
    directions, weights = stretch[:, None] * parts.rotation(choose, d), stretch[None] ** -2.0
    if may_skew and choose.flag("skewed", 3, matters=d > 1):
        directions = np.vstack([directions, parts.direction(choose, "skew", d)])
        weights = np.append(weights, choose.scale("skew weight", 1 / 4, 4))[None]
    offsets = np.zeros(len(directions))
    if len(knots) == 1:
        return RidgeLoss(
            whole_space(d), np.ones(1), ("square",) * len(offsets), directions, offsets, levels * weights
        )
    return RidgeLoss(
        whole_space(d), np.ones(1), ("profile",) * len(offsets), directions, offsets, weights, knots, levels
    )


def pieces(choose: Chooser, d: int) -> tuple[Array, Array]:
    """Slopes of length at most 1, and their drops. The simplest lie along the axes, as in Nesterov's worst function."""
    free = d <= _USUAL_D
    count = choose.integer("pieces", 1, _MOST_FREE_PIECES) if free else d
    slopes, drops = np.vstack([np.eye(d), -np.eye(d)])[np.arange(count) % (2 * d)], np.zeros(count)
    for i in range(count) if free else ():
        drawn = choose.array(f"slope {i}", slopes[i])
        slopes[i] = drawn / max(math.hypot(*drawn), 1.0) if math.hypot(*drawn) > TRACE else slopes[i]
        if choose.flag(f"faint {i}", 4):
            slopes[i] *= choose.scale(f"faintness {i}", 2.0**-8, 1)
        drops[i] = max(choose.real(f"drop {i}", -1, 1), 0) ** 2
    return slopes, drops


def _smooth_maximum(choose: Chooser, d: int, least: float) -> MaxAffine:
    (slopes, drops), size = pieces(choose, d), choose.scale("slope", 2.0**-4, 2)
    least = least or TRACE
    return MaxAffine(
        whole_space(d), np.ones(1), size * slopes, size * min(size, 1) * drops, 1 - least, np.zeros(d), least
    )


def _sharp_maximum(slopes: Array, drops: Array, floor: float) -> MaxAffine:
    """With more pieces, of slope `floor`, that make the minimum unique."""
    d = slopes.shape[1]
    slopes, drops = (
        np.vstack([slopes, floor * np.eye(d), -floor * np.eye(d)]),
        np.append(drops, np.zeros(2 * d)),
    )
    return MaxAffine(whole_space(d), np.ones(1), slopes, drops, 1 / curvatures.CORNER, np.zeros(d))


def _convex(choose: Chooser, d: int, least: float) -> RidgeLoss | MaxAffine:
    """With curvatures from `least` to 1, unless it is skewed."""
    if kind := choose.option(KIND, (*[""] * 8, "wall", "band"), matters=least < 1):
        profile = (curvatures.wall if kind == "wall" else curvatures.band)(choose, least)
        return along_axes(choose, d, *profile, may_skew=not least)
    return _untimed(choose, d, least)


def _untimed(choose: Chooser, d: int, least: float) -> RidgeLoss | MaxAffine:
    if choose.flag("maximum", 3, matters=least < 1):
        return _smooth_maximum(choose, d, least)
    return along_axes(choose, d, *curvatures.staircase(choose, least), may_skew=not least)


def _with_terms(loss: RidgeLoss, link: str, directions: Array, weights: Array) -> RidgeLoss:
    """More terms, with `weights` for the old and the new."""
    offsets = np.zeros(loss.terms + len(directions))
    links = loss.links + (link,) * len(directions)
    return loss.but(
        links=links, directions=np.vstack([loss.directions, directions]), offsets=offsets, weights=weights
    )


def rippled(choose: Chooser, d: int) -> RidgeLoss:
    base = along_axes(choose, d, *curvatures.staircase(choose, 0.0))
    share = choose.real("ripple share", 0.125, 1, 1)
    axes = parts.rotation(choose, d, "ripples " * choose.flag("crossing ripples", matters=d > 1))
    ripples = choose.scale("frequency", 1, 64) * axes
    weights = np.hstack([(1 - share) * base.weights, share / np.vecdot(ripples, ripples)[None]])
    return _with_terms(base, "cosine", ripples, weights)


def bent(choose: Chooser, d: int, knots: Array, levels: Array, may_skew: bool = True) -> RidgeLoss:
    """Curvatures from -1 to 1, as a convex profile less a parabola."""
    if len(knots) == 1:
        return along_axes(choose, d, knots, levels, may_skew)
    base = along_axes(choose, d, knots, levels + 1, may_skew=False)
    return _with_terms(base, "square", base.directions, np.hstack([base.weights, -base.weights]))


def placed(choose: Chooser, loss: RidgeLoss | MaxAffine) -> tuple[Instance, float]:
    """Moved, raised and rescaled, with what has become of a curvature of 1."""
    height, width = parts.rescaling(choose)
    center = parts.point(choose, "shift", loss.domain) if choose.flag("shifted", 3) else np.zeros(loss.d)
    sign = choose.option("raised", (0, 0, 0, 0, 1, -1))
    lowest = sign * choose.scale("offset", 2.0**-6, 2.0**10) if sign else 0.0
    unit = height / width**2
    if isinstance(loss, MaxAffine):
        loss = replace(
            loss,
            domain=whole_space(loss.d, width),
            slopes=loss.slopes * (height / width),
            drops=loss.drops * height,
            stiffness=loss.stiffness * unit,
            center=center * width,
            curvature=loss.curvature * unit,
            lowest=lowest * height,
        )
        return shared_instance(loss), unit
    loss = loss.but(offsets=-loss.directions @ center) if center.any() else loss
    loss = plus_linear(loss, np.zeros((loss.atoms, loss.d)), lowest) if lowest else loss
    return shared_instance(loss.rescaled(height, width)), unit


def slack(choose: Chooser) -> float:
    """The class is what is declared: a function may stay well inside it."""
    return choose.scale("slack", 1, 1024) if choose.flag("loosened", 4) else 1.0


def checked_condition(choose: Chooser, condition: float | None) -> float:
    if condition is None:
        return choose.scale("condition number", 1, 1024)
    if not 1 <= condition <= _MAX_CONDITION:
        raise InvalidInput(f"condition is L1 / mu, and must be from 1 to {_MAX_CONDITION:g}, not {condition}")
    return condition


def _smooth(choose: Chooser, loss: RidgeLoss | MaxAffine) -> Instance:
    instance, unit = placed(choose, loss)
    return instance.declare(L1=max(unit, instance.L1) * slack(choose))


@searchable
def convex_functions(
    choose: Chooser,
    *,
    strongly: bool = False,
    condition: float | None = None,
    min_d: int = 1,
    max_d: int | None = None,
) -> Instance:
    """Convex and L1-smooth on R^d, with one minimum.

    With `strongly`, also mu-strongly convex, with L1 / mu up to 1024. `condition` fixes L1 / mu. The dimension is from
    `min_d` to `max_d`. Without `max_d`, it is drawn up to 4, and further if the ratio is still rising there.
    """
    d = dimension(choose, min_d, max_d)
    if not (strongly or condition is not None):
        return _smooth(choose, _convex(choose, d, 0.0))
    condition = checked_condition(choose, condition)
    instance, unit = placed(choose, _convex(choose, d, 1 / condition))
    L1 = max(unit, instance.L1)
    return instance.declare(L1=L1, mu=min(1 / condition * L1, instance.mu))


@searchable
def smooth_functions(choose: Chooser, *, min_d: int = 1, max_d: int | None = None) -> Instance:
    """L1-smooth on R^d, with a least value. They need not be convex.

    `min_d` and `max_d` limit the dimension, as for `convex_functions`.
    """
    d = dimension(choose, min_d, max_d)
    kind = choose.option(
        KIND, ("ripples", "ripples", "bends", "bends", "sawtooth", "long saw", "convex", "cliff")
    )
    if kind == "ripples":
        return _smooth(choose, rippled(choose, d))
    if kind == "convex":
        return _smooth(choose, _untimed(choose, d, 0.0))
    timed = {"sawtooth": curvatures.sawtooth, "long saw": curvatures.long_saw, "cliff": curvatures.cliff}
    profile = timed[kind](choose) if kind in timed else curvatures.staircase(choose, -1.0)
    return _smooth(choose, bent(choose, d, *profile))


@searchable
def lipschitz_functions(choose: Chooser, *, min_d: int = 1, max_d: int | None = None) -> Instance:
    """Convex and L0-Lipschitz on R^d: piecewise linear, with corners rounded within 1/4096 of the scale.

    `min_d` and `max_d` limit the dimension, as for `convex_functions`. Some functions have a piece and a dimension for
    each step of a run, up to `max_d` or else 32.
    """
    d, most = dimension(choose, min_d, max_d), max_d or max(_FARTHEST_D, min_d)
    loss: RidgeLoss | MaxAffine
    if not choose.flag("maximum"):
        loss = along_axes(choose, d, *curvatures.corners(choose))
    elif choose.flag("piece for each step", 3, matters=most > 1 and not choose.beside):
        steps = choose.size("steps", max(min_d - 1, 1), most - 1)
        pushed = choose.flag("pushed back", matters=steps + 2 <= most)
        loss = _sharp_maximum(
            *(pushed_back(choose, steps) if pushed else piece_for_each_step(steps + 1)), TRACE
        )
    else:
        loss = _sharp_maximum(*pieces(choose, d), choose.scale("floor", TRACE, 1))
    instance, factor = placed(choose, loss)[0], slack(choose)
    return instance.declare(L0=instance.L0 * factor) if factor > 1 else instance
