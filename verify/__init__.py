"""Mingyang Yi, Ruoyu Wang and Zhi-Ming Ma, "Non-Asymptotic Analysis of Excess Risk via Empirical Risk Landscape"

The text checked is an early version of arXiv:2012.02456, which the authors have since revised and retitled. The
errata concern that early text only. It was read from an extraction, in which a misprint may not be the authors'.
"""

from typing import TYPE_CHECKING, Any

__all__ = ["check_paper"]

# The other sections need the full list of local minima, which only the built-in families have.
FOR_DATA = ["preliminaries", "convex"]

if TYPE_CHECKING:
    from riskbounds.verify.own_problem import check_paper
else:

    def __getattr__(name: str) -> Any:
        # The CIFAR tests live here too, and run on machines that have torch but not the engine's libraries.
        if name != "check_paper":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from riskbounds.verify.own_problem import check_paper

        return check_paper
