"""Functions on R^d from two classes that papers use in place of strong convexity and smoothness."""

import math

import numpy as np

from riskbounds.losses import Instance, RidgeLoss, Spiral, whole_space
from riskbounds.strategies import curvatures, functions, parts
from riskbounds.strategies.choices import Chooser, searchable

# In units of 1 / H1: the distance between knots, and how far the curvature may go on growing.
_SPACING, _LONGEST = 1 / 6, 6.0
_MOST_CONDITION = 1024


def _near_the_limit(choose: Chooser, least: float) -> curvatures.Curvature:
    """A curvature from -1 to 1 that keeps slope^2 at or above 2 `least` times the value, and often just there."""
    middle = least if choose.flag("flat at the minimum") else 1.0
    # A fall stops a little short of the limit, as a jump of the curvature is really a short ramp.
    knots, levels, limit = [0.0], [middle], least + 2.0**-17
    for side in (1, -1):
        edge = value = slope = 0.0
        level, count = middle, choose.option(f"breaks {side}", (0, 1, 2, 2, 3, 4))
        count = max(count, middle < 1)
        for i in range(count):
            if level < 0:
                length = slope - math.sqrt(slope**2 - max(slope**2 - 2 * limit * value, 0) / (1 + limit))
                following = choose.option(f"after the fall {side} {i}", (least, 1.0))
            else:
                length = choose.scale(f"break {side} {i}", 2.0**-8, 1) / 2
                following = 1.0 if level < 1 else -1.0 if i + 1 < count else least
            if length <= edge * 2.0**-16:
                levels[-1] = level = following
                continue
            edge, value, slope = (
                edge + length,
                value + length * (slope + level * length / 2),
                slope + level * length,
            )
            knots += curvatures.jump(edge, side)
            levels += [level, level := following]
        if count and level < 1:
            # A minimum is certified only between steep walls.
            knots += curvatures.jump(edge + 4, side)
            levels += [level, 1.0]
    return curvatures.in_order(knots, levels)


def _spiral(choose: Chooser, d: int) -> Instance:
    height, width = parts.rescaling(choose)
    depth, twist = choose.real("depth", 0.125, 0.9375, 0.5), choose.scale("twist", 1 / 4, 16, usual=4)
    center = parts.point(choose, "shift", whole_space(d, width)) if choose.flag("shifted", 3) else np.zeros(d)
    return Instance(Spiral(whole_space(d, width), np.ones(1), center, depth, twist, height / width**2))


@searchable
def pl_functions(
    choose: Chooser, *, condition: float | None = None, min_d: int = 1, max_d: int | None = None
) -> Instance:
    """L1-smooth on R^d with one minimum, and Polyak-Lojasiewicz: |gradient|^2 >= 2 pl (f - min f) everywhere.

    They need not be convex. L1 / pl is up to 1024, unless `condition` fixes it. `min_d` and `max_d` limit the
    dimension, as for `convex_functions`.
    """
    d, fixed = functions.dimension(choose, min_d, max_d), condition
    condition = functions.checked_condition(choose, condition)
    if choose.flag("spiral", 4, matters=d > 1):
        spiral = _spiral(choose, d)
        needed = spiral.L1 / spiral.pl if spiral.pl else math.inf
        if needed <= (fixed or _MOST_CONDITION):
            return spiral.declare(L1=spiral.L1, pl=spiral.L1 / max(needed, fixed or 1))
    least = 1 / condition
    knots, levels = _near_the_limit(choose, least) if least < 0.99 else (np.zeros(1), np.ones(1))
    instance, unit = functions.placed(choose, functions.bent(choose, d, knots, levels, may_skew=False))
    L1 = max(unit, instance.L1)
    return instance.declare(L1=L1, pl=min(L1 / condition, instance.derived("pl")))


def _steepening(choose: Chooser, side: int, convex: bool) -> tuple[list[float], list[float]]:
    """Outwards from 0, at H0 = H1 = 1: stretches on which the curvature is as large as it may be, or as small."""
    rate, steepest = 1 - _SPACING**2 / 4, math.expm1(_LONGEST)
    knots, levels, edge, slope = list[float](), list[float](), 0.0, 0.0
    for i in range(choose.option(f"stretches {side}", (1, 1, 2, 3, 3, 0))):
        sign = 1 if i % 2 == 0 else 0 if convex else choose.option(f"falls {side}", (-1, -1, 0))
        length = choose.real(f"stretch {side} {i}", 0.25, _LONGEST, 2, usual=4 if i == 1 else 2)
        count, level = math.ceil(length / _SPACING), sign * (1 + rate * abs(slope))
        if i:
            knots.append(edge := curvatures.jump(edge, 1)[1])
            levels.append(level)
        for _ in range(count):
            # The trapezoid rule, solved for the next slope, which has the sign of `reached`.
            reached = slope + (step := length / count) * (level + sign) / 2
            if abs(reached) > steepest:
                break
            slope = reached / (1 - sign * math.copysign(rate, reached) * step / 2)
            edge, level = edge + step, sign * (1 + rate * abs(slope))
            knots.append(edge)
            levels.append(level)
    if levels and levels[-1] < 1:
        return [*knots, curvatures.jump(edge, 1)[1]], [*levels, 1.0]
    return knots, levels


@searchable
def generalized_smooth_functions(
    choose: Chooser, *, convex: bool = False, min_d: int = 1, max_d: int | None = None
) -> Instance:
    """With a least value on R^d, and |Hessian| <= H0 + H1 |gradient| everywhere. Papers call that (L0, L1)-smooth.

    They need not be `convex`. `min_d` and `max_d` limit the dimension, as for `convex_functions`.
    """
    d, width = functions.dimension(choose, min_d, max_d), 1 / choose.scale("H1", 1 / 4, 64, usual=4)
    knots, levels = [0.0], [1.0]
    for side in (1, -1):
        edges, own = _steepening(choose, side, convex)
        knots, levels = knots + [side * width * edge for edge in edges], levels + own
    places, heights = curvatures.in_order(knots, levels)
    shape = functions.along_axes if convex else functions.bent
    instance, _ = functions.placed(
        choose, shape(choose, d, places, heights / np.abs(heights).max(), may_skew=False)
    )
    assert isinstance(instance.loss, RidgeLoss)
    instance = instance.declare(
        H1=float(instance.loss.ridges.lengths.max()) / width * functions.slack(choose)
    )
    return instance.declare(H0=instance.derived("H0") * choose.option("H0 slack", (1, 1, 1, 4, 64)))
