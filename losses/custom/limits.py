"""Checks on what a user gives for a function or a table of their own: its size, and the declared constants."""

import math

from riskbounds.support.errors import InvalidInput

MAX_ATOMS = 500_000
MAX_CELLS = 25_000_000


def check_size(rows: int, columns: int) -> None:
    if rows > MAX_ATOMS or rows * columns > MAX_CELLS:
        raise InvalidInput(
            f"the data may have {MAX_ATOMS:,} rows and {MAX_CELLS:,} cells, not {rows:,} rows of {columns:,} columns"
        )


def checked_constants(declared: dict[str, float], allowed: tuple[str, ...]) -> dict[str, float]:
    for name, value in declared.items():
        if name not in allowed:
            raise InvalidInput(f"cannot declare {name!r}; try {', '.join(allowed)}")
        if not 0 <= value < math.inf:
            raise InvalidInput(f"{name} must be finite and not negative, not {value}")
    return {name: float(value) for name, value in declared.items()}
