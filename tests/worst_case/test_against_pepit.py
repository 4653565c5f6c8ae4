"""PEPit's worst case is proved as a bound, and refuted once it is a thousandth too small."""

import runpy
from pathlib import Path

import pytest

from riskbounds import Options, check

PEPIT = runpy.run_path(str(Path(__file__).with_name("pepit_settings.py")))
SETTINGS = PEPIT["SETTINGS"]
# PEPit's solver may be that far below the truth.
ITS_ERROR = 3e-7


def assert_agrees(setting):
    bound = PEPIT["as_claim"](setting, PEPIT["by_pepit"](setting) * (1 + ITS_ERROR))
    result = check(bound)
    assert result.verdict == "holds"
    assert result.proof, result.diagnostics["worst_case"]["obstacle"]
    assert [one["ratio"] for one in result.diagnostics["worst_case"]["ratios"]] == [
        pytest.approx(1, abs=1e-5)
    ]
    assert 1 - 1e-4 < result.sharpness <= 1
    assert check(bound, Options(scale_bound=0.999)).verdict == "refuted"


def test_there_are_forty_settings():
    assert len(SETTINGS) >= 40


@pytest.mark.parametrize("name", SETTINGS)
def test_known_methods(name):
    assert_agrees(SETTINGS[name])


@pytest.mark.parametrize(
    "seed", [pytest.param(seed, marks=[pytest.mark.exhaustive] * (seed >= 10)) for seed in range(200)]
)
def test_random_step_sizes_and_momenta(seed):
    assert_agrees(PEPIT["at_random"](seed))
