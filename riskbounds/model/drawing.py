"""A fresh data point z, and the loss or the value that goes with it."""

from typing import Any

from riskbounds.model.problem import Problem
from riskbounds.model.risks import AtIndex
from riskbounds.model.samples import Sample
from riskbounds.quantities.draws import random_atom, random_index, random_indices
from riskbounds.quantities.laws import ATOMS, STEPS
from riskbounds.quantities.quantity import Formula, Number
from riskbounds.support.errors import InvalidInput


def draw(source: Any, size: Number | None = None) -> Any:
    """A fresh, independent draw from `source`. With a `size`, that many along the steps.

    From a number, vector or matrix that depends on z, it is its value at a new z. From a problem, it is the loss at a
    new z, with `risk`, `gradient` and `hessian`. From a training set, it is the loss at one of its points.

        walk = running_total(draw(X, t))
    """
    if isinstance(source, Problem):
        return AtIndex(source, random_atom(source.f.laws[ATOMS], size))
    if isinstance(source, Sample):
        return source[
            random_index(source.n) if size is None else random_indices(source.n, size, replace=True)
        ]
    if isinstance(source, Formula) and source.has_axis(ATOMS):
        if size is not None and source.has_axis(STEPS):
            raise InvalidInput(f"{source} has steps of its own, so it can only be drawn once at a time")
        return source.picked(random_atom(source.laws[ATOMS], size), ATOMS)
    if hasattr(source, "rvs") or hasattr(source, "sample") or isinstance(source, str):
        name = getattr(getattr(source, "dist", source), "name", None) or source
        raise InvalidInput(
            f"cannot draw from {name}: a draw must have finitely many outcomes, which Gaussian noise does not; "
            "use random_sign, or the strategies distributions and noisy_gradients"
        )
    raise InvalidInput(
        f"draw needs a problem, a training set or a value that depends on z, not {source!r}; "
        "for a random entry of a sequence x, write x[random_index(len(x))]"
    )
