"""What can be said about a claim beyond true or false."""

from typing import Any

from riskbounds.claims import Claim
from riskbounds.diagnostics.bite import bites
from riskbounds.diagnostics.hypotheses import needed_hypotheses
from riskbounds.diagnostics.rates import rates
from riskbounds.diagnostics.units import unit_mismatches
from riskbounds.options import Options
from riskbounds.search.exploring import Census
from riskbounds.search.probing import Found, Prober


def diagnose(
    claim: Claim, options: Options, census: Census, sharpest: Found | None, refuted: bool
) -> dict[str, Any]:
    """Units and bite come from the formulas, and cost little. The others run on request."""
    prober = Prober(claim, options)
    found: dict[str, Any] = {
        "units": sharpest and unit_mismatches(sharpest.outcome),
        "bite": bites(prober, census.found),
    }
    if options.diagnose:
        found["rates"] = rates(prober, census.found)
        found["needed"] = [] if refuted else needed_hypotheses(claim, options, census.found)
        found["studies"] = [study() for study in claim.studies]
    return found
