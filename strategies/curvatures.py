"""Second derivatives of functions of one number, as the knots and levels of a profile."""

import functools
import math

import numpy as np

from riskbounds.numerics.arrays import Array
from riskbounds.strategies.choices import Chooser

Curvature = tuple[Array, Array]

# Worst cases switch between extreme curvatures at once. A ramp this short is as good as a jump.
_RAMP = 2.0**-20
_SHORTEST_RAMP = 2.0**-30
CORNER = 2.0**-12
"""How much of the scale it takes to round a corner."""
_USUAL_TEETH, _MOST_TEETH = 64, 512


def in_order(knots: list[float], levels: list[float]) -> Curvature:
    order = np.argsort(knots)
    return np.array(knots)[order], np.array(levels)[order]


def jump(edge: float, side: int) -> list[float]:
    return [side * edge, side * max(edge * (1 + _RAMP), edge + _SHORTEST_RAMP)]


def zoom(choose: Chooser) -> float:
    """A factor on all features of a function. A run of t steps is slowest on those of about 1 / t of its way."""
    return choose.scale("zoom", 2.0**-14, 1) if choose.flag("zoomed", 4) else 1.0


def staircase(choose: Chooser, least: float) -> Curvature:
    """A curvature in [least, 1] that is constant between log-scaled breaks, and mostly one of the two ends.

    If it can be negative, it is 1 far out, so that the function has a minimum.
    """
    middle = least if least and choose.flag("flat at the minimum") else 1.0
    knots, levels, unit = [0.0], [middle], zoom(choose)
    for side in (1, -1):
        edge, level = 0.0, middle
        for i in range(choose.option(f"breaks {side}", (0, 1, 1, 2, 2, 3))):
            edge += unit * choose.scale(f"break {side} {i}", 2.0**-8, 1) / 2
            partial = choose.flag(f"partial {side} {i}", 4)
            share = choose.real(f"share {side} {i}", 0.125, 1, 1) if partial else 1
            following = level + share * ((least if level > (1 + least) / 2 else 1) - level)
            knots += jump(edge, side)
            levels += [level, level := following]
        if least < 0 and level < 1:
            knots += jump(edge + choose.scale(f"wall {side}", 2.0**-6, 2), side)
            levels += [level, 1.0]
    return in_order(knots, levels)


def sawtooth(choose: Chooser, most: int = _USUAL_TEETH) -> Curvature:
    """A parabola, then equal teeth up to 1, in each of which the curvature is -1 and then 1.

    Gradient descent from 1 can meet the same gradient at each step, with a smaller one between.
    """
    teeth, core, falling = choose.size("teeth", 1, most), 1.0, 0.5
    if choose.flag("uneven teeth", 3):
        core, falling = choose.scale("core", 1 / 4, 16), choose.real("falling share", 0.125, 0.875, 0.5)
    width = 1 / (core + teeth)
    edges = [width * (core + tooth + part) for tooth in range(teeth) for part in (0, falling)]
    knots = [knot for edge in edges for knot in jump(edge, 1)]
    return np.array([0.0, *knots]), np.array([1.0, *[1.0, -1.0, -1.0, 1.0] * teeth])


def long_saw(choose: Chooser) -> Curvature:
    return sawtooth(choose, _MOST_TEETH)


def cliff(choose: Chooser) -> Curvature:
    """A parabola, a cliff, and a gentle slope up to 1. Gradient descent from 1 reaches the cliff at its last steps."""
    steps, height = choose.size("steps", 1, 4 * _MOST_TEETH), choose.scale("cliff", 1 / 16, 1) / 4
    # On the cliff, each step doubles the gradient.
    slope = (1 - 2 * height) / max(steps - max(np.log2(steps * height) + 1, 0), 1)
    top = 2 * height - min(slope, height / 2)
    knots = [0.0, *jump(height, 1), *jump(top, 1), *jump(2, 1)]
    return np.array(knots), np.array([1.0, 1.0, -1.0, -1.0, 0.0, 0.0, 1.0])


@functools.cache
def _accelerated_distances() -> list[float]:
    """How far from its start Nesterov's method takes each gradient, on a slope of 1 and with steps of size 1."""
    distances, here, weight = [0.0], 0.0, 1.0
    for _ in range(4 * _MOST_TEETH):
        after, following = distances[-1] + 1, (1 + math.sqrt(1 + 4 * weight**2)) / 2
        distances.append(after + (weight - 1) / following * (after - here))
        here, weight = after, following
    return distances


def wall(choose: Chooser, least: float) -> Curvature:
    """A gentle slope from 1 down to a wall. An accelerated run hits the wall at full speed, with its last step."""
    steps = choose.size("steps", 2, 4 * _MOST_TEETH)
    level = least + (1 - least) * choose.real("wall", 0.125, 1, 0.5)
    pace = choose.scale("pace", 1 / 4, 256) if choose.flag("other pace") else 1.0
    edge = pace / (1 + level * _accelerated_distances()[steps - 2])
    return np.array([0.0, *jump(edge, 1)]), np.array([level, level, least])


def band(choose: Chooser, least: float) -> Curvature:
    """Steep, but for a band between the minimum and 1. Momentum that is tuned for parabolas can cycle on it.

    The simplest is that of Lessard, Recht and Packard (2016).
    """
    first = 0.3 * choose.scale("band start", 1 / 16, 2)
    last = first * (1 + choose.scale("band width", 1 / 8, 8))
    return np.array([0.0, *jump(first, 1), *jump(last, 1)]), np.array([1.0, 1.0, least, least, 1.0])


def corners(choose: Chooser) -> Curvature:
    """Of a piecewise linear function with a corner at zero."""
    places = [(0.0, 1.0)]
    if choose.flag("second corner"):
        place = choose.option("side", (1, -1)) * choose.scale("corner", 2.0**-6, 1)
        places.append((place, choose.scale("jump", 1 / 16, 16)))
    knots = np.ravel([[place - CORNER, place, place + CORNER] for place, _ in sorted(places)])
    return knots, np.ravel([[0, 2 * jump / CORNER, 0] for _, jump in sorted(places)])
