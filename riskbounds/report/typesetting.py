"""LaTeX as MathML, which browsers set without a script or a download."""

import html
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

_BREAKS = ("≤", "<", "=", "+", "\N{MINUS SIGN}", "∧")
_OPENING, _CLOSING = ("(", "[", "⟨"), (")", "]", "⟩")


def mathml(latex: str) -> Markup:
    """In pieces that are cut before each outermost relation or sum, as a browser wraps no formula by itself."""
    (row,) = convert_to_element(latex)
    for element in row.iter():
        # The converter leaves entities in its text. As characters, they are escaped once, like all the rest.
        element.text = element.text and html.unescape(element.text)
    pieces, depth = list[ElementTree.Element](), 0
    for element in row:
        if not pieces or (depth == 0 and element.text in _BREAKS):
            pieces.append(ElementTree.Element("math", displaystyle="true"))
            if len(pieces) > 1:
                element.set("form", "infix")
        depth += (element.text in _OPENING) - (element.text in _CLOSING)
        pieces[-1].append(element)
    return Markup("".join(ElementTree.tostring(piece, encoding="unicode") for piece in pieces))
