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
    loose_supremum: bool = False
    """Whether the upper limit of a supremum over posteriors is above the best value that was found."""
    uncertain_start: bool = False
    """Whether a shadow run stands for the error of a computed start."""
    computed_infinity: bool = False
    """Whether the claim's own code put an infinite float into a formula, other than `math.inf`."""
    own_code: bool = False
    """Whether some result comes from the user's own code on floats, whose rounding has to be measured."""
    plain_inputs: float = 0.0
    """The size of the numbers that the claim's own code got as floats, and at least 1. Zero if it got none."""
    smallest_plain_input: float | None = None
    """Likewise the smallest, and at most 1. None if it got only whole numbers, as from `range(t)`."""
    largest_plain_count: int = 0
    """The largest whole number that the claim's own code got."""
    computed_floats: bool = False
    """Whether the claim's own code gave a formula or an optimizer a float that is no short decimal or fraction."""
    untyped_floats: bool = False
    """In an audit, whether it gave a formula any float but a literal or a global. math.exp(1e-20) only looks exact."""
    has_settings: bool = False
    """Whether it gave any number to an algorithm."""
    measured_constants: bool = False
    """Whether a confirmation has measured the rounding of floats that the claim computes from constants alone."""
    uncertain_values: int = 0
    """How often `.value` gave an estimate that is off by more than rounding, as a sampled mean is."""
    listed_outcomes: Any = None
    """A random formula whose `.value` the claim took. That lists some outcomes without their chances."""
    nodes: int = 0
    solved_points: list[Any] = field(default_factory=list)
    """The results of each prox, argmin and minimum of a sum, at which a subgradient is given."""
    array_operations: int = 0
    passes: int = 0
    """How often the terms of a sum were evaluated for its prox, its minimum and the like."""
    draws: int = 0
    """How many random draws the claim has made."""
    factors: int = 0
    """How many lists of outcomes they and the optimizers' runs have needed."""
    spread_outcomes: int = 0
    """Over how many outcomes of those its formulas were spread, in all."""
    guesses: list[Any] = field(default_factory=list)
    """Events in a loop that were decided by their estimates. More bits must bear each of them out."""
    ties: list[Any] = field(default_factory=list)
    """Events that an `if` decided by taking for equal two sides that differ at most by rounding."""
    tied_hypotheses: list[Any] = field(default_factory=list)
    """Likewise those that `given` took as met."""
    needs_more_bits: bool = False
    """Whether a loop has left the intervals wide, or a guess unchecked."""
    refined_bits: int = 0
    """The precision at which the formulas were evaluated again, if they were."""
    fixed_scale: bool = False
    """Whether a hypothesis fixes the size of W, so that the claim need not survive a rescaling of w."""
    hypotheses: dict[Any, list[Any]] = field(default_factory=dict)
    """The events that the claim passed to `given`, by where it did so."""
    kept_hypotheses: list[Any] = field(default_factory=list)
    """With `keeps_hypotheses`, all of those events."""
    looked_at: list[tuple[Any, Any]] = field(default_factory=list)
    """In a tracing, each formula that the claim's own code got as a plain number or truth value, with that value."""
    visits_points: bool = False
    """In a tracing, whether a run goes through the points of a training set one at a time."""
    broke_dropped: bool = False
    """Whether the hypothesis that the settings drop was in fact not met."""
    numbers: dict[str, Any] = field(default_factory=dict)
    """The quantity for each argument that is a number."""
    sample_sizes: list[Any] = field(default_factory=list)
    """The given numbers that the size of a sample was made from."""
    step_counts: list[Any] = field(default_factory=list)
    """The quantities that were used as the length of a run."""
    random_runs: list[bool] = field(default_factory=list)
    """For each run that visits data points in a random order, whether the loss has more than one."""
    parameters: list[tuple[Any, tuple[float, float]]] = field(default_factory=list)
    """The formulas given to algorithms, each with the units that it should have."""
    constants_used: set[str] = field(default_factory=set)
    may_query_outside: bool = False
    """Whether some optimizer can evaluate the loss outside a bounded W."""
    queried_outside: dict[int, Any] = field(default_factory=dict)
    """With `watch_boundary`, the problems on which one did."""
    remarks: list[str] = field(default_factory=list)
    """With `watch_boundary`, what the reader of a counterexample should know."""
    points: list[Array] = field(default_factory=list)
    """In an audit, where the loss was evaluated."""
    paths: list[tuple[Any, Array]] = field(default_factory=list)
    """With `keep_paths`, each risk that an algorithm ran on, and the first iterates."""

    def remark(self, sentence: str) -> None:
        if sentence not in self.remarks:
            self.remarks.append(sentence)

    @property
    def stated(self) -> list[Any]:
        """The events of all hypotheses."""
        return [event for events in self.hypotheses.values() for event in events]

    @property
    def certain(self) -> bool:
        """Whether no sampling or quadrature is behind the intervals."""
        return not (self.confidence_intervals or self.approximate)
