"""Reading a CSV file as people save it, and the numbers in its columns."""

import csv
import itertools
from pathlib import Path
from typing import Any

import numpy as np

from riskbounds.losses.custom.black_box import check_size
from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import InvalidInput

_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 20
_MAX_BYTES = 2**30


def name_key(name: Any) -> str:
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
        if sum(map(bool, names)) > 1 and name_key(target) in map(name_key, names):
            if len(set(map(name_key, filter(None, names)))) < sum(map(bool, names)):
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


def column_numbers(column: Any) -> Array:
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
