"""Learning algorithms. Each runs on a whole batch of training sets at once."""

from riskbounds.algorithms.descent import GD, SGD
from riskbounds.algorithms.oracles import ERM, Constant, Erratic
from riskbounds.algorithms.second_order import CurvatureDescent, PerturbedGD, Run

Algorithm = GD | ERM | Constant | Erratic

__all__ = ["ERM", "GD", "SGD", "Algorithm", "Constant", "CurvatureDescent", "Erratic", "PerturbedGD", "Run"]
