"""Known statements about matrices and finite classes hold, and their slips are refuted."""

import runpy
from pathlib import Path

import pytest

from riskbounds import Options, check

CLAIMS = runpy.run_path(str(Path(__file__).with_name("matrix_claims.py")))
SAMPLE = ("weyl", "pinsker")


@pytest.mark.parametrize(
    "id",
    [id if id in SAMPLE else pytest.param(id, marks=pytest.mark.exhaustive) for id in CLAIMS["STATEMENTS"]],
)
def test_the_statement_holds_and_its_slip_is_refuted(id):
    options = Options(effort="quick" if id in SAMPLE else "default")
    verdicts = [check(CLAIMS["declared"](id, slip), options).verdict for slip in (False, True)]
    assert verdicts == ["holds", "refuted"]
