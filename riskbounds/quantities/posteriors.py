"""Suprema over all distributions on a finite class, for each training set by itself.

An ascent finds the best posterior, whose value is a sure lower limit. A search takes that for the supremum. A
confirmation bounds it from above too, with intervals over cells that cover all distributions.
"""

import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from riskbounds.numerics.arrays import EPS, TINY, Array
from riskbounds.quantities.entrywise import UNBOUNDED, defined, spend
from riskbounds.quantities.information import CHANCE, as_chances, require_chances
from riskbounds.quantities.intervals import Triple
from riskbounds.quantities.laws import RUNS, STEPS, Laws, joint
from riskbounds.quantities.matrix_operators import level_of, restated
from riskbounds.quantities.nodes import PURE, SUM, Restatement, Symbol
from riskbounds.quantities.operations import COMPARISONS
from riskbounds.quantities.quantity import Event, Number, Quantity, as_quantity
from riskbounds.quantities.ranges import certain_range
from riskbounds.quantities.slopes import Slopes
from riskbounds.quantities.tensors import Vector
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.interruptions import Undecided
from riskbounds.trials.trial import active, current

_MAX_STEPS, _STEPS_FOR_ALL_STARTS, _KEPT_STARTS = 60, 3, 2
_LONGEST_MOVE, _LOWEST_LOGARITHM = 30.0, -600.0
_CONVERGED, _STILL_RISING, _FAINT = 1e-11, 1e-3, 1e-60
# Entries in one round of cells, and how often each side of a cell is halved.
_CELL_ENTRIES, _HALVINGS, _MAX_ROUNDS = 1 << 13, 16, 40


def _normalized(logarithms: Array, support: Array) -> tuple[Array, Array]:
    logarithms = np.where(support, logarithms, -np.inf)
    logarithms = np.maximum(logarithms - logarithms.max(axis=-1, keepdims=True), _LOWEST_LOGARITHM)
    weights = np.exp(logarithms) * support
    return logarithms, weights / weights.sum(axis=-1, keepdims=True)


@np.errstate(all="ignore")
def _ascend(slopes: Slopes, prior: Array) -> Array:
    """Mirror ascent from the prior and from near each hypothesis, with the step sizes of Barzilai and Borwein."""
    d, support = prior.shape[-1], prior > 0

    def at(logarithms: Array) -> list[Array]:
        spend(logarithms.shape, each=len(slopes) / 24)
        logarithms, points = _normalized(logarithms, support)
        values, gradients = slopes(points)
        gradients = np.where(np.isfinite(gradients) & support, gradients, 0.0)
        return [
            logarithms,
            points,
            np.fmax(values, -np.inf),
            gradients - np.vecdot(gradients, points)[..., None],
        ]

    here = at(np.log(prior / 16 + np.eye(d + 1, d).reshape(d + 1, 1, 1, 1, 1, d)))
    size = 1 / np.maximum(np.abs(here[3]).max(axis=-1, keepdims=True), 1e-300)
    for step in range(_MAX_STEPS if d > 1 else 0):
        if step == _STEPS_FOR_ALL_STARTS:
            best = np.argsort(-here[2], axis=0)[:_KEPT_STARTS]
            *here, size = (np.take_along_axis(part, best, axis=0) for part in (*here, size))
        logarithms, points, values, gradients = here
        move = size * gradients
        move /= np.maximum(move.max(axis=-1, keepdims=True) / _LONGEST_MOVE, 1)
        there = at(logarithms + move)
        weights, gain = (points + there[1]) / 2, there[2] - values
        move -= np.vecdot(move, weights)[..., None]
        bend = np.vecdot(move * weights, gradients - there[3])[..., None]
        fitting = np.where(bend > 0, np.vecdot(move * weights, move)[..., None] / bend, np.inf)
        size = np.where(gain >= 0, np.fmin(fitting, 16 * size), size / 4)
        here = [np.where(gain >= 0, new, old) for new, old in zip(there, here, strict=True)]
        if step >= _STEPS_FOR_ALL_STARTS and not (np.abs(gain) > _CONVERGED * np.abs(values)).any():
            break
    return np.take_along_axis(here[1], here[2].argmax(axis=0)[None], axis=0)[0]


def _broken_sticks(cuts: Array, rests: Array) -> Array:
    """Each of the `cuts` takes its share of what the `rests` before it have left."""
    whole = np.ones((*cuts.shape[:-1], 1))
    return np.concatenate([cuts, whole], axis=-1) * np.cumprod(
        np.concatenate([whole, rests], axis=-1), axis=-1
    )


