"""Results as text for the terminal."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import Any

from tabulate import tabulate

from riskbounds.results.records import Origin, Result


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


def verdict_table(results: list[Result]) -> str:
    rows = [
        (
            result.id,
            result.verdict + ("" if result.as_declared else f" (declared: {result.expected})"),
            result.instances,
            result.informative,
            sharpness_text(result.sharpness),
        )
        for result in results
    ]
    headers = ("claim", "verdict", "instances", "informative", "sharpness")
    table = tabulate(
        rows, headers, colalign=("left", "left", "right", "right", "right"), disable_numparse=True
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
    notes += "".join(f"\n{result.id}: {note}" for result in results for note in result.notes)
    return f"{table}\n{notes}\n{counts}; {f'{surprises} not' if surprises else 'all'} as declared"


def indented(lines: list[str], depth: int = 1) -> str:
    return textwrap.indent("\n".join(lines), "    " * depth)


def finding(result: Result) -> str:
    """The verdict with its reason, and the counterexample if there is one."""
    lines = [f"{result.id}: {result.verdict} ({result.reason})", *result.description.splitlines()[:1]]
    return "\n".join(lines + (["", indented(result.witness["text"])] if result.witness else []))


def _slope(slope: dict[str, float]) -> str:
    return f"{slope['slope']:+.2f} +- {slope['margin']:.2f}"


def diagnostics_text(found: dict[str, Any]) -> Iterator[str]:
    if found.get("units") is not None:
        yield "\nUnits, under f -> a f and w -> b w"
        mismatches = [
            f"{one['term']} scales as {one['scales']}, not as {one['should']}" for one in found["units"]
        ]
        yield indented(mismatches or ["every term scales as it should"])
    if found.get("bite"):
        yield "\nBite: the first n at which the bound beats the trivial one, on the friendliest instance tried"
        yield indented(
            [
                f"d = {one['d']}: " + (f"{one['n']:,}" if one["n"] else "none up to 1e15")
                for one in found["bite"]
            ]
        )
    for rate in found.get("rates", []):
        sizes = f"{rate['points'][0]['size']:,} to {rate['points'][-1]['size']:,}"
        yield f"\nRate in {rate['variable']}, from {sizes}"
        yield indented(
            [f"measured slope {_slope(rate['measured'])}, the bound's {_slope(rate['bound'])}, on"]
        )
        yield indented(rate["instance"], 2)
    if found.get("needed"):
        yield "\nHypotheses, dropped one at a time"
    answers = {True: "needed", False: "no counterexample without it", None: "not tested: every draw meets it"}
    for need in found.get("needed", []):
        yield indented([f"{need['hypothesis']}: {answers[need['needed']]}"])
        if need["counterexample"]:
            yield indented(need["counterexample"], 2)
    for study in found.get("studies", []):
        yield f"\n{study['title']}"
        yield indented(tabulate(study["rows"], "keys", floatfmt=".3g", intfmt=",").splitlines())


def explanation(result: Result) -> str:
    blocks = [
        finding(result),
        "\nStatement",
        indented(result.statement),
        "\nHypotheses",
        indented(result.hypotheses or ["none"]),
    ]
    if result.sharpest:
        blocks += [
            f"\nSharpness {sharpness_text(result.sharpness)}, reached on",
            indented(result.sharpest["text"]),
        ]
    return "\n".join([*blocks, *diagnostics_text(result.diagnostics)])
