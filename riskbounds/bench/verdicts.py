"""The workloads `verdict/...`: what a user waits for. Each call takes a new seed, and says if it got the verdict."""

import functools
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path

from riskbounds.bench import verdict_claims, verdict_peers
from riskbounds.bench.timings import OURS
from riskbounds.bench.workload import Call, Workload
from riskbounds.claims.declaration import Claim
from riskbounds.claims.loading import load_claims
from riskbounds.claims.locations import bundled_claims
from riskbounds.claims.own_problem import on_problem
from riskbounds.support.options import Options
from riskbounds.verdicts import check

Attempt = Callable[[int], bool]
_SEEDS_IF_FALSE = 5
_EXAMPLES = Path(__file__).parents[2] / "examples"
_TIMED_EXAMPLES = ("adam_regret", "bousquet_elisseeff", "erm_stability", "nesterov", "own_data")
_SMALL_CLAIM = """
from riskbounds import GD, claim, distance
from riskbounds.strategies import convex_functions, points

@claim("small", f=convex_functions(), x=points)
def test_small(f, x):
    return f.gap(GD(1 / f.L1, x).run(f, 3)) <= f.L1 * distance(x, f.minimum) ** 2 / 6
"""


def _effort(seed: int) -> str:
    """The first call only has to load the kernels."""
    return "default" if seed else "quick"


def _checking(make: Callable[[], Claim], verdict: str) -> Attempt:
    def attempt(seed: int) -> bool:
        return check(make(), Options(seed, _effort(seed), search_only=True)).verdict == verdict

    return attempt


def _running(module: str, claims: list[Path] | str) -> Attempt:
    """In a new process. `claims` are paths, or the text of a file."""

    def attempt(seed: int) -> bool:
        start, flag = (["verify"], "--") if module == "riskbounds" else ([], "--riskbounds-")
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, "test_claim.py")] if isinstance(claims, str) else claims
            if isinstance(claims, str):
                paths[0].write_text(claims)
            line = [sys.executable, "-m", module, *start, *map(str, paths)]
            line += [f"{flag}seed={seed}", f"{flag}effort={_effort(seed)}"]
            return subprocess.run(line, cwd=folder, capture_output=True, check=False).returncode == 0

    return attempt


def _seed_by_seed(attempt: Attempt) -> Call:
    seeds = itertools.count()
    return lambda: attempt(next(seeds))


def _workload(name: str, ours: Attempt, seeds: int = 1, peers: Mapping[str, Attempt] = {}) -> Workload:
    sides = {side: functools.partial(_seed_by_seed, one) for side, one in {OURS: ours, **peers}.items()}
    return Workload(f"verdict/{name}", sides, tolerance=None, seeds=seeds)


def _of_the_paper(id: str, rows: int = 0, columns: int = 0) -> Claim:
    claim = load_claims(bundled_claims())[id]
    return on_problem(claim, verdict_claims.table(rows, columns)) if rows else claim


def workloads() -> Iterator[Workload]:
    for name, sides in verdict_peers.SIDES.items():
        peers = {one: functools.partial(verdict_peers.refutes, one, sides) for one in verdict_peers.SEARCHES}
        ours = _checking(verdict_claims.FALSE[name], "refuted")
        yield _workload(f"false/{name}", ours, _SEEDS_IF_FALSE, peers)
    true = verdict_claims.TRUE | {
        "theorem-2": functools.partial(_of_the_paper, "theorem-2"),
        "theorem-7": functools.partial(_of_the_paper, "theorem-7"),
        "theorem-3-table-100000x50": functools.partial(_of_the_paper, "theorem-3", 100_000, 50),
    }
    for name, make in true.items():
        if "torch" not in name or find_spec("torch"):
            yield _workload(f"check/{name}", _checking(make, "holds"))
    yield _workload("command/small-claim", _running("riskbounds", _SMALL_CLAIM), seeds=3)
    yield _workload("pytest/paper-section-2", _running("pytest", [bundled_claims() / "preliminaries"]))
    if _EXAMPLES.is_dir():
        files = [_EXAMPLES / f"test_{name}.py" for name in _TIMED_EXAMPLES]
        yield _workload("pytest/examples", _running("pytest", files))
