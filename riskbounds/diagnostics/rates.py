"""How both sides of a claim fall or grow with a sample size or a number of steps: slopes on a log-log scale."""

from collections import Counter
from typing import TypedDict

import numpy as np

from riskbounds.numerics.arrays import Array
from riskbounds.results.counterexample_text import arguments_text
from riskbounds.search.cases import Case, problem_of
from riskbounds.search.evaluator import SCREEN, Evaluator, Found
from riskbounds.strategies.choices import size_at
from riskbounds.support.errors import InvalidInput

_SAMPLE_SIZES, _STEP_COUNTS = np.geomspace(2**10, 2**24, 8), np.geomspace(2, 256, 8)
_TRIED = 60
_ENOUGH = 7
_MIN_POINTS = 5


class Slope(TypedDict):
    slope: float
    margin: float
    """Half the width of the fit's 95% interval."""


class Rate(TypedDict):
    variable: str
    measured: Slope
    bound: Slope
    instance: list[str]
    points: list[dict[str, float]]


def _slope(sizes: list[float], values: list[float]) -> Slope:
    from scipy import stats

    if np.ptp(np.log(values)) < 1e-9:
        return Slope(slope=0.0, margin=0.0)
    fit = stats.linregress(np.log(sizes), np.log(values))
    return Slope(slope=float(fit.slope), margin=float(fit.stderr * stats.t.ppf(0.975, len(sizes) - 2)))


def _sweep(evaluator: Evaluator, case: Case, variable: str, grid: Array) -> Rate | None:
    points = []
    sizes = np.round(grid).astype(int).tolist()
    for tried, size in enumerate(sizes, 1):
        try:
            outcome = evaluator.evaluate(Case(case.arguments | {variable: size}), SCREEN).outcome
        except InvalidInput:
            # The other arguments stay as they are, and one may fit its own size alone.
            return None
        if outcome.inequalities:
            lhs, rhs = outcome.inequalities[0].lhs, outcome.inequalities[0].rhs
            low, value, high, bound = (float(np.max(side)) for side in (*lhs.triple, rhs.estimate))
            # A left-hand side that cannot be told from zero has no slope.
            if low > 0 and 0 < bound < np.inf and high < np.inf:
                points.append({"size": size, "low": low, "measured": value, "high": high, "bound": bound})
        if tried - len(points) > len(sizes) - _MIN_POINTS:
            return None
    sizes, measured, bounds = ([point[key] for point in points] for key in ("size", "measured", "bound"))
    others = {name: value for name, value in case.arguments.items() if name != variable}
    return Rate(
        variable=variable,
        measured=_slope(sizes, measured),
        bound=_slope(sizes, bounds),
        instance=arguments_text(others),
        points=points,
    )


def _shape(rate: Rate) -> tuple[float, float]:
    return round(4 * rate["measured"]["slope"]) / 4, round(4 * rate["bound"]["slope"]) / 4


def _variables(drawn: list[Found]) -> dict[str, Array]:
    """The arguments that are sizes, by how they are used or drawn, each with the values to try."""
    grids: dict[str, Array] = {}
    for case, outcome in drawn[:_TRIED]:
        findings = outcome.trial.findings
        counted = {argument: span for (argument, _), (_, span) in case.choices.items() if span.kind == "size"}
        for name, number in findings.numbers.items():
            vast = name in counted and size_at(counted[name].high) > _SAMPLE_SIZES[-1]
            if any(number is steps for steps in findings.step_counts):
                grids.setdefault(name, _STEP_COUNTS)
            elif any(number is size for size in findings.sample_sizes):
                grids[name] = _SAMPLE_SIZES
            elif name in counted and isinstance(case.arguments[name], int):
                grids.setdefault(name, _SAMPLE_SIZES if vast else _STEP_COUNTS)
    return grids


def rates(evaluator: Evaluator, drawn: list[Found]) -> list[Rate]:
    """For each variable, a sweep with the commonest pair of slopes among those on which both sides move.

    Instances with d >= 2 come first, as a bound's terms in log d vanish at d = 1.
    """

    def order(found: Found) -> tuple[bool, bool, tuple[float, float]]:
        problem = problem_of(found.case)
        return found.outcome.ratio == 0, problem is not None and problem.d == 1, found.case.complexity

    cases = [found.case for found in sorted(drawn, key=order) if found.outcome.inequalities]
    result = []
    for variable, grid in _variables(drawn).items():
        sweeps: list[Rate] = []
        for case in cases[:_TRIED]:
            sweeps += filter(None, [_sweep(evaluator, case, variable, grid)])
            if sum(all(_shape(sweep)) for sweep in sweeps) >= _ENOUGH:
                break
        shapes = Counter(map(_shape, sweeps))
        sweeps.sort(key=lambda sweep: (sum(map(bool, _shape(sweep))), shapes[_shape(sweep)]), reverse=True)
        result += sweeps[:1]
    return result
