"""The paper's assumptions, by number."""

from riskbounds import Assumption

A1, A2, A3, A4 = Assumption.SMOOTH, Assumption.NONDEGENERATE, Assumption.CONVEX, Assumption.STRICT_SADDLE
