"""What each of the library's strategies stands for, so that a stored value can be checked against it.

A strategy draws only a small part of its class. A value belongs to it if it is in the class, and within the ranges.
"""

import inspect
import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from hypothesis.strategies import SearchStrategy

from riskbounds.losses import (
    Assumption,
    Ball,
    Box,
    Cornered,
    Distribution,
    Entries,
    Errors,
    GradientNoise,
    Instance,
    LearningRule,
    MaxTangents,
    Polytope,
    Replacement,
    Restricted,
    RidgeLoss,
    TrainingSet,
    VectorField,
)
from riskbounds.losses.composite.base import Part
from riskbounds.losses.domains import MAX_DIMENSION
from riskbounds.strategies import (
    arrays,
    beyond_convex,
    composites,
    convex,
    functions,
    noisy,
    own,
    saddles,
    values,
)
from riskbounds.strategies.choices import builder

_ROUNDING = 1e-12
Conditions = dict[str, Callable[[], Any]]
"""What the value must be, in words, and the test. Each test may rely on those before it."""


def _between(numbers: Any, low: float, high: float) -> Conditions:
    least, most = low - _ROUNDING * abs(low), high + _ROUNDING * abs(high)
    return {f"between {low:g} and {high:g}": lambda: least <= np.min(numbers()) and np.max(numbers()) <= most}


def _number(value: Any, low: float, high: float, unit: float = 1.0) -> Conditions:
    ends = sorted((low * unit, high * unit))
    return {"a number": lambda: isinstance(value, Real)} | _between(lambda: value, *ends)


def _count(value: Any, low: int, high: int | None) -> Conditions:
    if high is None:
        return {f"a whole number from {low:,} on": lambda: isinstance(value, int) and low <= value}
    return {
        f"a whole number from {low:,} to {high:,}": lambda: isinstance(value, int) and low <= value <= high
    }


def _sequence(value: Any, low: float, high: float, min_length: int, max_length: int) -> Conditions:
    sized = f"a list of {min_length} to {max_length} numbers"
    return {sized: lambda: isinstance(value, list) and min_length <= len(value) <= max_length} | _between(
        lambda: value, low, high
    )


def _distribution(value: Any, low: float, high: float) -> Conditions:
    return {"a distribution": lambda: isinstance(value, Distribution)} | _between(
        lambda: value.values, low, high
    )


def _point(value: Any, problem: Instance, near: Any, within: float) -> Conditions:
    """Whether it lies in W is checked when the claim receives it."""
    return {
        f"a point with {problem.d} coordinates": lambda: np.shape(value) == (problem.d,),
        f"within {within:g} of its centre": lambda: near is None or np.linalg.norm(value - near) <= within,
    }


def _training_set(value: Any, problem: Instance, max_n: int, min_n: int) -> Conditions:
    return {
        "a training set of this problem": lambda: (
            isinstance(value, TrainingSet) and len(value.counts) == problem.loss.atoms
        ),
        f"of at most {max_n:,} points": lambda: np.sum(value.counts, dtype=float) <= max_n,
        f"of at least {min_n:,} points": lambda: np.sum(value.counts, dtype=float) >= min_n,
    }


def _pair(removal: bool) -> Callable[..., Conditions]:
    def conditions(value: Any, problem: Instance, **sizes: int) -> Conditions:
        kind = f"two sets, with a point {'removed' if removal else 'replaced'}"
        return {
            kind: lambda: isinstance(value, Replacement) and (value.added is None) == removal
        } | _training_set(getattr(value, "original", None), problem, **sizes)

    return conditions


def _loss(value: Any, min_d: int, max_d: int, bounded: bool) -> Conditions:
    place = "a bounded domain" if bounded else "all of R^d"
    return {
        f"a loss on {place}": lambda: isinstance(value, Instance) and value.domain.bounded == bounded,
        f"in {min_d} to {max_d} dimensions": lambda: min_d <= value.d <= max_d,
    }


def _meets(value: Any, assumption: Assumption, wanted: bool = True) -> Conditions:
    return {f"a loss with {assumption.value}": lambda: not wanted or value.meets(assumption)}


def _function(value: Any, min_d: int, max_d: int | None, constant: str = "L1") -> Conditions:
    return _loss(value, min_d, max_d or MAX_DIMENSION, bounded=False) | {
        "one function, with no data": lambda: value.loss.atoms == 1 and not isinstance(value.loss, Part),
        f"a function with a finite {constant}": lambda: math.isfinite(value.constant(constant)),
    }


