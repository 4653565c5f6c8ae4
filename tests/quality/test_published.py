"""From no starting point, the search decides the published claims and reaches their known worst cases."""

from pathlib import Path

import pytest

from riskbounds import Options, check
from riskbounds.claims.loading import load_claims

TIGHT = {"drori-teboulle", "projected-gd", "bousquet-elisseeff"}
CLAIMS = load_claims(Path(__file__).parents[2] / "examples").values()


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(1, 6))]
)
@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.id)
def test_an_example_gets_its_verdict(claim, seed):
    # The other seeds give every claim the full effort.
    is_quick = seed == 0 and claim.expected == "holds" and claim.id not in TIGHT
    result = check(claim, Options(seed=seed, search_only=True, effort="quick" if is_quick else "default"))
    assert result.verdict == claim.expected, result.reason
    assert claim.id not in TIGHT or 0.99 <= result.sharpness <= 1


@pytest.mark.parametrize("seed", [3, 6, 8, 9])
def test_a_plateau_of_equal_sides_does_not_hide_a_violation(seed):
    """On these seeds, every climb ends where two steps gain the same."""
    (claim,) = (one for one in CLAIMS if one.id == "gd-curve-convex")
    assert check(claim, Options(seed=seed, search_only=True)).verdict == "refuted"
