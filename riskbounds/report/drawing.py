"""The style of all plots, and a figure as small SVG."""

import contextlib
import io
import re
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from riskbounds.report.colors import BLUE, GREEN, GREY, ORANGE, RED

_STYLE = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.prop_cycle": f"cycler(color={[BLUE, ORANGE, GREEN, RED, GREY]})",
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-3, 4),
    "legend.fontsize": 8,
    "legend.framealpha": 0.85,
    "legend.edgecolor": "none",
    "lines.linewidth": 1.3,
    "svg.fonttype": "none",
    "svg.hashsalt": "riskbounds",
    # A user's text stays text, whatever dollar signs it has.
    "text.parse_math": False,
}


def styled() -> contextlib.AbstractContextManager[Any]:
    return matplotlib.style.context(_STYLE, after_reset=True)


def power_of_ten(exponent: float, _position: Any = None) -> str:
    return f"{10**exponent:.3g}" if -4 < exponent < 3 else f"1e{exponent:.0f}"


def log_scale(axes: Any, which: str) -> None:
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())


def _styled_once(markers: re.Match[str]) -> str:
    return f"<g{markers[1]}>{markers[0].replace(markers[1], '')}</g>"


def _slimmed(svg: str) -> str:
    """Without what matplotlib repeats on each element. A page holds two hundred plots."""
    svg = re.sub(r'(<g) id="[^"]*"|(<text [^>]*) transform="rotate\(-0 [^"]*"', r"\1\2", svg)
    svg = re.sub(r'(<text [^>]*?); font-family: [^;"]*', r"\1", svg)
    removed = 1
    while removed:
        svg, removed = re.subn(r"<g>((?:[^<]++|<(?!/?g[ >]))*+)</g>", r"\1", svg)
    svg = re.sub(r'<use [^>]*?( style="[^"]*")/>(?:<use [^>]*?\1/>)+', _styled_once, svg)
    return svg.replace("<svg ", '<svg font-family="DejaVu Sans, sans-serif" ', 1)


def as_svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    svg = text.getvalue()[text.getvalue().index("<svg") :]
    svg = re.sub(r' (?:d|x|y)="[^"]*"', lambda found: re.sub(r"(\.\d)\d+", r"\1", found[0]), svg)
    return _slimmed(re.sub(r"\s+", " ", svg).replace("> <", "><")) + "\n"
