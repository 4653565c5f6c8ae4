"""Domains, loss families, and their certified constants and minima."""

from riskbounds.losses.base import Constants, Loss
from riskbounds.losses.composite.finite_sums import MeanOfTilted
from riskbounds.losses.composite.functions import Cornered, Restricted, Tilted
from riskbounds.losses.composite.operators import Errors, VectorField
from riskbounds.losses.composite.sets import Ball, Box, Polytope
from riskbounds.losses.custom.linear_models import LinearModel
from riskbounds.losses.custom.tables import linear_model
from riskbounds.losses.custom.torch_links import Ridge, ridge
from riskbounds.losses.custom.torch_losses import TorchLoss, torch_loss
from riskbounds.losses.domains import Domain, box, l1_ball, l2_ball, whole_space
from riskbounds.losses.drawn.arrays import Entries, LearningRule
from riskbounds.losses.drawn.counts import Replacement, TrainingSet
from riskbounds.losses.drawn.distributions import Distribution
from riskbounds.losses.drawn.noises import GradientNoise
from riskbounds.losses.families.convex import (
    curvature_profile,
    linear,
    logistic,
    plus_linear,
    pseudo_huber,
    quadratic,
)
from riskbounds.losses.families.interpolants import Interpolant
from riskbounds.losses.families.max_affine import MaxAffine
from riskbounds.losses.families.max_tangents import MaxTangents
from riskbounds.losses.families.ridge_loss import RidgeLoss
from riskbounds.losses.families.saddles import PeriodicSpline, RankOne, TiltedCosines
from riskbounds.losses.families.spirals import Spiral
from riskbounds.losses.instance import Assumption, Instance
from riskbounds.losses.solvers.global_minima import minimize
from riskbounds.losses.solvers.local_minima import local_minima
from riskbounds.support.errors import InvalidInput, SolverDisagreement, SolverFailure, WrongConstant

__all__ = [
    "Assumption",
    "Ball",
    "Box",
    "Constants",
    "Cornered",
    "Distribution",
    "Domain",
    "Entries",
    "Errors",
    "GradientNoise",
    "Instance",
    "Interpolant",
    "InvalidInput",
    "LearningRule",
    "LinearModel",
    "Loss",
    "MaxAffine",
    "MaxTangents",
    "MeanOfTilted",
    "PeriodicSpline",
    "Polytope",
    "RankOne",
    "Replacement",
    "Restricted",
    "Ridge",
    "RidgeLoss",
    "SolverDisagreement",
    "SolverFailure",
    "Spiral",
    "Tilted",
    "TiltedCosines",
    "TorchLoss",
    "TrainingSet",
    "VectorField",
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
