"""The terms of a counterexample about sums, sets or operators, each from its table."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from riskbounds.losses import Cornered, Errors, Instance, Polytope, VectorField
from riskbounds.losses.composite.base import sizes
from riskbounds.numerics.arrays import Array
from riskbounds.worst_case.classes import Constants, PartClass
from riskbounds.worst_case.forms import UNIT, Combination, Form
from riskbounds.worst_case.layouts import as_floats, layout_of
from riskbounds.worst_case.tables import Table

_GRID = 2.0**40


class Filled(NamedTuple):
    """A table in coordinates. `tilt` is the first gradient, and the others and the values are without it."""

    points: Array
    gradients: Array
    values: Array
    tilt: Array


def filled(table: Table | None, vectors: Array, numbers: Array, shift: Array) -> Filled:
    """With one row of zeros if the claim never uses it."""
    if not (table and table.rows):
        return Filled(0 * shift[None], 0 * shift[None], np.zeros(1), 0 * shift)
    points, gradients = (
        as_floats([row[part] for row in table.rows], len(vectors)) @ vectors for part in (0, 1)
    )
    values = (
        as_floats([row.f for row in table.rows], len(numbers)) @ numbers - (points - points[0]) @ gradients[0]
    )
    # On a grid, the tilts of a sum's terms cancel exactly.
    tilt = as_floats([table.tilt + table.rows[0].g], len(vectors))[0] @ (np.round(vectors * _GRID) / _GRID)
    return Filled(points - shift, gradients - gradients[0], values, tilt)


def _cornered(table: Filled, mu: float) -> Instance:
    steps = table.points - table.points[0]
    slopes = table.gradients - mu * steps
    drops = np.vecdot(slopes + mu / 2 * steps, steps) - table.values + table.values[0]
    return Instance(Cornered(table.points[0], table.tilt, slopes, np.maximum(drops, 0), mu, table.values[0]))


def _least_cocoercivity(table: Filled, mu: float) -> float:
    """A power of 2 that, as L1, lets A - mu I pass through the table and be 1 / (L1 - mu)-cocoercive."""
    steps = table.points[:, None] - table.points
    changes = table.gradients[:, None] - table.gradients - mu * steps
    needed = np.vecdot(changes, changes) / np.maximum(np.vecdot(changes, steps), 1e-12)
    return float(2.0 ** math.ceil(math.log2(2 * max(needed.max(), mu, 0.25) + mu)))


def _operator(table: Filled, low: float, high: float, of_map: bool = False) -> Instance:
    """Less its middle multiple of the identity, it has the Lipschitz constant that keeps it from `low` to `high`."""
    steps, middle, gain = table.points - table.points[0], (high + low) / 2, (high - low) / 2
    outputs, matrix = (table.gradients - middle * steps) / gain, middle * np.eye(steps.shape[1])
    return Instance(VectorField(table.points[0], table.tilt, matrix, gain, steps, outputs, of_map=of_map))


def part_through(table: Filled, kind: PartClass, used: Constants, mu: float) -> Instance:
    """A member of the class, which has this table if the class's inequalities are all that it takes."""
    if kind.family is Cornered:
        return _cornered(table, mu)
    if kind.family is Polytope:
        region = Instance(Polytope(table.points))
        return region.declare(D=max(used["D"], region.D)) if "D" in used else region
    if kind.factor:
        return _operator(table, 1 - kind.factor, 1 + kind.factor, True)
    L1 = used.get("L1") or _least_cocoercivity(table, mu)
    operator = _operator(table, mu, L1)
    return operator.declare(L1=max(L1, operator.L1))


def errors_through(made: Mapping[int, tuple[Combination, Form]], vectors: Array, numbers: Array) -> Instance:
    """Each error as a share of its limit."""
    layout, shares = (
        layout_of(len(vectors), len(numbers)),
        np.zeros((max(made, default=0) + 1, vectors.shape[1])),
    )
    products = np.append(layout.packed(vectors @ vectors.T), numbers) + layout.identity([UNIT])
    for number, (error, square) in made.items():
        limit = math.sqrt(max(layout.row(square) @ products, 1e-300))
        shares[number] = as_floats([error], len(vectors))[0] @ vectors / limit
    return Instance(Errors(shares / np.maximum(sizes(shares) * (1 + 1e-15), 1)[:, None]))
