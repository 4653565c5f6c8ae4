"""The work that a trial may spend. Work, unlike time, is the same on every machine."""

from dataclasses import dataclass

from riskbounds.trials.interruptions import TooCostly


@dataclass
class Budget:
    limit: float
    spent: float = 0.0

    @property
    def left(self) -> float:
        return self.limit - self.spent

    def charge(self, work: float) -> None:
        """For work that is about to be done. Raises TooCostly if there is no room for it."""
        if self.spent + work > self.limit:
            raise TooCostly((self.spent + work) / self.limit)
        self.spent += work

    def record(self, work: float) -> None:
        """For work that has been done, whose amount was not known in advance."""
        self.spent += work
