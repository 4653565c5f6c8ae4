"""Measured times, the ratios that they give, and the file that they are kept in."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import NamedTuple

from riskbounds.support.documents import as_json, blaming, read_json, require_format, typed
from riskbounds.support.files import write_together

FORMAT = 1
NAME = "benchmarks.json"
OURS = "riskbounds"
_VERDICT_COLUMNS = ("Workload", "riskbounds, s", "Found", "Fastest peer", "Its s", "It found", "Ratio")


class Comparison(NamedTuple):
    name: str
    ours: float
    peer: str
    theirs: float

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


@dataclass
class Timings:
    hardware: str
    versions: dict[str, str]
    seconds: dict[str, dict[str, float]]
    """By workload and implementation."""
    first_call: dict[str, dict[str, float]]
    """Likewise, for the call that compiles or loads what it needs."""
    found: dict[str, dict[str, float]] = field(default_factory=dict)
    """Likewise for a verdict, the share of the seeds that gave the right one."""

    def compared(self, prefix: str = "") -> list[Comparison]:
        """Each workload against its fastest peer."""
        rows = []
        for name, times in self.seconds.items():
            peers = {peer: seconds for peer, seconds in times.items() if peer != OURS}
            if name.startswith(prefix) and peers:
                rows.append(Comparison(name, times[OURS], *min(peers.items(), key=lambda peer: peer[1])))
        return rows

    def kernels(self) -> list[Comparison]:
        """All comparisons but those of verdicts."""
        return [row for row in self.compared() if row.name not in self.found]

    def verdicts(self) -> list[tuple[str, ...]]:
        """A table of text, with its headings. It is empty if no verdict was timed."""
        peers, rows = {row.name: row for row in self.compared("verdict/")}, []
        for name, shares in self.found.items():
            theirs = ("",) * 4
            if row := peers.get(name):
                # A peer that mostly gave up would have needed longer.
                over = "over " * (shares[row.peer] < 0.5)
                theirs = (
                    row.peer,
                    f"{over}{row.theirs:.3g}",
                    f"{shares[row.peer]:.0%}",
                    f"{over}{row.ratio:.2g}",
                )
            rows.append((name, f"{self.seconds[name][OURS]:.3g}", f"{shares[OURS]:.0%}", *theirs))
        return [_VERDICT_COLUMNS, *rows] if rows else []

    @property
    def headline(self) -> str:
        sentences = []
        if rows := self.compared("verdict/"):
            ours = fmean(self.found[row.name][OURS] for row in rows)
            theirs = fmean(self.found[row.name][row.peer] for row in rows)
            sentences.append(
                f"On {len(rows)} false claims, a confirmed counterexample takes "
                f"{geometric_mean(row.ours for row in rows):.2g} s, and is found on {ours:.0%} of the seeds. "
                f"A search in NumPy takes {geometric_mean(row.theirs for row in rows):.2g} s to find an unconfirmed "
                f"one or give up, and finds one on {theirs:.0%} (geometric means of the medians)."
            )
        if ratios := [row.ratio for row in self.compared("optimizer/")]:
            peers = {peer for row in self.compared("optimizer/") for peer in self.seconds[row.name]} - {OURS}
            sentences.append(
                f"On {len(ratios)} optimizer workloads, riskbounds is {geometric_mean(ratios):.1f} times as fast as "
                f"the fastest of {', '.join(sorted(peers))} "
                f"(geometric mean; from {min(ratios):.2f} to {max(ratios):.1f})."
            )
        if ratios := [times["cvxpy"] / times[OURS] for times in self.seconds.values() if "cvxpy" in times]:
            sentences.append(
                f"Certified minima come {geometric_mean(ratios):.0f} times as fast as from a cvxpy loop "
                f"(from {min(ratios):.0f} to {max(ratios):.0f})."
            )
        if ratios := [row.ratio for row in self.compared("worst-case/")]:
            sentences.append(
                f"Exact worst cases come {geometric_mean(ratios):.1f} times as fast as from PEPit with its faster free "
                f"solver (from {min(ratios):.1f} to {max(ratios):.1f})."
            )
        return " ".join([*sentences, f"Measured on {self.hardware}."])

    def save(self, folder: Path) -> None:
        write_together(folder, {NAME: as_json({"format": FORMAT, **asdict(self)})})


def saved_timings(folder: Path) -> Timings | None:
    path = folder / NAME
    if not path.exists():
        return None
    with blaming(path, "a file of benchmarks", "move it away"):
        require_format(document := read_json(path), FORMAT)
        timings = typed(Timings, document)
        if not all(row.ours > 0 and row.theirs > 0 for row in timings.compared()):
            raise ValueError("a time is not positive")
        timed = {name: one.keys() for name, one in timings.seconds.items() if name.startswith("verdict/")}
        if timed != {name: shares.keys() for name, shares in timings.found.items()}:
            raise ValueError("the verdicts that were timed are not those that were counted")
    return timings
