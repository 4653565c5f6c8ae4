"""What can go wrong, as distinct from a bound being false."""


class InvalidInput(ValueError):
    """A loss, constant, sample size, claim or witness that makes no sense. The message is one line."""


class SolverFailure(RuntimeError):
    """A minimum could not be certified. The instance then neither supports nor refutes anything."""


class SolverDisagreement(RuntimeError):
    """cvxpy and the Newton certificate contradict each other, so one of them is broken."""
