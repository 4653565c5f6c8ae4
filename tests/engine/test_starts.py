"""A start that is itself computed has an error, which a run can amplify."""

import numpy as np
import pytest

from riskbounds import GD, HeavyBall, InvalidInput, Options, PerturbedGD, Problem, check, claim, distance
from riskbounds.losses import Instance, box, linear, quadratic
from riskbounds.strategies import steps
from riskbounds.trials.interruptions import Undecided
from riskbounds.trials.settings import Settings
from riskbounds.trials.trial import Trial

# No double is its minimum, 1/3.
BOWL = quadratic(box([1]), [1, 1], [[[3]], [[3]]], [[-0.5], [-1.5]])


@pytest.mark.parametrize("kind", [GD, HeavyBall])
def test_an_unstable_run_from_the_minimum_is_no_counterexample(kind):
    @claim("stays", problem=BOWL, t=steps(80, 100))
    def stays(problem, t):
        w = kind(5 / problem.L1, problem.minimum).run(problem, t)
        return distance(w, problem.minimum) <= problem.D / 1000

    assert check(stays, Options(effort="quick")).verdict != "refuted"


def test_seeking_needs_a_start_that_is_known_and_belongs_to_its_training_sets():
    with Trial(Settings()).active():
        problem, flat = Problem(Instance(BOWL)), Problem(Instance(linear(box([1]), [1], np.zeros((1, 1)))))
        with pytest.raises(Undecided, match="start"):
            PerturbedGD(0.1, 0.01, 0.01, 0.01, flat.minimum).run(flat.training_set(1))
        with pytest.raises(InvalidInput, match="start"):
            PerturbedGD(0.1, 0.01, 0.01, 0.01, problem.samples(3).minimum).run(problem.training_set(1, 1))
