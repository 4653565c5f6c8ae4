"""A linear model on the rows of an array, a data frame or a CSV file."""

import csv
import itertools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from riskbounds.losses.arithmetic import Array
from riskbounds.losses.domains import MAX_DIMENSION, Domain, l2_ball
from riskbounds.losses.errors import InvalidInput
from riskbounds.losses.linear_models import LinearModel
from riskbounds.losses.opaque import check_size
from riskbounds.losses.torch_links import Ridge
from riskbounds.losses.validation import finite_array

_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 20
_MAX_BYTES = 2**30


def _key(name: Any) -> str:
    return " ".join(str(name).split()).casefold()


def _header(path: Path, target: str) -> tuple[int, str, int]:
    """The line that names the target, its separator, and how many columns it has."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = [line.rstrip("\r\n") for line in itertools.islice(file, _LINES_ABOVE_HEADER)]
    rows = [
        (i, mark, next(csv.reader([line], delimiter=mark, skipinitialspace=True), []))
        for i, line in enumerate(lines)
        for mark in _SEPARATORS
    ]
    for index, separator, names in rows:
        if sum(map(bool, names)) > 1 and _key(target) in map(_key, names):
            if len(set(map(_key, filter(None, names)))) < sum(map(bool, names)):
                raise InvalidInput(f"{path} has two columns of the same name")
            return index, separator, len(names)
    if not rows:
        raise InvalidInput(f"{path} is empty")
    names = max((names for _, _, names in rows), key=lambda names: sum(map(bool, names)))
    raise InvalidInput(f"{path} has no column {target!r}; it has {', '.join(names[:20])}")


def read_csv(path: Path, target: str) -> Any:
    """A data frame whose index is the line number."""
    import pandas as pd

    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InvalidInput(f"{path} is larger than 1 GB")
        above, separator, columns = _header(path, target)
        with path.open("rb") as file:
            check_size(sum(1 for line in file if line.strip()) - above - 1, columns)
        frame = pd.read_csv(
            path, sep=separator, skiprows=above, encoding="utf-8-sig", skipinitialspace=True, skip_blank_lines=False,
            index_col=False, keep_default_na=False, na_values=[""], low_memory=False, on_bad_lines="error",
            # Where semicolons separate, a point may group thousands, so the numbers are read with care.
            dtype=str if separator == ";" else None,
        )  # fmt: skip
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error
    except (csv.Error, pd.errors.ParserError, pd.errors.ParserWarning) as error:
        raise InvalidInput(f"cannot read {path}: {str(error).strip()}") from error
    frame.index += above + 2
    # A column without a name is an exported index, or what a trailing separator leaves.
    return frame.loc[:, ~frame.columns.str.startswith("Unnamed: ")].dropna(how="all")


def _numbers(column: Any) -> Array:
    import pandas as pd

    parsed = column
    if not pd.api.types.is_numeric_dtype(column):
        parsed = column.astype(str).str.strip().str.replace("\N{MINUS SIGN}", "-")
        for mark, name in ((",", "comma"), (".", "point")):
            marked = parsed[parsed.str.contains(mark, regex=False, na=False)]
            if len(marked) and marked.str.fullmatch(rf"[+-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}").all():
                raise InvalidInput(
                    f"row {marked.index[0]}, column {column.name!r}: {marked.iloc[0]!r} may have a decimal {name} "
                    "or a thousands separator; save the file with commas between columns, and plain numbers"
                )
        if not parsed.str.contains(".", regex=False, na=False).any():
            parsed = parsed.str.replace(",", ".")
        parsed = pd.to_numeric(parsed, errors="coerce")
    values = parsed.to_numpy(dtype=float, na_value=np.nan)
    if len(bad := np.flatnonzero(~np.isfinite(values))):
        cell = column.iloc[bad[0]]
        found = "the cell is empty" if pd.isna(cell) else f"{str(cell)!r} is not a finite number"
        raise InvalidInput(f"row {column.index[bad[0]]}, column {column.name!r}: {found}")
    return values


def _signs(column: Any) -> Array:
    """Two classes as -1 and +1, in sorted order."""
    if column.isna().any():
        raise InvalidInput(f"row {column.index[column.isna()][0]}, column {column.name!r}: the cell is empty")
    try:
        labels = _numbers(column)
    except InvalidInput:
        labels = column.map(_key).to_numpy(dtype=str)
    classes, index = np.unique(labels, return_inverse=True)
    if len(classes) != 2:
        shown = ", ".join(map(str, classes[:5]))
        raise InvalidInput(
            f"the logistic loss needs two classes, but column {column.name!r} has {len(classes)}: {shown}"
        )
    return 2.0 * index - 1


def _columns(frame: Any, target: str, features: Sequence[str] | None) -> tuple[Array, Any]:
    named = {_key(name): name for name in frame.columns}
    for name in (target, *(features or ())):
        if _key(name) not in named:
            raise InvalidInput(
                f"there is no column {name!r}; there are {', '.join(map(str, frame.columns[:20]))}"
            )
    chosen = [_key(name) for name in features or named if _key(name) != _key(target)]
    if not (len(frame) and 1 <= len(chosen) <= MAX_DIMENSION):
        raise InvalidInput(
            f"the data needs a row, and 1 to {MAX_DIMENSION} features, not {len(frame)} and {len(chosen)}"
        )
    check_size(len(frame), len(chosen))
    return np.column_stack([_numbers(frame[named[key]]) for key in chosen]), frame[named[_key(target)]]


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
    y = _signs(column) if loss == "logistic" else _numbers(column)
    if standardize:
        x, y = _standardized(x), y if loss == "logistic" else _standardized(y)
    rows, offsets = (-y[:, None] * x, np.zeros(len(y))) if loss == "logistic" else (x, -y)
    return LinearModel(loss, rows, offsets, domain or l2_ball(x.shape[1], radius), np.ones(len(y)), l2)


def _standardized(values: Array) -> Array:
    spread = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(spread > 0, spread, 1)
