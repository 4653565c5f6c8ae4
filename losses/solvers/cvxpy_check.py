"""Minima of convex risks by cvxpy and Clarabel, as an independent check on Newton's certificates."""

import functools
from typing import Any

import numpy as np

from riskbounds.losses.base import Minima
from riskbounds.losses.domains import Shape
from riskbounds.losses.families import links
from riskbounds.losses.families.ridge_loss import RidgeLoss, bounded_ridge_loss
from riskbounds.losses.solvers.conic_programs import ConicProgram
from riskbounds.losses.solvers.minima import refine
from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import SolverDisagreement

_AGREEMENT = 1e-4
_FORMS = {link.kind: link.conic for link in links.LINKS.values() if link.conic}


def _link_cost(kind: int, u: Any, terms: int, pieces: int) -> tuple[Any, list[Any]]:
    import cvxpy as cp

    if kind != links.PROFILE:
        return cp.Parameter(terms, nonneg=True, name=f"weights{kind}") @ _FORMS[kind](cp, u), []
    # The infimal convolution of the pieces. The two outer ones are unbounded; the others are filled to [0, 1].
    filled = cp.Variable((terms, pieces), nonneg=True)
    slope, square = (
        cp.Parameter((terms, pieces), name="slope"),
        cp.Parameter((terms, pieces), nonneg=True, name="square"),
    )
    inner = filled[:, 1:-1]
    rising, falling = (cp.Parameter(inner.shape, nonneg=True, name=name) for name in ("rising", "falling"))
    cost = cp.sum(cp.multiply(slope, filled) + cp.multiply(square, cp.square(filled)))
    cost += cp.sum(cp.multiply(rising, cp.power(inner, 3)) + cp.multiply(falling, cp.power(1 - inner, 3)))
    return cost, [u == cp.Parameter(name="first") + filled @ cp.Parameter(pieces, name="widths"), inner <= 1]


def _profile_values(table: Array, weights: Array) -> dict[str, Any]:
    """The parameters of `_link_cost`, with the inner pieces padded to a fixed number by empty ones."""
    padding = _padded(len(table) - 2) - (len(table) - 2)
    table = np.concatenate([table, np.repeat(table[-1:], padding, axis=0)])
    knots, slopes, levels = table[:, 0], table[:, 2], table[:, 3]
    widths = np.concatenate([[-1.0], np.diff(knots[1:]), [1.0]])
    change = np.diff(levels, append=levels[-1]) * widths**2
    drop = np.maximum(-change, 0)
    per_piece = {
        "slope": slopes * widths + drop / 2,
        "square": np.maximum(levels * widths**2 - drop, 0) / 2,
        "rising": np.maximum(change, 0)[1:-1] / 6,
        "falling": drop[1:-1] / 6,
    }
    return {"first": knots[0], "widths": widths} | {
        name: np.outer(weights, values) for name, values in per_piece.items()
    }


def _padded(count: int) -> int:
    """Round up, so that many losses share one compiled program."""
    return 4 if count <= 4 else 1 << (count - 1).bit_length()


@functools.lru_cache(maxsize=256)
def _program(shape: Shape, d: int, curved: tuple[tuple[int, int], ...], pieces: int) -> ConicProgram:
    """The program in x = w / extent. Squares and linear terms are merged into one quadratic."""
    import cvxpy as cp

    x = cp.Variable(d, name="x")
    cost = cp.sum_squares(cp.Parameter((d, d), name="root") @ x) / 2 + cp.Parameter(d, name="tilt") @ x
    constraints = [cp.norm(x, {"l2 ball": 2, "l1 ball": 1, "box": "inf"}[shape]) <= 1]
    for kind, terms in curved:
        u = cp.Variable(terms)
        directions = cp.Parameter((terms, d), name=f"directions{kind}")
        term_cost, more = _link_cost(kind, u, terms, pieces)
        cost += term_cost
        constraints += [u == directions @ x + cp.Parameter(terms, name=f"offsets{kind}"), *more]
    return ConicProgram(cp.Problem(cp.Minimize(cost), constraints), x)


def conic_minimum(loss: RidgeLoss, frequencies: Array) -> Array:
    """A minimum of one convex risk, to Clarabel's accuracy."""
    kinds, domain = loss.ridges.kinds, bounded_ridge_loss(loss).domain
    weights = frequencies @ loss.weights / _scale(loss, frequencies)
    # The added coordinates are in no term.
    directions = np.zeros((loss.terms, _padded(loss.d)))
    directions[:, : loss.d] = loss.directions * domain.extent
    square, linear = weights * (kinds == links.SQUARE), weights * (kinds == links.LINEAR)
    spectrum, basis = np.linalg.eigh((directions.T * square) @ directions)
    values: dict[str, Any] = {
        "root": (basis * np.sqrt(np.maximum(spectrum, 0))).T,
        "tilt": (linear + square * loss.offsets) @ directions,
    }
    curved = []
    for kind in sorted(set(kinds.tolist()) - {links.LINEAR, links.SQUARE}):
        own = np.flatnonzero(kinds == kind)
        chosen = np.resize(own, _padded(len(own)))
        shares = weights[chosen] / np.bincount(chosen)[chosen]
        values |= {f"directions{kind}": directions[chosen], f"offsets{kind}": loss.offsets[chosen]}
        values |= (
            _profile_values(loss.ridges.table, shares)
            if kind == links.PROFILE
            else {f"weights{kind}": shares}
        )
        curved.append((kind, len(chosen)))
    shape = "box" if loss.d == 1 else domain.shape
    program = _program(shape, _padded(loss.d), tuple(curved), len(values.get("widths", ())))
    return domain.project(_solution(program, program.packed(values))[: loss.d] * domain.extent)


# The search often keeps a loss and changes only the sample size or a step.
_solution = functools.lru_cache(maxsize=4096)(ConicProgram.solve)


def _scale(loss: RidgeLoss, frequencies: Array) -> float:
    """About how much the risk's terms vary over the domain."""
    return float(np.abs(frequencies @ loss.weights) @ loss.term_sizes[1]) * loss.domain.radius or 1.0


def cross_check(loss: RidgeLoss, frequencies: Array, minima: Minima, row: int) -> None:
    """Solve one row with cvxpy, refine that answer, and compare both with the batch's certificate.

    A loss with a link that has no form for cvxpy rests on the certificate alone.
    """
    if set(loss.ridges.kinds.tolist()) - {links.LINEAR, links.SQUARE, links.PROFILE, *_FORMS}:
        return
    risk, point = frequencies[row], minima.points[row]
    solved = conic_minimum(loss, risk)
    refined = refine(loss, risk[None], solved)
    difference = float(loss.derivative(0, risk, solved) - loss.derivative(0, risk, point))
    apart = float(np.linalg.norm(refined.points[0] - point))
    rounding = 4 * loss.noise[0]
    if (
        not -minima.excess[row] - rounding <= difference <= _AGREEMENT * _scale(loss, risk) + rounding
        or not apart <= refined.radii[0] + minima.radii[row]
    ):
        raise SolverDisagreement(
            f"cvxpy's minimum differs from Newton's by {difference:.2e} in risk, and by {apart:.2e} in w"
        )
