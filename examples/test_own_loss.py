import torch

from riskbounds import GD, claim
from riskbounds.losses import l2_ball, torch_loss
from riskbounds.strategies import points, steps, training_sets


def log_cosh(w, z):
    return torch.log(torch.cosh(w @ z[:2] - z[2]))


# Each row is two features and a target. The second derivative of log cosh is at most 1, so L1 = max |x|^2.
LOSS = torch_loss(log_cosh, [[1, 0, 0.5], [0, 1, -2], [0.6, 0.8, 1]], l2_ball(2), convex=True, L0=1, L1=1)


@claim("own-loss", problem=LOSS, S=training_sets, w0=points, t=steps(high=16))
def test_gd_on_a_torch_loss(problem, S, w0, t):
    """Projected GD closes the gap of log-cosh regression as 1 / t."""
    return S.gap(GD(1 / problem.L1, w0).run(S, t)) <= problem.L1 * problem.D**2 / (4 * t)
