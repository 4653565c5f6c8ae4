"""LaTeX as MathML, which browsers set without a script or a download."""

import html
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

_BREAKS = ("≤", "<", "=", "+", "\N{MINUS SIGN}", "∧")
_OPENING, _CLOSING = ("(", "[", "⟨"), (")", "]", "⟩")


def _as_power(root: ElementTree.Element) -> None:
    """Without a mathematical font a radical sign does not grow, and would seem to cover a numerator alone."""
    base, exponent = map(ElementTree.fromstring, ("<mrow><mo>(</mo><mo>)</mo></mrow>", "<mn>1/2</mn>"))
    base[1:1] = list(root)
    root.tag, root[:] = "msup", [base, exponent]


def mathml(latex: str) -> Markup:
    """In pieces that are cut before each outermost relation or sum, as a browser wraps no formula by itself."""
    (row,) = convert_to_element(latex)
    for element in row.iter():
        # The converter leaves entities in its text. As characters, they are escaped once, like all the rest.
        element.text = element.text and html.unescape(element.text)
    for root in list(row.iter("msqrt")):
        if root.find(".//mfrac") is not None:
            _as_power(root)
    pieces, depth = list[ElementTree.Element](), 0
    for element in row:
        if not pieces or (depth == 0 and element.text in _BREAKS):
            pieces.append(ElementTree.Element("math", displaystyle="true"))
            if len(pieces) > 1:
                element.set("form", "infix")
        depth += (element.text in _OPENING) - (element.text in _CLOSING)
        pieces[-1].append(element)
    return Markup("".join(ElementTree.tostring(piece, encoding="unicode") for piece in pieces))
