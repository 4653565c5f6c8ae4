"""The paper's claims on a problem of the user's."""

from riskbounds.claims.loading import load_claims
from riskbounds.claims.locations import claims_for_any_convex_loss
from riskbounds.claims.own_problem import on_problem
from riskbounds.losses import Instance
from riskbounds.losses.base import Loss
from riskbounds.results.records import Result
from riskbounds.support.options import Options
from riskbounds.verdicts import check


def check_paper(problem: Instance | Loss, options: Options | None = None) -> list[Result]:
    """The verdicts of Sections 2 and 3. A vacuous one's reason names the assumption that fails, if one does."""
    claims = [claim for folder in claims_for_any_convex_loss() for claim in load_claims(folder).values()]
    return [check(on_problem(claim, problem), options) for claim in claims]
