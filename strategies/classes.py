"""The class of problems that each of the library's strategies stands for, in words."""

import inspect
import math
from collections.abc import Callable, Collection
from typing import Any

from hypothesis.strategies import SearchStrategy

from riskbounds.losses import Assumption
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

_NONDEGENERATE = "interior, non-degenerate minima"


def _of_families(settings: dict[str, Any], every: Collection[str]) -> str:
    chosen = dict.fromkeys(settings["families"])
    return "" if set(chosen) == set(every) else f", of the families {', '.join(chosen)}"


def _convex_problems(settings: dict[str, Any]) -> str:
    nondegenerate = settings["nondegenerate"] or Assumption.NONDEGENERATE in settings["assumed"]
    return (
        f"smooth, {'strongly ' * settings['strongly_convex']}convex losses on a bounded W, "
        f"with {_NONDEGENERATE if nondegenerate else 'minima anywhere'}{_of_families(settings, convex.FAMILIES)}"
    )


def _convex_functions(settings: dict[str, Any]) -> str:
    if settings["condition"]:
        return f"L1-smooth, mu-strongly convex functions on R^d, with L1 / mu = {settings['condition']:g}"
    return f"L1-smooth, {'mu-strongly ' * settings['strongly']}convex functions on R^d, with one minimum"


def _operators(settings: dict[str, Any]) -> str:
    strongly = "mu-strongly " * bool(settings["strongly"] or settings["condition"])
    ratio = f"L1 / mu = {settings['condition']:g}" if settings["condition"] else "a zero"
    steep = "(1/L1)-cocoercive" if settings["cocoercive"] else "L1-Lipschitz"
    return f"{steep}, {strongly}monotone operators on R^d, with {ratio}"


def _finite_sums(settings: dict[str, Any]) -> str:
    on_average, condition = settings["strongly_on_average"], settings["condition"]
    each = settings["strongly"] or (condition and not on_average)
    return (
        f"means of L1-smooth{(', mu-strongly convex' if each else ', convex') * settings['convex']} functions on R^d"
        + ", where the mean is lambda-strongly convex" * bool(on_average and not each)
        + (f", with L1 / {'mu' if each else 'lambda'} = {condition:g}" if condition else "")
        + ", with gradients that are all 0 at the minimum" * settings["interpolating"]
    )


def _saddles(kind: str) -> Callable[[dict[str, Any]], str]:
    return lambda settings: (
        f"{kind} losses on a bounded W, with {'several ' * settings['several_minima']}{_NONDEGENERATE}"
        + _of_families(settings, saddles.FAMILIES)
    )


def _entries_from(settings: dict[str, Any]) -> str:
    short = (
        f", and a norm of at most {most:g}" if (most := settings.get("max_norm", math.inf)) < math.inf else ""
    )
    return f"with entries from {settings['low']:g} to {settings['high']:g}{short}"


def _symmetric(settings: dict[str, Any]) -> str:
    low, high = settings["low"], settings["high"]
    if settings["above"]:
        return f"an earlier matrix plus a symmetric one with eigenvalues from {max(low, 0):g} to {high:g}"
    return f"symmetric matrices with eigenvalues from {low:g} to {high:g}"


_WORDS: dict[Any, Callable[[dict[str, Any]], str]] = {
    convex.convex_problems: _convex_problems,
    functions.convex_functions: _convex_functions,
    functions.smooth_functions: lambda _: "L1-smooth functions on R^d, with a least value",
    functions.lipschitz_functions: lambda _: "L0-Lipschitz, convex functions on R^d, with one minimum",
    noisy.finite_sums: _finite_sums,
    beyond_convex.pl_functions: lambda settings: (
        "L1-smooth, Polyak-Lojasiewicz functions on R^d, with one minimum"
        + (f" and L1 / pl = {settings['condition']:g}" if settings["condition"] else "")
    ),
    beyond_convex.generalized_smooth_functions: lambda settings: (
        f"{'convex ' * settings['convex']}functions on R^d with |Hessian| <= H0 + H1 |gradient|, and a least value"
    ),
    saddles.nondegenerate_problems: _saddles("smooth"),
    saddles.strict_saddle_problems: _saddles("smooth, strict-saddle"),
    saddles.l1_ball_problems: lambda _: (
        f"smooth, strict-saddle losses on the unit l1 ball, with {_NONDEGENERATE}"
    ),
    own.ridge_problems: lambda _: "linear models of the given ridge function, on a bounded W",
    composites.closed_convex_functions: lambda settings: (
        f"closed, {'mu-strongly ' * settings['strongly']}convex functions on R^d"
    ),
    composites.convex_sets: lambda settings: (
        "closed convex sets in R^d, of diameter at most D"
        + f", each a {settings['shape']}" * bool(settings["shape"])
    ),
    composites.monotone_operators: _operators,
    composites.nonexpansive_maps: lambda settings: (
        f"{settings['factor']:g}-Lipschitz maps on R^d, with a fixed point"
    ),
    composites.errors: lambda _: "errors of any direction, each within its limit",
    arrays.vectors: lambda settings: f"vectors {_entries_from(settings)}",
    arrays.matrices: lambda settings: f"matrices {_entries_from(settings)}",
    arrays.symmetric_matrices: _symmetric,
    arrays.probability_vectors: lambda _: "vectors of positive chances",
    arrays.sequences_of: lambda settings: f"lists of {problem_class(settings['elements'], ())}",
    arrays.distributions_of: lambda settings: (
        f"finite distributions of {problem_class(settings['elements'], ())}"
    ),
    arrays.learning_rules: lambda _: (
        "rules that take a softmax or hardmax of linear scores of the empirical risks"
    ),
    values.fixed: lambda _: "the one given loss",
}
_BY_FUNCTION = {inspect.unwrap(strategy): words for strategy, words in _WORDS.items()}


def problem_class(strategy: SearchStrategy[Any], assumed: Collection[Assumption]) -> str:
    """For a strategy that draws problems or arrays, in a claim with these assumptions."""
    call = builder(strategy)
    if call is None:
        return "the losses that its strategy draws"
    if call.function not in _BY_FUNCTION:
        summary = (inspect.getdoc(call.function) or "").partition("\n")[0].removesuffix(".")
        name = getattr(call.function, "__name__", "its strategy")
        return f"the losses that {name} draws" + f' ("{summary}")' * bool(summary)
    return _BY_FUNCTION[call.function](call.settings | {"assumed": assumed})
