"""One pytest run: gathering the results of its claims from any worker, and reporting them."""

import re
from collections.abc import Generator
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import pytest

from riskbounds.pytest_plugin.selection import Selection
from riskbounds.results.records import Result, Results, witness_path, write_results
from riskbounds.support import machine
from riskbounds.support.errors import Refusal
from riskbounds.support.options import DEFAULT_REPORT, Options, uses_dask


def options_of(config: pytest.Config) -> Options:
    return Options(**{field.name: config.getoption(f"riskbounds_{field.name}") for field in fields(Options)})


def report_folder(config: pytest.Config) -> Path:
    return config.invocation_params.dir / (config.getoption("riskbounds_report") or DEFAULT_REPORT)


def _natural(claim_id: str) -> list[Any]:
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"([0-9]+)", claim_id))]


class Session:
    def __init__(self, config: pytest.Config, selection: Selection) -> None:
        self.config, self.selection, self.folder = config, selection, report_folder(config)
        self.results: list[Result] = []
        self.saved = False
        self.page: Path | None = None
        self._remote: Any = None
        if self.folder.exists() and not self.folder.is_dir():
            raise pytest.UsageError(f"the report folder {self.folder} is a file")
        if config.option.riskbounds_scheduler and not uses_dask(config.option):
            raise pytest.UsageError("a Dask scheduler and -n exclude each other")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, Any]:
        option = self.config.option
        items: list[Any] = [item for item in session.items if hasattr(item, "riskbounds_claim")]
        idle = option.collectonly or session.testsfailed or hasattr(self.config, "workerinput")
        if idle or not (items and uses_dask(option)):
            return (yield)
        from riskbounds.pytest_plugin.remote import RemoteChecks

        claims = [item.riskbounds_claim for item in items]
        self._remote = RemoteChecks(claims, options_of(self.config), self.selection.table, self.folder)
        try:
            self._remote.start(option.riskbounds_scheduler, option.riskbounds_workers)
            for item in items:
                item.check = self._remote.result
            return (yield)
        except Refusal as refusal:
            raise pytest.UsageError(str(refusal)) from refusal
        finally:
            self._remote.close()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, Any]:
        report = yield
        if call.when == "call" and (result := getattr(item, "riskbounds_result", None)):
            # Plain data on the report is what survives the trip from an xdist worker.
            report.riskbounds = asdict(result)
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "riskbounds"):
            self.results.append(Result(**report.riskbounds))

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        if not hasattr(report, "riskbounds"):
            return None
        category, letter = {"passed": ("passed", "."), "skipped": ("xfailed", "x")}.get(
            report.outcome, ("failed", "F")
        )
        return category, letter, report.riskbounds["verdict"].upper()

    def _save(self, failed: bool) -> None:
        findings = self.selection.findings
        results = Results(
            self.results,
            options_of(self.config),
            self.selection.wanted,
            self.selection.table,
            not_run=sorted(set(findings.known) - {result.id for result in self.results}, key=_natural),
            failed=failed,
            subject=findings.subject,
            environment={"versions": machine.versions(), "hardware": machine.hardware()},
        )
        # A page that is there already must not go on showing older results.
        if self.config.option.riskbounds_report or (self.folder / "index.html").exists():
            from riskbounds.report.publishing import publish

            self.page = publish(self.folder, results)
        else:
            write_results(self.folder, results)
        self.saved = True
        if self._remote:
            self._remote.forget()

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        self.results.sort(key=lambda result: _natural(result.id))
        finished = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        if self.results and finished and not hasattr(self.config, "workeroutput"):
            try:
                self._save(failed=exitstatus != pytest.ExitCode.OK)
            except Refusal as refusal:
                self.selection.findings.error = str(refusal)
        if self.selection.findings.error:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.results:
            self._summarize(terminalreporter)
        if error := self.selection.findings.error:
            terminalreporter.write_line(f"ERROR: {error}", red=True)

    def _summarize(self, terminal: Any) -> None:
        from riskbounds.results.summary import explanation, finding, verdict_table

        options, shown = options_of(self.config), self.config.option.riskbounds_report or DEFAULT_REPORT
        for result in self.results:
            if options.diagnose or (result.witness and result.as_declared):
                terminal.section(result.id, "-")
                terminal.write_line(explanation(result) if options.diagnose else finding(result))
        if problem_report := self.selection.findings.problem_report:
            terminal.section("your problem", "-")
            terminal.write_line("\n".join(problem_report))
        scaled = f", bounds scaled by {options.scale_bound:g}" if options.scale_bound != 1 else ""
        terminal.section(f"verdicts (seed {options.seed}, {options.effort} effort{scaled})")
        terminal.write_line(verdict_table(self.results))
        if self._remote and self._remote.resumed:
            terminal.write_line(f"{self._remote.resumed} of these were kept from an interrupted run.")
        if self.page:
            terminal.write_line(f"Report: {shown / self.page.name}")
        if self.saved:
            terminal.write_line(f"Results: {shown / 'results.json'}")
            refuted = sorted(
                (result for result in self.results if result.witness), key=lambda one: one.as_declared
            )
            if refuted:
                terminal.write_line(
                    f"Replay a witness: riskbounds replay {shown / witness_path(refuted[0].id)}"
                )
