"""What a report may say of the claims' results."""

import re
import shlex
from collections import Counter
from dataclasses import dataclass
from typing import get_args

from riskbounds.results.records import SETTINGS, Result, Results, Verdict
from riskbounds.support.options import Options


@dataclass
class Contents:
    results: Results

    @property
    def title(self) -> str:
        return self.results.subject.get("title", "riskbounds")

    @property
    def without_verdict(self) -> list[str]:
        kept = {result.id for result in self.results.kept}
        return [id for id in self.results.not_run if id not in kept]

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(result.verdict for result in self.results.claims)
        return {verdict: found[verdict] for verdict in get_args(Verdict)}

    @property
    def errata(self) -> list[Result]:
        return [result for result in self.results.claims if result.verdict == "refuted"]

    @property
    def failed(self) -> bool:
        return self.results.failed or not all(result.as_declared for result in self.results.claims)

    @property
    def caveats(self) -> dict[str, str]:
        """Each way in which the run is less than a full one: a word for the badges, and a sentence."""
        results, options = self.results, self.results.options
        surprises = sum(not result.as_declared for result in results.claims)
        stale = len(results.kept)
        failure = "The run failed." if results.failed or not stale else "A check failed."
        possible = {
            "not run": (len(results.claims) == stale, "No claim was checked."),
            "failed": (self.failed, f"{failure} Verdicts that are not as declared: {surprises}."),
            "scaled": (options.scale_bound != 1, f"Every bound was multiplied by {options.scale_bound:g}."),
            "partial": (results.not_run or results.selection, "Only some of the claims were checked."),
            f"{stale} stale": (stale, f"Verdicts kept from earlier runs, and marked as stale: {stale}."),
            "one data set": (
                results.table,
                "The claims were checked on one data set, not on drawn problems.",
            ),
            "quick": (options.effort == "quick", "The search ran at quick effort."),
        }
        return {word: sentence for word, (applies, sentence) in possible.items() if applies}

    @property
    def provenance(self) -> dict[str, str]:
        options, environment = self.results.options, self.results.environment
        versions = ", ".join(f"{name} {version}" for name, version in environment.get("versions", {}).items())
        facts = {
            "Seed": str(options.seed),
            "Effort": options.effort + ", without examples and stored witnesses" * options.search_only,
            "Versions": versions,
            "Commit": self.results.subject.get("commit"),
            "Hardware": environment.get("hardware"),
        }
        return {name: value or "not recorded" for name, value in facts.items()}

    def repair_of(self, result: Result) -> Result | None:
        return next((other for other in self.results.claims if other.id == f"{result.id}-repaired"), None)

    def command_for(self, result: Result) -> str:
        """The one that gives this result again, from the folder where the run started."""
        words = [
            "riskbounds",
            "verify",
            *([f"./{result.source}"] if result.source else []),
            f"--claim={result.id}",
        ]
        origin = self.results.origin_of(result)
        settings = {
            name: getattr(origin, name)
            for name in SETTINGS
            if getattr(origin, name) != getattr(Options, name)
        }
        for name, value in (settings | (vars(origin.table) if origin.table else {})).items():
            if value is not None and value is not False:
                words.append(f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}"))
        return shlex.join(words)


def _size_text(n: int | None) -> str:
    if n is None:
        return "over 1e15"
    return f"{n:,}" if n < 1e7 else re.sub(r"e\+0?", "e", f"{n:.1e}")


def bite_text(result: Result) -> str:
    """For the lowest two dimensions that were tried."""
    bites = result.diagnostics.get("bite", [])[:2]
    return "; ".join(f"{_size_text(one['n'])} (d = {one['d']})" for one in bites) or "-"
