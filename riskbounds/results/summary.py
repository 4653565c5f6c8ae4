"""Results as text for the terminal."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from tabulate import tabulate

from riskbounds.results.records import Origin, Result

_NAMED = 3
_MOST_LINES, _WIDEST = 16, 110
POINT_NAMES = (
    "g is the gradient. p1, p2, ... are the other points at which the claim uses the loss, in order."
)
BEST_CONSTANT = {
    True: "the least factor on the bound that makes it true for the whole class",
    False: "a factor on the bound that makes it true for the whole class; a smaller one may do",
}
NEEDED = {True: "needed", False: "no counterexample without it", None: "not tested: every draw meets it"}


def sharpness_text(sharpness: float | None) -> str:
    if sharpness is None:
        return "-"
    return "infinite" if sharpness >= 1e300 else f"{sharpness:.3g}"


def origin_text(origin: Origin) -> str:
    facts = [
        f"seed {origin.seed}",
        f"{origin.effort} effort",
        f"bounds scaled by {origin.scale_bound:g}" * (origin.scale_bound != 1),
        "without examples and stored witnesses" * origin.search_only,
        f"on {origin.table.data}" if origin.table else "",
        f"commit {origin.commit}" if origin.commit else "",
    ]
    return ", ".join(filter(None, facts))


def _count_text(count: int) -> str:
    return str(count) if count < 100_000 else f"{count:.3g}".replace("e+0", "e").replace("e+", "e")


def ranges_text(result: Result) -> str:
    """As in "d 1-4, t 1-256". Empty for a result that was saved without them."""
    ranges = result.covered.ranges if result.covered else {}
    return ", ".join(
        f"{name} {'-'.join(dict.fromkeys(map(_count_text, ends)))}" for name, ends in ranges.items()
    )


def class_hypotheses(result: Result) -> list[str]:
    classes = result.covered.classes if result.covered else {}
    return [f"{name} ranges over {words}" for name, words in classes.items()]


def _class_lines(results: list[Result]) -> Iterator[str]:
    """A line for each class of problems, with the claims that were searched over it."""
    ids = defaultdict(list)
    for result in results:
        for words in dict.fromkeys(result.covered.classes.values() if result.covered else ()):
            ids[words].append(result.id)
    for words, claims in ids.items():
        named = ", ".join(claims[:_NAMED]) + f" and {len(claims) - _NAMED} more" * (len(claims) > _NAMED)
        yield f"{named} covered {words}"


def _proved(result: Result) -> list[str]:
    return [f"proved {result.proof['covers']}"] if result.proof else []


def verdict_table(results: list[Result]) -> str:
    rows = [
        (
            result.id,
            result.verdict + ("" if result.as_declared else f" (declared: {result.expected})"),
            result.instances,
            result.informative,
            sharpness_text(result.informative_sharpness),
            sharpness_text(result.sharpness),
            ranges_text(result),
        )
        for result in results
    ]
    headers = ("claim", "verdict", "instances", "informative", "sharpness", "overall", "covered")
    table = tabulate(
        rows,
        headers,
        colalign=("left", "left", "right", "right", "right", "right", "left"),
        disable_numparse=True,
    )
    counts = ", ".join(
        f"{count} {verdict}" for verdict, count in Counter(result.verdict for result in results).most_common()
    )
    surprises = sum(not result.as_declared for result in results)
    notes = "".join(
        f"\n{result.id} rests on declared constants, which a search could not break: {', '.join(names)}"
        for result in results
        if (names := result.declared_constants)
    )
    notes += "".join(f"\n{line}" for line in _class_lines(results))
    notes += "".join(f"\n{result.id}: {line}" for result in results for line in _proved(result))
    notes += "".join(f"\n{result.id}: {note}" for result in results for note in result.notes)
    return f"{table}\n{notes}\n{counts}; {f'{surprises} not' if surprises else 'all'} as declared"


def indented(lines: list[str], depth: int = 1) -> str:
    return textwrap.indent("\n".join(lines), "    " * depth)


def finding(result: Result) -> str:
    """The verdict with its reason, and the counterexample if there is one."""
    lines = [f"{result.id}: {result.verdict} ({result.reason})", *result.description.splitlines()[:1]]
    return "\n".join(lines + (["", indented(result.witness["text"])] if result.witness else []))


def short_text(result: Result) -> str:
    """For the Python prompt."""
    lines = [f"{result.id}: {result.verdict} ({result.reason})"]
    if result.witness:
        text = [
            textwrap.shorten(line, _WIDEST, placeholder=" ...") for line in result.witness["text"] if line
        ]
        lines += text if len(text) <= _MOST_LINES else [*text[: _MOST_LINES - 6], "...", *text[-5:]]
    elif result.sharpness is not None:
        ratios = map(sharpness_text, (result.informative_sharpness, result.sharpness))
        lines.append("sharpness {}, overall {}".format(*ratios))
        lines += [f"covered {ranges}" for ranges in [ranges_text(result)] if ranges]
    return "\n    ".join([*lines, *_proved(result), *result.notes])


def _slope(slope: dict[str, float]) -> str:
    return f"{slope['slope']:+.2f} +- {slope['margin']:.2f}"


def slack_text(helps: bool, factor: float | None) -> str:
    if not factor:
        return "can be deleted unnoticed" if helps else "no factor on it was noticed"
    return f"the {'least' if helps else 'greatest'} factor on it that survives is {factor:.3g}"


def size_text(n: int | None) -> str:
    """A first sample size, to two digits, as a longer search might lower it a little."""
    if n is None:
        return "over 1e15"
    rounded = float(f"{n:.2g}")
    return f"{rounded:,.0f}" if rounded < 1e7 else re.sub(r"e\+0?", "e", f"{rounded:.1e}")


def diagnostics_text(found: dict[str, Any]) -> Iterator[str]:
    if found.get("units") is not None:
        yield "\nUnits, under f -> a f and w -> b w"
        mismatches = [
            f"{one['term']} scales as {one['scales']}, not as {one['should']}" for one in found["units"]
        ]
        yield indented(mismatches or ["every term scales as it should"])
    if found.get("bite"):
        yield "\nBite: the first n at which the bound beats the trivial one, on the friendliest instance tried"
        yield indented([f"d = {one['d']}: {size_text(one['n'])}" for one in found["bite"]])
    for rate in found.get("rates", []):
        sizes = f"{rate['points'][0]['size']:,} to {rate['points'][-1]['size']:,}"
        yield f"\nRate in {rate['variable']}, from {sizes}"
        yield indented(
            [f"measured slope {_slope(rate['measured'])}, the bound's {_slope(rate['bound'])}, on"]
        )
        yield indented(rate["instance"], 2)
    if found.get("slack"):
        yield "\nTerms, changed one at a time"
        yield indented(
            [f"{slack['term']}: {slack_text(slack['helps'], slack['factor'])}" for slack in found["slack"]]
        )
    if found.get("needed"):
        yield "\nHypotheses, dropped one at a time"
    for need in found.get("needed", []):
        yield indented([f"{need['hypothesis']}: {NEEDED[need['needed']]}"])
        if need["counterexample"]:
            yield indented(need["counterexample"], 2)
    for study in found.get("studies", []):
        yield f"\n{study['title']}"
        yield indented(tabulate(study["rows"], "keys", floatfmt=".3g", intfmt=",").splitlines())


def ratio_text(ratio: float | None) -> str:
    return "-" if ratio is None else "infinite" if ratio >= 1e300 else f"{ratio:.6g}"


def _proof_text(result: Result) -> Iterator[str]:
    found, proof = result.diagnostics.get("worst_case") or {}, result.proof
    if found.get("ratios"):
        yield f"\nBest constant: {BEST_CONSTANT[found['exact']]}"
        yield indented([f"{one['at'] or 'always'}: {ratio_text(one['ratio'])}" for one in found["ratios"]])
    if proof:
        yield "\nProof"
        yield indented(
            [
                f"Proved {proof['covers']}.",
                *[f"Not for all that was tried: {found.get('obstacle')}."] * bool(found.get("obstacle")),
            ]
        )
        place = f"At {proof['shown_at']}, it" if proof["shown_at"] else "It"
        yield indented(
            [f"{place} adds up these inequalities with these weights, and what is left is a sum of squares:"]
        )
        yield indented(
            tabulate(proof["inequalities"], tablefmt="plain", disable_numparse=True).splitlines() or ["none"],
            2,
        )
        yield indented([*(f"{name}: {text}" for name, text in proof["rules"].items()), POINT_NAMES])
    elif found.get("obstacle") and result.verdict != "refuted":
        yield "\nProof"
        yield indented([f"None, so the verdict rests on the search: {found['obstacle']}."])


def explanation(result: Result) -> str:
    blocks = [
        finding(result),
        "\nStatement",
        indented(result.statement),
        "\nHypotheses",
        indented(class_hypotheses(result) + result.hypotheses or ["none"]),
    ]
    if covered := ranges_text(result):
        blocks += ["\nCovered", indented([covered, *result.notes])]
    if result.sharpest:
        informative = sharpness_text(result.informative_sharpness)
        blocks += [
            *[f"\nSharpness {informative}, where the bound beats the trivial one"] * (informative != "-"),
            f"\nOverall sharpness {sharpness_text(result.sharpness)}, reached on",
            indented(result.sharpest["text"]),
        ]
    return "\n".join([*blocks, *_proof_text(result), *diagnostics_text(result.diagnostics)])
