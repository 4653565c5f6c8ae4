"""The cost model: the work of each operation, in about the time of one compiled multiply-add."""

from collections.abc import Iterable

from riskbounds.losses import MaxAffine, MaxTangents, RidgeLoss
from riskbounds.losses.base import Loss

EVALUATION = 4e5
"""Evaluating a claim on a small instance. The search counts its budget in these."""
PRECISE_SLOWDOWN = 300
"""How many times as much a kernel costs in high precision, where it is interpreted."""
MAX_PRECISE = 1e6
"""The most that one kernel may do in high precision, which takes about a second."""
MAX_TRIAL = 5e9
"""The most that one trial on a large problem may do."""
PYTHON_STEP = 3e4
"""One call of a user's step function."""
TORCH_STEP = 6 * PYTHON_STEP
SCHEDULE_CALL = 3e3
"""One call of a schedule that takes the steps one at a time."""
NEWTON_PASSES = 8
"""About how often Newton's method evaluates the terms of a sum for one prox."""
NODES_PER_PASS = 100
"""A pass over a set, an operator or corners takes as long as making this many nodes of a formula."""
LARGE = 4
"""From this `bulk`, the search spends less than its usual number of evaluations."""

USUAL_NODES = 500
"""A formula with no more nodes than this is part of what `EVALUATION` stands for."""

NODES_PER_ARRAY_OPERATION = 16
"""Starting an operation on the entries of a vector or a matrix takes as long as making this many nodes."""

_USUAL_SIZE = 1e4


def formula(nodes: int) -> float:
    return 2e3 * max(nodes - USUAL_NODES, 0)


def on_entries(count: float) -> float:
    """One operation on vectors or matrices that bounds the error of each of so many entries."""
    return 30 * count


def ball_arithmetic(entries: int, kernel_entries: int, bits: int) -> float:
    """One pass over a formula in high precision. Of its entries, some come from interpreted kernels."""
    return (2e3 * entries + 3e4 * kernel_entries) * (1 + bits / 2**14)


def one_pass(loss: Loss) -> float:
    """A risk's value or gradient at one point."""
    return loss.terms * (loss.d + 4)


def bulk(losses: Iterable[Loss]) -> float:
    """How many times the usual work a user's large problem is allowed."""
    return max([_USUAL_SIZE, *map(one_pass, losses)]) / _USUAL_SIZE


def derivative(loss: Loss, order: int, points: int) -> float:
    return points * one_pass(loss) * loss.d ** (order == 2)


def derivative_of_each_atom(loss: Loss, order: int, points: int) -> float:
    return points * loss.d * loss.atoms * loss.d ** (order == 2) * (4 if order else 1)


def solving(loss: Loss, risks: int) -> float:
    if isinstance(loss, MaxTangents):
        # Its Newton steps are interpreted.
        return 1.5 * EVALUATION * risks
    passes = loss.d + 8 if isinstance(loss, RidgeLoss) else 16
    return risks * (loss.terms + loss.d) * (loss.d + 8) * passes


def query(terms: Iterable[Loss], passes: int, points: int) -> float:
    """A prox or the like, at each of these points. One that needs a solver takes them one at a time."""
    overhead = 1e3 * passes * (points if passes > 1 else 1)
    return sum(overhead + passes * points * one_pass(loss) for loss in terms)


def landscape_cell(loss: Loss) -> float:
    """Searching one cell of the domain for local minima."""
    return 8 * loss.terms * (loss.d + 8) ** 2


def sampling(sets: int, atoms: int) -> float:
    return 50 * sets * atoms


def outcomes(count: int) -> float:
    """The steps of a formula from one of its draws to the next, on so many outcomes."""
    return 150 * count


def shuffling(runs: int, steps: int) -> float:
    return runs * (20 * steps + 20_000)


def built_in_step(loss: Loss, runs: int, full_gradients: bool, within_ball: bool) -> float:
    """One step of a built-in optimizer on all runs. Projecting onto a ball within W goes run by run."""
    if isinstance(loss, RidgeLoss):
        return runs * (loss.terms + 2) * (loss.d + 4) * (2 if within_ball else 0.25)
    if isinstance(loss, MaxAffine):
        return PYTHON_STEP / 2 + runs * one_pass(loss)
    if isinstance(loss, MaxTangents):
        return loss.atoms * PYTHON_STEP / 2 + runs * one_pass(loss)
    return (runs * loss.terms if full_gradients else 8192 + 16 * runs) * (loss.d + 4)


def own_step(loss: Loss, runs: int) -> float:
    """The gradients and projections around one step of a user's optimizer, on all runs."""
    return 5e3 + runs * one_pass(loss)


def second_order_step(loss: Loss) -> float:
    """One step of one run that seeks a second-order stationary point."""
    return (loss.terms + 4) * (loss.d + 4)
