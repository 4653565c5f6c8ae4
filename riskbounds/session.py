"""One pytest run: selecting claims, gathering their results from any worker, and reporting them."""

import difflib
import re
import sys
from collections import Counter
from collections.abc import Generator
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import pytest

from riskbounds.options import Options, Table
from riskbounds.results import Result, witness_path, write_results


def options_of(config: pytest.Config) -> Options:
    return Options(**{field.name: config.getoption(f"riskbounds_{field.name}") for field in fields(Options)})


def _natural(result: Result) -> list[Any]:
    return [
        int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"([0-9]+)", result.id))
    ]


class Session:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.wanted: list[str] = config.getoption("riskbounds_claim")
        self.folder: Path = config.invocation_params.dir / config.getoption("riskbounds_report")
        self.results: list[Result] = []
        self.saved = False
        self.error = ""
        table = Table(*(config.getoption(f"riskbounds_{field.name}") for field in fields(Table)))
        self.table = table if table.data else None
        self.problem_report: list[str] = []
        if self.folder.exists() and not self.folder.is_dir():
            raise pytest.UsageError(f"the report folder {self.folder} is a file")

    def _usage_error(self, ids: list[str]) -> str:
        if repeated := [claim_id for claim_id, count in Counter(ids).items() if count > 1]:
            return f"two claims have the id {repeated[0]!r}"
        if unknown := [claim_id for claim_id in self.wanted if claim_id not in ids]:
            close = difflib.get_close_matches(unknown[0], ids)
            return f"unknown claim id {unknown[0]!r}" + (
                f"; did you mean {' or '.join(close)}?" if close else ""
            )
        return ""

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        claims = [item for item in items if hasattr(item, "riskbounds_claim")]
        # After a collection error, which pytest reports, an id may be missing for that reason alone.
        error = "" if session.testsfailed else self._usage_error([item.name for item in claims])
        if self.table and not error:
            chosen = [item for item in claims if not self.wanted or item.name in self.wanted]
            error = self._replace_problems(chosen, self.table)
        if error and not hasattr(self.config, "workeroutput"):
            raise pytest.UsageError(error)
        if error:
            self.config.workeroutput["riskbounds_error"] = error  # type: ignore[attr-defined]
        if self.wanted or error:
            kept = [] if error else [item for item in claims if item.name in self.wanted]
            self.config.hook.pytest_deselected(items=[item for item in items if item not in kept])
            items[:] = kept

    def _replace_problems(self, claims: list[Any], table: Table) -> str:
        from riskbounds import own_problem
        from riskbounds.losses import InvalidInput

        try:
            instance = own_problem.load(table)
            for item in claims:
                item.riskbounds_claim = own_problem.on_problem(item.riskbounds_claim, instance)
            self.problem_report = own_problem.assumptions_report(instance)
        except InvalidInput as error:
            return str(error)
        getattr(self.config, "workeroutput", {})["riskbounds_problem"] = self.problem_report
        return ""

    def pytest_exception_interact(self, call: pytest.CallInfo[Any], report: Any) -> None:
        """Bad input at the top of a file, such as a wrong constant, gets its message and no traceback."""
        errors, raised = sys.modules.get("riskbounds.losses.errors"), call.excinfo and call.excinfo.value
        if errors and call.when == "collect" and isinstance(raised, errors.InvalidInput):
            report.longrepr = str(raised)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        output = getattr(node, "workeroutput", {})
        self.error = output.get("riskbounds_error", self.error)
        self.problem_report = output.get("riskbounds_problem", self.problem_report)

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

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        self.results.sort(key=_natural)
        finished = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        if self.results and finished and not hasattr(self.config, "workeroutput"):
            try:
                write_results(self.folder, self.results, options_of(self.config), self.wanted, self.table)
                self.saved = True
            except OSError as error:
                self.error = f"cannot write to {self.folder}: {error.strerror}"
        if self.error:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.results:
            self._summarize(terminalreporter)
        if self.error:
            terminalreporter.write_line(f"ERROR: {self.error}", red=True)

    def _summarize(self, terminal: Any) -> None:
        from riskbounds.summary import explanation, finding, verdict_table

        options, shown = options_of(self.config), self.config.getoption("riskbounds_report")
        for result in self.results:
            if options.diagnose or (result.witness and result.as_declared):
                terminal.section(result.id, "-")
                terminal.write_line(explanation(result) if options.diagnose else finding(result))
        if self.problem_report:
            terminal.section("your problem", "-")
            terminal.write_line("\n".join(self.problem_report))
        scaled = f", bounds scaled by {options.scale_bound:g}" if options.scale_bound != 1 else ""
        terminal.section(f"verdicts (seed {options.seed}, {options.effort} effort{scaled})")
        terminal.write_line(verdict_table(self.results))
        if self.saved:
            terminal.write_line(f"Results: {shown / 'results.json'}")
            refuted = sorted(
                (result for result in self.results if result.witness), key=lambda one: one.as_declared
            )
            if refuted:
                terminal.write_line(
                    f"Replay a witness: riskbounds replay {shown / witness_path(refuted[0].id)}"
                )
