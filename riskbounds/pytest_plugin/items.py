"""A claim as a pytest test."""

import traceback
from pathlib import Path
from typing import Any

import pytest

from riskbounds.claims.declaration import Claim
from riskbounds.claims.locations import source_name
from riskbounds.pytest_plugin.session import options_of
from riskbounds.results.records import Result
from riskbounds.results.summary import finding
from riskbounds.support.errors import InvalidInput


class ClaimItem(pytest.Item):
    def __init__(self, *, claim: Claim, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.riskbounds_claim = claim
        self.riskbounds_result: Result | None = None

    def check(self, claim: Claim) -> Result:
        """On Dask, the session puts a wait for the worker's result in its place."""
        from riskbounds.verdicts import check

        return check(claim, options_of(self.config))

    def runtest(self) -> None:
        claim = self.riskbounds_claim
        try:
            result = self.riskbounds_result = self.check(claim)
        except Exception as error:
            reason = str(error) if isinstance(error, InvalidInput) else f"{type(error).__name__}: {error}"
            self.riskbounds_result = Result(
                claim.id,
                "inconclusive",
                claim.expected,
                reason,
                claim.description,
                fault=True,
                source=source_name(claim.source),
            )
            if isinstance(error, InvalidInput):
                raise pytest.fail.Exception(
                    f"{claim.id}: {error}{self._place(error)}", pytrace=False
                ) from None
            raise
        if not result.as_declared:
            pytest.fail(finding(result), pytrace=False)
        if result.verdict != "holds":
            pytest.xfail(result.verdict)

    def _place(self, error: Exception) -> str:
        frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename) == self.path
        ]
        return f" ({self.path.name}, line {frames[-1].lineno})" if frames else ""

    def _traceback_filter(self, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:
        return excinfo.traceback.cut(path=self.path)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.riskbounds_claim.function.__code__.co_firstlineno - 1, self.name
