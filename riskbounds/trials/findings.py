"""What a trial turned out to use, which says how far its result can be trusted."""

from dataclasses import dataclass, field
from typing import Any

from riskbounds.numerics.arrays import Array


@dataclass
class Findings:
    confidence_intervals: int = 0
    approximate: bool = False
    """Whether quadrature took the place of some expectation."""
    enumerated: bool = False
    """Whether some expectation was taken over a list of all likely outcomes."""
    high_precision_used: bool = False
    fell_back: bool = False
    """Whether some kernel was too large for high precision, and ran in float64 with error bounds."""
    estimated: bool = False
    """Whether some error bound is measured, as by a second run from a nudged start, and not proved."""
    fixed_scale: bool = False
    """Whether a hypothesis fixes the size of W, so that the claim need not survive a rescaling of w."""
    hypotheses: list[Any] = field(default_factory=list)
    """The events that the claim passed to `given`."""
    parameters: list[tuple[Any, tuple[float, float]]] = field(default_factory=list)
    """The formulas given to algorithms, each with the units that it should have."""
    axes: set[str] = field(default_factory=set)
    """Which of "z" and "steps" some quantity has run along, if only with one entry."""
    points: list[Array] = field(default_factory=list)
    """In an audit, where the loss was evaluated."""
    paths: list[tuple[Any, Array]] = field(default_factory=list)
    """With `keep_paths`, each risk that an algorithm ran on, and the first iterates."""

    @property
    def certain(self) -> bool:
        """Whether no sampling or quadrature is behind the intervals."""
        return not (self.confidence_intervals or self.approximate)
