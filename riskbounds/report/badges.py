"""Badges, as SVG and as shields.io endpoints. Only a full run that passed can be green."""

from typing import NamedTuple

import anybadge

from riskbounds.report.contents import Contents
from riskbounds.report.drawing import GREEN, GREY, RED
from riskbounds.support.files import as_json

# Darker than in plots, for white text.
ORANGE = "#b45309"


class Badge(NamedTuple):
    label: str
    message: str
    color: str


def badges(contents: Contents) -> dict[str, Badge]:
    """They hold counts and fixed words only, and nothing that a user wrote."""
    results, errata = contents.results, len(contents.errata)
    remarks = f" ({', '.join(contents.caveats)})" * bool(contents.caveats)
    doubt = RED if contents.failed else GREY if contents.caveats else None
    total = len(results.claims) + len(results.not_run)
    holding = contents.counts["holds"]
    found = {
        "statements": Badge(
            "statements holding", f"{holding} of {total}{remarks}", doubt or (GREEN if holding else GREY)
        ),
        "errata": Badge("errata", f"{errata}{remarks}", doubt or (ORANGE if errata else GREEN)),
    }
    if contents.has_experiments:
        full = [
            record
            for record in contents.grid.values()
            if record and record.finished and not record.run.shortened
        ]
        done, total = sum(record.reproduces for record in full), len(contents.grid)
        color = RED if done < len(full) else GREEN if done == total else GREY
        failures = f" ({len(full) - done} failed)" * (done < len(full))
        found["cifar"] = Badge("CIFAR runs", f"{done} of {total}{failures}", color)
    return found


def badge_files(contents: Contents) -> dict[str, str]:
    files = {}
    for name, badge in badges(contents).items():
        drawn = anybadge.Badge(badge.label, badge.message, default_color=badge.color)
        # The library's mask has a random name, which would change the file on every run.
        files[f"badges/{name}.svg"] = drawn.badge_svg_text.replace(drawn.mask_str, "mask")
        files[f"badges/{name}.json"] = as_json({"schemaVersion": 1, **badge._asdict()})
    return files
