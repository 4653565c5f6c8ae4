"""A quantity's formula as LaTeX. Names are plain text, and nothing in one can become a command."""

import re

from riskbounds.losses.formulas import number
from riskbounds.quantities.nodes import ATOMIC, POWER, PRODUCT, Node
from riskbounds.quantities.operations import Op
from riskbounds.quantities.printing import TEXT, Form, Notation, formula

_GREEK = "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|kappa|lambda|mu|nu|xi|rho|sigma|tau|phi|psi|omega"
_WORDS = {
    **{
        name: f"\\{name}"
        for name in (*_GREEK.split("|"), "log", "exp", "cosh", "inf", "sup", "min", "max", "sum")
    },
    "lam": r"\lambda",
    "eps": r"\epsilon",
    "grad": r"\nabla",
    "Hess": r"\nabla^{2}",
    "E": r"\mathbb{E}",
}
_SIGNS = {
    "<=": r"\le ",
    "*": r"\cdot ",
    "{}": "{}",
    "<": r"\langle ",
    ">": r"\rangle ",
    " < ": "<",
    "|": r"\vert ",
}
_TOKEN = re.compile(
    r"(?P<prose>[a-z]{2,}(?: [a-z]+| \d+(?= [a-z]{2}))+\b(?![_(*'\d]))"
    r"|(?P<word>[A-Za-z]+)(?P<digits>\d*)(?P<marks>[*']*)(?:_(?P<index>\{[^{}]+\}|[A-Za-z\d]+'?(?:,\d+)?))?"
    r"|(?P<plain>\^?\d+|[-+=/,.()\[\] ](?!< ))|(?P<sign><=| < |\{\}|[<>*|])|.",
    re.DOTALL,
)


def _word(word: str) -> str:
    return f"{_WORDS[word]} " if word in _WORDS else word if len(word) == 1 else f"\\mathrm{{{word}}}"


def _token(found: re.Match[str]) -> str:
    if prose := found["prose"]:
        words = prose.split()
        return "".join(map(_word, words)) if _WORDS.keys() >= set(words) else f"\\;\\text{{{prose}}}\\;"
    if found["word"]:
        index = ",".join(filter(None, [found["digits"], _name((found["index"] or "").strip("{}"))]))
        marks = found["marks"].replace("'", r"\prime ")
        return _word(found["word"]) + f"_{{{index}}}" * bool(index) + f"^{{{marks}}}" * bool(marks)
    if plain := found["plain"]:
        return f"^{{{plain[1:]}}}" if plain[0] == "^" else plain
    return _SIGNS.get(found[0]) or f"\\unicode{{x{ord(found[0]):X}}}"


def _name(name: str) -> str:
    return _TOKEN.sub(_token, name)


def _number(value: float) -> str:
    return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", number(value)).replace("inf", r"\infty")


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
LATEX = Notation(
    {op: form._replace(template=_TEMPLATES.get(op, form.template)) for op, form in TEXT.arithmetic.items()}
    | {
        Op.DIVIDE: Form(r"\frac{{{}}}{{{}}}", PRODUCT, (0, 0)),
        Op.POWER: Form("{{{}}}^{{{}}}", POWER, (ATOMIC, 0)),
    },
    {op: TEXT.logic[op]._replace(template=template) for op, template in _LOGIC.items()},
    _name,
    _number,
    (r"\left(", r"\right)"),
)


def with_dots(text: str) -> str:
    """Two factors side by side would read as one number, or as a difference."""
    return re.sub(r" \\, (?=\{*[0-9-])", r" \\cdot ", text)


def latex(quantity: Node) -> str:
    return with_dots(formula(quantity, LATEX))
