"""A linear model on the rows of an array, a data frame or a CSV file."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from riskbounds.losses.custom.cells import column_numbers, holds_numbers, name_key
from riskbounds.losses.custom.csv_files import read_csv
from riskbounds.losses.custom.limits import check_size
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


def _column(frame: Any, name: str) -> Any:
    found = [label for label in frame.columns if name_key(label) == name_key(name)]
    if not found:
        raise InvalidInput(
            f"there is no column {name!r}; there are {', '.join(map(str, frame.columns[:20]))}"
        )
    if len(found) > 1:
        raise InvalidInput(f"two columns have the name {name!r}")
    return frame[found[0]]


def _is_remarks(column: Any) -> bool:
    import pandas as pd

    filled = column.dropna()
    return filled.empty or not (pd.api.types.is_numeric_dtype(column) or holds_numbers(filled))


def _feature_columns(frame: Any, target: str, features: Sequence[str] | None) -> tuple[list[Any], list[Any]]:
    """Those to use, and those left out. A column that the user asked for is never left out."""
    chosen: list[Any] = []
    remarks: list[Any] = []
    for name in features or frame.columns:
        if name_key(name) != name_key(target):
            column = _column(frame, name)
            (remarks if not features and _is_remarks(column) else chosen).append(column)
    if len(frame) and remarks and not chosen:
        raise InvalidInput(
            f"no feature is left, as these columns do not hold numbers: {', '.join(_names(remarks))}"
        )
    if not (len(frame) and 1 <= len(chosen) <= MAX_DIMENSION):
        raise InvalidInput(
            f"the data needs a row, and 1 to {MAX_DIMENSION} features, not {len(frame)} and {len(chosen)}"
        )
    check_size(len(frame), len(chosen))
    return chosen, remarks


def _names(columns: list[Any]) -> tuple[str, ...]:
    return tuple(" ".join(str(column.name).split()) for column in columns)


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

    `data` is a CSV file or a data frame with the column `target`, or an array with the array `target`.
    `loss` is "square", "logistic", "pseudo_huber" or a `ridge(...)`. The logistic loss takes the margin, and the
    others the residual. `l2` adds l2 |w|^2 / 2. `standardize` gives each feature, and a numeric target, mean 0 and
    variance 1.

    `features` names the columns of x. By default they are all others that hold numbers. The result lists them in
    `feature_names`, and the columns of text in `left_out`.

        linear_model("trial.csv", "outcome", "logistic", features=["dose", "age"], radius=2)
    """
    import pandas as pd

    if isinstance(data, str | os.PathLike):
        data = read_csv(Path(data), str(target))
    chosen: list[Any] = []
    remarks: list[Any] = []
    if isinstance(target, str):
        if not isinstance(data, pd.DataFrame):
            raise InvalidInput("an array has no column names; give the target as an array")
        column = _column(data, target)
        chosen, remarks = _feature_columns(data, target, features)
        x = np.column_stack([column_numbers(feature) for feature in chosen])
    else:
        x, column = (
            finite_array(data, "data", (len(target), None)),
            pd.Series(np.asarray(target), name="target"),
        )
    y = _signs(column) if loss == "logistic" else column_numbers(column)
    if standardize:
        x, y = _standardized(x), y if loss == "logistic" else _standardized(y)
    rows, offsets = (-y[:, None] * x, np.zeros(len(y))) if loss == "logistic" else (x, -y)
    domain = domain or l2_ball(x.shape[1], radius)
    return LinearModel(loss, rows, offsets, domain, np.ones(len(y)), l2, _names(chosen), _names(remarks))


def _standardized(values: Array) -> Array:
    # The deviation of a constant column is rounding noise, which must not be scaled up.
    return (values - values.mean(axis=0)) / np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), np.inf)
