"""Refusing random numbers that come from another library. To `E` and `P` they would look like constants."""

import itertools
import re
from collections.abc import Iterable

import numpy as np

from riskbounds.claims.declaration import Claim
from riskbounds.claims.evaluate import evaluate
from riskbounds.claims.mentions import mentioned
from riskbounds.search.evaluator import GUIDE, Found
from riskbounds.support.errors import InvalidInput

_SAMPLER = re.compile(
    r"(standard_)?normal\w*|gauss|randn\w*|rvs|laplace|exponential|uniform|rand|randint|integers|choice|random"
)
_TRIED = 8


def require_own_draws(claim: Claim, drawn: Iterable[Found]) -> None:
    """A generator with a fixed seed gives the same numbers each time, and is only a way to write constants."""
    names = {name for name in mentioned(claim.function) if type(name) is str and _SAMPLER.fullmatch(name)}
    measured = (found for found in drawn if found.outcome.inequalities)
    for found in itertools.islice(measured, _TRIED if names else 0):
        first, second = (
            [
                side.estimate
                for one in evaluate(claim, found.case.arguments, GUIDE).inequalities
                for side in (one.lhs, one.rhs)
            ]
            for _ in range(2)
        )
        if not all(map(np.array_equal, first, second, strict=False)):
            raise InvalidInput(
                f"{claim.id} draws with {min(names - {'random'} or names)}, whose noise E and P cannot see; use "
                "random_index, random_sign, coin or draw. A draw with no finite support, such as Gaussian noise, "
                "is out of scope"
            )
