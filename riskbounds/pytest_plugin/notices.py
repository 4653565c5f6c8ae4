"""Naming the claims that have no verdict: those that are still running, and those that were skipped."""

import os
import threading
from collections.abc import Generator
from typing import Any

import pytest

from riskbounds.pytest_plugin.configuration import options_of
from riskbounds.pytest_plugin.selection import Selection

_QUIET_SECONDS = 10.0


class _Reminder:
    """A line on stderr, unless it is cancelled in time."""

    def __init__(self, seconds: float, line: str) -> None:
        # While a test runs, pytest points the usual descriptor at a file of its own.
        self._stderr = os.dup(2)
        self._timer = threading.Timer(seconds, os.write, [self._stderr, f"{line}\n".encode()])
        self._timer.daemon = True
        self._timer.start()

    def cancel(self) -> None:
        self._timer.cancel()
        self._timer.join()
        os.close(self._stderr)


class Notices:
    def __init__(self, config: pytest.Config, selection: Selection) -> None:
        self.config, self.selection = config, selection
        self._reminders: dict[str, _Reminder] = {}
        self._skipped: dict[str, str] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if claim := getattr(item, "riskbounds_claim", None):
            report.riskbounds_id = claim.id
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # Also for the report that xdist makes up when a worker dies, which has no id.
        if reminder := self._reminders.pop(report.nodeid, None):
            reminder.cancel()
        if not hasattr(report, "riskbounds_id") or hasattr(self.config, "workerinput"):
            return
        if report.when == "setup" and report.passed:
            self._reminders[report.nodeid] = self._reminder(report.riskbounds_id)
        elif report.skipped and not hasattr(report, "riskbounds"):
            reason = report.longrepr[-1] if isinstance(report.longrepr, tuple) else "it is marked xfail"
            self._skipped[report.riskbounds_id] = reason

    def _reminder(self, claim_id: str) -> _Reminder:
        limits = options_of(self.config).time_limits
        seconds = min(_QUIET_SECONDS, limits.claim / 2)
        each = f", and {limits.evaluation:g} s for one evaluation" * (limits.evaluation < limits.claim)
        # Plain pytest is in the middle of a line of dots.
        start = "\n" * (self.config.get_verbosity() > -2)
        line = f"{start}{claim_id}: still running after {seconds:g} s (its limit is {limits.claim:g} s{each})"
        return _Reminder(seconds, line)

    def pytest_sessionfinish(self) -> None:
        while self._reminders:
            self._reminders.popitem()[1].cancel()

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not_run := self.selection.findings.left_out | self._skipped:
            terminalreporter.section("claims not run", "-", yellow=True)
            for claim_id, reason in sorted(not_run.items()):
                terminalreporter.write_line(f"{claim_id}: {reason}")
