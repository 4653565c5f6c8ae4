"""Which claims a pytest run checks and on which problem, and which it leaves out."""

import difflib
from collections import Counter
from collections.abc import Generator
from dataclasses import dataclass, field, fields
from typing import Any

import pytest

from riskbounds.claims.locations import bundled_claims, source_name, subject_of
from riskbounds.support.errors import InvalidInput
from riskbounds.support.options import Table


@dataclass
class Findings:
    """What collection shows. Under xdist only workers collect, and they send this back."""

    error: str = ""
    problem_report: list[str] = field(default_factory=list)
    known: list[str] = field(default_factory=list)
    """The ids of all claims in the files that were read, and of the whole paper if any of it was."""
    subject: dict[str, Any] = field(default_factory=dict)


class Selection:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.wanted: list[str] = config.getoption("riskbounds_claim")
        table = Table(*(config.getoption(f"riskbounds_{field.name}") for field in fields(Table)))
        self.table = table if table.data else None
        self.findings = Findings()

    @pytest.hookimpl(wrapper=True)
    def pytest_pycollect_makeitem(self) -> Generator[None, Any, Any]:
        made = yield
        if hasattr(made, "riskbounds_claim"):
            self.findings.known.append(made.name)
        return made

    def _usage_error(self, ids: list[str]) -> str:
        if repeated := [claim_id for claim_id, count in Counter(ids).items() if count > 1]:
            return f"two claims have the id {repeated[0]!r}"
        if unknown := [claim_id for claim_id in self.wanted if claim_id not in ids]:
            close = difflib.get_close_matches(unknown[0], ids)
            return f"unknown claim id {unknown[0]!r}" + (
                f"; did you mean {' or '.join(close)}?" if close else ""
            )
        return ""

    def _survey(self, claims: list[Any]) -> None:
        from riskbounds.claims.loading import load_claims

        sources = {item.path for item in claims}
        if not all(map(source_name, sources)):
            unread = set(bundled_claims().rglob("test_*.py")) - {path.resolve() for path in sources}
            self.findings.known += [id for path in unread for id in load_claims(path)]
        self.findings.subject = subject_of(sources)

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
        if claims:
            self._survey(claims)
        self.findings.error = error
        getattr(self.config, "workeroutput", {})["riskbounds"] = vars(self.findings)
        if self.wanted or error:
            kept = [] if error else [item for item in claims if item.name in self.wanted]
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
