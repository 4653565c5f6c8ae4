"""Finding the row of a CSV file that names its columns."""

import csv
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from riskbounds.losses.custom.cells import holds_numbers, is_text, looks_like_number, name_key
from riskbounds.support.errors import InvalidInput

_SEPARATORS = ",;\t|"
_ROWS_ABOVE = 20
SAMPLE_LINES = 2 * _ROWS_ABOVE


def split_rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def filled_width(row: list[str]) -> int:
    """The number of cells, without the empty ones at the end."""
    return next((width for width in range(len(row), 0, -1) if row[width - 1].strip()), 0)


class Header(NamedTuple):
    """A row that may be the header, with some of the rows under it."""

    rows_above: int
    separator: str
    cells: list[str]
    below: list[list[str]]
    values_above: set[str]
    """The cells of earlier rows that have numbers."""

    @property
    def names(self) -> list[str]:
        return [name_key(cell) for cell in self.cells if cell.strip()]

    def _under(self, position: int) -> list[str]:
        # Counted from the right in a longer row, which starts with a row name.
        shifted = ((row, position + (filled_width(row) > len(self.cells))) for row in self.below)
        return [name_key(row[place]) for row, place in shifted if place < len(row)]

    def is_data(self, target: str) -> bool:
        """A row with numbers is a header only if it has a word that cannot be a value of its column."""
        if not any(map(looks_like_number, self.cells)):
            return False
        words = {name_key(cell): self._under(place) for place, cell in enumerate(self.cells) if is_text(cell)}
        if target in words:
            return target in self.values_above or target in words[target]
        # pandas numbers the columns of an array, after an empty cell for the index.
        numbered = self.cells == ["", *map(str, range(len(self.cells) - 1))]
        return not (numbered or any(map(holds_numbers, words.values())))

    def is_split_by_spaces(self) -> bool:
        """A title or a name has spaces too, so every row must agree."""
        extra = {filled_width(row) - len(self.names) for row in self.below}
        return extra in ({0}, {1}) and not any(mark in "".join(self.cells) for mark in _SEPARATORS)


def _candidates(lines: list[str]) -> list[Header]:
    found = []
    for separator in _SEPARATORS + " ":
        rows = list(split_rows(lines, separator))
        values: set[str] = set()
        for index, cells in enumerate(rows[:_ROWS_ABOVE]):
            one = Header(index, separator, cells, list(filter(filled_width, rows[index + 1 :])), values)
            if any(map(looks_like_number, cells)):
                values = values.union(one.names)
            if len(one.names) > 1 and (separator != " " or one.is_split_by_spaces()):
                found.append(one)
    return sorted(found, key=lambda one: (one.separator == " ", one.rows_above))


def find_header(lines: list[str], target: str, file_name: str) -> Header:
    """The first row that names the target."""
    key, candidates = name_key(target), _candidates(lines)
    for one in candidates:
        if key in one.names and not one.is_data(key):
            if len(set(one.names)) < len(one.names):
                raise InvalidInput(f"{file_name} has two columns of the same name")
            return one
    if not any(map(str.strip, lines)):
        raise InvalidInput(f"{file_name} is empty")
    if not candidates:
        raise InvalidInput(f"{file_name} has no row with the names of two columns, a feature and {target!r}")
    widest = max(len(one.names) for one in candidates)
    # R's header is one name short. Of two ways to split a row, the comma may be a decimal one.
    first = min(
        (one for one in candidates if len(one.names) >= widest - 1),
        key=lambda one: (one.rows_above, one.separator == ","),
    )
    shown = ", ".join(" ".join(cell.split()) for cell in first.cells[:20])
    if first.is_data(key):
        raise InvalidInput(
            f"{file_name} has no header: row {first.rows_above + 1} looks like data ({shown}); "
            "start the file with a row that names each column by a word"
        )
    raise InvalidInput(f"{file_name} has no column {target!r}; it has {shown}")
