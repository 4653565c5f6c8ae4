"""Trying to break the constants that a user declared, before a theorem is blamed for them."""

from collections.abc import Mapping, Sequence

import numpy as np

from riskbounds.losses.domains import Domain
from riskbounds.losses.rounding import MARGIN, Derivatives, sizes
from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import InvalidInput, WrongConstant

_POPULATION = 256
_GENERATIONS = 40
# Differences of nearby values lose digits, so a smaller excess than this proves nothing.
_SLACK = 1e-9


def _needed(
    evaluate: Derivatives, name: str, atoms: Array, w: Array, v: Array, rounding: Sequence[float]
) -> Array:
    """What each pair of points demands of a constant. For mu, minus that, so that larger is always worse."""
    order = {"M": 0, "L0": 0, "L1": 1, "mu": 1, "L2": 2}[name]
    at_w, at_v = evaluate(order, atoms, w), evaluate(order, atoms, v)
    if name == "M":
        return np.abs(at_w) * (1 - _SLACK) - MARGIN * rounding[0]
    apart = np.maximum(np.linalg.norm(w - v, axis=-1), 1e-300)
    noise = (
        _SLACK * (sizes(at_w) + sizes(at_v)) + 1e-13 * np.median(sizes(at_w)) + MARGIN / 8 * rounding[order]
    )
    change = -np.vecdot(at_w - at_v, w - v) / apart if name == "mu" else sizes(at_w - at_v)
    return (change - noise) / apart


def _complaint(name: str, declared: float, needed: float, atom: int, w: Array, v: Array) -> str:
    where = f"w = {np.round(w, 9).tolist()}" + ("" if name == "M" else f" and w' = {np.round(v, 9).tolist()}")
    if name == "mu" and declared == 0:
        return (
            f"wrong declaration, not a refutation: atom z{atom + 1} is not convex between {where}, "
            "or its gradient at a kink there is not a subgradient"
        )
    limit = f"at most {-needed:.6g}" if name == "mu" else f"at least {needed:.6g}"
    evidence = f"atom z{atom + 1} at {where} needs {limit}"
    return f"wrong constant, not a refutation: {name} = {declared:g} was declared, but {evidence}"


def attack(
    evaluate: Derivatives,
    domain: Domain,
    atoms: int,
    declared: Mapping[str, float],
    rounding: Sequence[float],
    near: Array | None = None,
) -> None:
    """Evolve pairs of points that strain each constant, starting across the domain or at the points `near`."""
    rng, shape = np.random.default_rng(0), (_POPULATION, domain.d)

    def jittered(points: Array) -> Array:
        reach = domain.radius * 10 ** rng.uniform(-4, 0.3, (_POPULATION, 1)) / np.sqrt(domain.d)
        return domain.project(points + reach * rng.normal(size=shape))

    for name, value in declared.items():
        if near is None:
            w = domain.project(
                domain.extent * rng.uniform(-1, 1, shape) * rng.uniform(0, 2, (_POPULATION, 1))
            )
            v = jittered(w)
        else:
            first = rng.permutation(max(len(near), _POPULATION))[:_POPULATION] % len(near)
            w = near[first]
            v = np.where(rng.random((_POPULATION, 1)) < 0.5, near[(first + 1) % len(near)], jittered(w))
        z = rng.permutation(max(atoms, _POPULATION))[:_POPULATION] % atoms
        needed = _needed(evaluate, name, z, w, v, rounding)
        for _ in range(_GENERATIONS):
            if np.isnan(needed).any():
                raise InvalidInput(
                    f"the loss or a derivative is NaN at w = {w[np.isnan(needed)][0].tolist()}"
                )
            # Half of the parents come from the best eighth, and the others stay where they are.
            elite = rng.choice(np.argsort(needed)[-_POPULATION // 8 :], _POPULATION)
            parents = np.where(rng.random(_POPULATION) < 0.5, elite, np.arange(_POPULATION))
            new_z = np.where(rng.random(_POPULATION) < 0.3, rng.integers(atoms, size=_POPULATION), z[parents])
            new_w = jittered(w[parents])
            shifted = new_w + (v - w)[parents] * rng.choice([0.25, 1.0], (_POPULATION, 1))
            new_v = np.where(
                rng.random((_POPULATION, 1)) < 0.5, domain.project(shifted), jittered(v[parents])
            )
            new_needed = _needed(evaluate, name, new_z, new_w, new_v, rounding)
            better = ~(new_needed <= needed)
            for kept, new in ((z, new_z), (w, new_w), (v, new_v), (needed, new_needed)):
                kept[better] = new[better]
        worst = int(np.argmax(needed))
        if needed[worst] > (-value if name == "mu" else value):
            raise WrongConstant(_complaint(name, value, needed[worst], z[worst], w[worst], v[worst]))


def compare_derivatives(
    evaluate: Derivatives, domain: Domain, atoms: int, declared: Mapping[str, float], near: Array
) -> None:
    """Check that a gradient and a Hessian written by hand are those of the value, around the points `near`.

    Along a short step, a function changes as the mean of its slopes at both ends says, up to the next constant.
    """
    rng = np.random.default_rng(0)
    w, z = (
        domain.project(near[rng.integers(len(near), size=_POPULATION)]),
        rng.integers(atoms, size=_POPULATION),
    )
    v = domain.project(
        w + domain.radius * 10 ** rng.uniform(-5, -1, (_POPULATION, 1)) * rng.normal(size=w.shape)
    )
    for order, name, scale in ((1, "L1", declared["M"]), (2, "L2", declared["L0"])):
        if name in declared:
            slopes = (evaluate(order, z, w) + evaluate(order, z, v)) / 2
            change = evaluate(order - 1, z, v) - evaluate(order - 1, z, w)
            error = sizes(change - np.einsum("n...i,ni->n...", slopes, v - w))
            wrong = error > declared[name] * np.vecdot(v - w, v - w) / 4 + _SLACK * scale
            if wrong.any():
                lower, higher = ("value", "gradient", "Hessian")[order - 1 : order + 1]
                raise WrongConstant(
                    f"wrong derivative, not a refutation: the {higher} of atom z{z[wrong][0] + 1} does not fit its "
                    f"{lower} near w = {np.round(w[wrong][0], 9).tolist()}"
                )
