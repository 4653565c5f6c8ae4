"""What a node of a formula can stand for."""

from enum import IntEnum, auto

from riskbounds.quantities import intervals


class Op(IntEnum):
    """A node's `detail` is None, unless something is said of it here."""

    # Arithmetic, entry by entry. Vectors and matrices have the first three too.
    ADD = intervals.ADD
    SUBTRACT = intervals.SUBTRACT
    MULTIPLY = intervals.MULTIPLY
    DIVIDE = intervals.DIVIDE
    POWER = intervals.POWER
    MINIMUM = intervals.MINIMUM
    MAXIMUM = intervals.MAXIMUM
    AT_MOST = intervals.AT_MOST
    BELOW = intervals.BELOW
    ABS = intervals.ABS
    SQRT = intervals.SQRT
    LOG = intervals.LOG
    EXP = intervals.EXP

    # Given numbers and vectors, which have no parts.
    NUMBER = auto()
    """A plain number in the claim."""
    ARGUMENT = auto()
    """A value that was drawn for the claim."""
    UPPER_BOUND = auto()
    """A problem's constant, such as L1, that stays valid if it is raised. `detail` is the problem and its key."""
    LOWER_BOUND = auto()
    """Likewise for one such as mu, which may be lowered."""
    CONSTANT = auto()
    """Any other named number, such as e. If it describes a problem, as d does, `detail` is that problem."""

    # From vectors to numbers.
    NORM = auto()
    DOT = auto()
    COORDINATE = auto()
    """`detail` is its index."""

    # Of vectors and matrices.
    ENTRIES = auto()
    """One whose entries are given exactly. It has no parts."""
    ARRAY = auto()
    """A vector of its parts, or a matrix with them as rows."""
    ENTRYWISE = auto()
    """Arithmetic on each entry of vectors, other than a sum or a multiple. `detail` is the operation."""
    ACROSS = auto()
    """The entries of a vector combined by ADD, MAXIMUM or MINIMUM, which is the `detail`."""
    PRODUCT = auto()
    OUTER = auto()
    TRANSPOSE = auto()
    DIAGONAL = auto()
    INVERSE = auto()
    DETERMINANT = auto()
    SPECTRAL_NORM = auto()
    EIGENVALUES = auto()
    """`detail` indexes them, in rising order."""
    SPECTRAL = auto()
    """A function of each eigenvalue. `detail` is its operation."""
    DIVERGENCE = auto()
    """The terms p log(p / q) - p + q of two vectors."""
    DEFINED = auto()
    """A named function of all its parts but the last, which is its definition."""

    # Along the steps, or over the data point z. For those that reduce, `detail` lists the axes.
    SLICE = auto()
    """`detail` is the index."""
    STACK = auto()
    RUNNING_TOTAL = auto()
    TOTAL = auto()
    MEAN = auto()
    SUP = auto()
    INF = auto()
    EXPECTATION = auto()
    SAMPLE_MEAN = auto()

    # Of the claim's own draws.
    DRAW = auto()
    """Random whole numbers. `detail` is a `Drawn`."""
    PICK = auto()
    """The entries of its first part that its second part indexes. `detail` is the axis and those indices."""
    MARK = auto()
    """Along the steps, 1 at the index that is its part, and 0 elsewhere."""
    SPREAD = auto()
    """Its part, repeated for the outcomes of more draws. `detail` is as for PICK."""
    PARTIAL_MEAN = auto()
    """The mean over some draws. `detail` is a `Grouping`."""

    # Of a risk or a domain.
    DERIVATIVE = auto()
    """A value, gradient or Hessian. `detail` is the risk, and 0, 1 or 2."""
    GAP = auto()
    """The difference of its two parts, less a correction: `detail` bounds how far the second is above the least."""
    PROJECTION = auto()
    """`detail` is the domain."""
    MINIMIZER = auto()
    """`detail` is the risk, as a copy that does not refer back to this node."""
    PENALIZED_MINIMIZER = auto()
    """The minimum of the risk in `detail` plus l2 |w|^2 / 2. Its part is l2."""
    QUERY = auto()
    """A prox, an argmin or another result of sets, operators or corners. `detail` computes it from the parts."""
    ZERO = auto()
    """A minimum or a zero of a sum. `detail` has the terms, and the parts are their weights."""
    RUN = auto()
    """The iterates of an optimizer. `detail` is the optimizer, the risk, the start and the number of steps."""

    OPAQUE = auto()
    """Any other result. All that is known of it is its interval, and what its symbol says."""


COMPARISONS = (Op.AT_MOST, Op.BELOW)
"""One that stands for another statement, such as an order of matrices, has a `Restatement` as its `detail`."""