def _curved(value: Any, strongly: bool, condition: float | None = None) -> Conditions:
    strong: Conditions = {"strongly convex": lambda: not strongly or value.mu > 0}
    if condition:
        strong[f"a function with L1 / mu = {condition:g}"] = lambda: math.isclose(
            value.L1, condition * value.mu, rel_tol=_ROUNDING
        )
    return strong


def _convex_function(value: Any, strongly: bool, condition: float | None, **sizes: Any) -> Conditions:
    return _function(value, **sizes) | _meets(value, Assumption.CONVEX) | _curved(value, strongly, condition)


def _part(value: Any, noun: str, families: Any, min_d: int = 1, max_d: int | None = None) -> Conditions:
    return _loss(value, min_d, max_d or MAX_DIMENSION, bounded=False) | {
        noun: lambda: isinstance(value.loss, families)
    }


def _has_shape(region: Any, shape: str | None) -> bool:
    if shape not in ("simplex", "l1 ball"):
        return shape is None or isinstance(region, {"ball": Ball, "box": Box, "polytope": Polytope}[shape])
    if not isinstance(region, Polytope):
        return False
    axes, arms = np.eye(region.d), region.vertices[1:] - region.center
    found, wanted = (
        (region.vertices, axes)
        if shape == "simplex"
        else (arms, np.vstack([axes, -axes]) * arms.max(initial=0))
    )
    return found.shape == wanted.shape and np.allclose(found, wanted, rtol=1e-9, atol=0)


def _set(value: Any, shape: str | None, **sizes: Any) -> Conditions:
    return _part(value, "a convex set", (Ball, Box, Polytope), **sizes) | {
        f"a {shape}": lambda: _has_shape(value.loss, shape)
    }


def _operator(
    value: Any, strongly: bool, cocoercive: bool, condition: float | None, **sizes: Any
) -> Conditions:
    return (
        _part(value, "an operator", VectorField, **sizes)
        | {"monotone": lambda: not value.loss.of_map and value.derived("mu") >= 0}
        | {
            "cocoercive": lambda: (
                not cocoercive or value.loss.distance_from(value.L1 / 2) <= value.L1 / 2 * (1 + _ROUNDING)
            )
        }
        | _curved(value, strongly, condition)
    )


def _map(value: Any, factor: float, **sizes: Any) -> Conditions:
    return _part(value, "a map", VectorField, **sizes) | {
        f"a {factor:g}-Lipschitz map": lambda: (
            value.loss.of_map and value.loss.distance_from(1) <= factor * (1 + _ROUNDING)
        )
    }


def _with_condition(value: Any, name: str, condition: float | None) -> Conditions:
    def is_near() -> bool:
        return not condition or math.isclose(value.L1, condition * value.constant(name), rel_tol=1e-6)

    return {
        f"of a positive {name}": lambda: value.constant(name) > 0,
        f"of L1 / {name} = {condition}": is_near,
    }


def _finite_sum(value: Any, min_d: int, max_d: int | None, **wanted: Any) -> Conditions:
    def interpolates() -> bool:
        loss = value.loss
        slopes = loss.at_atoms(1, np.arange(loss.atoms), value.minima.points)
        return np.abs(slopes).max() <= 16 * loss.noise[1]

    on_average, condition = wanted["strongly_on_average"], wanted["condition"]
    each = wanted["strongly"] or (condition and not on_average)
    strong = _with_condition(value, "mu" if each else "lam", condition) | {
        "lam-strongly convex on average": lambda: value.lam <= value.curvature_everywhere * (1 + _ROUNDING)
    }
    return (
        _loss(value, min_d, max_d or MAX_DIMENSION, bounded=False)
        | {
            f"a mean of {wanted['min_n']} to {wanted['max_n']} smooth functions": lambda: (
                wanted["min_n"] <= value.loss.atoms <= wanted["max_n"]
                and np.ptp(value.loss.masses) == 0
                and math.isfinite(value.L1)
            ),
            "interpolating": lambda: not wanted["interpolating"] or interpolates(),
        }
        | _meets(value, Assumption.CONVEX, wanted["convex"])
        | (strong if each or on_average else {})
    )


