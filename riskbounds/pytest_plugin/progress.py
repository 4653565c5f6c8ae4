"""The command's progress display: a line for each claim as it is decided."""

import time
from collections.abc import Generator, Sequence
from typing import Any

import pytest


class Progress:
    def __init__(self) -> None:
        self.total, self.done, self.interrupted = 0, 0, False
        self._started = time.monotonic()

    def pytest_configure(self, config: pytest.Config) -> None:
        self._plugins = config.pluginmanager

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.total = len(session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self.total = len(ids)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.interrupted = excinfo.type is KeyboardInterrupt

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self) -> Generator[None, Any, Any]:
        category, _letter, _word = yield
        return category, "", ""

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        ends_the_test = report.when == "call" or (report.when == "setup" and not report.passed)
        if not ends_the_test or str(report.outcome) == "rerun":
            return
        self.done += 1
        name = getattr(report, "riskbounds_id", report.nodeid)
        verdict = getattr(report, "riskbounds", {}).get("verdict", report.outcome)
        elapsed = time.monotonic() - self._started
        line = f"[{self.done:>2}/{self.total} {elapsed:4.0f} s] {name}: {verdict}"
        terminal: Any = self._plugins.get_plugin("terminalreporter")
        terminal.write_line(line, red=report.failed)
        terminal.flush()
