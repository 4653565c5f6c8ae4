"""A torch loss gives the same bits before and after it is traced."""

import numpy as np
import pytest
import torch

from riskbounds.losses import box, torch_loss, traced

HEIGHT = 1.0


def softplus(w, z):
    return HEIGHT * torch.nn.functional.softplus(z[:-1] @ w + z[-1]) + (w * torch.tensor([0.5, 0.25])).sum()


@pytest.mark.parametrize("order", [0, 1, 2])
def test_tracing_changes_no_bit_and_follows_a_changed_variable(order, rng, monkeypatch):
    loss = torch_loss(softplus, rng.uniform(-1, 1, (5, 3)), box([1, 1]), L0=3)
    frequencies, (first, second) = rng.dirichlet(np.ones(5), 7), rng.uniform(-1, 1, (2, 7, 2))

    def results(points):
        return loss.derivative(order, frequencies, points), loss.at_atoms(order, np.arange(7) % 5, points)

    plain, flattened, traces = results(second), traced._flattened, []
    monkeypatch.setattr(traced, "_flattened", lambda *given: traces.append(given) or flattened(*given))
    monkeypatch.setattr(traced, "CALLS_BEFORE_TRACING", 2)
    results(first)
    assert len(traces) == 2
    np.testing.assert_equal(results(second), plain)
    monkeypatch.setitem(globals(), "HEIGHT", 0.5)
    assert not any(map(np.allclose, results(second), plain))
