"""Domains, loss families, and their certified constants and minima."""

from riskbounds.losses.convex import curvature_profile, linear, logistic, plus_linear, pseudo_huber, quadratic
from riskbounds.losses.counts import Replacement, TrainingSet
from riskbounds.losses.distributions import Distribution
from riskbounds.losses.domains import Domain, box, l1_ball, l2_ball, whole_space
from riskbounds.losses.errors import InvalidInput, SolverDisagreement, SolverFailure, WrongConstant
from riskbounds.losses.instance import Assumption, Instance
from riskbounds.losses.landscape import local_minima
from riskbounds.losses.linear_models import LinearModel
from riskbounds.losses.loss import RidgeLoss
from riskbounds.losses.minima import minimize
from riskbounds.losses.saddles import PeriodicSpline, RankOne, TiltedCosines
from riskbounds.losses.tables import linear_model
from riskbounds.losses.torch_links import Ridge, ridge
from riskbounds.losses.torch_losses import TorchLoss, torch_loss

__all__ = [
    "Assumption",
    "Distribution",
    "Domain",
    "Instance",
    "InvalidInput",
    "LinearModel",
    "PeriodicSpline",
    "RankOne",
    "Replacement",
    "Ridge",
    "RidgeLoss",
    "SolverDisagreement",
    "SolverFailure",
    "TiltedCosines",
    "TorchLoss",
    "TrainingSet",
    "WrongConstant",
    "box",
    "curvature_profile",
    "l1_ball",
    "l2_ball",
    "linear",
    "linear_model",
    "local_minima",
    "logistic",
    "minimize",
    "plus_linear",
    "pseudo_huber",
    "quadratic",
    "ridge",
    "torch_loss",
    "whole_space",
]
