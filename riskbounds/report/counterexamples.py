"""The text of a witness, taken apart so that it can be typeset."""

import itertools
import re
from dataclasses import dataclass, field

from riskbounds.support.latex_text import name_as_latex, number_as_latex, portable

_LONGEST_TYPESET = 300
_MATHEMATICS = re.compile(r"(?:W|f\(w(?:, z\d+)?\)) = [^'\"=]*$|[\w']+ = [-\d({\[][^\"]*$|profile\(0\) = ")
_PIECE = re.compile(
    r"(?<![\w^/.])(?P<top>\d+)/(?P<bottom>\d+)(?![\d.])|(?<![\w^])(?P<number>[\d.]+e[-+]?\d+)"
    r"|(?P<times>(?<=[\]\d]) x (?=\[|z\d))|(?P<space>\bR\^\d+)|(?P<gap>(?<=,) |(?<=;) )"
    r"|(?<= )(?!grad |inf |log |lambda |alpha )(?P<words>(?:[a-z]{2,} )+)(?![=<>+*/-])"
)


def _piece(found: re.Match[str]) -> str:
    if found["top"]:
        return rf"\frac{{{found['top']}}}{{{found['bottom']}}}"
    if found["words"]:
        return rf"\;\text{{{found['words'].strip()}}}\;"
    if found["space"]:
        return rf"\mathbb{{R}}^{{{found['space'][2:]}}}"
    return number_as_latex(found["number"]) if found["number"] else r"\times " if found["times"] else r"\; "


def line_as_latex(line: str) -> str:
    parts, start = [], 0
    for found in _PIECE.finditer(line):
        parts += [name_as_latex(line[start : found.start()]), _piece(found)]
        start = found.end()
    return "".join([*parts, name_as_latex(line[start:])])


@dataclass
class Counterexample:
    """Lines map to their LaTeX, or to None if they are better read as text."""

    instance: dict[str, str | None] = field(default_factory=dict)
    inequality: str = ""
    values: dict[str, str | None] = field(default_factory=dict)
    place: list[str] = field(default_factory=list)
    left: str = ""
    right: str = ""
    remarks: list[str] = field(default_factory=list)

    def as_latex(self, formulas: dict[str, str]) -> str:
        """A paragraph for a review. `formulas` has the LaTeX of the claim's lines."""

        def items(lines: dict[str, str | None]) -> list[str]:
            return [
                rf"  \item ${latex or _as_typed(line)}$"
                for text, latex in lines.items()
                for line in text.split("\n")
            ]

        sides = [
            line_as_latex(side.split(",")[0].split(" (")[0]).replace(r"\inf ", r"\infty ")
            for side in (self.left, self.right)
        ]
        claimed = [rf"\[ {formulas[self.inequality]} \]"] if self.inequality in formulas else []
        lines = [
            "The inequality",
            *claimed,
            "fails on this instance, which meets every hypothesis:",
            r"\begin{itemize}",
            *items(self.instance | self.values),
            r"\end{itemize}",
            f"The left side is ${sides[0]}$, and the right side is ${sides[1]}$.",
        ]
        return portable("\n".join(lines))


def _as_typed(line: str) -> str:
    characters = (c if c.isalnum() else r"\ " if c == " " else rf"{{\unicode{{x{ord(c):X}}}}}" for c in line)
    return rf"\mathtt{{{''.join(characters)}}}"


def _typeset(line: str) -> str | None:
    is_call = re.search(r"= [A-Z]\w+\(", line)
    return line_as_latex(line) if len(line) <= _LONGEST_TYPESET and not is_call else None


def _is_table_row(line: str) -> bool:
    return "  " in line.strip()


def taken_apart(text: list[str]) -> Counterexample:
    """See `narrate` for the form: the instance, an empty line, the inequality, values, both sides, and remarks."""
    found, rest = Counterexample(), iter(text)
    for is_table, lines in itertools.groupby(iter(lambda: next(rest, ""), ""), _is_table_row):
        for line in ["\n".join(lines)] if is_table else lines:
            found.instance[line] = _typeset(line) if _MATHEMATICS.match(line) else None
    found.inequality = next(rest, "")
    is_source = found.inequality.startswith("def ")
    for line in rest:
        if line.startswith("left  = "):
            found.left, found.right = line.removeprefix("left  = "), next(rest, "").removeprefix("right = ")
            found.remarks = list(rest)
        elif line.startswith("at "):
            found.place.append(line)
        elif re.match(r"  \S" if is_source else r"  ", line):
            found.values[line.strip()] = _typeset(line.strip())
    return found