def _noise(value: Any, problem: Instance, variance: str) -> Conditions:
    return {
        f"noise with {problem.d} coordinates": lambda: (
            isinstance(value, GradientNoise) and value.vectors.shape[1] == problem.d
        ),
        f"of {variance} variance": lambda: (
            not {"bounded": value.rho - 1, "relative": value.sigma}.get(variance)
        ),
    }


def _of_families(value: Any, families: Any, every: Any, names: dict[str, str]) -> Conditions:
    """`names` gives the family for each link that is named otherwise."""

    def belongs() -> bool:
        if isinstance(value.loss, MaxTangents):
            return "maximum" in families
        links = set(value.loss.links) - {"linear"} if isinstance(value.loss, RidgeLoss) else {"another"}
        found = {names.get(link, link) for link in links} or {"linear"}
        return bool(found & set(families) and (len(found) == 1 or found - {"quadratic"} <= set(families)))

    return {
        f"of the families {', '.join(dict.fromkeys(families))}": lambda: (
            set(families) == set(every) or belongs()
        )
    }


def _convex_problem(value: Any, min_d: int, max_d: int, **wanted: Any) -> Conditions:
    return (
        _loss(value, min_d, max_d, bounded=True)
        | _meets(value, Assumption.CONVEX)
        | _meets(value, Assumption.SMOOTH)
        | _meets(value, Assumption.NONDEGENERATE, bool(wanted["nondegenerate"]))
        | {"strongly convex": lambda: not wanted["strongly_convex"] or value.mu > 0}
        | _of_families(value, wanted["families"], convex.FAMILIES, {"square": "quadratic"})
    )


def _nondegenerate(value: Any, several_minima: bool, families: Any, min_d: int, max_d: int) -> Conditions:
    names = {"square": "quadratic", "quartic": "rank one", "cosine": "cosines"}
    return (
        _loss(value, min_d, max_d, bounded=True)
        | _meets(value, Assumption.NONDEGENERATE)
        | {"a loss with several minima": lambda: not several_minima or value.K > 1}
        | _of_families(value, families, saddles.FAMILIES, names)
    )


def _on_l1_ball(value: Any, saddles_only: bool, min_d: int, max_d: int) -> Conditions:
    return (
        _nondegenerate(value, saddles_only, saddles.FAMILIES, min_d, max_d)
        | _meets(value, Assumption.STRICT_SADDLE)
        | {"on the unit l1 ball": lambda: (value.domain.shape, value.domain.radius) == ("l1 ball", 1)}
    )


def _ridge_problem(value: Any, phi: Any, min_d: int, max_d: int) -> Conditions:
    def same() -> bool:
        link = getattr(value.loss, "link", None)
        return (getattr(link, "function", None), getattr(link, "declared", None)) == (
            phi.function,
            phi.declared,
        )

    return _loss(value, min_d, max_d, bounded=True) | {"a loss of this ridge function": same}


def _entries(value: Any, rank: int, d: int | None, min_d: int, max_d: int) -> Conditions:
    least, most = (d, d) if d else (min_d, max_d)
    return {
        f"one {'vector' if rank == 1 else 'matrix'}": lambda: (
            isinstance(value, Entries) and not value.along and value.values.ndim == rank
        ),
        f"of a dimension from {least} to {most}": lambda: least <= value.d <= most,
    }


def _vector(value: Any, low: float, high: float, max_norm: float, **sizes: Any) -> Conditions:
    short = {f"of a norm up to {max_norm:g}": lambda: arrays.is_short(value.values, max_norm)}
    return _entries(value, 1, **sizes) | _between(lambda: value.values, low, high) | short


def _chances(value: Any, **sizes: Any) -> Conditions:
    return _entries(value, 1, **sizes) | {
        "made of positive chances that add up to exactly 1": lambda: (
            value.values.min() > 0 and math.fsum([*value.values, -1]) == 0
        )
    }


def _matrix(value: Any, low: float, high: float, rows: int | None, **sizes: Any) -> Conditions:
    shaped = {f"of {rows} rows" if rows else "square": lambda: len(value.values) == (rows or value.d)}
    return _entries(value, 2, **sizes) | shaped | _between(lambda: value.values, low, high)


