"""What a formula is made of: nodes that each have an interval, and a name or an operation."""

from typing import NamedTuple

from riskbounds.quantities.intervals import Triple
from riskbounds.quantities.laws import CERTAIN, STEPS, Laws

Units = tuple[float, float]
"""The powers of a and b by which a quantity scales under f -> a f and w -> b w."""
Span = tuple[float, float]

PURE: Units = (0, 0)
LOSS: Units = (1, 0)
LENGTH: Units = (0, 1)
GRADIENT: Units = (1, -1)
CURVATURE: Units = (1, -2)


class Symbol(NamedTuple):
    """A named quantity. In the name, {} stands for the formula that it summarizes."""

    name: str
    units: Units | None = None
    certain: Span | None = None
    """For a measured quantity, a range that holds for every outcome. None for a given one."""
    free: Span | None = None
    """What the assumptions give for free, if that differs: the trivial bound."""
    risk: tuple[object, float] | None = None
    """For a value of a risk: which risk, and how far apart two of its values can be."""


class Node:
    """The true value lies between `low` and `high`."""

    is_event = False

    __slots__ = ("args", "laws", "op", "symbol", "triple")

    def __init__(
        self,
        triple: Triple,
        symbol: Symbol | None = None,
        laws: Laws = CERTAIN,
        args: tuple[Node, ...] = (),
        op: int | None = None,
    ) -> None:
        if type(triple[1]) is not float and triple[1].size == 1 and not any(laws):
            triple, laws = (triple[0].item(), triple[1].item(), triple[2].item()), CERTAIN
        self.triple, self.symbol, self.laws, self.args, self.op = triple, symbol, laws, args, op

    low = property(lambda self: self.triple[0])
    value = property(lambda self: self.triple[1])
    high = property(lambda self: self.triple[2])

    def __len__(self) -> int:
        """The number of steps."""
        return 1 if type(self.value) is float else int(self.value.shape[STEPS])
