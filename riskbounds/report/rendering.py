"""The text of all of a report's files."""

import base64
import contextlib
import hashlib
import importlib.resources
import re
import urllib.parse
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import jinja2
from markupsafe import Markup

from riskbounds.report import claim_plots
from riskbounds.report.badges import badge_files, badges
from riskbounds.report.contents import Contents, bite_key, bite_text
from riskbounds.report.counterexamples import line_as_latex, taken_apart
from riskbounds.report.drawing import styled
from riskbounds.report.notation import symbols
from riskbounds.report.sections import Section, figure_path
from riskbounds.report.typesetting import mathml
from riskbounds.report.wording import wording
from riskbounds.results import summary
from riskbounds.results.records import Result, Results, file_stem
from riskbounds.support.ownership import PAGE_MARK

_TEMPLATES = importlib.resources.files("riskbounds.report") / "templates"


def _markdown_text(value: Any) -> str:
    """Backslashes keep markup, tables, formulas, links and emoji from forming."""
    return re.sub(r"[\\`*_\[\]<>|$&~#@]|:(?=\S)|(?<=www)\.", r"\\\g<0>", " ".join(str(value).split()))


def _image_address(svg: str, in_css: bool = False) -> Markup:
    """For an attribute in single quotes, which nothing that is left unquoted can end."""
    kept = " /:=;,()<>" + '"' * (not in_css)
    return Markup("data:image/svg+xml," + urllib.parse.quote(svg.strip(), safe=kept))


def _panel_shape(svg: str, columns: int) -> float:
    width, height = re.findall(r'viewBox="0 0 ([\d.]+) ([\d.]+)"', svg)[0]
    return round(float(width) / columns / float(height), 4)


def _base64(data: bytes) -> Markup:
    return Markup(base64.b64encode(data).decode())


def _fill(template: str, sections: Sequence[Section], **values: Any) -> str:
    html = template.endswith(".html")
    added = {section.id: jinja2.PackageLoader(section.package, ".") for section in sections}
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader("riskbounds.report"), jinja2.PrefixLoader(added)]),
        autoescape=html,
        finalize=None if html else _markdown_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        mathml=mathml,
        as_latex=line_as_latex,
        address=_image_address,
        shape=_panel_shape,
        stem=file_stem,
        sharpness=summary.sharpness_text,
        ranges=summary.ranges_text,
        bite=bite_text,
        bite_key=bite_key,
        origin=summary.origin_text,
        wording=wording,
        taken_apart=taken_apart,
    )
    script = (_TEMPLATES / "page.js").read_text(encoding="utf-8")
    environment.globals.update(
        plots=claim_plots,
        class_hypotheses=summary.class_hypotheses,
        slack_text=summary.slack_text,
        NEEDED=summary.NEEDED,
        ratio_text=summary.ratio_text,
        BEST_CONSTANT=summary.BEST_CONSTANT,
        POINT_NAMES=summary.POINT_NAMES,
        symbols=symbols,
        font=_base64((_TEMPLATES / "math.woff2").read_bytes()),
        script=Markup(script),
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )
    return f"{PAGE_MARK}\n{environment.get_template(template).render(values, sections=sections)}\n"


@contextlib.contextmanager
def _drawing() -> Iterator[None]:
    with styled(), warnings.catch_warnings():
        # The reader's browser draws the text, with whatever font has the character.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def render_one(result: Result) -> str:
    """A claim's section with its style, for a notebook."""
    with _drawing():
        return _fill("notebook.html", [], result=result, contents=Contents(Results([result])))


def render(
    results: Results, sections: Sequence[Section], page: str, readme: str, has_reference: bool
) -> dict[str, str]:
    """By path in the report's folder. `page` and `readme` are the names for those two files."""
    contents = Contents(results)
    all_badges = badges(contents) | {
        name: one for section in sections for name, one in section.badges.items()
    }
    with _drawing():
        figures = {name: draw() for section in sections for name, draw in section.figures.items()}
        if overview := claim_plots.overview(results.claims):
            figures["overview"] = overview
        values = {"contents": contents, "results": results, "figures": figures, "page": page}
        texts = {
            page: _fill("index.html", sections, has_reference=has_reference, **values),
            readme: _fill("summary.md", sections, **values),
        }
    return badge_files(all_badges) | {figure_path(name): svg for name, svg in figures.items()} | texts
