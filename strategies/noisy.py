"""Sources of noisy gradients on R^d: finite sums, and noise that is added to any function's gradient."""

import math
from typing import Literal, get_args

import numpy as np

from riskbounds.losses import GradientNoise, Instance, RidgeLoss, whole_space
from riskbounds.numerics.arrays import Array
from riskbounds.strategies import curvatures, functions, parts
from riskbounds.strategies.choices import Chooser, searchable
from riskbounds.support.errors import InvalidInput

Variance = Literal["bounded", "relative", "both"]

_MOST_TERMS = 64
_FREE_TERMS = 4
"""Later terms of a sum are like one of the first few."""
_FAINTEST = 2.0**-10


def _stacked(losses: list[RidgeLoss]) -> RidgeLoss:
    """Their sum. The first has the profile, if any has."""
    return losses[0].but(
        links=sum((loss.links for loss in losses), ()),
        directions=np.vstack([loss.directions for loss in losses]),
        offsets=np.concatenate([loss.offsets for loss in losses]),
        weights=np.hstack([loss.weights for loss in losses]),
    )


def _terms(link: str, directions: Array, weights: Array, *profile: Array) -> RidgeLoss:
    masses, count = np.ones(len(weights)), len(directions)
    space = whole_space(directions.shape[1])
    return RidgeLoss(space, masses, (link,) * count, directions, np.zeros(count), weights, *profile)


def _shares(choose: Chooser, n: int, d: int) -> Array:
    """How much of the greatest curvature each term has along each of its axes. The first bends along all."""
    shares, all_narrow = np.ones((n, d)), choose.flag("all narrow", 4, matters=d > 1)
    for i in range(min(n, _FREE_TERMS)):
        if choose.flag(f"faint {i}", 3):
            shares[i::_FREE_TERMS] = choose.scale(f"faintness {i}", _FAINTEST, 1)
        if i and choose.flag(f"flat {i}", 4):
            shares[i::_FREE_TERMS] = 0
        if choose.flag(f"narrow {i}", 3, matters=d > 1) or all_narrow:
            shares[i::_FREE_TERMS, np.arange(d) != i % d] *= 0 if i else _FAINTEST
    if n > _FREE_TERMS and choose.flag("one stands out"):
        shares[1:] = shares[1]
    return shares


def _convex_terms(choose: Chooser, n: int, d: int, may_be_flat: bool) -> RidgeLoss:
    """All are lowest at the origin, and have curvatures from 0 to 1."""
    knots, levels = (
        (np.zeros(1), np.ones(1)) if choose.flag("parabolas", 3) else curvatures.staircase(choose, 0.0)
    )
    if choose.flag("flat at the minimum", 3, matters=may_be_flat and len(knots) > 1):
        levels = 1 - levels
    turns = [
        parts.rotation(choose, d, f"term {i} ")
        * (-1 if i and choose.flag(f"mirrored {i}", 3, len(knots) > 1) else 1)
        for i in range(min(n, _FREE_TERMS))
    ]
    directions = np.vstack([turns[i % _FREE_TERMS] for i in range(n)])
    weights = np.repeat(np.eye(n), d, axis=1) * _shares(choose, n, d).ravel()
    used = weights.any(axis=0)
    link, *profile = ("profile", knots, levels) if len(knots) > 1 else ("square",)
    return _terms(link, directions[used], weights[:, used], *profile)


def _cancelling(choose: Chooser, n: int, d: int, link: str, name: str, size: float) -> list[RidgeLoss]:
    """Terms that some of the sum's functions add and others take away, so that they leave the mean as it is."""
    if n == 1 or not size:
        return []
    if choose.flag(f"{name} of one", 3, matters=n > 2):
        pairs, lengths = [(0, i) for i in range(1, n)], size / (n - 1)
    else:
        pairs, lengths = [(i, i + 1) for i in range(0, n - 1, 2)], size
    headings = [parts.direction(choose, f"{name} {i}", d) for i in range(min(len(pairs), _FREE_TERMS))]
    directions = np.array([headings[i % _FREE_TERMS] for i in range(len(pairs))])
    weights, sign = np.zeros((n, len(pairs))), choose.option(f"{name} sign", (1, -1), link == "square")
    for column, (adds, takes) in enumerate(pairs):
        weights[adds, column], weights[takes, column] = sign * lengths, -sign * lengths
    return [_terms(link, directions / np.linalg.norm(directions, axis=1, keepdims=True), weights)]


def _convex_mean(choose: Chooser, n: int, d: int, least: float, each: bool, top: float) -> list[RidgeLoss]:
    """Terms with curvatures from 0 to `top`. That of `each`, or else that of their mean, is at least `least`."""
    shapes = _convex_terms(choose, n, d, may_be_flat=least > 0)
    # Terms that bend along different axes need no floor for their mean to be strongly convex.
    lowest = 0.0 if each or "profile" in shapes.links else float(np.linalg.eigvalsh(_mean_hessian(shapes))[0])
    floors = np.full(n, (least - top * lowest) / (1 - lowest) if least > top * lowest and lowest < 1 else 0.0)
    if floors.any() and not each and choose.flag("uneven floor", matters=1 < n <= top / least):
        floors = n * least * np.eye(n)[0]
    pieces = [shapes.but(weights=shapes.weights * (top - floors)[:, None])]
    return pieces + ([_terms("square", np.eye(d), np.outer(floors, np.ones(d)))] if floors.any() else [])


