"""Hypothesis strategies that construct valid losses, and the values that go with them."""

from riskbounds.strategies.choices import Chooser, searchable
from riskbounds.strategies.convex import convex_problems
from riskbounds.strategies.saddles import l1_ball_problems, nondegenerate_problems, strict_saddle_problems
from riskbounds.strategies.values import (
    minimum_indices,
    points,
    reals,
    replacements,
    sample_sizes,
    scales,
    steps,
    training_sets,
)

__all__ = [
    "Chooser",
    "convex_problems",
    "l1_ball_problems",
    "minimum_indices",
    "nondegenerate_problems",
    "points",
    "reals",
    "replacements",
    "sample_sizes",
    "scales",
    "searchable",
    "steps",
    "strict_saddle_problems",
    "training_sets",
]
