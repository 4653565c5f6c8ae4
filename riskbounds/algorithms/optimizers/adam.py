"""The adaptive methods, which divide each coordinate's step by the size of its past gradients."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from riskbounds.algorithms.first_order import FirstOrderOptimizer, compiled_rule
from riskbounds.algorithms.parameters import setting
from riskbounds.algorithms.schedules import Schedule, scheduled
from riskbounds.numerics.arrays import Array
from riskbounds.numerics.jit import inlined
from riskbounds.numerics.simd import where
from riskbounds.quantities.nodes import PURE
from riskbounds.quantities.quantity import Number
from riskbounds.support.errors import InvalidInput


class AdamState(NamedTuple):
    m: Any
    v: Any


class AMSGradState(NamedTuple):
    m: Any
    v: Any
    v_max: Any


class AdamCoefficients(NamedTuple):
    k: Any
    eta: Any
    beta1: Any
    beta2: Any
    eps: Any
    bias1: Any
    """What m is divided by, to correct its bias."""
    bias2: Any


@inlined
def _averages(g: Any, state: Any, c: AdamCoefficients) -> tuple[Any, Any]:
    return c.beta1 * state.m + (1 - c.beta1) * g, c.beta2 * state.v + (1 - c.beta2) * g * g


@inlined
def _scaled_step(w: Any, m: Any, v: Any, c: AdamCoefficients) -> Any:
    rate, correction = c.eta / c.bias1, 1 / c.bias2**0.5
    # The tiny term makes 0 / 0 a step of zero when eps is zero.
    return w - rate * m / (v**0.5 * correction + (c.eps + 1e-300))


@compiled_rule
@dataclass(eq=False, kw_only=True)
class Adam(FirstOrderOptimizer):
    """Kingma and Ba's method, as in torch: the next point is w - eta m / (sqrt(v) + eps), projected onto W.

    Args:
        beta1: The weight of the past in m, the moving average of g. It may be a function of the step.
        beta2: The weight of the past in v, the moving average of g**2.
        eps: Keeps the divisor away from zero. It may be 0.
        bias_correction: Whether step k divides m and v by 1 - beta**(k + 1), since they start at zero. Where
            `beta1` is a function, that is its value at step 0.

    The other arguments are those of `GD`. The state is `m` and `v`, before their bias is corrected.

        v = Adam(0.01, x0, beta2=0.99).trace(f, t).state["v"]
    """

    beta1: Number | Schedule = 0.9
    beta2: Number = 0.999
    eps: Number = 1e-8
    bias_correction: bool = True

    _eta_units = (0, 1)

    def coefficients(self, k: Array) -> AdamCoefficients:
        beta1, beta2 = scheduled(self.beta1, "beta1", k), setting(self.beta2, "beta2", PURE)
        if not (0 <= np.min(beta1) <= np.max(beta1) < 1 and 0 <= beta2 < 1):
            raise InvalidInput(f"beta1 and beta2 must be in [0, 1), not {np.max(beta1)} and {beta2}")
        first = scheduled(self.beta1, "beta1", 0)
        bias1, bias2 = (1 - beta ** (k + 1.0) if self.bias_correction else 1.0 for beta in (first, beta2))
        return AdamCoefficients(k, self._step_sizes(k), beta1, beta2, setting(self.eps, "eps"), bias1, bias2)

    def init(self, w: Any) -> Any:
        return AdamState(0 * w, 0 * w)

    def update(self, w: Any, g: Any, state: Any, c: AdamCoefficients) -> tuple[Any, Any]:
        m, v = _averages(g, state, c)
        return _scaled_step(w, m, v, c), AdamState(m, v)


@compiled_rule
@dataclass(eq=False, kw_only=True)
class AMSGrad(Adam):
    """Reddi, Kale and Kumar's method: `Adam`, with the largest v so far in the divisor.

    The arguments are those of `Adam`. The state is `m`, `v`, and that largest v as `v_max`.
    """

    def init(self, w: Any) -> AMSGradState:
        return AMSGradState(0 * w, 0 * w, 0 * w)

    def update(self, w: Any, g: Any, state: AMSGradState, c: AdamCoefficients) -> tuple[Any, AMSGradState]:
        m, v = _averages(g, state, c)
        v_max = where(state.v_max > v, state.v_max, v)
        return _scaled_step(w, m, v_max, c), AMSGradState(m, v, v_max)


@dataclass(eq=False, kw_only=True)
class RMSprop(Adam):
    """`Adam` without momentum or bias correction: the next point is w - eta g / (sqrt(v) + eps), projected.

    The arguments and the state are those of `Adam`. `beta2` is torch's `alpha`.
    """

    beta1: Number | Schedule = 0.0
    beta2: Number = 0.99
    bias_correction: bool = False
