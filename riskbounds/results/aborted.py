"""The result of a check that did not come to its end, because of an error or a time limit."""

import functools
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from numba.core import event

from riskbounds.claims.declaration import Claim
from riskbounds.claims.locations import source_name
from riskbounds.results.records import Result
from riskbounds.support import watchdog
from riskbounds.support.options import Options


def aborted(claim: Claim, reason: str) -> Result:
    source = source_name(claim.source)
    return Result(
        claim.id, "inconclusive", claim.expected, reason, claim.description, fault=True, source=source
    )


def users_line(claim: Claim, error: BaseException) -> str:
    """Where the claim's own code was at the time, as the end of a message."""
    files = (claim.source, claim.definition[0])
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename) in files]
    return f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""


class _NotWhileCompiling(event.Listener):
    """Compiling the kernels is no fault of the claim that happens to need them first."""

    def on_start(self, _: object) -> None:
        watchdog.pause()

    def on_end(self, _: object) -> None:
        watchdog.resume()


event.register("numba:compiler_lock", _NotWhileCompiling())


def within_time_limits[Check: Callable[..., Result]](check: Check) -> Check:
    @functools.wraps(check)
    def limited(claim: Claim, options: Options | None = None, **more: Any) -> Result:
        limits = (options or Options()).time_limits
        guard = watchdog.Watchdog(limits)

        def stopped(interruption: watchdog.TimeUp) -> Result:
            limit = f"{limits.claim:g} s"
            if guard.step_overran and limits.evaluation < limits.claim:
                limit = f"{limits.evaluation:g} s for one evaluation"
            place = users_line(claim, interruption)
            return aborted(claim, f"stopped at the time limit of {limit}{place}; --time-limit sets another")

        return guard.run(lambda: check(claim, options, **more), stopped)

    return cast(Check, limited)
