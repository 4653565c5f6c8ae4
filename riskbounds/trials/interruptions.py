"""The ways in which a trial ends without a measurement, though nothing is wrong with the claim."""


class Excluded(Exception):
    """The instance does not meet a hypothesis. `closeness` is below 1, and near it for a near miss."""

    def __init__(self, hypothesis: object, closeness: float = 0.0, site: object = None) -> None:
        super().__init__(hypothesis)
        self.closeness, self.site = closeness, site


class NoProgram(Exception):
    """The claim's worst case is not that of a semidefinite program. The message says why, for `explain`."""


class Undecided(Exception):
    """The instance is valid, but a measurement that the claim needs could not be made."""


class HingesOnTie(Undecided):
    def __init__(self, comparison: str) -> None:
        super().__init__(
            f"a violation depends on whether {comparison}, whose sides are equal up to rounding; "
            "in place of if, min and max, use given, minimum and maximum"
        )


class TooCostly(Undecided):
    """`excess` is the factor by which the work would overrun the budget."""

    def __init__(self, excess: float) -> None:
        super().__init__("the instance needs more work than the budget allows")
        self.excess = excess
