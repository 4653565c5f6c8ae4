"""Running one kernel on several runs at once, in vector registers. Code outside this folder uses only these names.

A pack holds the same number for `WIDTH` runs, each in its own lane. Arithmetic on packs is written as on numbers,
but a choice is made with `where` or `anywhere`, and never with `if` on a value.
"""

from riskbounds.numerics.simd.functions import compile_as
from riskbounds.numerics.simd.lanes import (
    anywhere,
    lane_of,
    rows_from,
    take,
    where,
    width,
    with_lane,
    zero_packs,
)
from riskbounds.numerics.simd.packs import WIDTH

__all__ = [
    "WIDTH",
    "anywhere",
    "compile_as",
    "lane_of",
    "rows_from",
    "take",
    "where",
    "width",
    "with_lane",
    "zero_packs",
]
