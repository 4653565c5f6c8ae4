"""Yi, Wang and Ma, "Non-Asymptotic Analysis of Excess Risk via Empirical Risk Landscape", as claims.

The text is an early version of arXiv:2012.02456. docs/statements.md gives the reading of each statement.
"""

from riskbounds.verify.own_problem import check_paper

__all__ = ["check_paper"]
