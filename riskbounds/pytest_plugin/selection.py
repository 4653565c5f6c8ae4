"""Which claims a pytest run checks and on which problem, and which it leaves out."""

import difflib
import os
from dataclasses import dataclass, field
from fnmatch import fnmatch
from typing import Any

import pytest

from riskbounds.claims.locations import bundled_claims, source_name, subject_of
from riskbounds.claims.registry import is_test_file
from riskbounds.pytest_plugin.collection import Collection
from riskbounds.support.errors import InvalidInput, Refusal
from riskbounds.support.options import Table, table_of


@dataclass
class Findings:
    """What collection shows. Under xdist only workers collect, and they send this back."""

    error: str = ""
    problem_report: list[str] = field(default_factory=list)
    known: list[str] = field(default_factory=list)
    """The ids of all claims in the files that were read, and of the whole default paper if any of it was."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Those of them that could not be made into tests, with the reason."""
    subject: dict[str, Any] = field(default_factory=dict)


class Selection:
    def __init__(self, config: pytest.Config, collection: Collection) -> None:
        self.config, self._collection = config, collection
        self.wanted: list[str] = config.getoption("riskbounds_claim")
        try:
            self.table = table_of(config.option, prefix="riskbounds-")
        except Refusal as refusal:
            raise pytest.UsageError(str(refusal)) from refusal
        self.findings = Findings()

    def _usage_error(self, ids: list[str]) -> str:
        if self._collection.errors:
            return self._collection.errors[0]
        if unknown := [claim_id for claim_id in self.wanted if claim_id not in ids]:
            close = difflib.get_close_matches(unknown[0], ids)
            return f"unknown claim id {unknown[0]!r}" + (
                f"; did you mean {' or '.join(close)}?" if close else ""
            )
        return ""

    def _ignored_files(self) -> list[str]:
        """Those that --ignore leaves unread. Each counts as one claim that was not run, if it may declare any."""
        start, option = self.config.invocation_params.dir, self.config.option
        places = [start / name for name in option.ignore or ()]
        files = [file for place in places for file in (place, *place.rglob("*.py"))]
        files += [
            file
            for pattern in option.ignore_glob or ()
            for file in start.rglob("*.py")
            if fnmatch(str(file), str(start / pattern))
        ]
        tests = (
            file for file in files if is_test_file(file) and file.is_file() and b"claim(" in file.read_bytes()
        )
        return [os.path.relpath(file, start) for file in tests]

    def _survey(self, claims: list[Any]) -> None:
        self.findings.left_out = self._collection.left_out()
        known = [*(claim.id for claim in self._collection.claims), *self.findings.left_out]
        known += self._ignored_files()
        if files := {item.path for item in claims}:
            from riskbounds.claims.loading import files_of_claims, load_claims

            if not all(map(source_name, files)):
                unread = set(files_of_claims(bundled_claims())) - {file.resolve() for file in files}
                known += [id for file in sorted(unread) for id in load_claims(file)]
            self.findings.subject = subject_of(files)
        self.findings.known = list(dict.fromkeys(known))

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> None:
        claims = self._collection.once_each(items)
        chosen = [item for item in claims if not self.wanted or item.riskbounds_claim.id in self.wanted]
        ids = [*(item.riskbounds_claim.id for item in claims), *self._collection.skipped]
        # After a collection error, which pytest reports, an id may be missing for that reason alone.
        error = "" if session.testsfailed else self._usage_error(ids)
        if self.table and not error:
            error = self._replace_problems(chosen, self.table)
        if error and not hasattr(self.config, "workeroutput"):
            raise pytest.UsageError(error)
        self._survey(claims)
        self.findings.error = error
        getattr(self.config, "workeroutput", {})["riskbounds"] = vars(self.findings)
        if self.wanted or error:
            kept = [] if error else chosen
            self.config.hook.pytest_deselected(items=[item for item in items if item not in kept])
            items[:] = kept

    def _replace_problems(self, claims: list[Any], table: Table) -> str:
        from riskbounds.claims import own_problem

        try:
            instance = own_problem.load(table)
            for item in claims:
                item.riskbounds_claim = own_problem.on_problem(item.riskbounds_claim, instance)
            self.findings.problem_report = own_problem.assumptions_report(instance)
        except InvalidInput as error:
            return str(error)
        return ""

    def pytest_exception_interact(self, call: pytest.CallInfo[Any], report: Any) -> None:
        """Bad input at the top of a file, such as a wrong constant, gets its message and no traceback."""
        raised = call.excinfo and call.excinfo.value
        if call.when == "collect" and isinstance(raised, InvalidInput):
            report.longrepr = str(raised)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if sent := getattr(node, "workeroutput", {}).get("riskbounds"):
            self.findings = Findings(**sent)
