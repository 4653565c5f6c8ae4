"""Learning algorithms. Each runs on a whole batch of training sets at once."""

from riskbounds.algorithms.baselines import ERM, Constant, Erratic
from riskbounds.algorithms.custom import StepFunction, TorchOptimizer
from riskbounds.algorithms.descent import GD, SGD, Adam, AMSGrad, HeavyBall, Nesterov, RMSprop
from riskbounds.algorithms.optimizer import Optimizer
from riskbounds.algorithms.oracle import Oracle
from riskbounds.algorithms.second_order import CurvatureDescent, PerturbedGD, Run
from riskbounds.algorithms.traces import Trace

Algorithm = Optimizer | ERM | Constant | Erratic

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
