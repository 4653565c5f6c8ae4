"""Batching a torch loss changes no result, and tracing it changes no bit."""

import numpy as np
import pytest
import torch

from riskbounds.losses import box, torch_loss
from riskbounds.losses.custom import traced
from riskbounds.losses.custom.fingerprints import fingerprint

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
    monkeypatch.setattr(traced, "_flattened", lambda *given: traces.append(flattened(*given)) or traces[-1])
    for _ in range(traced.CALLS_BEFORE_TRACING):
        results(first)
    assert [trace.__name__ for trace in traces] == ["forward"] * 2
    np.testing.assert_equal(results(second), plain)
    monkeypatch.setitem(globals(), "HEIGHT", 0.5)
    assert not any(map(np.allclose, results(second), plain, strict=True))


def test_a_function_that_cannot_be_traced_goes_on_as_it_is():
    loss = torch_loss(lambda w, z: w @ z * torch.ones(3).sum().item(), [[1.0]], box([1]), L0=3)
    for _ in range(traced.CALLS_BEFORE_TRACING + 1):
        assert loss.derivative(1, np.ones(1), np.zeros(1)) == 3


def changed_before_the_sum(w, z):
    product = z * w
    product += z
    return product.sum() ** 2


def changes_its_data(w, z):
    z *= 2
    return (z @ w) ** 2


def changes_a_multiple_of_w(w, z):
    residual = 2 * w
    residual -= z
    return residual @ residual


SPELLINGS = [
    lambda w, z: (z @ w) ** 2,
    lambda w, z: torch.dot(z, w.tanh()) ** 2,
    lambda w, z: (z * w).sum() ** 2,
    lambda w, z: torch.sum(w * z) * (z * z).sum(),
    lambda w, z: (z[:1] * w).sum() ** 2,
    lambda w, z: ((z > 0) * w).sum() ** 2,
    lambda w, z: (z * w, w + 1)[1].sum() ** 2,
    lambda w, z: (torch.outer(z, z + 1) @ w).square().sum(),
    changed_before_the_sum,
    changes_its_data,
    changes_a_multiple_of_w,
]


@pytest.mark.parametrize("function", SPELLINGS)
def test_every_spelling_agrees_with_a_plain_autograd_loop(function, rng):
    data, points, frequencies = (
        rng.uniform(-1, 1, (5, 3)),
        rng.uniform(-1, 1, (4, 3)),
        rng.dirichlet([1] * 5, 4),
    )
    loss, w = torch_loss(function, data, box([1, 1, 1]), L0=1000), torch.tensor(points, requires_grad=True)
    total = sum(frequencies[i, j] * function(w[i], torch.tensor(data[j])) for i, j in np.ndindex(4, 5))
    (expected,) = torch.autograd.grad(total, w)
    for _ in range(traced.CALLS_BEFORE_TRACING + 2):
        np.testing.assert_allclose(loss.derivative(1, frequencies, points), expected.numpy(), atol=1e-13)


def test_a_comprehension_does_not_keep_a_function_from_being_traced():
    def squares(w, z):
        return sum([(z[i] * entry) ** 2 for i, entry in enumerate(w)])

    assert fingerprint(squares) is not None


def test_a_function_that_can_read_more_than_its_code_names_has_no_fingerprint():
    calls = 0

    def counting(w, z):
        nonlocal calls
        calls += 1

    hidden = [
        counting,
        lambda w, z: SPELLINGS[0](w, z),
        lambda w, z: globals()["HEIGHT"],
        lambda: np.random.default_rng(),
    ]
    assert [fingerprint(function) for function in hidden] == [None] * 4
