"""How carefully a trial is to be made."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    rows: int = 4096
    """How many training sets an expectation may enumerate or sample, on a small problem."""
    error_chance: float = 1e-6
    """The chance that any confidence interval of the trial misses."""
    max_work: float = math.inf
    """In the units of `costs`."""
    coarse: bool = False
    """Allow quadrature over training sets, which guides a search well but proves nothing."""
    precise: bool = False
    """Run kernels in high precision, where they are small enough."""
    narrow_loops: bool = False
    """Evaluate a loop again with more bits whenever its intervals are wide, and not only if it looks violated."""
    always_narrow: bool = False
    """Do so for any formula whose intervals are wide, and not only for a loop."""
    cross_check: bool = False
    """Have cvxpy check the minima that the claim uses."""
    audit: bool = False
    """Before a violation counts, try to falsify what the user declared, at the points that it rests on."""
    trusts_counts: bool = False
    """Take no second look at the claim's own code if all that it got are whole numbers, as from `range(t)`."""
    watch_boundary: bool = False
    """Find out what runs and minima do at the boundary of W, which takes recording each run."""
    wary: bool = False
    """Give the floats of the claim's own code the error that its smallest or largest input could cause."""
    own_spacing: float = 0.0
    """Give them at least the error of a coarse type, such as float32, with this relative spacing."""
    ends_seed: int | None = None
    """With this, `.value` gives a random end of its interval and not the estimate."""
    moved_settings: int | None = None
    """With this seed, each setting of an optimizer is at an end of its interval, and not at its estimate."""
    shadow_side: int = 0
    """With 1 or -1, a shadow run starts on that side of its run, and is compared with it at every step."""
    flipped_ties: tuple[int, ...] = ()
    """Which of the ties that the claim branches on, counted from 0, are to go the other way."""
    dropped: Any = None
    """An assumption, or the site of a hypothesis, to ignore, for asking whether the claim needs it."""
    stand_in: tuple[Any, Any] | None = None
    """Count vectors and their law, to take the place of the training sets that the law's `draw` names."""
    keeps_hypotheses: bool = False
    """List what the claim passes to `given`, and set no instance aside for it."""
    tracing: bool = False
    """Make a formula that stands for every instance: write out each step of a run, and note each look at a number."""
    keep_paths: bool = False
    """Keep the first iterates of each run, for a plot."""

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)
