"""A claim as a pytest test."""

from pathlib import Path
from typing import Any

import pytest

from riskbounds.claims.declaration import Claim
from riskbounds.pytest_plugin.configuration import options_of
from riskbounds.results.aborted import aborted, users_line
from riskbounds.results.records import Result
from riskbounds.results.summary import finding
from riskbounds.support.errors import InvalidInput


class ClaimItem(pytest.Function):
    """A Function, so that marks and fixtures apply to it as to any test."""

    def __init__(self, *, claim: Claim, **kwargs: Any) -> None:
        def without_arguments() -> None:
            """What pytest inspects. It would take the arguments of the claim's own function for fixtures."""

        vars(without_arguments)["pytestmark"] = claim.pytestmark
        super().__init__(callobj=without_arguments, **kwargs)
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
        except InvalidInput as error:
            self.riskbounds_result = aborted(claim, str(error))
            raise pytest.fail.Exception(
                f"{claim.id}: {error}{users_line(claim, error)}", pytrace=False
            ) from None
        except Exception as error:
            self.riskbounds_result = aborted(claim, f"{type(error).__name__}: {error}")
            raise
        if not result.as_declared:
            pytest.fail(finding(result), pytrace=False)
        if result.verdict != "holds":
            pytest.xfail(result.verdict)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:  # type: ignore[override]
        """The traceback starts at the claim's function, below the engine's frames."""
        if not self.config.getoption("fulltrace"):
            excinfo.traceback = excinfo.traceback.cut(path=self.riskbounds_claim.definition[0])
        return super().repr_failure(excinfo)

    def reportinfo(self) -> tuple[Path, int, str]:
        file, line = self.riskbounds_claim.definition
        return file, line - 1, self.riskbounds_claim.id
