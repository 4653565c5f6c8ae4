"""What another package adds to a report. Making a section must need neither matplotlib nor jinja2."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Badge(NamedTuple):
    label: str
    message: str
    color: str


@dataclass
class Section:
    """A part of the page and of the summary, after the claims."""

    id: str
    """Its anchor on the page, and with a capital its name in the list of links."""
    package: str
    """Holds its templates, section.html and section.md. They get `saved`, and the drawn `figures` by name."""
    saved: Any
    """What the folder holds for it. If that is nothing, the templates say that it was not run."""
    figures: Mapping[str, Callable[[], str]] = field(default_factory=dict)
    """For each name, a function that draws it as SVG."""
    badges: Mapping[str, Badge] = field(default_factory=dict)


def figure_path(name: str) -> str:
    return f"figures/{name}.svg"


def badge_paths(name: str) -> tuple[str, str]:
    return f"badges/{name}.svg", f"badges/{name}.json"


def picture_paths(sections: Iterable[Section]) -> list[str]:
    """The figures and badges that a report with these sections may have."""
    figures, badges = ["overview"], ["statements", "errata"]
    for section in sections:
        figures += section.figures
        badges += section.badges
    return [*map(figure_path, figures), *(path for name in badges for path in badge_paths(name))]
