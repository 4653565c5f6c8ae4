"""A finite class of hypotheses, whose losses are the coordinates of a vector: its complexity and drawn rules."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import gammaln

from riskbounds.losses import Entries, LearningRule
from riskbounds.model.drawn_entries import drawn_tensor
from riskbounds.model.means import sample_counts
from riskbounds.numerics.arrays import EPS, TINY, Array
from riskbounds.quantities.entrywise import UNBOUNDED, defined, spend
from riskbounds.quantities.information import hardmax, softmax
from riskbounds.quantities.laws import ATOMS, CERTAIN, RUNS, SETS, STEPS, on_axis
from riskbounds.quantities.nodes import Symbol
from riskbounds.quantities.quantity import Number, Quantity, measured
from riskbounds.quantities.tensors import Vector, require
from riskbounds.support.errors import InvalidInput
from riskbounds.trials.trial import current

# For each row that the trial allows: how many sums of signs are listed, and beyond that how many are sampled.
_LISTED, _SAMPLED = 256, 16
_MOST_LISTED, _FEWEST_SAMPLED = 1 << 19, 16


def _listed(counts: Array, table: Array) -> Array:
    """The signs of the copies of one data point matter only by their sum, which is binomial."""
    sets, sums, logarithms = (
        np.arange(len(counts)),
        np.zeros((len(counts), table.shape[1])),
        np.zeros(len(counts)),
    )
    for losses, copies in zip(table, counts.T, strict=True):
        outcomes = copies[sets] + 1
        before = np.repeat(np.arange(len(sets)), outcomes)
        plus, sets = np.arange(len(before)) - (np.cumsum(outcomes) - outcomes)[before], sets[before]
        minus, factorials = copies[sets] - plus, gammaln(np.arange(copies.max() + 1) + 1.0)
        sums = sums[before] + np.outer(plus - minus, losses)
        logarithms = logarithms[before] + factorials[plus + minus] - factorials[plus] - factorials[minus]
    chances = np.exp(logarithms - math.log(2) * counts[0].sum())
    return np.bincount(sets, chances * sums.max(axis=1))


def _complexity(counts: Array, table: Array) -> tuple[Array, float]:
    """n times the complexity on each row of counts, and a bound on its error."""
    trial, n, (atoms, d) = current(), int(counts[0].sum()), table.shape
    # A loss that all hypotheses share adds nothing to the mean.
    table = table - table.mean(axis=1, keepdims=True)
    size = float(np.abs(table).max())
    outcomes = (counts + 1.0).prod(axis=1).sum()
    if outcomes <= min(_LISTED * trial.settings.rows, _MOST_LISTED):
        spend((int(outcomes), d + 4), each=1 / 2)
        trial.findings.enumerated = True
        return _listed(counts, table), size * n * 16 * EPS * (outcomes + atoms + n * math.log(n + 1))
    draws = max(_SAMPLED * trial.settings.rows // len(counts), _FEWEST_SAMPLED)
    spend((draws, len(counts), 2 * atoms + d))
    signs = 2 * trial.rng.binomial(counts, 0.5, (draws, *counts.shape)) - counts
    # By McDiarmid's inequality, as one sign moves a maximum by at most twice the size.
    level = math.log(2 * len(counts) / trial.next_error_chance())
    error = math.sqrt(2 * level * n / draws) + n * (atoms + draws) * EPS
    return (signs @ table).max(axis=-1).mean(axis=0), size * error


def rademacher_complexity(losses: Vector, n: Number | None = None) -> Quantity:
    """The empirical Rademacher complexity: the mean, over random signs s, of the largest entry of mean_i(s_i loss_i).

    `losses` has a coordinate for each hypothesis. If it depends on z, the mean is over a random sample of `n` points,
    the same as in `sample_mean(losses, n)`, and `E` of the result is the Rademacher complexity. Without `n`, the mean
    goes along the steps.

    >>> round(rademacher_complexity(sequence([array([0, 1]), array([0, 1])])).value, 9)
    0.25
    """
    require(Vector, "rademacher_complexity", losses)
    axis, other = (STEPS, ATOMS) if n is None else (ATOMS, STEPS)
    if not losses.has_axis(axis) or losses.has_axis(other) or losses.laws[SETS] or losses.laws[RUNS]:
        raise InvalidInput(
            f"rademacher_complexity needs losses that depend on z alone, and n, or on the steps alone; not {losses}"
        )
    table = losses.center.reshape(-1, losses.center.shape[-1])
    counts, laws = (np.ones(len(table), int), CERTAIN) if n is None else sample_counts(losses, n)
    # Losses that do not vary with z have one row.
    counts = counts.reshape(-1, counts.shape[-1])
    table = np.broadcast_to(table, (counts.shape[1], table.shape[1]))
    total, error = _complexity(counts, table)
    size, most = int(counts[0].sum()), float(np.abs(table).max())
    own = float(np.max(losses.radius)) + (table.shape[1] > 1) * (
        4 * EPS * most + len(table) * TINY * (most > 0)
    )
    top = (float(np.ptp(table, axis=1).max()) / 2 + 2 * own) * (1 + 4 * EPS)
    symbol = Symbol("Rad({})" if n is None else "Rad_S({})", losses.units, (0.0, top), UNBOUNDED)
    value = np.clip(on_axis(SETS, total / size), 0.0, top)
    return measured(value, error / size + own, symbol, laws, (losses,), axes=0)


def drawn_rule(rule: LearningRule, name: str) -> Callable[[Vector], Vector]:
    weights: Any = drawn_tensor(Entries(rule.weights), f"{name} weights")
    offsets = drawn_tensor(Entries(rule.offsets), f"{name} offsets")

    def posterior(empirical: Vector) -> Vector:
        require(Vector, name, empirical)
        scores = weights @ empirical + offsets
        return defined(Symbol(f"{name}({{}})"), (empirical,), (hardmax if rule.is_hard else softmax)(scores))

    return posterior
