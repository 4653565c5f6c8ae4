"""The benchmarks' section of a report."""

import functools
from pathlib import Path

from riskbounds.bench.timings import Comparison, saved_timings
from riskbounds.report.sections import Section


def _draw(rows: list[Comparison]) -> str:
    from riskbounds.bench.report.figures import ratio_figure

    return ratio_figure(rows)


def benchmarks_section(folder: Path) -> Section:
    timings = saved_timings(folder)
    rows = timings.compared("optimizer/") if timings else []
    return Section(
        "benchmarks", __name__, timings, {"benchmarks": functools.partial(_draw, rows)} if rows else {}
    )
