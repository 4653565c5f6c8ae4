"""A quantity's formula as LaTeX."""

import re

from riskbounds.losses.formulas import number
from riskbounds.quantities.nodes import ATOMIC, POWER, PRODUCT, Node
from riskbounds.quantities.operations import Op
from riskbounds.quantities.printing import TEXT, Form, Notation, formula
from riskbounds.support.latex_text import name_as_latex, number_as_latex

_TEMPLATES = {
    Op.AT_MOST: r"{} \le {}",
    Op.MULTIPLY: r"{} \, {}",
    Op.MINIMUM: r"\min\left({}, {}\right)",
    Op.MAXIMUM: r"\max\left({}, {}\right)",
    Op.ABS: r"\left\vert {}\right\vert ",
    Op.SQRT: r"\sqrt{{{}}}",
    Op.LOG: r"\log\left({}\right)",
    Op.EXP: r"\exp\left({}\right)",
}
_LOGIC = {Op.MINIMUM: r"{} \;\land\; {}", Op.MAXIMUM: r"{} \;\lor\; {}", Op.SUBTRACT: r"\neg {1}"}
_ORDERS = {Op.AT_MOST: r"{} \preceq {}", Op.BELOW: r"{} \prec {}"}
LATEX = Notation(
    {op: form._replace(template=_TEMPLATES.get(op, form.template)) for op, form in TEXT.arithmetic.items()}
    | {
        Op.DIVIDE: Form(r"\frac{{{}}}{{{}}}", PRODUCT, (0, 0)),
        Op.POWER: Form("{{{}}}^{{{}}}", POWER, (ATOMIC, 0)),
    },
    {op: TEXT.logic[op]._replace(template=template) for op, template in _LOGIC.items()},
    name_as_latex,
    lambda value: number_as_latex(number(value)),
    (r"\left(", r"\right)"),
    {op: TEXT.arithmetic[op]._replace(template=template) for op, template in _ORDERS.items()},
)


def with_dots(text: str) -> str:
    """Two factors side by side would read as one number, or as a difference."""
    return re.sub(r" \\, (?=\{*[0-9-])", r" \\cdot ", text)


def latex(quantity: Node) -> str:
    return with_dots(formula(quantity, LATEX))
