import copy

import pytest
import torch
from torch import nn

from riskbounds.experiments.cifar.fused_norm import activated


def close(one, reference, tolerance):
    return float((one.detach().double() - reference.detach()).norm()) <= tolerance * float(
        reference.detach().norm()
    )


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("with_shortcut", [True, False])
@pytest.mark.parametrize("shape", [(16, 16, 32, 32), (5, 64, 8, 8), (1, 3, 3, 7)])
def test_it_matches_autograd_in_float64(shape, with_shortcut, training):
    torch.manual_seed(0)
    norm = nn.BatchNorm2d(shape[1]).train(training)
    for part in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
        nn.init.uniform_(part, 0.5, 1.5)
    exact = copy.deepcopy(norm).double()
    x, shortcut, gradient = ((2 * torch.randn(shape) + 1).bfloat16() for _ in range(3))
    ours = [
        x.contiguous(memory_format=torch.channels_last).requires_grad_(),
        shortcut.clone().requires_grad_(),
    ]
    theirs = [one.detach().double().requires_grad_() for one in ours]

    out = activated(norm, ours[0], ours[1] if with_shortcut else None)
    expected = (exact(theirs[0]) + theirs[1] * with_shortcut).relu()
    out.backward(gradient)
    expected.backward(gradient.double())

    assert close(out, expected, 2**-8)
    assert close(ours[0].grad, theirs[0].grad, 2**-8)
    assert close(ours[1].grad, theirs[1].grad, 0) if with_shortcut else ours[1].grad is None
    assert close(norm.weight.grad, exact.weight.grad, 1e-4) and close(norm.bias.grad, exact.bias.grad, 1e-4)
    for name, buffer in exact.named_buffers():
        assert close(norm.get_buffer(name), buffer.double(), 1e-5)


def test_a_nan_is_not_hidden_by_relu():
    x = torch.ones(2, 4, 8, 8, dtype=torch.bfloat16)
    x[0, 0, 0, 0] = torch.nan
    assert activated(nn.BatchNorm2d(4), x, None)[:, 0].isnan().all()
