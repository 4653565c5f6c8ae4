"""Reading a CSV file as people save it, with each column under its right name."""

import csv
import itertools
from pathlib import Path
from typing import Any, NamedTuple

from riskbounds.losses.custom.cells import holds_numbers, is_text
from riskbounds.losses.custom.csv_headers import SAMPLE_LINES, Header, filled_width, find_header, split_rows
from riskbounds.losses.custom.limits import check_size
from riskbounds.support.errors import InvalidInput

_MAX_BYTES = 2**30
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""Those of .xlsx and .ods files, and of .xls files."""


class _Row(NamedTuple):
    """What tells which column a cell is in."""

    number: int
    width: int
    filled: int
    first: str
    last: str


def _swallows_a_row(cell: str, header: Header) -> bool:
    """Whether a cell of several lines holds what looks like a row, as after a ditto mark."""
    later = (line.split(header.separator) for line in cell.splitlines()[1:])
    return any(len(cells) >= len(header.names) and holds_numbers(cells) for cells in later)


def _outline(path: Path, header: Header) -> list[_Row]:
    outline = []
    with path.open(encoding="utf-8-sig", newline="") as file:
        for number, cells in enumerate(split_rows(file, header.separator), start=1):
            if number > header.rows_above + 1 and (filled := filled_width(cells)):
                if any("\n" in cell and _swallows_a_row(cell, header) for cell in cells):
                    raise InvalidInput(
                        f'{path}: a " in row {number} opens a cell that runs over the next rows; remove it'
                    )
                outline.append(_Row(number, len(cells), filled, cells[0].strip(), cells[filled - 1]))
                check_size(len(outline), len(header.names))
    return outline


def _could_name_rows(cells: list[str], quoted: bool) -> bool:
    """R's row names differ from each other. Without their quotes, they are words or they count up."""
    if len(set(cells)) < len(cells):
        return False
    counting = all(map(str.isdecimal, cells)) and cells == sorted(cells, key=int)
    return quoted or counting or all(map(is_text, cells))


def _has_row_names(path: Path, header: Header, rows: list[_Row], sample: list[str]) -> bool:
    """R writes a name before each row, and leaves that column out of the header."""
    named, width = filled_width(header.cells), len(header.cells)
    filled = max(row.filled for row in rows)
    quoted = any(line.startswith(f'"{rows[0].first}"') for line in sample[header.rows_above + 1 :])
    if (
        filled <= named + 1
        and header.cells[0].strip()
        and _could_name_rows([row.first for row in rows], quoted)
    ):
        longer = all(row.width > width for row in rows)
        if longer and filled > named:
            return True
        # A spreadsheet pads R's header at the wrong end, and an empty last column looks like a trailing separator.
        padded = all(row.filled > named for row in rows) and holds_numbers(row.last for row in rows)
        if padded or longer:
            raise InvalidInput(
                f"{path} has more columns than names, so the names may be one column off; name each column"
            )
    if long := next((row for row in rows if row.filled > width), None):
        raise InvalidInput(f"{path}: line {long.number} has {long.filled} cells, but the header has {width}")
    return False


def _read(path: Path, target: str) -> Any:
    import pandas as pd

    if path.stat().st_size > _MAX_BYTES:
        raise InvalidInput(f"{path} is larger than 1 GB")
    with path.open("rb") as raw:
        if raw.read(4) in _WORKBOOK_STARTS:
            raise InvalidInput(
                f"{path} is a workbook or an archive, not a CSV file; save the sheet as CSV UTF-8"
            )
    with path.open(encoding="utf-8-sig", newline="") as file:
        sample = list(itertools.islice(file, SAMPLE_LINES))
    header = find_header(sample, target, str(path))
    if not (rows := _outline(path, header)):
        raise InvalidInput(f"{path} needs a row of data under its header")
    # A column without a name is an exported index, or what a trailing separator leaves.
    names = {
        place: name
        for place, name in enumerate(header.cells, start=_has_row_names(path, header, rows, sample))
        if name.strip() and not name.startswith("Unnamed: ")
    }
    frame = pd.read_csv(
        path, sep=header.separator, skiprows=header.rows_above + 1, encoding="utf-8-sig", skipinitialspace=True,
        names=range(max(len(header.cells) + 1, *(row.width for row in rows))), index_col=False,
        skip_blank_lines=False, keep_default_na=False, na_values=[""], low_memory=False,
        # Where semicolons separate, a point may group thousands, so the numbers are read with care.
        dtype=str if header.separator == ";" else None,
    )  # fmt: skip
    frame.index += header.rows_above + 2
    return frame[list(names)].rename(columns=names).dropna(how="all")


def read_csv(path: Path, target: str) -> Any:
    """A data frame whose index is the row number, as a spreadsheet shows it."""
    from pandas.errors import ParserError, ParserWarning

    try:
        return _read(path, target)
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error
    except (csv.Error, ParserError, ParserWarning) as error:
        raise InvalidInput(f"cannot read {path}: {str(error).strip()}") from error