def _mean_hessian(squares: RidgeLoss) -> Array:
    return (squares.directions.T * squares.weights.mean(axis=0)) @ squares.directions


@searchable
def finite_sums(
    choose: Chooser,
    *,
    convex: bool = True,
    strongly: bool = False,
    strongly_on_average: bool = False,
    condition: float | None = None,
    interpolating: bool = False,
    min_n: int = 1,
    max_n: int = 4,
    min_d: int = 1,
    max_d: int | None = None,
) -> Instance:
    """The mean f of n functions f[0] to f[n - 1] on R^d, each L1-smooth. The mean has a minimum.

    Args:
        convex: Whether each term is convex.
        strongly: Each term is mu-strongly convex.
        strongly_on_average: The mean is lam-strongly convex, as it is with `strongly` too.
        condition: Fixes L1 / mu, or with `strongly_on_average`, L1 / lam.
        interpolating: The gradient of each term is 0 at the minimum.
        min_n, max_n: Limits of n, which is at most 64.
        min_d, max_d: Limits of the dimension, as for `convex_functions`.
    """
    if not 1 <= min_n <= max_n <= _MOST_TERMS:
        raise InvalidInput(f"need 1 <= min_n <= max_n <= {_MOST_TERMS}, not {min_n} and {max_n}")
    each = strongly or (condition is not None and not strongly_on_average)
    if each and not convex:
        raise InvalidInput(
            "strongly convex terms are convex; for their mean alone, use strongly_on_average=True"
        )
    d = functions.dimension(choose, min_d, max_d)
    # One term has no noise, so it is not the simplest case.
    n = choose.size("n", max(min_n, min(2, max_n)), max_n)
    n = 1 if choose.flag("one term", 8, matters=min_n == 1) else n
    least = 1 / functions.checked_condition(choose, condition) if each or strongly_on_average else 0.0
    top = 1.0 if convex else least + (1 - least) * choose.scale("calm", _FAINTEST, 1, usual=1 / 4)
    if convex or least or choose.flag("convex mean"):
        pieces = _convex_mean(choose, n, d, least, each, top)
    else:
        # A bent function may be lowest away from the origin, where the terms' gradients would differ.
        is_bent = choose.flag("bends", matters=not interpolating)
        shared = (
            functions.bent(choose, d, *curvatures.staircase(choose, -1.0))
            if is_bent
            else functions.rippled(choose, d)
        )
        pieces = [shared.but(masses=np.ones(n), weights=np.tile(top * shared.weights, (n, 1)))]
    pieces += _cancelling(choose, n, d, "square", "bend", 1 - top)
    if not interpolating and not choose.flag("quiet", 4):
        pieces += _cancelling(choose, n, d, "linear", "noise", choose.scale("noise", 2.0**-10, 2.0**10))
    instance, unit = functions.placed(choose, _stacked(pieces))
    instance = instance.declare(L1=max(unit, instance.L1) * (1 if least else functions.slack(choose)))
    if not least:
        return instance
    lam = min(least * instance.L1 if condition and not each else math.inf, instance.curvature_everywhere)
    return instance.declare(lam=lam, **({"mu": min(least * instance.L1, instance.mu)} if each else {}))


@searchable
def noisy_gradients(choose: Chooser, problem: Instance, variance: Variance = "bounded") -> GradientNoise:
    """A function g that gives unbiased gradients of `problem`, with fresh noise at each call, as in `x - eta * g(x)`.

    With `variance="bounded"`, the variance of the noise is at most `g.sigma**2`. With "relative", it is at most
    `g.rho - 1` times the squared gradient, which is called strong growth. With "both", it is at most their sum.
    """
    if variance not in get_args(Variance):
        raise InvalidInput(f"variance must be one of {get_args(Variance)}, not {variance!r}")
    unit = min(problem.L0, problem.L1 * problem.domain.radius)
    unit = 2.0 ** round(math.log2(unit)) if 0 < unit < math.inf else 1.0
    kinds = [] if variance == "relative" else [choose.option("kind", ("fixed", "fixed", "gated"))]
    if variance != "bounded":
        kinds.append(choose.option("relative kind", ("along", "across")))
    elif choose.flag("second noise", 4):
        kinds.append("fixed")
    chances, vectors = [], []
    for i, kind in enumerate(kinds):
        chances.append(p := choose.scale(f"rarity {i}", 2.0**-12, 1) / 2)
        heading = np.eye(problem.d)[0] * choose.option(f"sign {i}", (1, -1)) if kind == "along" else None
        heading = parts.direction(choose, f"heading {i}", problem.d) if heading is None else heading
        is_relative = kind in ("along", "across")
        size = (
            choose.scale(f"size {i}", 2.0**-4, 2.0**4)
            if is_relative
            else unit * choose.scale(f"size {i}", *parts.SCALES)
        )
        vectors.append(heading * (size * 2.0 ** round(-math.log2(p * (1 - p)) / 2)))
    gate = (1.0, 0.0)
    if "gated" in kinds:
        steepness = choose.option("side", (1, -1)) * choose.scale("steepness", 1 / 16, 1024) / unit
        gate = (choose.real("opening", -2, 2, 1), steepness)
    return GradientNoise(np.array(chances), np.array(vectors), tuple(kinds), gate, functions.slack(choose))
