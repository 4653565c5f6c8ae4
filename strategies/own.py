"""Problems around a ridge function of the user's own."""

import numpy as np

from riskbounds.losses import Instance, LinearModel, Ridge
from riskbounds.strategies import parts
from riskbounds.strategies.choices import Chooser, searchable


@searchable
def ridge_problems(choose: Chooser, phi: Ridge, *, min_d: int = 1, max_d: int = 8) -> Instance:
    """Losses phi(<x, w> + b) of your own ridge function, with drawn atoms (x, b) and sometimes an l2 penalty.

    `phi` comes from `riskbounds.losses.ridge`. The dimension is from `min_d` to `max_d`.
    """
    d, masses = parts.dimension(choose, min_d, max_d), parts.masses(choose)
    domain, pattern = parts.domain(choose, d), parts.alternating(len(masses), d)
    features = choose.array("features", np.abs(pattern)) * choose.scale("steepness", 1 / 4, 8) / domain.radius
    offsets = choose.array("offsets", pattern[:, 0]) * choose.scale("spread", 1 / 8, 8)
    l2 = choose.scale("l2", 2.0**-8, 4) if choose.flag("penalized") else 0.0
    instance = Instance(LinearModel(phi, features, offsets, domain, masses, l2))
    return instance if instance.L1 > 1e-9 else instance.declare(L1=1.0)
