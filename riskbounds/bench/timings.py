"""Measured times, the ratios that they give, and the file that they are kept in."""

from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from riskbounds.support.documents import as_json, blaming, read_json, require_format, typed
from riskbounds.support.files import write_together

FORMAT = 1
NAME = "benchmarks.json"
OURS = "riskbounds"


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

    def compared(self, prefix: str = "") -> list[Comparison]:
        """Each workload against its fastest peer."""
        rows = []
        for name, times in self.seconds.items():
            peers = {peer: seconds for peer, seconds in times.items() if peer != OURS}
            if name.startswith(prefix) and peers:
                rows.append(Comparison(name, times[OURS], *min(peers.items(), key=lambda peer: peer[1])))
        return rows

    @property
    def headline(self) -> str:
        sentences = []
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
    return timings
