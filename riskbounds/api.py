"""The public names. `riskbounds` hands them out on first use."""

from riskbounds.algorithms import (
    ERM,
    GD,
    SGD,
    Adam,
    Algorithm,
    AMSGrad,
    Constant,
    CurvatureDescent,
    Erratic,
    FirstOrderOptimizer,
    HeavyBall,
    Nesterov,
    Oracle,
    PerturbedGD,
    RMSprop,
    StepFunction,
    TorchOptimizer,
    Trace,
)
from riskbounds.claims.declaration import Statement, claim
from riskbounds.claims.hypotheses import given
from riskbounds.interactive import check
from riskbounds.losses import Assumption
from riskbounds.model.drawing import draw
from riskbounds.model.estimates import (
    excess_over_empirical_minimum,
    excess_risk,
    generalization_error,
    generalization_gap,
    nearest,
    optimization_error,
    stability,
)
from riskbounds.model.finite_classes import rademacher_complexity
from riskbounds.model.means import sample_mean
from riskbounds.model.problem import Problem
from riskbounds.model.samples import Sample
from riskbounds.model.sums import Sum
from riskbounds.quantities.draws import coin, random_index, random_indices, random_sign
from riskbounds.quantities.elementary import e, exp, log, maximum, minimum, sqrt
from riskbounds.quantities.expectations import E, P
from riskbounds.quantities.information import entropy, hardmax, kl, mutual_information, softmax
from riskbounds.quantities.linear_algebra import (
    array,
    det,
    diagonal,
    eigenvalues,
    identity,
    inverse,
    log_det,
    norm,
    ones,
    outer,
    sigma_max,
    sign,
    solve,
    trace,
    unit_vector,
)
from riskbounds.quantities.numpy_functions import teach_numpy
from riskbounds.quantities.posteriors import for_all_posteriors, sup_over_posteriors
from riskbounds.quantities.quantity import Event, Quantity
from riskbounds.quantities.reductions import inf, mean, running_total, sup, total
from riskbounds.quantities.sequences import count_up, sequence
from riskbounds.quantities.tensors import Matrix, Vector, distance, dot, log_mean_cosh, sigma_min
from riskbounds.results.found_instance import FoundInstance
from riskbounds.support.errors import InvalidInput, WrongConstant
from riskbounds.support.options import Options

teach_numpy()

__all__ = [
    "ERM",
    "GD",
    "SGD",
    "AMSGrad",
    "Adam",
    "Algorithm",
    "Assumption",
    "Constant",
    "CurvatureDescent",
    "E",
    "Erratic",
    "Event",
    "FirstOrderOptimizer",
    "FoundInstance",
    "HeavyBall",
    "InvalidInput",
    "Matrix",
    "Nesterov",
    "Options",
    "Oracle",
    "P",
    "PerturbedGD",
    "Problem",
    "Quantity",
    "RMSprop",
    "Sample",
    "Statement",
    "StepFunction",
    "Sum",
    "TorchOptimizer",
    "Trace",
    "Vector",
    "WrongConstant",
    "array",
    "check",
    "claim",
    "coin",
    "count_up",
    "det",
    "diagonal",
    "distance",
    "dot",
    "draw",
    "e",
    "eigenvalues",
    "entropy",
    "excess_over_empirical_minimum",
    "excess_risk",
    "exp",
    "for_all_posteriors",
    "generalization_error",
    "generalization_gap",
    "given",
    "hardmax",
    "identity",
    "inf",
    "inverse",
    "kl",
    "log",
    "log_det",
    "log_mean_cosh",
    "maximum",
    "mean",
    "minimum",
    "mutual_information",
    "nearest",
    "norm",
    "ones",
    "optimization_error",
    "outer",
    "rademacher_complexity",
    "random_index",
    "random_indices",
    "random_sign",
    "running_total",
    "sample_mean",
    "sequence",
    "sigma_max",
    "sigma_min",
    "sign",
    "softmax",
    "solve",
    "sqrt",
    "stability",
    "sup",
    "sup_over_posteriors",
    "total",
    "trace",
    "unit_vector",
]
