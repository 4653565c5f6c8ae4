"""A linear model on the rows of an array, a data frame or a CSV file."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from riskbounds.losses.custom.black_box import check_size
from riskbounds.losses.custom.csv_files import column_numbers, name_key, read_csv
from riskbounds.losses.custom.linear_models import LinearModel
from riskbounds.losses.custom.torch_links import Ridge
from riskbounds.losses.domains import MAX_DIMENSION, Domain, l2_ball
from riskbounds.losses.validation import finite_array
from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import InvalidInput


def _signs(column: Any) -> Array:
    """Two classes as -1 and +1, in sorted order."""
    if column.isna().any():
        raise InvalidInput(f"row {column.index[column.isna()][0]}, column {column.name!r}: the cell is empty")
    try:
        labels = column_numbers(column)
    except InvalidInput:
        labels = column.map(name_key).to_numpy(dtype=str)
    classes, index = np.unique(labels, return_inverse=True)
    if len(classes) != 2:
        shown = ", ".join(map(str, classes[:5]))
        raise InvalidInput(
            f"the logistic loss needs two classes, but column {column.name!r} has {len(classes)}: {shown}"
        )
    return 2.0 * index - 1


def _columns(frame: Any, target: str, features: Sequence[str] | None) -> tuple[Array, Any]:
    named = {name_key(name): name for name in frame.columns}
    for name in (target, *(features or ())):
        if name_key(name) not in named:
            raise InvalidInput(
                f"there is no column {name!r}; there are {', '.join(map(str, frame.columns[:20]))}"
            )
    chosen = [name_key(name) for name in features or named if name_key(name) != name_key(target)]
    if not (len(frame) and 1 <= len(chosen) <= MAX_DIMENSION):
        raise InvalidInput(
            f"the data needs a row, and 1 to {MAX_DIMENSION} features, not {len(frame)} and {len(chosen)}"
        )
    check_size(len(frame), len(chosen))
    return np.column_stack([column_numbers(frame[named[key]]) for key in chosen]), frame[
        named[name_key(target)]
    ]


def linear_model(
    data: Any,
    target: Any,
    loss: str | Ridge = "square",
    *,
    features: Sequence[str] | None = None,
    radius: float = 1.0,
    domain: Domain | None = None,
    l2: float = 0.0,
    standardize: bool = False,
) -> LinearModel:
    """The loss of the prediction <x, w>, on equally likely rows, in the l2 ball of `radius` or in `domain`.

    `data` is a CSV file or a data frame with the column `target`, or an array with the array `target`. The
    logistic loss takes the margin, and the others the residual. `standardize` gives each feature, and a
    numeric target, mean 0 and variance 1.
    """
    import pandas as pd

    if isinstance(data, str | os.PathLike):
        data = read_csv(Path(data), str(target))
    if isinstance(target, str):
        if not isinstance(data, pd.DataFrame):
            raise InvalidInput("an array has no column names; give the target as an array")
        x, column = _columns(data, target, features)
    else:
        x, column = (
            finite_array(data, "data", (len(target), None)),
            pd.Series(np.asarray(target), name="target"),
        )
    y = _signs(column) if loss == "logistic" else column_numbers(column)
    if standardize:
        x, y = _standardized(x), y if loss == "logistic" else _standardized(y)
    rows, offsets = (-y[:, None] * x, np.zeros(len(y))) if loss == "logistic" else (x, -y)
    return LinearModel(loss, rows, offsets, domain or l2_ball(x.shape[1], radius), np.ones(len(y)), l2)


def _standardized(values: Array) -> Array:
    # The deviation of a constant column is rounding noise, which must not be scaled up.
    return (values - values.mean(axis=0)) / np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), np.inf)
