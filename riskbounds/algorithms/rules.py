"""The update rules, each written once. They work on numbers in the compiled loop, and on arrays outside it."""

from typing import Any

from riskbounds.numerics.jit import inlined
from riskbounds.numerics.simd import where

PLAIN, HEAVY_BALL, NESTEROV, ADAPTIVE, ADAPTIVE_MAX = range(5)
# The columns of one step's coefficients.
RATE, MOMENTUM, SMOOTHING, EPSILON, FIRST_BIAS, SECOND_BIAS = range(6)
Coefficients = tuple[float, float, float, float, float, float]


@inlined
def look_ahead(rule: int, c: Coefficients, w: Any, m: Any) -> Any:
    """Where the gradient is taken. For the momentum rules, m is the previous iterate."""
    return w + c[MOMENTUM] * (w - m) if rule == NESTEROV else w


@inlined
def update(rule: int, c: Coefficients, w: Any, g: Any, m: Any, v: Any, top: Any) -> tuple[Any, Any, Any, Any]:
    """The next point, before projection, and the next state."""
    if rule == PLAIN:
        return w - c[RATE] * g, m, v, top
    if rule in (HEAVY_BALL, NESTEROV):
        return w + c[MOMENTUM] * (w - m) - c[RATE] * g, w, v, top
    m = c[MOMENTUM] * m + (1 - c[MOMENTUM]) * g
    v = c[SMOOTHING] * v + (1 - c[SMOOTHING]) * g * g
    top = where(top > v, top, v) if rule == ADAPTIVE_MAX else top
    rate, correction = c[RATE] / c[FIRST_BIAS], 1 / c[SECOND_BIAS] ** 0.5
    scale = (top if rule == ADAPTIVE_MAX else v) ** 0.5
    # The tiny term makes 0 / 0 a step of zero when epsilon is zero.
    return w - rate * m / (scale * correction + (c[EPSILON] + 1e-300)), m, v, top