def _symmetric(value: Any, low: float, high: float, above: Any, beside: Any, **sizes: Any) -> Conditions:
    low, more = (max(low, 0), " once the lower matrix is taken away") if above else (low, "")
    return _entries(value, 2, **sizes | ({"d": above.d} if above else {})) | {
        "symmetric": lambda: np.array_equal(value.values, value.values.T),
        f"with eigenvalues from {low:g} to {high:g}{more}": lambda: arrays.is_between(
            value.values, low, high, arrays.symmetric_base(above, value.d)
        ),
    }


def _rule(value: Any, **sizes: Any) -> Conditions:
    is_rule = isinstance(value, LearningRule)
    return {"a learning rule": lambda: is_rule} | (
        _entries(Entries(value.offsets), 1, **sizes) if is_rule else {}
    )


def _several(value: Any, along: str, elements: Any, d: int | None) -> Conditions:
    call = arrays.element_builder(elements)
    settings = call.settings | {"d": call.settings["d"] or d}

    def belongs(element: Entries) -> bool:
        return all(met() for met in _BY_FUNCTION[call.function](element, **settings).values())

    return {
        f"given along {along}": lambda: isinstance(value, Entries) and value.along == along,
        f"made of what {call.function.__name__} draws": lambda: all(map(belongs, value.elements)),
    }


def _sequence_of(value: Any, min_length: int, max_length: int, **each: Any) -> Conditions:
    sized = {
        f"of a length from {min_length} to {max_length}": lambda: (
            min_length <= len(value.values) <= max_length
        )
    }
    return _several(value, "steps", **each) | sized


_CONDITIONS: dict[Any, Callable[..., Conditions]] = {
    values.reals: _number,
    values.scales: _number,
    values.steps: _count,
    values.sample_sizes: _count,
    values.minimum_indices: lambda value, problem: _count(value, 0, problem.K - 1),
    values.sequences: _sequence,
    values.distributions: _distribution,
    values.points: _point,
    values.training_sets: _training_set,
    values.replacements: _pair(removal=False),
    values.removals: _pair(removal=True),
    functions.convex_functions: _convex_function,
    functions.smooth_functions: _function,
    functions.lipschitz_functions: lambda value, **sizes: (
        _function(value, **sizes, constant="L0") | _meets(value, Assumption.CONVEX)
    ),
    noisy.finite_sums: _finite_sum,
    noisy.noisy_gradients: _noise,
    beyond_convex.pl_functions: lambda value, condition, **sizes: (
        _function(value, **sizes) | _with_condition(value, "pl", condition)
    ),
    beyond_convex.generalized_smooth_functions: lambda value, convex, **sizes: (
        _function(value, **sizes, constant="H0") | _meets(value, Assumption.CONVEX, convex)
    ),
    convex.convex_problems: _convex_problem,
    saddles.nondegenerate_problems: _nondegenerate,
    saddles.strict_saddle_problems: lambda value, **wanted: (
        _nondegenerate(value, **wanted) | _meets(value, Assumption.STRICT_SADDLE)
    ),
    saddles.l1_ball_problems: _on_l1_ball,
    own.ridge_problems: _ridge_problem,
    arrays.vectors: _vector,
    arrays.probability_vectors: _chances,
    arrays.learning_rules: _rule,
    arrays.matrices: _matrix,
    arrays.symmetric_matrices: _symmetric,
    arrays.sequences_of: _sequence_of,
    arrays.distributions_of: lambda value, **each: _several(value, "z", **each),
    composites.closed_convex_functions: lambda value, strongly, **sizes: (
        _part(value, "a closed convex function", (Cornered, Restricted), **sizes) | _curved(value, strongly)
    ),
    composites.convex_sets: _set,
    composites.monotone_operators: _operator,
    composites.nonexpansive_maps: _map,
    composites.errors: lambda value, problem: _part(
        value, "a sequence of errors", Errors, problem.d, problem.d
    ),
}
_BY_FUNCTION = {inspect.unwrap(strategy): conditions for strategy, conditions in _CONDITIONS.items()}


def unmet_conditions(strategy: SearchStrategy[Any], value: Any) -> list[str] | None:
    """The first thing that the value is not, or an empty list if it belongs. None if the strategy is not ours."""
    call = builder(strategy)
    if call is None or call.function not in _BY_FUNCTION:
        return None
    conditions = _BY_FUNCTION[call.function](value, **call.settings)
    return next(([wanted] for wanted, met in conditions.items() if not met()), [])
