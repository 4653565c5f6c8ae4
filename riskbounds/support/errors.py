"""What can go wrong, as distinct from a bound being false."""


class InvalidInput(ValueError):
    """A loss, constant, sample size, claim or witness that makes no sense. The message is one line."""


class WrongConstant(InvalidInput):
    """Something that the user declared about a loss is false. The message gives the points that show it."""


class NeedsRidges(InvalidInput):
    """What was asked for is known only for losses that are sums of ridge functions, on a bounded domain."""


class SolverFailure(RuntimeError):
    """A minimum could not be certified. The instance then neither supports nor refutes anything."""


class SolverDisagreement(RuntimeError):
    """cvxpy and the Newton certificate contradict each other, so one of them is broken."""


class Refusal(Exception):
    """A job cannot start or go on. The message names the cause, and is all that the user needs to see."""
