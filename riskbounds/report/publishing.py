"""Rendering a report, and putting it in its folder."""

import re
import urllib.parse
import warnings
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from riskbounds.experiments.cifar.recipe import CLASSES
from riskbounds.experiments.digits_record import DOMAINS
from riskbounds.experiments.optimizers import TITLES
from riskbounds.report import claim_plots, figures
from riskbounds.report.badges import badge_files, badges
from riskbounds.report.contents import Contents, bite_text, gather
from riskbounds.report.drawing import styled
from riskbounds.report.typesetting import mathml
from riskbounds.results.records import (
    Results,
    file_stem,
    prepare_folder,
    read_results,
    result_files,
    witness_path,
)
from riskbounds.results.summary import diagnostics_text, sharpness_text
from riskbounds.support.files import write_together

_MARK = "<!-- Written by riskbounds, which replaces this file. -->"


def _markdown_text(value: Any) -> str:
    """Backslashes keep markup, tables, formulas, links and emoji from forming."""
    return re.sub(r"[\\`*_\[\]<>|$&~#@]|:(?=\S)|(?<=www)\.", r"\\\g<0>", " ".join(str(value).split()))


def _image_address(svg: str) -> Markup:
    """For an attribute in single quotes, which nothing that is left unquoted can end."""
    return Markup("data:image/svg+xml," + urllib.parse.quote(svg.strip(), safe=' /:=;,()<>"'))


def _render(template: str, **values: Any) -> str:
    html = template.endswith(".html")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("riskbounds.report"),
        autoescape=html,
        finalize=None if html else _markdown_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        mathml=mathml, address=_image_address, stem=file_stem, sharpness=sharpness_text, bite=bite_text
    )
    environment.globals.update(
        plots=claim_plots,
        witness_path=witness_path,
        diagnostics_text=diagnostics_text,
        DOMAINS=DOMAINS,
        TITLES=TITLES,
    )
    return f"{_MARK}\n{environment.get_template(template).render(values)}\n"


def _figures(contents: Contents) -> dict[str, str]:
    drawn = {
        "overview": claim_plots.overview(contents.results.claims),
        "digits": contents.digits and figures.digits_figure(contents.digits),
        "benchmarks": contents.timings and figures.ratio_figure(contents.timings),
    }
    for dataset in CLASSES:
        records = [one for one in contents.grid.values() if one and one.epochs and one.run.dataset == dataset]
        drawn[dataset] = figures.cifar_figure(records) if records else None
    return {name: svg for name, svg in drawn.items() if svg}


def _free_name(folder: Path, name: str) -> str:
    """A README.md or index.html of the user's own is left alone."""
    path = folder / name
    return name if not path.exists() or path.read_bytes().startswith(_MARK.encode()) else f"riskbounds-{name}"


def _publish(folder: Path, results: Results, others: dict[str, str]) -> Path:
    prepare_folder(folder)
    contents, page = gather(folder, results), _free_name(folder, "index.html")
    with styled(), warnings.catch_warnings():
        # The reader's browser draws the text, with whatever font has the character.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        drawn, files = _figures(contents), badge_files(contents)
        values = {"contents": contents, "results": results, "figures": drawn, "badges": badges(contents)}
        files |= {f"figures/{name}.svg": svg for name, svg in drawn.items()}
        files[page] = _render("index.html", **values)
    files[_free_name(folder, "README.md")] = _render("summary.md", **values, page=page)
    write_together(folder, files | others)
    return folder / page


def publish(folder: Path, results: Results) -> Path:
    """Save new results with their report. Nothing is written until all of it has been rendered."""
    return _publish(folder, results, result_files(results))


def refresh(folder: Path) -> Path:
    """Render again from what the folder holds, which may be experiments or benchmarks alone."""
    others = gather(folder, Results([]))
    alone = not (folder / "results.json").exists() and (others.has_experiments or others.timings)
    return _publish(folder, others.results if alone else read_results(folder), {})
