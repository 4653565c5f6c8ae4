"""What a formula is made of: nodes, each the result of one operation on earlier nodes."""

import itertools
from typing import Any, NamedTuple

from riskbounds.quantities.laws import Laws
from riskbounds.quantities.operations import Op

Units = tuple[float, float]
"""The powers of a and b by which a quantity scales under f -> a f and w -> b w."""
Span = tuple[float, float]

PURE: Units = (0, 0)
LOSS: Units = (1, 0)
LENGTH: Units = (0, 1)
GRADIENT: Units = (1, -1)
CURVATURE: Units = (1, -2)

# Bits of `Node.axes`.
ALONG_STEPS, ALONG_Z = 1, 2
SECOND_GRADIENT, SECOND_STEP = 4, 8
"""It rests on the gradient at z of a point that depends on the same z, or on a step along such a gradient."""

# How tightly a printed formula binds. One that binds less than its place needs gets parentheses.
COMPARISON, SUM, PRODUCT, POWER, ATOMIC = 1, 2, 3, 4, 5

LOOP_DEPTH = 48
"""No one writes out a formula with this many levels, so a deeper one comes from a loop."""
_MAX_PRINTED_SIZE = 10**6
_made = itertools.count()


class Symbol(NamedTuple):
    """How a node that is not plain arithmetic is printed, and what is known of it for every outcome."""

    template: str
    """For printing only. Each {} stands for the next part."""
    units: Units | None = None
    certain: Span | None = None
    """For a measured quantity, a range that holds for every outcome. None for a given one."""
    free: Span | None = None
    """What the assumptions give for free, if that differs: the trivial bound."""
    risk: tuple[object, float] | None = None
    """For a value of a risk: which risk, and how far apart two of its values can be."""
    binds: float = ATOMIC
    needs: float = 0
    """How tightly its parts must bind."""


class Restatement(NamedTuple):
    """What a comparison of two numbers stands for, such as an order of two matrices."""

    sides: tuple[Any, Any]
    is_equality: bool = False


class Node:
    """Parts are shared and never copied, so a loop of t steps makes a graph whose size grows as t."""

    __slots__ = ("args", "axes", "depth", "detail", "label", "laws", "op", "printed_size", "symbol")

    is_event = is_equality = False
    rank = 0
    """1 for a vector, and 2 for a matrix."""

    def __init__(
        self, op: Op, args: tuple[Any, ...], symbol: Symbol | None, laws: Laws, detail: Any, axes: int | None
    ) -> None:
        self.op, self.args, self.symbol, self.laws, self.detail = op, args, symbol, laws, detail
        self.label: str | None = None
        """A name that is printed in place of the formula."""
        depth, size, inherited = 0, 1, 0
        for part in args:
            size, inherited = size + part.printed_size, inherited | part.axes
            if part.depth >= depth:
                depth = part.depth + 1
        self.depth: int = depth
        self.printed_size: int = size if size < _MAX_PRINTED_SIZE else _MAX_PRINTED_SIZE
        """How many symbols and signs it takes to write the formula out."""
        self.axes: int = inherited if axes is None else axes
        """Whether it runs along the steps or over z, even if this instance has only one step or one z."""
        next(_made)


def unspread(node: Any) -> Any:
    """The formula as the claim wrote it, on the outcomes of its own draws alone."""
    while node.op is Op.SPREAD:
        node = node.args[0]
    return node


def nodes_made() -> int:
    """A counter that goes up with each new node."""
    return next(_made)
