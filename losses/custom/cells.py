"""The names and the numbers in a table's cells, as people write them."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from riskbounds.numerics.arrays import Array
from riskbounds.support.errors import InvalidInput

_DIGITS = r"(\d{1,3}([.,'\s]\d{3})+([.,]\d+)?|\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?"
_NUMBER = re.compile(rf"[(+\-\N{{MINUS SIGN}}$€£<>\s]*{_DIGITS}[)%$€£\s]*|true|false")
_NO_VALUE = re.compile(r"|[-.?]|#?n/?a|nan|null|[+-]?inf")


def name_key(name: Any) -> str:
    return " ".join(str(name).split()).casefold()


def looks_like_number(cell: Any) -> bool:
    """Whether it was meant as one, which is so of 12% too, though that cannot be read."""
    return bool(_NUMBER.fullmatch(name_key(cell)))


def is_text(cell: Any) -> bool:
    return not (looks_like_number(cell) or _NO_VALUE.fullmatch(name_key(cell)))


def holds_numbers(cells: Iterable[Any]) -> bool:
    """A typo does not turn a column of numbers into remarks, nor a stray number the other way round."""
    numbers = texts = 0
    for cell in cells:
        numbers += looks_like_number(cell)
        texts += is_text(cell)
    return numbers >= max(texts, 1)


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
