"""The numbers behind a claim's plots. They are saved with its result, so that drawing runs nothing again."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from riskbounds.claims.declaration import Claim
from riskbounds.claims.evaluate import evaluate
from riskbounds.claims.inequalities import Inequality
from riskbounds.losses import Instance, Replacement, TrainingSet
from riskbounds.losses.composite.base import Part
from riskbounds.numerics.arrays import Array
from riskbounds.search.cases import problem_of
from riskbounds.search.evaluator import GUIDE, Found

_POINTS = 80
_TICKS = {1: 101, 2: 25}
_MAX_TERMS = 50_000
_MAX_PATHS = 2


def _short(values: Any, digits: int = 4) -> Any:
    def rounded(value: float) -> float:
        return float(f"{np.clip(value, -1e300, 1e300):.{digits}g}")

    return np.vectorize(rounded)(values).tolist()


def _sides(part: Inequality) -> list[float | None]:
    sides = np.broadcast_arrays(part.lhs.estimate, part.rhs.estimate, part.ratios + part.applies)
    lhs, rhs = (side.flat[np.argmax(sides[2])] for side in sides[:2])
    return [_short(lhs), _short(rhs), _short(part.trivial) if 0 < part.trivial < math.inf else None]


def measured_points(sharpest: Found | None, drawn: list[Found]) -> list[list[float | None]]:
    """The sharpest instance, then an even sample of the drawn ones, each where its ratio is largest."""
    parts = [found.outcome.worst for found in drawn if found.outcome.inequalities]
    parts = [part for part in parts if np.any(part.applies)]
    first = [sharpest.outcome.worst] if sharpest else []
    return [_sides(part) for part in first + parts[:: len(parts) // _POINTS + 1]]


def _given_risks(values: Iterable[Any]) -> dict[str, Array]:
    sets = (value.original if isinstance(value, Replacement) else value for value in values)
    counts = next((one.counts for one in sets if isinstance(one, TrainingSet)), None)
    return {} if counts is None else {"R_S": np.array(counts) / sum(counts)}


def _surfaces(problem: Instance, risks: dict[str, Array], reach: Array) -> dict[str, Any]:
    """At d = 2, only the first risk. Outside W a loss may not be defined, so it is continued from the boundary."""
    ticks = [np.linspace(-half, half, _TICKS[problem.d]) for half in reach]
    grid = problem.domain.project(np.stack(np.meshgrid(*ticks), axis=-1))
    names = list(risks)[: 1 if problem.d == 2 else None]
    return {name: _short(problem.loss.derivative(0, risks[name], grid), 5) for name in names}


def scene(claim: Claim, found: Found) -> dict[str, Any] | None:
    """For d <= 2: the risks on a grid, the claim's points, and the runs on one of its training sets."""
    problem, arguments = problem_of(found.case), found.case.arguments
    if not problem or problem.d > 2 or problem.loss.terms > _MAX_TERMS or isinstance(problem.loss, Part):
        return None
    runs = evaluate(claim, arguments, GUIDE.but(keep_paths=True, max_work=1e8)).trial.findings.paths
    risks = _given_risks(arguments.values())
    paths: dict[str, Array] = {}
    for risk, iterates in runs:
        if risk.name not in paths and len(paths) < _MAX_PATHS:
            row = len(iterates) // 2
            risks[risk.name], paths[risk.name] = risk.frequencies[row], iterates[row]
    if problem.loss.atoms == 1 and risks:
        risks = dict([next(iter(risks.items()))])
    else:
        risks["R"] = problem.loss.probabilities
    points = {
        name: value for name, value in arguments.items() if getattr(value, "shape", None) == (problem.d,)
    }
    domain = problem.domain
    reach = np.abs(np.vstack([domain.extent, *paths.values(), *points.values()])).max(axis=0)
    return {
        "shape": domain.shape if domain.bounded else None,
        "reach": _short(reach),
        "risks": _surfaces(problem, risks, reach),
        "paths": {name: _short(path) for name, path in paths.items()},
        "points": {name: _short(point) for name, point in points.items()},
    }