class _Supremum:
    def __init__(self, function: Callable[[Vector], Any], prior: Vector, name: str) -> None:
        self._function, self._name, self._d = function, name, prior.center.shape[-1]
        self._laws: Laws = prior.laws
        self._shape: tuple[int, ...] = prior.center.shape[:4]
        variable = self._posterior((prior.center,) * 3)
        formula = as_quantity(function(variable))
        self._laws = joint(formula.laws, prior.laws)
        self._shape = np.broadcast_shapes(np.shape(formula.estimate), self._shape)
        start = np.broadcast_to(prior.center, (*self._shape, self._d))
        if self._laws[RUNS]:
            # On all outcomes from the start, so that no part of the formula has to be spread over more.
            formula = as_quantity(function(variable := self._posterior((start,) * 3)))
        best = _ascend(slopes := Slopes(formula, variable), start)
        if (at_floor := (0 < best) & (best < _FAINT**2)).any():
            there, before = (slopes(points)[0] for points in (best, np.where(at_floor, _FAINT, best)))
            if (there - before > _STILL_RISING * np.abs(there)).any():
                raise Undecided(
                    f"the supremum over {name} seems infinite, as it grows while a chance goes to 0"
                )
        self.best = self._posterior((best,) * 3)

    def _posterior(self, triple: Triple) -> Vector:
        """Rounding may keep the chances from adding up to 1, so each gets room for that."""
        (low, center, high), room = triple, 2 * (self._d + 2) * EPS
        triple = low * (1 - room), center, high * (1 + room) + self._d * TINY * (high > 0)
        return as_chances(Vector.from_entries(triple, CHANCE, self._name, PURE, self._laws))

    def _most_within(self, low: Array, high: Array) -> Array:
        """A limit of the function on each cell, whose sides are shares of a stick. The cells lie along the steps."""
        middle = (low + high) / 2
        sides: Any = tuple(
            _broken_sticks(cuts, 1 - rests) for cuts, rests in ((low, high), (middle, middle), (high, low))
        )
        found = as_quantity(self._function(self._posterior(sides)))
        return np.fmin(found.high + np.zeros(low.shape[:4]), math.inf)

    def upper_limit(self) -> Array:
        """Each round halves the cells whose limits are highest, and leaves the others as they are."""
        low = np.zeros((*self._shape, self._d - 1))
        high, room = low + 1, _CELL_ENTRIES // (math.prod(self._shape) * self._d)
        limits, left = self._most_within(low, high), np.full(self._shape, -math.inf)
        rounds = min(_HALVINGS * (self._d - 1), _MAX_ROUNDS) if room > 1 and self._shape[STEPS] == 1 else 0
        for turn in range(rounds):
            order = np.argsort(-limits, axis=STEPS)
            chosen, others = order[:, :, : room // 2], order[:, :, room // 2 :]
            dropped = np.take_along_axis(limits, others, STEPS)
            left = np.maximum(left, dropped.max(axis=STEPS, keepdims=True, initial=-math.inf))
            low, high = (np.take_along_axis(side, chosen[..., None], STEPS) for side in (low, high))
            is_cut = np.arange(self._d - 1) == turn % (self._d - 1)
            cut_low, cut_high = (np.where(is_cut, (low + high) / 2, side) for side in (low, high))
            low, high = np.concatenate([low, cut_low], STEPS), np.concatenate([cut_high, high], STEPS)
            limits = self._most_within(low, high)
        return np.maximum(left, limits.max(axis=STEPS, keepdims=True) if rounds else limits)

    def as_quantity(self, at_best: Quantity) -> Quantity:
        low, value, high = (side + np.zeros(self._shape) for side in at_best.triple)
        if (trial := active()) is None or trial.settings.audit:
            found, high = high, np.maximum(high, self.upper_limit())
            current().findings.loose_supremum |= bool((high > found).any())
        symbol = Symbol(f"sup_{self._name}({{}})", None, certain_range(at_best), UNBOUNDED)
        return Quantity((low, value, high), symbol, self._laws, (at_best,))


def _name_in(function: Any, prior: Vector, caller: str) -> str:
    require_chances(caller, prior)
    if not callable(function) or not (names := list(inspect.signature(function).parameters)):
        raise InvalidInput(
            f"{caller} needs a function of the posterior, such as lambda Q: ..., not {function!r}"
        )
    return names[0]


def sup_over_posteriors(function: Callable[[Vector], Number], prior: Vector) -> Quantity:
    """The supremum of `function(Q)` over all distributions Q on the points to which `prior` gives a chance.

    If the function depends on a random sample, each sample has its own supremum. It may use arithmetic, `kl`,
    `entropy`, norms and products with Q.

    >>> prior, gains = array([0.5, 0.5]), array([0, 1])
    >>> round(sup_over_posteriors(lambda Q: Q @ gains - kl(Q, prior), prior).value, 6)
    0.620115
    """
    found = _Supremum(function, prior, _name_in(function, prior, "sup_over_posteriors"))
    return found.as_quantity(as_quantity(function(found.best)))


def for_all_posteriors(statement: Callable[[Vector], Event], prior: Vector) -> Event:
    """The event that the inequality `statement(Q)` holds for all Q at once, as a PAC-Bayes bound says.

    Q ranges over all distributions on the points to which `prior` gives a chance.

        for_all_posteriors(lambda Q: Q @ (true - empirical) <= sqrt((kl(Q, prior) + c) / n), prior)
    """

    def inequality(posterior: Vector) -> Event:
        if not (isinstance(event := statement(posterior), Event) and event.op in COMPARISONS):
            raise InvalidInput(
                f"for_all_posteriors needs a function that gives one inequality, not {event!r}"
            )
        return event

    def excess(posterior: Vector) -> Quantity:
        small, large = inequality(posterior).args
        return small - large

    found = _Supremum(excess, prior, name := _name_in(statement, prior, "for_all_posteriors"))
    small, large = (worst := inequality(found.best)).args
    shown = defined(Symbol(f"for all {name}: {{}}", binds=SUM), (small,), small), large
    return restated(worst.op, found.as_quantity(small - large), level_of(worst.args), Restatement(shown))
