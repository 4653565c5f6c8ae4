"""Which atom a run visits, against NumPy's search, and in chunks of any length."""

import numpy as np
import pytest

from riskbounds import Adam
from riskbounds.algorithms import first_order, orders
from riskbounds.bench.problems import Setup


@pytest.mark.parametrize("slots", [2, 3, 16, 17, 100])
def test_a_position_picks_the_slot_that_it_falls_in(slots):
    rng = np.random.default_rng(slots)
    shares = rng.multinomial(64, np.full(slots, 1 / slots), 3) / 64
    atoms, positions = rng.integers(1000, size=(3, slots)), rng.integers(128, size=(200, 3 * 5)) / 128
    picks = orders._by_position(shares, atoms, 5, lambda *_: positions)(0, 200)
    for row in range(15):
        expected = np.searchsorted(shares[row // 5].cumsum(), positions[:, row], side="right")
        np.testing.assert_equal(picks[:, row], atoms[row // 5, expected])


def test_the_length_of_a_chunk_changes_no_bit(monkeypatch):
    setup = Setup("logistic", "box", 3, 5)
    visits = setup.visits(20)
    whole = Adam(0.01).move(setup.risk, 20, setup.starts, visits)
    monkeypatch.setattr(first_order, "_CHUNK_STEPS", 3)
    np.testing.assert_equal(Adam(0.01).move(setup.risk, 20, setup.starts, visits), whole)
