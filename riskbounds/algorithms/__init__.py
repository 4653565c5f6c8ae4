"""Learning algorithms. Each runs on a whole batch of training sets at once."""

from riskbounds.algorithms.baselines import ERM, Constant, Erratic
from riskbounds.algorithms.first_order import FirstOrderOptimizer
from riskbounds.algorithms.optimizer import Optimizer
from riskbounds.algorithms.optimizers.adam import Adam, AMSGrad, RMSprop
from riskbounds.algorithms.optimizers.gd import GD, SGD
from riskbounds.algorithms.optimizers.momentum import HeavyBall, Nesterov
from riskbounds.algorithms.optimizers.step_function import StepFunction
from riskbounds.algorithms.optimizers.torch_optimizer import TorchOptimizer
from riskbounds.algorithms.oracle import Oracle
from riskbounds.algorithms.second_order import CurvatureDescent, PerturbedGD, Run
from riskbounds.algorithms.traces import Trace

Algorithm = Optimizer | ERM | Constant | Erratic
"""Anything with `run(S, steps)`, for annotating a claim about any algorithm."""

__all__ = [
    "ERM",
    "GD",
    "SGD",
    "AMSGrad",
    "Adam",
    "Algorithm",
    "Constant",
    "CurvatureDescent",
    "Erratic",
    "FirstOrderOptimizer",
    "HeavyBall",
    "Nesterov",
    "Optimizer",
    "Oracle",
    "PerturbedGD",
    "RMSprop",
    "Run",
    "StepFunction",
    "TorchOptimizer",
    "Trace",
]
