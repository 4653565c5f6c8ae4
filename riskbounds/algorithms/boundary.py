"""What a run did at the boundary of W, which decides whether its counterexample counts, and how it is told."""

from riskbounds.losses import Instance
from riskbounds.numerics.arrays import Array
from riskbounds.trials.trial import current

_ROUNDING = 1e-9


def note_queries(instance: Instance, points: Array) -> None:
    """The loss was evaluated at these points. Outside W, its constants need not hold."""
    domain = instance.domain
    if domain.bounded and points.shape[-1:] == (domain.d,) and (domain.gauge(points) > 1 + _ROUNDING).any():
        current().findings.queried_outside[id(instance)] = instance


def note_iterates(instance: Instance, iterates: Array) -> None:
    """The iterates after the start."""
    if instance.domain.bounded and (instance.domain.gauge(iterates) > 1 - _ROUNDING).any():
        current().findings.remark(
            "A run reached the boundary of W, where each step is projected back onto W."
        )
