"""Plain names and numbers as LaTeX. Nothing in a name can become a command."""

import re

_GREEK = "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|kappa|lambda|mu|nu|xi|rho|sigma|tau|phi|psi|omega"
_WORDS = {
    **{
        name: f"\\{name}"
        for name in (*_GREEK.split("|"), "log", "exp", "cosh", "inf", "sup", "min", "max", "sum", "det")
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
_SCRIPTS = {"T": r"\top", "inf": r"\infty"}
_TOKEN = re.compile(
    r"(?P<prose>[a-z]{2,}(?: [a-z]+| \d+(?= [a-z]{2}))+\b(?![_(*'\d]))"
    r"|(?P<word>[A-Za-z]+)(?P<digits>\d*)(?P<marks>[*']*)(?:_(?P<index>\{[^{}]+\}|[A-Za-z\d]+'?(?:,\d+)?))?"
    r"|(?P<script>\^(?:T\b|-1|\{\})|(?<=\|)_(?:\{\}|[A-Za-z\d]+))"
    r"|(?P<plain>\^?\d+|[-+=/,.:()\[\] ](?!< ))|(?P<sign><=| < |\{\}|[<>*|])|.",
    re.DOTALL,
)


_ESCAPES = {"\\": r"\backslash ", "~": r"\sim ", "^": r"\wedge "} | {sign: f"\\{sign}" for sign in "#$%&_{}"}


def _word(word: str) -> str:
    return f"{_WORDS[word]} " if word in _WORDS else word if len(word) == 1 else f"\\mathrm{{{word}}}"


def _token(found: re.Match[str]) -> str:
    if prose := found["prose"]:
        words = prose.split()
        return "".join(map(_word, words)) if _WORDS.keys() >= set(words) else f"\\;\\text{{{prose}}}\\;"
    if found["word"]:
        index = ",".join(filter(None, [found["digits"], name_as_latex((found["index"] or "").strip("{}"))]))
        marks = found["marks"].replace("'", r"\prime ")
        follows_a_word = found.string[: found.start()].endswith(" ") and len(found["word"]) > 2
        space = r"\; " * (follows_a_word and found["word"] not in _WORDS)
        return space + _word(found["word"]) + f"_{{{index}}}" * bool(index) + f"^{{{marks}}}" * bool(marks)
    if script := found["script"]:
        return f"{script[0]}{{{_SCRIPTS.get(script[1:], script[1:])}}}"
    if plain := found["plain"]:
        return f"^{{{plain[1:]}}}" if plain[0] == "^" else plain
    return _SIGNS.get(found[0]) or f"\\unicode{{x{ord(found[0]):X}}}"


def name_as_latex(name: str) -> str:
    return _TOKEN.sub(_token, name)


def number_as_latex(text: str) -> str:
    return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", text).replace("inf", r"\infty")


def portable(latex: str) -> str:
    """For a document. Only MathML converters know the command that stands for any character."""

    def character(found: re.Match[str]) -> str:
        return _ESCAPES.get(sign := chr(int(found[1], 16)), sign)

    return re.sub(r"\\unicode\{x([0-9A-F]+)\}", character, latex)
