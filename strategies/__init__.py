"""Hypothesis strategies that construct valid losses, and the values that go with them."""

from riskbounds.strategies.arrays import (
    distributions_of,
    learning_rules,
    matrices,
    probability_vectors,
    sequences_of,
    symmetric_matrices,
    vectors,
)
from riskbounds.strategies.beyond_convex import generalized_smooth_functions, pl_functions
from riskbounds.strategies.choices import Chooser, searchable
from riskbounds.strategies.composites import (
    closed_convex_functions,
    convex_sets,
    errors,
    monotone_operators,
    nonexpansive_maps,
)
from riskbounds.strategies.convex import convex_problems
from riskbounds.strategies.functions import convex_functions, lipschitz_functions, smooth_functions
from riskbounds.strategies.noisy import finite_sums, noisy_gradients
from riskbounds.strategies.own import ridge_problems
from riskbounds.strategies.saddles import l1_ball_problems, nondegenerate_problems, strict_saddle_problems
from riskbounds.strategies.values import (
    distributions,
    fixed,
    minimum_indices,
    points,
    reals,
    removals,
    replacements,
    sample_sizes,
    scales,
    sequences,
    steps,
    training_sets,
)

__all__ = [
    "Chooser",
    "closed_convex_functions",
    "convex_functions",
    "convex_problems",
    "convex_sets",
    "distributions",
    "distributions_of",
    "errors",
    "finite_sums",
    "fixed",
    "generalized_smooth_functions",
    "l1_ball_problems",
    "learning_rules",
    "lipschitz_functions",
    "matrices",
    "minimum_indices",
    "monotone_operators",
    "noisy_gradients",
    "nondegenerate_problems",
    "nonexpansive_maps",
    "pl_functions",
    "points",
    "probability_vectors",
    "reals",
    "removals",
    "replacements",
    "ridge_problems",
    "sample_sizes",
    "scales",
    "searchable",
    "sequences",
    "sequences_of",
    "smooth_functions",
    "steps",
    "strict_saddle_problems",
    "symmetric_matrices",
    "training_sets",
    "vectors",
]
