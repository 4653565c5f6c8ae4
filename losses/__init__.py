"""Domains, loss families, and their certified constants and minima."""

from riskbounds.losses.convex import curvature_profile, linear, logistic, plus_linear, pseudo_huber, quadratic
from riskbounds.losses.counts import Replacement, TrainingSet
from riskbounds.losses.domains import Domain, box, l1_ball, l2_ball
from riskbounds.losses.errors import InvalidInput, SolverDisagreement, SolverFailure
from riskbounds.losses.instance import Assumption, Instance
from riskbounds.losses.landscape import local_minima
from riskbounds.losses.loss import RidgeLoss
from riskbounds.losses.minima import minimize
from riskbounds.losses.saddles import PeriodicSpline, RankOne, TiltedCosines

__all__ = [
    "Assumption",
    "Domain",
    "Instance",
    "InvalidInput",
    "PeriodicSpline",
    "RankOne",
    "Replacement",
    "RidgeLoss",
    "SolverDisagreement",
    "SolverFailure",
    "TiltedCosines",
    "TrainingSet",
    "box",
    "curvature_profile",
    "l1_ball",
    "l2_ball",
    "linear",
    "local_minima",
    "logistic",
    "minimize",
    "plus_linear",
    "pseudo_huber",
    "quadratic",
]
